import { ArrowDownToLine, KeyRound, Sparkles, Wallet } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { type Answer, useApi } from "../../api/client";
import { POLLED, useKeys, useNetwork } from "../../api/wallet";
import { scaled, short } from "../../lib/amounts";
import { phrase, title } from "../../lib/names";
import { Button } from "../../ui/Button";
import { Coin, List, Row, Section } from "../../ui/lists";
import { Empty, Loaded, Unreachable, Warnings } from "../../ui/states";
import { RunRow } from "../activity/RunRow";
import { KeyCard } from "../policies/KeyCard";
import { Spending } from "./Spending";

const ReceiveSheet = lazy(() => import("./ReceiveSheet"));
const RunSheet = lazy(() => import("../activity/RunSheet"));
const KeySheet = lazy(() => import("../policies/KeySheet"));
const NewKey = lazy(() => import("../policies/NewKey"));

const LONG_FIGURE = 11;

export function Home() {
  const { network, own } = useNetwork();
  const balances = useApi("/balances", undefined, POLLED);
  const waiting = useApi("/runs", { query: { waiting: true } }).data?.runs ?? [];
  const keys = useKeys();
  const [sheet, setSheet] = useState<React.ReactNode>(null);
  const onClose = () => setSheet(null);
  const where = (name: string) => (own.length > 1 ? title(name) : undefined);

  // There is no price feed, so one token leads rather than a total.
  const here = balances.data?.balances.filter((each) => each.network === network?.name) ?? [];
  const held = here.filter(({ amount }) => scaled(amount));
  const main = held.find(({ symbol }) => symbol === "USDC") ?? held[0] ?? here[0];
  const figure = main ? short(main.amount).replace(/\.\d$/, "$&0") : "–";
  const receive = () => network && setSheet(<ReceiveSheet network={network} onClose={onClose} />);

  return (
    <div className="stack loose columns">
      <div className="stack loose">
        <section className="hero stack loose" aria-label="Account">
          <div className="stack tight">
            <span className="caption">
              {network ? `${title(network.name)}${network.testnet ? " · test money" : ""}` : "Balance"}
            </span>
            <p className={`figure ${figure.length > LONG_FIGURE ? "long" : ""}`}>
              {figure} <small>{main?.symbol}</small>
            </p>
          </div>
          <div className="inline">
            <a className="button ask grow" href="#/chat">
              <Sparkles />
              Ask Valetkey
            </a>
            <Button icon={ArrowDownToLine} onClick={receive}>
              Receive
            </Button>
          </div>
        </section>

        {waiting.length > 0 && (
          <Section title="Waiting for you">
            <List>
              {waiting.map((run) => (
                <RunRow
                  key={run.run_id}
                  run={run}
                  onClick={() => setSheet(<RunSheet known={run} onClose={onClose} />)}
                />
              ))}
            </List>
          </Section>
        )}

        <Section title="Keys">
          <Loaded from={keys}>
            {({ keys, unreachable }) => {
              const live = keys.filter(({ status }) => status !== "expired");
              const create = <Button onClick={() => setSheet(<NewKey onClose={onClose} />)}>Create a key</Button>;
              return (
                <>
                  <Unreachable of={unreachable} what="Keys could not be read" />
                  {live.map((key) => (
                    <KeyCard
                      key={key.network + key.public_key}
                      info={key}
                      onClick={() => setSheet(<KeySheet known={key} onClose={onClose} />)}
                    />
                  ))}
                  {!live.length && !Object.keys(unreachable).length && (
                    <Empty icon={KeyRound} title="No active keys" action={create}>
                      No agent can spend from this account.
                    </Empty>
                  )}
                </>
              );
            }}
          </Loaded>
        </Section>
      </div>

      <div className="stack loose">
        <Spending />
        <Section title="Balances">
          <Loaded from={balances}>{(data) => <Holdings {...data} where={where} onReceive={receive} />}</Loaded>
        </Section>
      </div>
      <Suspense>{sheet}</Suspense>
    </div>
  );
}

interface HoldingsProps extends Answer<"Balances"> {
  where: (network: string) => string | undefined;
  onReceive: () => void;
}

function Holdings({ balances, positions, warnings, unreachable, where, onReceive }: HoldingsProps) {
  const held = balances.filter(({ amount }) => scaled(amount));
  const isEmpty = !held.length && !positions.length;
  return (
    <>
      <Unreachable of={unreachable} what="Balances could not be read" />
      <Warnings of={warnings} />
      {isEmpty && !Object.keys(unreachable).length && (
        <Empty icon={Wallet} title="Nothing here yet" action={<Button onClick={onReceive}>Show my address</Button>}>
          Deposits show up by themselves.
        </Empty>
      )}
      {!isEmpty && (
        <List>
          {held.map(({ network, symbol, amount, token_address }) => (
            <Row
              key={network + token_address}
              lead={<Coin name={symbol} />}
              title={symbol}
              note={where(network)}
              end={short(amount)}
            />
          ))}
          {positions.map(({ network, protocol, kind, amount }, place) => (
            <Row
              key={place}
              lead={<Coin name={protocol} />}
              title={title(protocol)}
              note={[phrase(kind), where(network)].filter(Boolean).join(" · ")}
              end={`${short(amount.amount)} ${amount.token.symbol}`}
            />
          ))}
        </List>
      )}
    </>
  );
}
