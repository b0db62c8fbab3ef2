import { Bell, Coins, Download, Globe, LogOut, type LucideIcon, ScanFace, Server, Sparkles, Users } from "lucide-react";
import { type ComponentType, useState } from "react";
import { api, send, useApi } from "../../api/client";
import { useNetwork } from "../../api/wallet";
import { title } from "../../lib/names";
import { useTask } from "../../lib/task";
import { count } from "../../lib/times";
import { Button } from "../../ui/Button";
import { Badge, List, Row, Section } from "../../ui/lists";
import { Sheet } from "../../ui/Sheet";
import { Failure } from "../../ui/states";
import { Alerts } from "./Alerts";
import { Contacts } from "./Contacts";
import { Model } from "./Model";
import { Endpoints, Networks, Tokens } from "./networks";
import { Passkeys } from "./Passkeys";

export default function Settings() {
  const { network } = useNetwork();
  const contacts = useApi("/contacts").data;
  const settings = useApi("/settings").data;
  const alerts = useApi("/alerts").data;
  const passkey = useApi("/state").data?.passkey;
  const [opened, setOpened] = useState<{ name: string; Panel: ComponentType<{ onDone: () => void }> }>();
  const { busy, error, run } = useTask();
  const close = () => setOpened(undefined);

  const row = (icon: LucideIcon, name: string, Panel: ComponentType<{ onDone: () => void }>, note?: string | null) => (
    <Row lead={<Badge icon={icon} />} title={name} note={note ?? "…"} onClick={() => setOpened({ name, Panel })} />
  );
  const exporting = (name: string, note: string, query: { logs: boolean; format: "json" | "csv" }) => (
    <Row
      lead={<Badge icon={Download} />}
      title={name}
      note={note}
      onClick={() => run(() => send("get", "/export", { query }).then(save))}
    />
  );
  return (
    <>
      <Section title="Wallet">
        <List>
          {row(Globe, "Network", Networks, network && title(network.name))}
          {row(Server, "RPC endpoints", Endpoints, network && (network.own_node ? "Your own" : "The defaults"))}
          {row(Users, "Contacts", Contacts, contacts && count(Object.keys(contacts).length, "contact"))}
          {row(Coins, "Tokens", Tokens, network && count(network.tokens.length, "token"))}
        </List>
      </Section>
      <Section title="Assistant and access">
        <List>
          {row(
            Sparkles,
            "Model",
            Model,
            settings && (settings.find(({ name }) => name === "model")?.value ?? "None: built-in phrases only"),
          )}
          {row(ScanFace, "Passkeys", Passkeys, `Signed in as ${passkey}`)}
          {row(Bell, "Alerts", Alerts, alerts && (alerts.length ? count(alerts.length, "destination") : "Off"))}
        </List>
      </Section>
      <Section title="Records">
        <List>
          {exporting("Export logs", "Each run’s audit log, as JSON", { logs: true, format: "json" })}
          {exporting("Export payments", "For a spreadsheet, as CSV", { logs: false, format: "csv" })}
        </List>
      </Section>
      <Failure error={error} />
      <Button
        look="plain"
        icon={LogOut}
        disabled={busy}
        onClick={() => run(() => api("delete", "/session").then(() => location.reload()))}
      >
        Sign out
      </Button>
      {opened && (
        <Sheet title={opened.name} onClose={close}>
          <opened.Panel onDone={close} />
        </Sheet>
      )}
    </>
  );
}

async function save(response: Response) {
  const download = /filename="(.+)"/.exec(response.headers.get("Content-Disposition") ?? "")?.[1] ?? "valetkey";
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
