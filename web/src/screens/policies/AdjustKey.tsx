import { useNetwork } from "../../api/wallet";
import { Button } from "../../ui/Button";
import { Sheet } from "../../ui/Sheet";
import { Notice, Prose, Skeleton } from "../../ui/states";
import type { Key } from "./KeyCard";
import { KEY_FORM, KeyForm } from "./KeyForm";

interface Props {
  info: Key;
  /** The denial that led here. */
  reason?: string;
  onClose: () => void;
  onAdjusted?: () => void;
}

export function AdjustKey({ info, reason, onClose, onAdjusted = onClose }: Props) {
  const network = useNetwork().own.find(({ name }) => name === info.network);
  return (
    <Sheet
      title={`Adjust ${info.name}`}
      onClose={onClose}
      foot={
        <Button look="primary" type="submit" form={KEY_FORM}>
          Review
        </Button>
      }
    >
      {reason && (
        <Notice>
          <Prose>{reason}</Prose>
        </Notice>
      )}
      {network ? <KeyForm network={network} name={info.name} info={info} onDone={onAdjusted} /> : <Skeleton />}
    </Sheet>
  );
}
