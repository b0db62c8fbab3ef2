import useSWR, { mutate, type SWRConfiguration } from "swr";
import type { components, paths } from "./schema";

export const ROOT = "/app/api";

/** The server leaves no field of an answer out, though the document marks those with a default as optional. */
type Whole<T> = T extends object ? { [Key in keyof T]-?: Whole<T[Key]> } : T;
type Schemas = components["schemas"];
export type Answer<Name extends keyof Schemas> = Whole<Schemas[Name]>;
export type Action = Schemas["ActionRequest"]["action"];
export type Terms = Schemas["Terms"];
export type Narrowing = Schemas["Narrowing"];

type Method = "get" | "post" | "delete";
type Route = keyof paths extends `${typeof ROOT}${infer Rest}` ? Rest : never;
type Operation<M extends Method, R extends Route> = paths[`${typeof ROOT}${R}`][M];
type RouteOf<M extends Method> = { [R in Route]: Operation<M, R> extends { responses: unknown } ? R : never }[Route];
type Json<T> = { content: { "application/json": T } };
type Data<Op> = Op extends { responses: { 200: Json<{ data: infer T }> } } ? Whole<T> : never;
type Given<Op> = Op extends { parameters: infer Parameters; requestBody?: Json<infer Body> }
  ? Parameters & { body?: Body }
  : never;
type Parts = { path?: Record<string, string>; query?: Record<string, unknown>; body?: unknown };

export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly hint: string | null = null,
  ) {
    super(message);
  }

  /** Where the message is only a fixed word, the hint holds the cause. */
  static of(error: object): ApiError {
    const { code, message, hint } = error as { code: string; message: string; hint?: string | null };
    return hint && /^[a-z_]+$/.test(message) ? new ApiError(code, hint) : new ApiError(code, message, hint);
  }
}

export const offline = () => new ApiError("OFFLINE", "The server cannot be reached.");
export const isOffline = (error: unknown) => error instanceof ApiError && error.code === "OFFLINE";

/** Gives a response that succeeded. */
export async function send<M extends Method, R extends RouteOf<M>>(
  method: M,
  route: R,
  given?: Given<Operation<M, R>>,
) {
  const { path = {}, query = {}, body } = (given ?? {}) as Parts;
  const url = new URL(
    ROOT + route.replace(/{(\w+)}/g, (_, name: string) => encodeURIComponent(path[name] ?? "")),
    origin,
  );
  for (const [name, value] of Object.entries(query) as [string, string | null | undefined][]) {
    if (value != null) url.searchParams.set(name, value);
  }
  const content =
    body === undefined ? {} : { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(url, { method: method.toUpperCase(), ...content }).catch(() => null);
  if (response?.ok) return response;
  if (response?.status === 401) void refresh("/state");
  // Anything but the envelope is a proxy's own error page.
  const envelope = (await response?.json().catch(() => null)) as { error?: object } | null | undefined;
  throw envelope?.error ? ApiError.of(envelope.error) : offline();
}

export async function api<M extends Method, R extends RouteOf<M>>(method: M, route: R, given?: Given<Operation<M, R>>) {
  const response = await send(method, route, given);
  const envelope = (await response.json().catch(() => Promise.reject(offline()))) as { data: Data<Operation<M, R>> };
  return envelope.data;
}

/** With `null` for a route, it reads nothing. */
export function useApi<R extends RouteOf<"get">>(
  route: R | null,
  given?: Given<Operation<"get", R>>,
  options?: SWRConfiguration,
) {
  const read = ([wanted]: [R]) => api("get", wanted, given);
  return useSWR<Data<Operation<"get", R>>, Error>(route && [route, given], read, options);
}

/** Reads again whatever is on screen from routes that start with one of these. */
export function refresh(...starts: string[]) {
  return mutate((key) => Array.isArray(key) && starts.some((start) => (key[0] as string).startsWith(start)));
}

export const refreshWallet = () => refresh("/balances", "/keys", "/runs", "/spending", "/schedules", "/denylist");
