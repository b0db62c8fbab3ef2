import { useState } from "react";
import { type Answer, useApi } from "../../api/client";
import { useOwner } from "../../owner/owner";
import { Button } from "../../ui/Button";
import { Field, Form, Segments } from "../../ui/fields";
import { Loaded } from "../../ui/states";

export function Model({ onDone }: { onDone: () => void }) {
  return <Loaded from={useApi("/settings")}>{(settings) => <ModelForm settings={settings} onDone={onDone} />}</Loaded>;
}

function ModelForm({ settings, onDone }: { settings: Answer<"Setting">[]; onDone: () => void }) {
  const stored = (wanted: string) => settings.find(({ name }) => name === wanted)?.value ?? "";
  const [before = "", ...rest] = stored("model").split(":");
  const [provider, setProvider] = useState(before);
  const [name, setName] = useState(rest.join(":"));
  const [secrets, setSecrets] = useState({ model_api_key: "", model_url: "" });
  const askOwner = useOwner();
  const isSame = provider === before;

  // One provider's key and URL must not be carried over to another.
  async function save() {
    const changed = Object.entries(secrets).filter(([, value]) => value || !isSame);
    const values: Record<string, string> = provider
      ? { model: `${provider}:${name}`, ...Object.fromEntries(changed) }
      : { model: "", model_api_key: "", model_url: "" };
    if (await askOwner({ type: "set_config", values })) onDone();
  }

  const secret = (field: keyof typeof secrets, otherwise: string) => ({
    placeholder: isSame && stored(field) ? "Saved. Leave empty to keep it." : otherwise,
    value: secrets[field],
    onChange: (value: string) => setSecrets({ ...secrets, [field]: value }),
  });
  return (
    <Form onSubmit={() => void save()}>
      <p className="callout muted">
        Plain requests need no model. One helps with the rest: it sees your messages and balances, and never a key.
      </p>
      <Segments
        label="Provider"
        value={provider}
        options={[
          ["", "None"],
          ["openai", "OpenAI"],
          ["anthropic", "Anthropic"],
        ]}
        onChange={setProvider}
      />
      {provider && (
        <>
          <Field label="Model’s name" required value={name} onChange={setName} />
          <Field label="API key" type="password" {...secret("model_api_key", "")} />
          <Field
            label="Server URL"
            note="Only for a compatible server of your own."
            inputMode="url"
            {...secret("model_url", "The provider’s")}
          />
        </>
      )}
      <Button look="primary" type="submit" disabled={!provider && isSame}>
        Review
      </Button>
    </Form>
  );
}
