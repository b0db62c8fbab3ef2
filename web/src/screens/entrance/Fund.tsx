import { CircleCheck } from "lucide-react";
import useSWR from "swr";
import { type Answer, api } from "../../api/client";
import { exact, scaled, short } from "../../lib/amounts";
import { title } from "../../lib/names";
import { Button } from "../../ui/Button";
import { Failure, Notice, Skeleton } from "../../ui/states";
import { Receive } from "../home/Receive";
import { Page } from "./Page";

type State = Answer<"Onboarding">;

export function Fund({ known, onDone }: { known: State; onDone: () => void }) {
  const look = () => api("post", "/onboarding/funding");
  const { data = known, error, mutate } = useSWR<State, Error>("funding", look, { refreshInterval: 3000 });
  const { account, networks, balances } = data;
  const network = networks.find(({ name }) => name === account?.network);
  const held = balances
    .filter(({ amount }) => scaled(amount))
    .map(({ amount, symbol }) => `${short(amount)} ${symbol}`);
  const need = account?.missing && `${exact(account.missing.amount)} ${account.missing.token.symbol}`;
  const lead = need
    ? `Send at least ${need} on ${title(account.network)} for fees, and whatever your agents will spend.`
    : "Send it whatever your agents will spend, now or later.";
  const foot = (
    <>
      <Failure error={error} />
      {held.length > 0 && (
        <div role="status">
          <Notice tone="good" icon={CircleCheck}>
            Received {held.join(" and ")}
          </Notice>
        </div>
      )}
      <Button look="primary" busy={!account?.ready} onClick={onDone}>
        {account?.ready ? "Continue" : "Waiting for your deposit"}
      </Button>
    </>
  );
  return (
    <Page step={3} title="Fund your account" lead={lead} foot={foot}>
      {account && network ? <Receive address={account.address} network={network} onMinted={mutate} /> : <Skeleton />}
    </Page>
  );
}
