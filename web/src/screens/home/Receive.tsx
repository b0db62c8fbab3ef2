import { Copy, Sparkles } from "lucide-react";
import { type Answer, api } from "../../api/client";
import { useTask } from "../../lib/task";
import { Button } from "../../ui/Button";
import { Address } from "../../ui/lists";
import { Qr } from "../../ui/Qr";
import { Failure, Notice, Prose } from "../../ui/states";
import { copy } from "../../ui/toast";

interface Props {
  address: string;
  network: Answer<"AppNetwork">;
  onMinted: () => Promise<unknown>;
}

export function Receive({ address, network, onMinted }: Props) {
  const { busy, error, run } = useTask();
  const mint = () =>
    api("post", "/fund", { body: { network: network.name, amount: "5000 USDC" } }).then(() => onMinted());
  return (
    <div className="stack">
      <div className="card stack centered">
        <Qr text={address} label="The account’s address as a QR code" />
        <Address>{address}</Address>
        <Button look="small" icon={Copy} onClick={() => copy(address, "Address")}>
          Copy address
        </Button>
      </div>
      {network.local && (
        <Button icon={Sparkles} busy={busy} onClick={() => run(mint)}>
          Add 5,000 test USDC
        </Button>
      )}
      {!network.local && network.faucet_help && (
        <Notice>
          {network.faucet_help.split(/(https:\/\/\S*[^\s.,])/).map((part, place) =>
            place % 2 ? (
              <a key={place} className="link" href={part} target="_blank" rel="noreferrer">
                {part.slice("https://".length)}
              </a>
            ) : (
              <Prose key={place}>{part}</Prose>
            ),
          )}
        </Notice>
      )}
      <Failure error={error} />
    </div>
  );
}
