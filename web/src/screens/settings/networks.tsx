import { useState } from "react";
import { useNetwork } from "../../api/wallet";
import { title } from "../../lib/names";
import { useOwner } from "../../owner/owner";
import { Button } from "../../ui/Button";
import { Field, Form } from "../../ui/fields";
import { Address, Coin, List, Pill, Row } from "../../ui/lists";
import { Prose } from "../../ui/states";

export function Networks() {
  const { network, own } = useNetwork();
  const askOwner = useOwner();
  return (
    <>
      <List>
        {own.map(({ name, account }) => (
          <Row
            key={name}
            lead={<Coin name={name} />}
            title={title(name)}
            note={<Address>{account ?? ""}</Address>}
            end={
              name === network?.name ? (
                <Pill tone="good">In use</Pill>
              ) : (
                <Button look="small" onClick={() => void askOwner({ type: "use_network", network: name })}>
                  Use
                </Button>
              )
            }
          />
        ))}
      </List>
      <p className="callout muted">
        <Prose>
          Opening the account on another network takes the owner key: run `valetkey init --network NAME` on the server.
        </Prose>
      </p>
    </>
  );
}

export function Endpoints({ onDone }: { onDone: () => void }) {
  const { network } = useNetwork();
  const [typed, setTyped] = useState("");
  const askOwner = useOwner();
  if (!network) return null;
  const set = async (urls: string[]) =>
    (await askOwner({ type: "set_rpc_urls", network: network.name, urls })) && onDone();
  return (
    <Form
      onSubmit={() =>
        void set(
          typed
            .split(/\s+/)
            .map((url) => url.replace(/,$/, ""))
            .filter(Boolean),
        )
      }
    >
      <p className="callout muted">
        {title(network.name)} uses{" "}
        {network.own_node
          ? "your own endpoints. They may hold a secret, so they are never shown"
          : "the default endpoints"}
        . A node decides what previews and balances say, so choose one that you trust.
      </p>
      <Field
        label="URLs"
        note="Separate several with spaces. The first is tried first."
        placeholder="https://"
        inputMode="url"
        required
        value={typed}
        onChange={setTyped}
      />
      <Button look="primary" type="submit">
        Review
      </Button>
      {network.own_node && (
        <Button look="quiet" onClick={() => void set([])}>
          Go back to the defaults
        </Button>
      )}
    </Form>
  );
}

export function Tokens() {
  const { network } = useNetwork();
  const [address, setAddress] = useState("");
  const askOwner = useOwner();
  const add = async () => (await askOwner({ type: "add_token", network: network?.name, address })) && setAddress("");
  return (
    <>
      <List>
        {network?.tokens.map((token) => (
          <Row
            key={token.address}
            lead={<Coin name={token.symbol} />}
            title={token.symbol}
            note={BigInt(token.address) ? <Address>{token.address}</Address> : "The native coin"}
          />
        ))}
      </List>
      <Form onSubmit={() => void add()}>
        <Field label="Token’s address" placeholder="0x…" required value={address} onChange={setAddress} />
        <Button look="primary" type="submit">
          Add token
        </Button>
      </Form>
    </>
  );
}
