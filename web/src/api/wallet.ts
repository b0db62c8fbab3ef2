import { useApi } from "./client";

/** Deposits and time change what is on screen with no run to announce it. */
export const POLLED = { refreshInterval: 15_000 };

/** The default network, or the first that has the account. */
export function useNetwork() {
  const own = useApi("/networks").data?.filter(({ account }) => account) ?? [];
  return { network: own.find((each) => each.default) ?? own[0], own };
}

export const useKeys = () => useApi("/keys", undefined, POLLED);
