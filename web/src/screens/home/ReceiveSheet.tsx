import { type Answer, refreshWallet } from "../../api/client";
import { title } from "../../lib/names";
import { Sheet } from "../../ui/Sheet";
import { toast } from "../../ui/toast";
import { Receive } from "./Receive";

export default function ReceiveSheet({ network, onClose }: { network: Answer<"AppNetwork">; onClose: () => void }) {
  const onMinted = () => refreshWallet().then(() => toast("Test USDC added"));
  return (
    <Sheet title={`Receive on ${title(network.name)}`} onClose={onClose}>
      <Receive address={network.account ?? ""} network={network} onMinted={onMinted} />
    </Sheet>
  );
}
