import { Ban, CalendarClock, KeyRound, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type Answer, api, refresh, useApi } from "../../api/client";
import { useKeys, useNetwork } from "../../api/wallet";
import { phrase } from "../../lib/names";
import { useTask } from "../../lib/task";
import { moment, relative } from "../../lib/times";
import { useOwner } from "../../owner/owner";
import { Button } from "../../ui/Button";
import { Field, Form } from "../../ui/fields";
import { Address, Badge, Fact, Facts, List, Row, Section } from "../../ui/lists";
import { Sheet } from "../../ui/Sheet";
import { Empty, Failure, Loaded, Unreachable, Warnings } from "../../ui/states";
import { withoutAddresses } from "../activity/runs";
import { type Key, KeyCard } from "./KeyCard";
import KeySheet from "./KeySheet";
import NewKey from "./NewKey";

export default function Policies() {
  const network = useNetwork().network?.name;
  const keys = useKeys();
  const schedules = useApi("/schedules");
  const denylist = useApi(network ? "/denylist" : null, { query: { network } });
  const askOwner = useOwner();
  const [sheet, setSheet] = useState<ReactNode>(null);
  const onClose = () => setSheet(null);

  const card = (key: Key) => (
    <KeyCard
      key={key.network + key.public_key}
      info={key}
      onClick={() => setSheet(<KeySheet known={key} onClose={onClose} />)}
    />
  );
  const expired = keys.data?.keys.filter(({ status }) => status === "expired") ?? [];
  return (
    <>
      <Section
        title="Active keys"
        action={
          <Button look="small" icon={Plus} onClick={() => setSheet(<NewKey onClose={onClose} />)}>
            New key
          </Button>
        }
      >
        <Loaded from={keys}>
          {({ keys, unreachable }) => (
            <>
              <Unreachable of={unreachable} what="Keys could not be read" />
              {keys.filter((key) => !expired.includes(key)).map(card)}
              {keys.length === expired.length && !Object.keys(unreachable).length && (
                <Empty icon={KeyRound} title="No active keys">
                  No agent can spend from this account.
                </Empty>
              )}
            </>
          )}
        </Loaded>
      </Section>
      {expired.length > 0 && <Section title="Expired keys">{expired.map(card)}</Section>}

      <Section title="Schedules">
        <Loaded from={schedules}>
          {(all) => (
            <List>
              {all.map((each) => (
                <Row
                  key={each.schedule_id}
                  lead={<Badge icon={CalendarClock} tone={each.status === "active" ? "" : "warn"} />}
                  title={withoutAddresses(each.summary)}
                  note={
                    each.status === "active" && each.next_at
                      ? `${each.key} · next ${relative(each.next_at)}`
                      : phrase(each.status)
                  }
                  onClick={() => setSheet(<ScheduleSheet schedule={each} onClose={onClose} />)}
                />
              ))}
              {!all.length && (
                <Row
                  lead={<Badge icon={CalendarClock} tone="plain" />}
                  title="Nothing is scheduled"
                  note="Ask in Chat: “send 5 USDC to alice every Friday”."
                />
              )}
            </List>
          )}
        </Loaded>
      </Section>

      <Section
        title="Denylist"
        action={
          <Button look="small" icon={Plus} onClick={() => setSheet(<Deny network={network} onClose={onClose} />)}>
            Block
          </Button>
        }
      >
        <Loaded from={denylist}>
          {(all) => (
            <List>
              {all.map((who) => (
                <Row
                  key={who}
                  title={<Address>{who}</Address>}
                  end={
                    <Button
                      look="small"
                      onClick={() => void askOwner({ type: "set_denied", who, network, denied: false })}
                    >
                      Unblock
                    </Button>
                  }
                />
              ))}
              {!all.length && (
                <Row
                  lead={<Badge icon={Ban} tone="plain" />}
                  title="Nobody is blocked"
                  note="No key can pay or call an address listed here."
                />
              )}
            </List>
          )}
        </Loaded>
      </Section>
      {sheet}
    </>
  );
}

function Deny({ network, onClose }: { network?: string; onClose: () => void }) {
  const [who, setWho] = useState("");
  const askOwner = useOwner();
  const deny = async () => (await askOwner({ type: "set_denied", who, network, denied: true })) && onClose();
  return (
    <Sheet title="Block an address" onClose={onClose}>
      <Form onSubmit={() => void deny()}>
        <Field label="Address or contact" placeholder="0x…" required value={who} onChange={setWho} />
        <Button look="primary" type="submit">
          Review
        </Button>
      </Form>
    </Sheet>
  );
}

function ScheduleSheet({ schedule, onClose }: { schedule: Answer<"Schedule">; onClose: () => void }) {
  const { schedule_id, status, summary, rhythm, key, next_at, done, failed, missed, note } = schedule;
  const { busy, error, run } = useTask();
  const button = (change: "pause" | "resume" | "cancel", label: string) => {
    const apply = () => api("post", "/schedules/{schedule_id}/{change}", { path: { schedule_id, change } });
    const onClick = () =>
      run(() =>
        apply()
          .then(() => refresh("/schedules"))
          .then(onClose),
      );
    return (
      <Button look={change === "cancel" ? "bad" : ""} disabled={busy} onClick={onClick}>
        {label}
      </Button>
    );
  };
  const foot = (
    <div className="pair">
      {status === "active" && button("pause", "Pause")}
      {status === "paused" && button("resume", "Resume")}
      {button("cancel", "End schedule")}
    </div>
  );
  return (
    <Sheet title="Schedule" onClose={onClose} foot={foot}>
      <p>{summary}</p>
      <Warnings of={note ? [note] : []} />
      <List>
        <Facts>
          <Fact label="When">{rhythm}</Fact>
          <Fact label="Key">{key}</Fact>
          {next_at && <Fact label="Next">{moment(next_at)}</Fact>}
          <Fact label="So far">{`${done} paid, ${failed} failed, ${missed} missed`}</Fact>
        </Facts>
      </List>
      <Failure error={error} />
    </Sheet>
  );
}
