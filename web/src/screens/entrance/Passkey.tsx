import { ScanFace, Smartphone } from "lucide-react";
import { useState } from "react";
import { refresh, useApi } from "../../api/client";
import { useTask } from "../../lib/task";
import { createPasskey } from "../../owner/passkeys";
import { Button } from "../../ui/Button";
import { Field } from "../../ui/fields";
import { Badge } from "../../ui/lists";
import { Failure } from "../../ui/states";
import { Page, Splash } from "./Page";

export function AddPasskey({ step, onAdded }: { step?: number; onAdded: (code: string | null) => Promise<unknown> }) {
  const [name, setName] = useState(matchMedia("(pointer: coarse)").matches ? "phone" : "computer");
  const { busy, error, run } = useTask();
  const foot = (
    <>
      <Failure error={error} />
      <Button look="primary" icon={ScanFace} busy={busy} onClick={() => run(() => createPasskey(name).then(onAdded))}>
        Create passkey
      </Button>
    </>
  );
  const lead = "Your face, fingerprint or PIN approves each change of limits, and the account contract checks it.";
  return (
    <Page step={step} title="Add a passkey" lead={lead} mark={<Badge icon={ScanFace} large />} foot={foot}>
      <Field label="Name of this device" value={name} onChange={setName} />
    </Page>
  );
}

export function Pairing() {
  const [ownCode, setOwnCode] = useState<string | null>(null);
  const { data, error, mutate } = useApi("/pairing", undefined, {
    refreshInterval: 1000,
    onSuccess: ({ status }: { status: string }) => void (/paired|ended/.test(status) && refresh("/state")),
  });
  if (data?.status === "register") return <AddPasskey onAdded={(code) => mutate().then(() => setOwnCode(code))} />;
  if (data?.status !== "confirm") return <Splash />;
  const lead = "Confirm at the terminal, or on your other device, only if it shows the same code.";
  return (
    <Page title="Compare the code" lead={lead} mark={<Badge icon={Smartphone} large />}>
      <p className="card code centered">{ownCode ?? data.code}</p>
      <Failure error={error} />
    </Page>
  );
}
