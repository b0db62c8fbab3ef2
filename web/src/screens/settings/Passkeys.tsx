import { Copy, Plus, ScanFace, Trash2 } from "lucide-react";
import { useState } from "react";
import { type Answer, api, useApi } from "../../api/client";
import { title } from "../../lib/names";
import { useTask } from "../../lib/task";
import { clock } from "../../lib/times";
import { useOwner } from "../../owner/owner";
import { Button } from "../../ui/Button";
import { Address, Badge, List, Row } from "../../ui/lists";
import { Qr } from "../../ui/Qr";
import { Failure, Loaded, Notice, Unreachable } from "../../ui/states";
import { copy } from "../../ui/toast";
import { spelled } from "../activity/runs";

export function Passkeys() {
  const [invited, setInvited] = useState<Answer<"Invited">>();
  const passkeys = useApi("/passkeys", undefined, { refreshInterval: invited ? 1500 : 0 });
  const own = useApi("/state").data?.passkey;
  const askOwner = useOwner();
  const { busy, error, run } = useTask();
  const admit = async (code: string) => (await askOwner({ type: "add_passkey", code })) && setInvited(undefined);
  return (
    <Loaded from={passkeys}>
      {({ passkeys, couriers, candidate, has_owner_key, unreachable }) => (
        <>
          <Unreachable of={unreachable} what="Passkeys could not be read" />
          <List>
            {passkeys.map(({ name, x, networks }) => (
              <Row
                key={x}
                lead={<Badge icon={ScanFace} />}
                title={name}
                note={[...(name === own ? ["This device"] : []), ...networks.map(title)].join(" · ")}
                end={
                  <Button
                    look="round quiet plain"
                    icon={Trash2}
                    aria-label={`Remove ${name}`}
                    onClick={() => void askOwner({ type: "remove_passkey", name })}
                  />
                }
              />
            ))}
          </List>
          {couriers
            .filter(({ is_low }) => is_low)
            .map(({ network, address, gas }) => (
              <Notice key={network} tone="warn">
                The key that carries your orders on {title(network)} has only {spelled(gas)}. Send it some, so that a
                revoke can get through.
                <Address>{address}</Address>
              </Notice>
            ))}
          {has_owner_key && (
            <Notice>The owner’s key file is still on the server. With a passkey paired, you can move it off.</Notice>
          )}
          {candidate ? (
            <Button look="primary" onClick={() => void admit(candidate.code)}>
              Review “{candidate.name}”
            </Button>
          ) : invited ? (
            <div className="card stack centered">
              <Qr text={invited.link} label="The pairing link as a QR code" />
              <p className="callout muted">
                Scan it with the new device. It works once, until {clock(invited.expires_at)}.
              </p>
              <Button look="small" icon={Copy} onClick={() => copy(invited.link, "Link")}>
                Copy link
              </Button>
            </div>
          ) : (
            <Button
              look="primary"
              icon={Plus}
              busy={busy}
              onClick={() => run(() => api("post", "/passkeys/invitation").then(setInvited))}
            >
              Pair another device
            </Button>
          )}
          <Failure error={error} />
        </>
      )}
    </Loaded>
  );
}
