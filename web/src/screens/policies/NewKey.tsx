import { useKeys, useNetwork } from "../../api/wallet";
import { Button } from "../../ui/Button";
import { Sheet } from "../../ui/Sheet";
import { Skeleton } from "../../ui/states";
import { KEY_FORM, KeyForm } from "./KeyForm";

export default function NewKey({ onClose }: { onClose: () => void }) {
  const { network } = useNetwork();
  const name = useKeys().data?.keys.length ? "" : "assistant";
  return (
    <Sheet
      title="New key"
      onClose={onClose}
      foot={
        <Button look="primary" type="submit" form={KEY_FORM}>
          Review
        </Button>
      }
    >
      {network ? <KeyForm network={network} name={name} onDone={onClose} /> : <Skeleton />}
    </Sheet>
  );
}
