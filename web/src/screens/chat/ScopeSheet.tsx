import { useState } from "react";
import type { Answer, Narrowing } from "../../api/client";
import { title } from "../../lib/names";
import { clock } from "../../lib/times";
import { Button } from "../../ui/Button";
import { Field, Form, Group, Segments } from "../../ui/fields";
import { Address, List } from "../../ui/lists";
import { Sheet } from "../../ui/Sheet";

interface Props {
  scope: Answer<"Scope">;
  narrow: Narrowing | undefined;
  onNarrow: (narrow: Narrowing | undefined) => void;
  onClose: () => void;
}

const PARTIES = [
  ["recipients", "May pay"],
  ["spender_allowlist", "May give an allowance to"],
] as const;

export function ScopeSheet({ scope, narrow, onNarrow, onClose }: Props) {
  const [draft, setDraft] = useState(narrow ?? {});
  const [sooner] = useState(() => new Date(Date.now() + 60_000).toISOString());
  const change = (changes: Narrowing) => setDraft({ ...draft, ...changes });
  const expiries = [narrow?.expiry ?? sooner, scope.expiry].filter((at) => new Date(at) <= new Date(scope.expiry));

  function save() {
    onNarrow(Object.keys(draft).length ? draft : undefined);
    onClose();
  }

  return (
    <Sheet
      title="Consent scope"
      onClose={onClose}
      foot={
        <Button look="primary" type="submit" form="scope">
          Use this scope
        </Button>
      }
    >
      <p className="callout muted">
        The key signs on {title(scope.chain)} only within this scope. If the plan no longer fits, it is refused and
        nothing is sent.
      </p>
      <Form id="scope" onSubmit={save}>
        {Object.entries({ ...scope.max_amount, ...draft.max_amount }).map(([symbol, amount]) => (
          <Field
            key={symbol}
            label={`Most ${symbol}`}
            inputMode="decimal"
            required
            value={amount}
            onChange={(most) => change({ max_amount: { ...draft.max_amount, [symbol]: most } })}
          />
        ))}
        <Field
          label={`Most fee, in ${scope.max_fee.token.symbol}`}
          inputMode="decimal"
          required
          value={draft.max_fee ?? scope.max_fee.amount}
          onChange={(max_fee) => change({ max_fee })}
        />
        {PARTIES.filter(([name]) => scope[name].length).map(([name, label]) => {
          const kept = draft[name] ?? scope[name];
          const toggle = (address: string) =>
            kept.includes(address) ? kept.filter((each) => each !== address) : [...kept, address];
          return (
            <Group key={name} label={label}>
              <List>
                {scope[name].map((address) => (
                  <label key={address} className="row">
                    <input
                      type="checkbox"
                      checked={kept.includes(address)}
                      onChange={() => change({ [name]: toggle(address) })}
                    />
                    <Address>{address}</Address>
                  </label>
                ))}
              </List>
            </Group>
          );
        })}
        <Group label="Good until">
          <Segments
            label="Expiry"
            value={draft.expiry ?? scope.expiry}
            options={[...new Set(expiries)].map((at) => [at, clock(at)])}
            onChange={(expiry) => change({ expiry })}
          />
        </Group>
      </Form>
    </Sheet>
  );
}
