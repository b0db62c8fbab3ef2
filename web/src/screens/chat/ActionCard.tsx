import { useState } from "react";
import { type Answer, ApiError, type Narrowing } from "../../api/client";
import { short } from "../../lib/amounts";
import { phrase } from "../../lib/names";
import { useTask } from "../../lib/task";
import { useOwner } from "../../owner/owner";
import { Button } from "../../ui/Button";
import { Fact, Facts, More, Pill } from "../../ui/lists";
import { Failure, Notice, Prose, Warnings } from "../../ui/states";
import { spelled, withoutAddresses } from "../activity/runs";
import { AdjustKey } from "../policies/AdjustKey";
import type { Key } from "../policies/KeyCard";
import type { ChatEvent, Conversation } from "./conversation";
import { ScopeSheet } from "./ScopeSheet";

interface Props {
  card: Answer<"Card">;
  info: Key;
  chat: Conversation;
  /** Whatever follows a card closes it. */
  next: ChatEvent | undefined;
}

const RISKS = { low: "good", medium: "warn", high: "bad" } as const;

export function ActionCard({ card: { card_id, preview, scope, steps }, info, chat, next }: Props) {
  const askOwner = useOwner();
  const { error, run } = useTask();
  const [sheet, setSheet] = useState<"scope" | "adjust">();
  const [narrow, setNarrow] = useState<Narrowing>();
  const denial = preview.refusal && ApiError.of(preview.refusal).message;
  if (next?.type === "outcome") return null;
  if (next)
    return (
      <p className="caption centered">
        {denial ? "Denied" : "Offered"}: {withoutAddresses(preview.summary)}
      </p>
    );

  async function approveOnce() {
    const ended = await chat.execute(card_id);
    if (ended?.type === "outcome" && ended.run.status === "waiting_for_owner")
      await askOwner({ type: "approve", run_id: ended.run.run_id });
  }

  function askAgain() {
    setSheet(undefined);
    const asked = chat.events.findLast((event) => event.type === "user");
    if (asked) void chat.say(asked.text);
  }

  // A denied plan was not simulated to its end, so what it asks for stands in.
  const leaves = preview.leaves.length ? preview.leaves : preview.payments.map(({ amount }) => amount);
  const isPlain = preview.payments.length === 1 && leaves.length === 1 && !preview.arrives.length && scope;
  const isBusy = chat.busy === "executing";
  const limit = preview.refusal?.limit;
  return (
    <article className="card stack action" aria-label={preview.summary}>
      <div>
        <div className="spread">
          <span className="caption">
            {!leaves.length ? "Action" : denial ? "Would leave your account" : "Leaves your account"}
          </span>
          {denial ? (
            <Pill tone="bad">Denied</Pill>
          ) : (
            scope && <Pill tone={RISKS[scope.risk_level]}>{phrase(scope.risk_level)} risk</Pill>
          )}
        </div>
        {leaves.map((amount, place) => (
          <p key={place} className="sum">
            −{spelled(amount)}
          </p>
        ))}
      </div>
      {preview.arrives.length > 0 && (
        <div>
          <span className="caption">Arrives, as simulated</span>
          {preview.arrives.map(({ amount, token }) => (
            <p key={token.address} className="sum good toned">
              +{short(amount)} {token.symbol}
            </p>
          ))}
        </div>
      )}
      {!isPlain && <p className="callout">{preview.summary}</p>}
      {denial && (
        <Notice tone="bad">
          <Prose>{denial}</Prose>
        </Notice>
      )}
      <Warnings of={preview.warnings} />
      <div>
        <Facts>
          {preview.payments.map(({ to, amount, arrives }, place) => (
            <Fact
              key={place}
              label={arrives ? `${spelled(arrives)} reaches` : isPlain ? "To" : `${spelled(amount)} to`}
              address={to.address}
            >
              {to.name}
            </Fact>
          ))}
          {!denial && (
            <Fact label="Fee, at most">
              {narrow?.max_fee ?? short(preview.max_fee.amount, "up")} {preview.max_fee.token.symbol}
            </Fact>
          )}
          <Fact label="Key">{preview.key}</Fact>
          {preview.caps_after.map(
            ({ left, cap }) =>
              !denial && (
                <Fact key={cap.token.address} label="Left afterwards">
                  {short(left.amount)} of {spelled(cap)}
                </Fact>
              ),
          )}
        </Facts>
        {!denial &&
          [preview.allowed_because, ...preview.notes].map(
            (note) =>
              note && (
                <p key={note} className="caption">
                  <Prose>{note}</Prose>
                </p>
              ),
          )}
        {!denial && (
          <More title={`${steps.length} steps`}>
            <ol className="timeline">
              {steps.map((step) => (
                <li key={step}>{phrase(step)}</li>
              ))}
            </ol>
          </More>
        )}
      </div>
      <Failure error={error} />
      <div className="stack tight">
        {denial ? (
          <div className="pair">
            {limit !== "key" && limit !== "denylist" && (
              <Button disabled={isBusy} onClick={() => setSheet("adjust")}>
                Adjust limit
              </Button>
            )}
            <Button look="primary" busy={isBusy} onClick={() => run(approveOnce)}>
              Approve once
            </Button>
          </div>
        ) : (
          <Button look="primary" busy={isBusy} onClick={() => run(() => chat.execute(card_id, narrow))}>
            Execute
          </Button>
        )}
        <div className="pair">
          {scope && !denial && (
            <Button look="quiet" disabled={isBusy} onClick={() => setSheet("scope")}>
              {narrow ? "Scope narrowed" : "Narrow scope"}
            </Button>
          )}
          <Button look="quiet plain" disabled={isBusy} onClick={() => void chat.reject(card_id)}>
            Reject
          </Button>
        </div>
      </div>
      {sheet === "scope" && scope && (
        <ScopeSheet scope={scope} narrow={narrow} onNarrow={setNarrow} onClose={() => setSheet(undefined)} />
      )}
      {sheet === "adjust" && (
        <AdjustKey info={info} reason={denial ?? undefined} onClose={() => setSheet(undefined)} onAdjusted={askAgain} />
      )}
    </article>
  );
}
