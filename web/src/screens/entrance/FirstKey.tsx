import { useNetwork } from "../../api/wallet";
import { Button } from "../../ui/Button";
import { Skeleton } from "../../ui/states";
import { KEY_FORM, KeyForm } from "../policies/KeyForm";
import { Page } from "./Page";

export default function FirstKey({ onDone }: { onDone: () => void }) {
  const { network } = useNetwork();
  const foot = (
    <>
      <Button look="primary" type="submit" form={KEY_FORM}>
        Review
      </Button>
      <Button look="quiet" onClick={onDone}>
        Not now
      </Button>
    </>
  );
  return (
    <Page
      step={5}
      title="Create your first key"
      lead="The assistant pays with it, and the chain holds it to these limits."
      foot={foot}
    >
      {network ? <KeyForm network={network} name="assistant" onDone={onDone} /> : <Skeleton />}
    </Page>
  );
}
