import { CircleAlert, Info, type LucideIcon, TriangleAlert, WifiOff } from "lucide-react";
import { Component, type ReactNode } from "react";
import type { SWRResponse } from "swr";
import { ApiError, isOffline } from "../api/client";
import { title } from "../lib/names";
import { moment } from "../lib/times";
import { Button } from "./Button";
import { Badge, type Tone } from "./lists";

export function Notice({ tone = "", icon, children }: { tone?: Tone; icon?: LucideIcon; children: ReactNode }) {
  const Icon = icon ?? (tone === "bad" ? CircleAlert : tone === "warn" ? TriangleAlert : Info);
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon />
      <div className="grow">{children}</div>
    </div>
  );
}

/** The wallet's messages set commands between backticks, and give times in UTC. */
export function Prose({ children }: { children: string }) {
  const local = children.replace(/(\d{4}-\d\d-\d\d) (\d\d:\d\d) UTC/g, (_, day, time) => moment(`${day}T${time}Z`));
  return local.split("`").map((part, place) => (place % 2 ? <code key={place}>{part}</code> : part));
}

export function Warnings({ of }: { of: readonly string[] }) {
  return of.map((warning) => (
    <Notice key={warning} tone="warn">
      <Prose>{warning}</Prose>
    </Notice>
  ));
}

export function Failure({ error }: { error: unknown }) {
  if (!(error instanceof Error)) return null;
  return (
    <Notice tone="bad">
      <Prose>{error.message}</Prose>
      {error instanceof ApiError && error.hint && (
        <span className="caption">
          <Prose>{error.hint}</Prose>
        </span>
      )}
    </Notice>
  );
}

export function Unreachable({ of, what }: { of?: Record<string, object>; what: string }) {
  return Object.entries(of ?? {}).map(([network, error]) => (
    <Notice key={network} tone="warn">
      {what} on {title(network)}.<span className="caption">{ApiError.of(error).message}</span>
    </Notice>
  ));
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon, title, action, children }: EmptyProps) {
  return (
    <div className="card empty stack centered">
      <Badge icon={icon} large />
      <div>
        <strong>{title}</strong>
        <p className="callout muted">{children}</p>
      </div>
      {action}
    </div>
  );
}

export const Skeleton = () => <div className="skeleton" role="status" aria-label="Loading" />;

/** What was read last stays on screen through a failure, under a notice. Being offline has one banner for all. */
export function Loaded<T>({ from, children }: { from: SWRResponse<T, Error>; children: (data: T) => ReactNode }) {
  const { data, error, mutate } = from;
  if (data !== undefined) {
    return (
      <>
        {!isOffline(error) && <Failure error={error} />}
        {children(data)}
      </>
    );
  }
  if (!error) return <Skeleton />;
  const retry = <Button onClick={() => void mutate()}>Try again</Button>;
  return (
    <Empty icon={isOffline(error) ? WifiOff : CircleAlert} title="This did not load" action={retry}>
      <Prose>{error.message}</Prose>
    </Empty>
  );
}

/** A part that fails to load or to draw takes nothing else with it, least of all "Revoke all". */
export class Contained extends Component<{ children: ReactNode }> {
  state = { hasFailed: false };

  static getDerivedStateFromError = () => ({ hasFailed: true });

  render() {
    if (!this.state.hasFailed) return this.props.children;
    const reload = <Button onClick={() => location.reload()}>Reload</Button>;
    return (
      <Empty icon={CircleAlert} title="This screen did not open" action={reload}>
        The connection dropped, or the app was updated.
      </Empty>
    );
  }
}
