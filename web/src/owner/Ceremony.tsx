import { ScanFace, ShieldCheck, ShieldX } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { type Action, type Answer, api, ApiError, isOffline, refresh } from "../api/client";
import { Undecodable } from "../decode/effects";
import { readOrder, type Reading } from "../decode/order";
import { useTask } from "../lib/task";
import { Button } from "../ui/Button";
import { Sheet } from "../ui/Sheet";
import { Empty, Failure, Notice, Skeleton, Unreachable, Warnings } from "../ui/states";
import { toast } from "../ui/toast";
import type { Result } from "./owner";
import { sign } from "./passkeys";
import { Review } from "./Review";
import { WORDING } from "./wording";

type State = Answer<"ActionState">;
type Step =
  | { at: "preparing" }
  | { at: "review" | "sending"; state: State; reading: Reading; wasSigned: boolean }
  | { at: "failed"; error: unknown; wasSigned: boolean }
  | { at: "done"; state: State; missed: Record<string, object>; warnings: string[] };

/** An order that is not declined lapses by itself. */
const decline = ({ action_id }: State) =>
  void api("delete", "/actions/{action_id}", { path: { action_id } }).catch(() => null);

export default function Ceremony({ action, onEnd }: { action: Action; onEnd: (result: Result) => void }) {
  const [step, setStep] = useState<Step>({ at: "preparing" });
  const [isPutAway, setIsPutAway] = useState(false);
  const isGone = useRef(false);
  const prompt = useTask();
  const [title, done] = WORDING[action.type];

  async function advance(state: State, wasSigned: boolean) {
    if (state.order) {
      try {
        if (isGone.current) throw new Error("It was closed before its last signature.");
        return setStep({ at: "review", state, reading: await readOrder(state.order, action), wasSigned });
      } catch (error) {
        decline(state);
        throw error;
      }
    }
    // A slow node must not hold back the news.
    await Promise.race([refresh("/"), new Promise((resolve) => setTimeout(resolve, 1000))]);
    const missed = state.revocations?.unreachable ?? state.passkeys?.unreachable ?? {};
    const warnings = state.revocations?.revoked.flatMap((each) => each.warnings) ?? [];
    const isWhole = !Object.keys(missed).length;
    if (isWhole || isGone.current) toast(isWhole ? done : `${title}: a network was not reached`);
    if (isWhole && !warnings.length) return onEnd(state);
    setStep({ at: "done", state, missed, warnings });
  }

  const follow = (request: Promise<State>, wasSigned: boolean) =>
    request
      .then((state) => advance(state, wasSigned))
      .catch((error: Error) => {
        if (isGone.current && wasSigned) toast(`${title}: ${error.message}`);
        setStep({ at: "failed", error, wasSigned });
      });

  const prepare = () => follow(api("post", "/actions", { body: { action } }), false);
  const begin = useEffectEvent(prepare);
  useEffect(() => {
    void begin();
    return () => void (isGone.current = true);
  }, []);

  async function confirm(state: State, reading: Reading) {
    const credential = await sign(reading, state.options);
    setIsPutAway(false);
    setStep({ at: "sending", state, reading, wasSigned: false });
    await follow(
      api("post", "/actions/{action_id}", { path: { action_id: state.action_id }, body: { credential } }),
      true,
    );
  }

  // What is signed goes on. The sheet comes back if it fails, or needs another signature.
  if (step.at === "sending" && isPutAway) return null;

  function close() {
    if (step.at === "sending") return setIsPutAway(true);
    if (step.at === "review") decline(step.state);
    onEnd(step.at === "done" ? step.state : null);
  }

  const sheet = { title, onClose: close, className: "review" };
  if (step.at === "done") {
    return (
      <Sheet {...sheet} foot={<Button onClick={close}>Done</Button>}>
        <Unreachable of={step.missed} what="This did not happen" />
        {!Object.keys(step.missed).length && <Notice tone="good">{done}.</Notice>}
        <Warnings of={step.warnings} />
      </Sheet>
    );
  }
  if (step.at === "failed") {
    const isOpen = step.wasSigned && (isOffline(step.error) || (step.error as ApiError).code === "TIMEOUT");
    const again = () => {
      setStep({ at: "preparing" });
      void prepare();
    };
    const isFinal =
      step.error instanceof Undecodable ||
      (step.error instanceof ApiError && /^(INVALID|AMBIG|NOT_FOUND)/.test(step.error.code));
    return (
      <Sheet
        {...sheet}
        foot={isFinal ? <Button onClick={close}>Back</Button> : <Button onClick={again}>Try again</Button>}
      >
        {step.error instanceof Undecodable ? (
          <Empty icon={ShieldX} title="This app will not sign that">
            {step.error.message} Your passkey was not asked.
          </Empty>
        ) : (
          <Failure error={step.error} />
        )}
        {isOpen && <Notice tone="warn">You signed it, so it may still happen. Activity shows what was sent.</Notice>}
      </Sheet>
    );
  }
  const isRevoking = action.type === "revoke" || action.type === "revoke_all";
  const label = {
    preparing: "Preparing",
    review: isRevoking ? "Revoke with passkey" : "Confirm with passkey",
    sending: "Sending",
  };
  const foot = (
    <>
      <Failure error={prompt.error} />
      <Button
        look={isRevoking ? "danger" : "primary"}
        icon={ScanFace}
        busy={step.at !== "review" || prompt.busy}
        onClick={() => step.at === "review" && prompt.run(() => confirm(step.state, step.reading))}
      >
        {label[step.at]}
      </Button>
    </>
  );
  return (
    <Sheet {...sheet} foot={foot}>
      {step.at === "preparing" ? (
        <Skeleton />
      ) : (
        <>
          {step.wasSigned && <Notice tone="warn">It is not finished. This needs a signature too.</Notice>}
          <p className="caption inline">
            <ShieldCheck className="good toned" />
            Read on this device from the bytes that you sign
          </p>
          <Review reading={step.reading} />
          {!!step.state.preview?.warnings.length && <p className="caption">The server adds</p>}
          <Warnings of={step.state.preview?.warnings ?? []} />
        </>
      )}
    </Sheet>
  );
}
