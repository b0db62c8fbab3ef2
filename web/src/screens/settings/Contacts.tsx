import { Trash2, Users } from "lucide-react";
import { useState } from "react";
import { useApi } from "../../api/client";
import { useOwner } from "../../owner/owner";
import { Button } from "../../ui/Button";
import { Field, Form } from "../../ui/fields";
import { Address, Coin, List, Row } from "../../ui/lists";
import { Empty, Loaded } from "../../ui/states";

const BLANK = { name: "", address: "" };

export function Contacts() {
  const contacts = useApi("/contacts");
  const [contact, setContact] = useState(BLANK);
  const askOwner = useOwner();
  const add = async () => (await askOwner({ type: "add_contact", ...contact })) && setContact(BLANK);
  return (
    <>
      <Loaded from={contacts}>
        {(all) =>
          Object.keys(all).length ? (
            <List>
              {Object.entries(all).map(([name, addresses]) => (
                <Row
                  key={name}
                  lead={<Coin name={name} />}
                  title={name}
                  note={Object.values(addresses).map((address) => (
                    <Address key={address}>{address}</Address>
                  ))}
                  end={
                    <Button
                      look="round quiet plain"
                      icon={Trash2}
                      aria-label={`Remove ${name}`}
                      onClick={() => void askOwner({ type: "remove_contact", name })}
                    />
                  }
                />
              ))}
            </List>
          ) : (
            <Empty icon={Users} title="No contacts yet">
              Add one, and you can pay by name.
            </Empty>
          )
        }
      </Loaded>
      <Form onSubmit={() => void add()}>
        <Field label="Name" required value={contact.name} onChange={(name) => setContact({ ...contact, name })} />
        <Field
          label="Address"
          placeholder="0x…"
          required
          value={contact.address}
          onChange={(address) => setContact({ ...contact, address })}
        />
        <Button look="primary" type="submit">
          Add contact
        </Button>
      </Form>
    </>
  );
}
