import { KeyRound } from "lucide-react";
import type { Answer } from "../../api/client";
import { useNetwork } from "../../api/wallet";
import { exact, percent, scaled, short } from "../../lib/amounts";
import { title } from "../../lib/names";
import { relative } from "../../lib/times";
import { Badge, Pill, type Tone } from "../../ui/lists";

export type Key = Answer<"KeyInfo">;
const LOW_PERCENT = 15;

const STATUS: Record<Key["status"], [string, Tone]> = {
  active: ["Active", "good"],
  paused: ["Paused", "warn"],
  not_started: ["Not started", "plain"],
  expired: ["Expired", "plain"],
};

/** A cap of zero only watches a token. */
export const spendable = ({ caps }: Key) => caps.filter(({ cap }) => scaled(cap));

export function KeyCard({ info, onClick }: { info: Key; onClick: () => void }) {
  return (
    <button type="button" className="card stack" onClick={onClick}>
      <KeyHead info={info} />
      {info.status !== "expired" && spendable(info).map((gauge) => <Meter key={gauge.token} gauge={gauge} />)}
    </button>
  );
}

export function KeyHead({ info }: { info: Key }) {
  const [status, tone] = STATUS[info.status];
  const { own } = useNetwork();
  const isExpired = info.status === "expired";
  return (
    <span className="spread">
      <Badge icon={KeyRound} tone={isExpired ? "plain" : ""} />
      <span className="grow">
        <strong>{info.name}</strong>
        <span className="caption">
          {own.length > 1 && `${title(info.network)} · `}
          {isExpired ? "Expired" : "Expires"} {relative(info.expires_at)}
        </span>
      </span>
      <Pill tone={tone}>{status}</Pill>
    </span>
  );
}

export function Meter({ gauge, purpose }: { gauge: Answer<"Gauge">; purpose?: string }) {
  const { token, cap, window, left, frees, frees_at } = gauge;
  const [unit, share] = [token ?? "sends", percent(left, cap)];
  return (
    <span className="stack tight">
      <span className="spread wrapping callout">
        <span>
          <strong>
            {short(left)} {unit}
          </strong>{" "}
          left {purpose}
        </span>
        <span className="caption">
          of {exact(cap)} per {window}
        </span>
      </span>
      <span className={`meter ${share < LOW_PERCENT ? "warn" : ""}`} aria-hidden>
        <span style={{ width: `${share}%` }} />
      </span>
      {frees && frees_at && (
        <span className="caption">
          {short(frees)} {unit} frees up {relative(frees_at)}
        </span>
      )}
    </span>
  );
}
