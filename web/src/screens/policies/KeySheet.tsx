import { useState } from "react";
import { api, refresh } from "../../api/client";
import { useKeys } from "../../api/wallet";
import { useTask } from "../../lib/task";
import { useOwner } from "../../owner/owner";
import { Button } from "../../ui/Button";
import { Fact, Facts, List, More } from "../../ui/lists";
import { Sheet } from "../../ui/Sheet";
import { Failure, Prose, Warnings } from "../../ui/states";
import { AdjustKey } from "./AdjustKey";
import { type Key, KeyHead, Meter, spendable } from "./KeyCard";

export default function KeySheet({ known, onClose }: { known: Key; onClose: () => void }) {
  const { name, network } = known;
  const info =
    useKeys().data?.keys.find((each) => each.public_key === known.public_key && each.network === network) ?? known;
  const [isAdjusting, setIsAdjusting] = useState(false);
  const askOwner = useOwner();
  const { busy, error, run } = useTask();
  if (isAdjusting) return <AdjustKey info={info} onClose={() => setIsAdjusting(false)} />;

  const pause = () =>
    api("post", "/keys/{name}/pause", { path: { name }, query: { network } }).then(() => refresh("/keys"));
  const revoke = async () => (await askOwner({ type: "revoke", name, network })) && onClose();
  const foot = (
    <>
      <Failure error={error} />
      <Button look="primary" onClick={() => setIsAdjusting(true)}>
        {info.status === "expired" ? "Renew" : "Adjust limits"}
      </Button>
      <div className="pair">
        {info.status === "paused" && (
          <Button onClick={() => void askOwner({ type: "resume_key", name, network })}>Resume</Button>
        )}
        {info.status === "active" && info.held_here && (
          <Button busy={busy} onClick={() => run(pause)}>
            Pause
          </Button>
        )}
        <Button look="bad" onClick={() => void revoke()}>
          Revoke
        </Button>
      </div>
    </>
  );
  return (
    <Sheet title="Key" onClose={onClose} foot={foot}>
      <div className="card stack">
        <KeyHead info={info} />
        {spendable(info).map((gauge) => (
          <Meter key={gauge.token} gauge={gauge} />
        ))}
        {info.sends && <Meter gauge={info.sends} />}
        <Meter gauge={info.gas} purpose="for gas" />
        {info.sends?.frees && (
          <Button look="small" onClick={() => void askOwner({ type: "reset", name, network })}>
            Reset the send count
          </Button>
        )}
      </div>
      <Warnings
        of={
          info.status === "paused"
            ? ["A pause stops the key on this server only. If it may be stolen, revoke it.", ...info.warnings]
            : info.warnings
        }
      />
      <List>
        <Facts>
          {!info.recipients.length && <Fact label="May pay">Anyone</Fact>}
          {info.recipients.map(({ name, address }) => (
            <Fact key={address} label="May pay" address={address}>
              {name}
            </Fact>
          ))}
          <Fact label="Kept">{info.held_here ? "On this server" : "Elsewhere"}</Fact>
          <Fact label="Public key" address={info.public_key} />
        </Facts>
        <More title="All its limits">
          <ul className="timeline">
            {info.limits.map((limit) => (
              <li key={limit}>
                <span>
                  <Prose>{limit}</Prose>
                </span>
              </li>
            ))}
          </ul>
        </More>
      </List>
    </Sheet>
  );
}
