import { Bell, Copy, Trash2 } from "lucide-react";
import { useState } from "react";
import { useApi } from "../../api/client";
import { relative } from "../../lib/times";
import { useOwner } from "../../owner/owner";
import { Button } from "../../ui/Button";
import { Field, Form } from "../../ui/fields";
import { Address, Badge, List, Row } from "../../ui/lists";
import { Empty, Loaded } from "../../ui/states";
import { copy } from "../../ui/toast";

export function Alerts() {
  const alerts = useApi("/alerts");
  const [url, setUrl] = useState("");
  const [secret, setSecret] = useState<string | null>();
  const askOwner = useOwner();

  async function add() {
    const done = await askOwner({ type: "add_alert", url });
    if (!done) return;
    setUrl("");
    setSecret(done.alert?.secret);
  }

  return (
    <>
      <Loaded from={alerts}>
        {(all) =>
          all.length ? (
            <List>
              {all.map(({ number, shown, problem, delivered_at }) => (
                <Row
                  key={number}
                  lead={<Badge icon={Bell} tone={problem ? "warn" : ""} />}
                  title={shown}
                  note={problem ?? (delivered_at ? `Last alert ${relative(delivered_at)}` : "Nothing sent yet")}
                  end={
                    <Button
                      look="round quiet plain"
                      icon={Trash2}
                      aria-label={`Remove ${shown}`}
                      onClick={() => void askOwner({ type: "remove_alert", number })}
                    />
                  }
                />
              ))}
            </List>
          ) : (
            <Empty icon={Bell} title="Alerts are off">
              Hear about denials and approvals while the app is closed.
            </Empty>
          )
        }
      </Loaded>
      {secret && (
        <div className="card stack tight centered">
          <strong>The webhook’s signing secret, shown this once</strong>
          <Address>{secret}</Address>
          <Button look="small" icon={Copy} onClick={() => copy(secret, "Secret")}>
            Copy secret
          </Button>
        </div>
      )}
      <Form onSubmit={() => void add()}>
        <Field
          label="Send alerts to"
          note="A webhook’s https:// URL, or an Apprise URL such as ntfys://…"
          inputMode="url"
          required
          value={url}
          onChange={setUrl}
        />
        <Button look="primary" type="submit">
          Add destination
        </Button>
      </Form>
    </>
  );
}
