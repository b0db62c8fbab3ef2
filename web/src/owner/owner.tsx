import { createContext, lazy, type ReactNode, Suspense, use, useEffect, useState } from "react";
import type { Action, Answer } from "../api/client";
import { Contained } from "../ui/states";

const loadCeremony = () => import("./Ceremony");
const Ceremony = lazy(loadCeremony);

/** Null where the action was not done. */
export type Result = Answer<"ActionState"> | null;

/** Takes an action through review and the passkey. */
type AskOwner = (action: Action) => Promise<Result>;

const Owner = createContext<AskOwner>(() => Promise.resolve(null));
export const useOwner = () => use(Owner);

export function OwnerProvider({ children }: { children: ReactNode }) {
  const [asked, setAsked] = useState<{ id: string; action: Action; resolve: (result: Result) => void }>();
  const [ask] = useState(
    (): AskOwner => (action) => new Promise((resolve) => setAsked({ id: crypto.randomUUID(), action, resolve })),
  );
  useEffect(() => void loadCeremony(), []);

  function end(result: Result) {
    asked?.resolve(result);
    setAsked((current) => (current === asked ? undefined : current));
  }

  return (
    <Owner value={ask}>
      {children}
      {asked && (
        <Contained key={asked.id}>
          <Suspense>
            <Ceremony action={asked.action} onEnd={end} />
          </Suspense>
        </Contained>
      )}
    </Owner>
  );
}
