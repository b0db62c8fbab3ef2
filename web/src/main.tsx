import { createRoot } from "react-dom/client";
import { SWRConfig } from "swr";
import { App } from "./App";
import { Contained } from "./ui/states";
import "./styles/scale.css";
import "./styles/base.css";
import "./styles/parts.css";
import "./styles/frame.css";
import "./styles/screens.css";

declare const trustedTypes:
  { createPolicy(name: string, rules: object): { createScriptURL(url: string): string } } | undefined;

const WORKER = `${import.meta.env.BASE_URL}worker.js`;

createRoot(document.getElementById("app")!).render(
  <SWRConfig value={{ errorRetryInterval: 2000, focusThrottleInterval: 2000, dedupingInterval: 500 }}>
    <Contained>
      <App />
    </Contained>
  </SWRConfig>,
);

// The app works without its worker, which only lets it open offline.
addEventListener("load", () => {
  const policy =
    typeof trustedTypes === "undefined" ? null : trustedTypes.createPolicy("worker", { createScriptURL: () => WORKER });
  navigator.serviceWorker?.register(policy?.createScriptURL(WORKER) ?? WORKER).catch(() => null);
});
