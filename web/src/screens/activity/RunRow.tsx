import { clock } from "../../lib/times";
import { Address, Badge, Row } from "../../ui/lists";
import { headline, type Run, standing } from "./runs";

export function RunRow({ run, onClick }: { run: Run; onClick: () => void }) {
  const { group, word, tone, icon } = standing(run);
  const { title, amount, address } = headline(run);
  const note = (
    <>
      {address && <Address>{address}</Address>}
      {word} · {run.key ?? "you"}
      {run.memo && <span className="caption brief">{run.memo}</span>}
    </>
  );
  const end = (
    <>
      {amount && (group === "accepted" ? <strong>−{amount}</strong> : amount)}
      <span className="caption">{clock(run.created_at)}</span>
    </>
  );
  return <Row lead={<Badge icon={icon} tone={tone} />} title={title} note={note} end={end} onClick={onClick} />;
}
