import { Minus, Plus } from "lucide-react";
import { useState } from "react";
import { type Answer, useApi } from "../../api/client";
import { title } from "../../lib/names";
import { useTask } from "../../lib/task";
import { useOwner } from "../../owner/owner";
import { Button } from "../../ui/Button";
import { Chips, Field, Form, Group, Input, Segments, Select } from "../../ui/fields";
import { More } from "../../ui/lists";
import { Failure } from "../../ui/states";
import { type Cap, type Draft, draftOf, termsOf } from "./draft";
import type { Key } from "./KeyCard";

export const KEY_FORM = "key-form";
const WINDOWS = new Map(Object.entries({ "1h": "per hour", "24h": "per day", "7d": "per week", "30d": "per 30 days" }));
const LIFETIMES = Object.entries({ "24h": "1 day", "7d": "7 days", "30d": "30 days", "90d": "90 days" });

type Network = Answer<"AppNetwork">;
type Part = { network: Network; draft: Draft; change: (changes: Partial<Draft>) => void };

export function KeyForm(props: { network: Network; name: string; info?: Key; onDone: () => void }) {
  const { network, info, onDone } = props;
  const usual = network.tokens.find(({ symbol }) => symbol === "USDC") ?? network.tokens[0];
  const [before] = useState(() => draftOf(info, usual?.symbol ?? ""));
  const [draft, setDraft] = useState(before);
  const [name, setName] = useState(props.name);
  const askOwner = useOwner();
  const { error, run } = useTask();
  const change = (changes: Partial<Draft>) => setDraft({ ...draft, ...changes });
  const protocols = Object.keys(network.protocols).filter((each) => each !== "ens");

  async function review() {
    const terms = termsOf(draft, info ? before : null);
    if (await askOwner({ type: info ? "adjust" : "grant", name, network: network.name, terms })) onDone();
  }

  return (
    <Form id={KEY_FORM} onSubmit={() => run(review)}>
      {!info && <Field label="Name" placeholder="shopper" required value={name} onChange={setName} />}
      <Caps {...{ network, draft, change }} />
      <Recipients {...{ network, draft, change }} />
      <Group label="Expires in">
        <Segments
          label="Lifetime"
          value={draft.expires}
          options={before.expires ? LIFETIMES : [["", "Keep"], ...LIFETIMES]}
          onChange={(expires) => change({ expires })}
        />
      </Group>
      <More title="More limits">
        {protocols.length > 0 && (
          <Group
            label="May use"
            note={info ? "A choice here replaces the key’s protocols. With none they stay." : undefined}
          >
            <Chips
              value={draft.allow}
              options={[...protocols, ...(info ? ["none"] : [])].map((each) => [each, title(each)])}
              onChange={(allow) =>
                change({ allow: allow.at(-1) === "none" ? ["none"] : allow.filter((each) => each !== "none") })
              }
            />
          </Group>
        )}
        <Field
          label="Ask me above"
          placeholder="50 USDC"
          note="The server checks this one, not the chain."
          value={draft.askAbove}
          onChange={(askAbove) => change({ askAbove })}
        />
        <Field
          label="Most sends"
          placeholder="10/1h"
          value={draft.maxSends}
          onChange={(maxSends) => change({ maxSends })}
        />
        <Field
          label="Gas budget"
          placeholder="The network’s usual"
          note={`Like 0.01 ${network.tokens[0]?.symbol}/24h.`}
          value={draft.gas}
          onChange={(gas) => change({ gas })}
        />
      </More>
      <Failure error={error} />
    </Form>
  );
}

function Caps({ network, draft: { caps }, change }: Part) {
  const unused = network.tokens
    .map(({ symbol }) => symbol)
    .filter((symbol) => !caps.some(({ token }) => token === symbol));
  const edit = (place: number, changes: Partial<Cap>) =>
    change({ caps: caps.with(place, { ...caps[place]!, ...changes }) });
  const [next] = unused;
  return (
    <Group label="May spend at most">
      {caps.map(({ amount, token, window }, place) => (
        <div key={place} className="cap-row">
          <Input
            aria-label={`Cap in ${token}`}
            inputMode="decimal"
            required
            value={amount}
            onChange={(amount) => edit(place, { amount })}
          />
          <Select
            label="Token"
            value={token}
            options={[token, ...unused].map((each) => [each, each])}
            onChange={(token) => edit(place, { token })}
          />
          <Select
            label="Window"
            value={window}
            options={[...new Set([...WINDOWS.keys(), window])].map((each) => [
              each,
              WINDOWS.get(each) ?? `per ${each}`,
            ])}
            onChange={(window) => edit(place, { window })}
          />
        </div>
      ))}
      <div className="chips">
        {next && (
          <Button
            look="small"
            icon={Plus}
            onClick={() => change({ caps: [...caps, { amount: "", token: next, window: "24h" }] })}
          >
            Add a token
          </Button>
        )}
        {caps.length > 1 &&
          caps.map(({ token }) => (
            <Button
              key={token}
              look="small plain"
              icon={Minus}
              aria-label={`Remove ${token}`}
              onClick={() => change({ caps: caps.filter((cap) => cap.token !== token) })}
            >
              {token}
            </Button>
          ))}
      </div>
    </Group>
  );
}

function Recipients({ network, draft: { isRestricted, to }, change }: Part) {
  const contacts = Object.entries(useApi("/contacts").data ?? {});
  const names = new Map(contacts.flatMap(([name, own]) => (own[network.family] ? [[own[network.family]!, name]] : [])));
  const [typed, setTyped] = useState("");

  function add() {
    if (typed.trim()) change({ to: [...new Set([...to, typed.trim()])] });
    setTyped("");
  }

  return (
    <Group label="May pay">
      <Segments
        label="Recipients"
        value={isRestricted ? "some" : "anyone"}
        options={[
          ["anyone", "Anyone"],
          ["some", "Only these"],
        ]}
        onChange={(whom) => change({ isRestricted: whom === "some" })}
      />
      {isRestricted && (
        <>
          <Chips
            value={to}
            options={[...new Set([...names.keys(), ...to])].map((each) => [each, names.get(each) ?? each])}
            onChange={(to) => change({ to })}
          />
          <Input
            aria-label="Another recipient"
            placeholder="Add an address"
            value={typed}
            onChange={setTyped}
            onBlur={add}
            onKeyDown={(event) => {
              if (event.key !== "Enter") return;
              event.preventDefault();
              add();
            }}
          />
        </>
      )}
    </Group>
  );
}
