import { clock } from "../../lib/times";
import { Badge, Row } from "../../ui/lists";
import { headline, type Run, standing } from "./runs";

export function RunRow({ run, onClick }: { run: Run; onClick: () => void }) {
  const { group, word, tone, icon } = standing(run);
  const { title, amount } = headline(run);
  return (
    <Row
      lead={<Badge icon={icon} tone={tone} />}
      title={title}
      note={`${word} · ${run.key ?? "you"} · ${clock(run.created_at)}`}
      end={amount && (group === "accepted" ? <strong>−{amount}</strong> : <span className="muted">{amount}</span>)}
      onClick={onClick}
    />
  );
}
