import { useState } from "react";

/** Runs one piece of work at a time, and keeps its failure to be shown. */
export function useTask() {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>(null);

  function run(work: () => Promise<unknown>) {
    if (busy) return;
    setBusy(true);
    setError(null);
    void work()
      .catch(setError)
      .finally(() => setBusy(false));
  }

  return { busy, error, run };
}
