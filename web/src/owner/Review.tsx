import { hexToBytes } from "@noble/hashes/utils.js";
import { ShieldOff } from "lucide-react";
import { useApi } from "../api/client";
import type { Decoded, Effect } from "../decode/effects";
import { type Change, pairingCode, type Reading } from "../decode/order";
import { phrase } from "../lib/names";
import { Badge, Fact, Facts, List, More } from "../ui/lists";
import { Notice } from "../ui/states";
import { type Glossary, useGlossary } from "./glossary";
import { LimitsReview, onChainMoment } from "./LimitsReview";

const word = (number: bigint) => number.toString(16).padStart(64, "0");

export function Review({ reading }: { reading: Reading }) {
  return "change" in reading ? <ChangeReview {...reading} /> : <OrderReview order={reading} />;
}

function ChangeReview({ change }: Change) {
  return (
    <List>
      <Facts>
        {fieldsOf(change).map(([name, text]) => (
          <Fact key={name} label={phrase(name)}>
            {name === "model_api_key" && text !== "None" ? `Ends in ${text.slice(-4)}` : text}
          </Fact>
        ))}
      </Facts>
    </List>
  );
}

function fieldsOf(value: object, within = ""): [string, string][] {
  return Object.entries(value).flatMap(([name, each]: [string, unknown]): [string, string][] => {
    if (!within && name === "type") return [];
    if (Array.isArray(each)) return each.length || !within ? [[name, each.join(", ") || "The default"]] : [];
    if (each && typeof each === "object") return fieldsOf(each, name);
    return [[name, each === null || each === "" ? "None" : typeof each === "string" ? each : JSON.stringify(each)]];
  });
}

function OrderReview({ order }: { order: Decoded }) {
  const words = useGlossary(order);
  return (
    <>
      {order.effects.map((effect, place) => (
        <EffectReview key={place} effect={effect} words={words} />
      ))}
      <List>
        <Facts>
          <Fact label="Network">{words.network}</Fact>
          <Fact label="Fee, at most">{words.fee(order.maxFee)}</Fact>
        </Facts>
        <More title="Account and deadline">
          <Facts>
            <Fact label="Account" address={words.spell(order.account)} />
            <Fact label="Signature lapses">{onChainMoment(order.deadline)}</Fact>
          </Facts>
        </More>
      </List>
    </>
  );
}

function EffectReview({ effect, words }: { effect: Effect; words: Glossary }) {
  const party = (label: string, address: string, name = words.name(address)) => (
    <Fact key={label} label={label} address={words.spell(address)}>
      {name}
    </Fact>
  );
  const listed = (facts: React.ReactNode) => (
    <List>
      <Facts>{facts}</Facts>
    </List>
  );
  switch (effect.kind) {
    case "grant":
    case "adjust":
      return <LimitsReview publicKey={effect.key} limits={effect.limits} float={effect.float} words={words} />;
    case "revokeAll":
      return (
        <div className="card stack centered">
          <Badge icon={ShieldOff} tone="bad" large />
          <div>
            <strong>Every key stops working</strong>
            <p className="callout muted">
              The account contract refuses them from then on. Your funds and passkeys stay as they are.
            </p>
          </div>
        </div>
      );
    case "revoke":
      return listed(party("Revokes for good", effect.key, words.keyName(effect.key)));
    case "resetSends":
      return listed(party("Resets the send count of", effect.key, words.keyName(effect.key)));
    case "deny":
      return listed(party(effect.denied ? "No key may pay or call" : "Keys may again pay and call", effect.who));
    case "addPasskey":
      return (
        <div className="card stack tight centered">
          <strong>{effect.name} gets the owner’s authority</strong>
          <p className="code">{pairingCode(hexToBytes(word(effect.x) + word(effect.y)))}</p>
          <p className="callout muted">Confirm only if the new device shows the same code.</p>
        </div>
      );
    case "removePasskey":
      return listed(<RemovedPasskey x={effect.x} />);
    case "transfer":
      return (
        <div className="card">
          <span className="caption">Pays, outside any key’s limits</span>
          <p className="sum">{words.amount(effect.units, effect.token)}</p>
          <Facts>{party("To", effect.to)}</Facts>
        </div>
      );
    case "approve":
      return (
        <>
          {listed([
            <Fact key="allowance" label={effect.units ? "Gives an allowance of" : "Clears the allowance"}>
              {words.amount(effect.units, effect.token)}
            </Fact>,
            party("Spender", effect.to),
          ])}
          {effect.units > 0n && !words.name(effect.to) && (
            <Notice tone="warn">The app does not know this spender.</Notice>
          )}
        </>
      );
    case "call":
      return listed(
        <>
          {party(`Calls ${effect.method} on`, effect.to, words.name(effect.to) ?? "An unknown contract")}
          {effect.value > 0n && <Fact label="Sends along">{words.amount(effect.value, words.native)}</Fact>}
          {effect.given.map((given) =>
            "address" in given ? (
              party(given.label, given.address)
            ) : (
              <Fact key={given.label} label={given.label}>
                {"text" in given ? given.text : words.amount(given.units, given.token)}
              </Fact>
            ),
          )}
        </>,
      );
  }
}

function RemovedPasskey({ x }: { x: bigint }) {
  const known = useApi("/passkeys").data?.passkeys.find((each) => BigInt(`0x${each.x.replace("0x", "")}`) === x);
  return (
    <Fact label="Loses the owner’s authority" address={`0x${word(x)}`}>
      {known?.name}
    </Fact>
  );
}
