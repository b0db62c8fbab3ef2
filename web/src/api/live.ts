import { useEffect } from "react";
import { refresh, refreshWallet, ROOT } from "./client";

const GATHER_MS = 400;
const RECONNECT_MS = 3000;

/** Keeps the screens current as runs change, whichever process changes them. */
export function useLiveRuns() {
  useEffect(() => {
    let source: EventSource;
    let gathering: number | undefined;
    let reconnecting: number | undefined;

    const gather = () => {
      gathering ??= setTimeout(() => {
        gathering = undefined;
        void refreshWallet();
      }, GATHER_MS);
    };
    const connect = () => {
      source = new EventSource(`${ROOT}/events`);
      source.addEventListener("run", gather);
      source.onopen = () => {
        if (reconnecting) void refresh("/");
      };
      // A browser gives up for good after an error status, so the page reconnects by itself.
      source.onerror = () => {
        source.close();
        void refresh("/state");
        reconnecting = setTimeout(connect, RECONNECT_MS);
      };
    };
    connect();
    return () => {
      source.close();
      clearTimeout(gathering);
      clearTimeout(reconnecting);
    };
  }, []);
}
