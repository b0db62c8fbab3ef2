import { ScanFace } from "lucide-react";
import { lazy, useState } from "react";
import { type Answer, api, refresh } from "../../api/client";
import { useTask } from "../../lib/task";
import { signIn } from "../../owner/passkeys";
import { Button } from "../../ui/Button";
import { Field, Form } from "../../ui/fields";
import { More } from "../../ui/lists";
import { Failure, Prose } from "../../ui/states";
import { Logo, Page } from "./Page";
import { Pairing } from "./Passkey";

const Onboarding = lazy(() => import("./Onboarding"));

interface Props {
  stage: Exclude<Answer<"AppState">["stage"], "signed_in">;
  linkError: unknown;
}

export default function Entrance({ stage, linkError }: Props) {
  const waiting = (title: string, lead: string) => (
    <Page title={title} lead={<Prose>{lead}</Prose>} mark={<Logo large />}>
      <Failure error={linkError} />
    </Page>
  );
  switch (stage) {
    case "onboarding":
      return <Onboarding />;
    case "pairing":
      return <Pairing />;
    case "interrupted":
      return <Resume />;
    case "signed_out":
      return <SignIn linkError={linkError} />;
    case "no_wallet":
      return waiting(
        "Welcome to Valetkey",
        "To create your wallet, open the link or scan the code that `valetkey serve` printed.",
      );
    case "no_passkey":
      return waiting(
        "Pair this device",
        "Run `valetkey passkey add` on the server, then open its link or scan its code.",
      );
  }
}

function SignIn({ linkError }: { linkError: unknown }) {
  const { busy, error, run } = useTask();
  const foot = (
    <>
      <Failure error={error ?? linkError} />
      <Button look="primary" icon={ScanFace} busy={busy} onClick={() => run(() => signIn().then(() => refresh("/")))}>
        Sign in with passkey
      </Button>
      <More title="New or lost phone?">
        <p className="callout muted">
          <Prose>
            Pair it from Settings on a device that is signed in, or with `valetkey passkey add` on the server. If the
            owner key is gone from there, your recovery phrase brings it back.
          </Prose>
        </p>
      </More>
    </>
  );
  return <Page title="Valetkey" lead="Your agents spend only what you allow." mark={<Logo large />} foot={foot} />;
}

function Resume() {
  const [passphrase, setPassphrase] = useState("");
  const { busy, error, run } = useTask();
  const resume = () => api("post", "/onboarding/resume", { body: { passphrase } }).then(() => refresh("/state"));
  return (
    <Page title="Finish setting up" lead="Your wallet exists, and has no passkey yet." mark={<Logo large />}>
      <Form onSubmit={() => run(resume)}>
        <Field
          label="Passphrase"
          type="password"
          autoComplete="current-password"
          required
          value={passphrase}
          onChange={setPassphrase}
        />
        <Failure error={error} />
        <Button look="primary" type="submit" busy={busy}>
          Continue
        </Button>
      </Form>
    </Page>
  );
}
