import { Copy } from "lucide-react";
import { type Answer, api, ApiError, refreshWallet, useApi } from "../../api/client";
import { short } from "../../lib/amounts";
import { phrase, title } from "../../lib/names";
import { useTask } from "../../lib/task";
import { moment, preciseClock } from "../../lib/times";
import { useOwner } from "../../owner/owner";
import { Button } from "../../ui/Button";
import { Badge, Fact, Facts, List, More, Pill } from "../../ui/lists";
import { Sheet } from "../../ui/Sheet";
import { Failure, Notice, Prose, Warnings } from "../../ui/states";
import { copy } from "../../ui/toast";
import { headline, kindOf, type Run, spelled, standing } from "./runs";

export default function RunSheet({ known, onClose }: { known: Run; onClose: () => void }) {
  const path = { run_id: known.run_id };
  const run = useApi("/runs/{run_id}", { path }).data ?? known;
  const askOwner = useOwner();
  const { busy, error, run: start } = useTask();
  const { word, tone, icon } = standing(run);
  const { title: summary, amount } = headline(run);
  const { explorer_url, tx_hash, preview } = run;

  const approve = async () => (await askOwner({ type: "approve", ...path })) && onClose();
  const reject = () => api("post", "/runs/{run_id}/reject", { path }).then(refreshWallet).then(onClose);
  const foot = run.waiting ? (
    <div className="pair">
      <Button look="bad" busy={busy} onClick={() => start(reject)}>
        Reject
      </Button>
      <Button look="primary" onClick={() => void approve()}>
        Approve once
      </Button>
    </div>
  ) : explorer_url ? (
    <Button icon={Copy} onClick={() => copy(explorer_url, "Link")}>
      Copy explorer link
    </Button>
  ) : (
    tx_hash && (
      <Button icon={Copy} onClick={() => copy(tx_hash, "Hash")}>
        Copy transaction hash
      </Button>
    )
  );

  return (
    <Sheet title={kindOf(run)} onClose={onClose} foot={foot}>
      <div className="stack tight centered">
        <Badge icon={icon} tone={tone} large />
        <p className={amount ? "sum" : ""}>{amount ?? preview?.summary ?? summary}</p>
        <Pill tone={tone}>{word}</Pill>
      </div>
      {run.error && (
        <Notice tone={run.waiting ? "warn" : "plain"}>
          <Prose>{ApiError.of(run.error).message}</Prose>
        </Notice>
      )}
      <Warnings of={[...(run.notice ? [run.notice] : []), ...(preview?.warnings ?? [])]} />
      <Failure error={error} />
      <List>
        <Facts>
          {preview?.payments.map(({ to, amount: paid }, place) => (
            <Fact key={place} label={amount ? "To" : `${spelled(paid)} to`} address={to.address}>
              {to.name}
            </Fact>
          ))}
          {!preview?.payments.length &&
            run.moved.map(({ direction, amount, counterparty }, place) => (
              <Fact key={place} label={direction === "out" ? "Left" : "Arrived"} address={counterparty ?? undefined}>
                {spelled(amount)}
              </Fact>
            ))}
          {run.memo && <Fact label="Memo">{run.memo}</Fact>}
          {run.reference && <Fact label="Reference">{run.reference}</Fact>}
          <Fact label="Asked by">{run.key ?? "You"}</Fact>
          <Fact label="Network">{title(run.network)}</Fact>
          <Fact label="Time">{moment(run.created_at)}</Fact>
          {run.fee && (
            <Fact label="Fee">
              {short(run.fee.amount, "up")} {run.fee.token.symbol}
            </Fact>
          )}
          {tx_hash && <Fact label="Transaction" address={tx_hash} />}
        </Facts>
        {run.audit_log.length > 0 && (
          <More title="Audit log">
            <ol className="timeline">
              {run.audit_log.map((entry, place) => (
                <LogLine key={place} {...entry} />
              ))}
            </ol>
          </More>
        )}
      </List>
    </Sheet>
  );
}

function LogLine({ at, event, step_id, detail }: Answer<"AuditEntry">) {
  const outcome = { step_start: "started", step_success: "done", step_failed: "failed" }[event];
  const state = event === "state" && String(detail.to).toLowerCase();
  const tone =
    event === "step_failed" || state === "failed" ? "bad" : state ? "" : event === "step_success" ? "good" : "plain";
  return (
    <li className={tone}>
      <span>
        {state ? <strong>{phrase(state)}</strong> : outcome ? `${phrase(step_id ?? "")} ${outcome}` : phrase(event)}
        {typeof detail.message === "string" && <span className="caption">{detail.message}</span>}
      </span>
      <time className="caption">{preciseClock(at)}</time>
    </li>
  );
}
