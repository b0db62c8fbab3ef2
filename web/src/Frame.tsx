import { History, House, MessageCircle, Settings2, ShieldCheck, ShieldOff, WifiOff } from "lucide-react";
import { lazy, Suspense, useEffect, useSyncExternalStore } from "react";
import { isOffline, useApi } from "./api/client";
import { useLiveRuns } from "./api/live";
import { useRoute } from "./lib/route";
import { useOwner } from "./owner/owner";
import { Logo } from "./screens/entrance/Page";
import { Home } from "./screens/home/Home";
import { Button } from "./ui/Button";
import { Contained, Notice, Skeleton } from "./ui/states";

const SCREENS = [
  { route: "", name: "Home", icon: House, View: Home },
  { route: "chat", name: "Chat", icon: MessageCircle, View: lazy(() => import("./screens/chat/Chat")) },
  { route: "policies", name: "Policies", icon: ShieldCheck, View: lazy(() => import("./screens/policies/Policies")) },
  { route: "activity", name: "Activity", icon: History, View: lazy(() => import("./screens/activity/Activity")) },
  { route: "settings", name: "Settings", icon: Settings2, View: lazy(() => import("./screens/settings/Settings")) },
] as const;

function onWindow(...events: string[]) {
  return (listener: () => void) => {
    events.forEach((event) => addEventListener(event, listener));
    return () => events.forEach((event) => removeEventListener(event, listener));
  };
}

const [onScroll, onConnection] = [onWindow("scroll"), onWindow("online", "offline")];

export function Frame() {
  const route = useRoute();
  const screen = SCREENS.find((each) => each.route === route) ?? SCREENS[0];
  const askOwner = useOwner();
  const isScrolled = useSyncExternalStore(onScroll, () => scrollY > 4);
  const isOnline = useSyncExternalStore(onConnection, () => navigator.onLine);
  const { error } = useApi("/state");
  useLiveRuns();
  useEffect(() => {
    document.title = `${screen.name} · Valetkey`;
    scrollTo(0, 0);
  }, [screen]);

  return (
    <div className="frame">
      <main className={`screen ${screen.route ? "" : "wide"}`}>
        <header className={`top stack tight ${isScrolled ? "scrolled" : ""}`}>
          <div className="spread">
            <h1>{screen.name}</h1>
            <Button look="small bad" icon={ShieldOff} onClick={() => void askOwner({ type: "revoke_all" })}>
              Revoke all
            </Button>
          </div>
          <div role="status" className={!isOnline || isOffline(error) ? "" : "unseen"}>
            {(!isOnline || isOffline(error)) && (
              <Notice tone="warn" icon={WifiOff}>
                {isOnline ? "The server cannot be reached." : "You are offline."} This may be out of date. The chain
                still enforces every limit.
              </Notice>
            )}
          </div>
        </header>
        <div className="stack loose" key={screen.route}>
          <Contained>
            <Suspense fallback={<Skeleton />}>
              <screen.View />
            </Suspense>
          </Contained>
        </div>
      </main>
      <nav className="tabs" aria-label="Screens">
        <span className="brand inline">
          <Logo />
          Valetkey
        </span>
        {SCREENS.map((each) => (
          <a key={each.route} href={`#/${each.route}`} aria-current={each === screen ? "page" : undefined}>
            <each.icon />
            {each.name}
          </a>
        ))}
      </nav>
    </div>
  );
}
