import { lazy, Suspense, useEffect, useState } from "react";
import { type Answer, api, refresh, useApi } from "./api/client";
import { Frame } from "./Frame";
import { OwnerProvider } from "./owner/owner";
import { Splash, Unreached } from "./screens/entrance/Page";

const Entrance = lazy(() => import("./screens/entrance/Entrance"));
const FirstKey = lazy(() => import("./screens/entrance/FirstKey"));

export function App() {
  const { data: state, error, mutate } = useApi("/state");
  const isElsewhere = state !== undefined && state.origin !== origin;
  const link = usePairingLink(isElsewhere ? undefined : state);
  const [isNew, setIsNew] = useState(false);
  if (state?.stage === "onboarding" && !isNew) setIsNew(true);

  // Passkeys belong to one origin.
  useEffect(() => {
    if (isElsewhere) location.replace(state.origin + location.pathname + location.hash);
  }, [isElsewhere, state]);

  if (!state && error) return <Unreached error={error} onRetry={() => void mutate()} />;
  if (!state || isElsewhere || link.isOpening) return <Splash />;
  return (
    <Suspense fallback={<Splash />}>
      {state.stage === "signed_in" ? (
        <OwnerProvider>{isNew ? <FirstKey onDone={() => setIsNew(false)} /> : <Frame />}</OwnerProvider>
      ) : (
        <Entrance stage={state.stage} linkError={link.error} />
      )}
    </Suspense>
  );
}

const tokenInAddress = () => new URLSearchParams(location.hash.slice(1)).get("pair");

/** Spends the link's token once the page is at the right origin, and leaves it out of the history. */
function usePairingLink(state: Answer<"AppState"> | undefined) {
  const [token, setToken] = useState(tokenInAddress);
  const [error, setError] = useState<unknown>(null);
  const isReady = state !== undefined;

  useEffect(() => {
    const look = () => setToken((opening) => tokenInAddress() ?? opening);
    addEventListener("hashchange", look);
    return () => removeEventListener("hashchange", look);
  }, []);

  useEffect(() => {
    if (!token || !isReady) return;
    history.replaceState(null, "", location.pathname);
    void api("post", "/pairing", { body: { token } })
      .then(() => refresh("/state").then(() => setError(null)), setError)
      .finally(() => setToken(null));
  }, [token, isReady]);

  return { isOpening: token !== null, error };
}
