import { useSyncExternalStore } from "react";

function subscribe(onChange: () => void) {
  addEventListener("hashchange", onChange);
  return () => removeEventListener("hashchange", onChange);
}

export const useRoute = () => useSyncExternalStore(subscribe, () => location.hash.slice(2));
