import type { Limits, Rate, Rule } from "../decode/effects";
import { count, moment, span } from "../lib/times";
import { Fact, Facts, List, More } from "../ui/lists";
import { Warnings } from "../ui/states";
import type { Glossary } from "./glossary";

const SWAPS = ["exactInput", "exactOutput"];
const EXITS = ["withdraw", "redeem", "requestWithdrawals"];
const LAST_SECOND = 253_402_300_799n;

export function onChainMoment(seconds: bigint): string {
  return seconds > LAST_SECOND ? "Never" : moment(new Date(Number(seconds) * 1000));
}

interface Props {
  publicKey: string;
  limits: Limits;
  float: bigint;
  words: Glossary;
}

export function LimitsReview({ publicKey, limits, float, words }: Props) {
  const { caps, sends, gas, recipients, rules } = limits;
  const rate = ({ amount, window }: Rate, token: string) => `${words.amount(amount, token)} per ${span(window)}`;
  const spendable = caps.filter((cap) => cap.rate.amount);
  const targets = [...new Set(rules.map(({ target }) => target))];
  const methodsOf = (target: string) =>
    new Set(rules.filter((rule) => rule.target === target).map(({ method }) => method));
  return (
    <>
      <div className="card">
        <span className="caption">
          <strong>{limits.name}</strong> may spend {spendable.length > 0 && "at most"}
        </span>
        {spendable.map(({ token, rate: { amount, window } }) => (
          <p key={token}>
            <span className="sum">{words.amount(amount, token)}</span> <span className="muted">per {span(window)}</span>
          </p>
        ))}
        {!spendable.length && <p className="sum">Nothing</p>}
      </div>
      <Warnings of={risksOf(rules)} />
      <List>
        <Facts>
          {!recipients.length && <Fact label="May pay">Anyone</Fact>}
          {recipients.map((address, place) => (
            <Fact key={address} label={place ? "And" : "May pay only"} address={words.spell(address)}>
              {words.name(address)}
            </Fact>
          ))}
          {targets.map((target) => (
            <Fact key={target} label="May call" address={words.spell(target)} note={[...methodsOf(target)].join(", ")}>
              {words.name(target) ?? "An unknown contract"}
            </Fact>
          ))}
          {sends.window > 0 && (
            <Fact label="At most">{`${count(sends.amount, "send")} per ${span(sends.window)}`}</Fact>
          )}
          <Fact label="Gas budget">{gas.window ? rate(gas, words.native) : "None"}</Fact>
          <Fact label="Expires">{onChainMoment(limits.validUntil)}</Fact>
        </Facts>
        <More title="Key and exact rules">
          <Facts>
            <Fact label="Public key" address={words.spell(publicKey)} />
            <Fact label="Starts">{limits.validFrom ? onChainMoment(limits.validFrom) : "At once"}</Fact>
            {float > 0n && <Fact label="Gas handed over, from its budget">{words.amount(float, words.native)}</Fact>}
            {caps
              .filter((cap) => !cap.rate.amount)
              .map(({ token }) => (
                <Fact key={token} label="May not lower the balance of" address={words.spell(token)}>
                  {BigInt(token) ? words.name(token) : "The native coin"}
                </Fact>
              ))}
            {rules.map((rule, place) => (
              <Fact key={place} label={rule.method} note={termsOf(rule, words)}>
                {words.name(rule.target)}
              </Fact>
            ))}
          </Facts>
        </More>
      </List>
    </>
  );
}

function termsOf({ pins, position }: Rule, words: Glossary): string {
  const fixed = pins.map(
    ({ place, mask, value }) =>
      `${place} is 0x${value.toString(16)}${mask + 1n === 2n ** 256n ? "" : ` under the mask 0x${mask.toString(16)}`}`,
  );
  const terms = [...fixed, ...(position ? [`spends ${words.spell(position)} free of any cap`] : [])];
  return terms.join("; ") || "Any arguments";
}

function risksOf(rules: Rule[]): string[] {
  const risks = rules.map(({ method, isKnown, paysAnyone }) => {
    if (!isKnown) return `The app does not know the function ${method}. The key can do whatever that does.`;
    if (paysAnyone) return `The key may send the proceeds of ${method} to anyone.`;
    if (SWAPS.includes(method)) return "By swapping, it can trade its cap away to anyone.";
    return EXITS.includes(method) ? "It can close your positions into the account, whatever its caps." : "";
  });
  return [...new Set(risks)].filter(Boolean);
}
