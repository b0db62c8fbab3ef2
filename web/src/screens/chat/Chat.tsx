import { ArrowUp, KeyRound, Sparkles } from "lucide-react";
import { useEffect, useState } from "react";
import { useApi } from "../../api/client";
import { useKeys, useNetwork } from "../../api/wallet";
import { phrase, title } from "../../lib/names";
import { Button } from "../../ui/Button";
import { Form, Input, Select } from "../../ui/fields";
import { Badge } from "../../ui/lists";
import { Empty, Loaded, Unreachable } from "../../ui/states";
import { type Key, spendable } from "../policies/KeyCard";
import NewKey from "../policies/NewKey";
import { ActionCard } from "./ActionCard";
import { useConversation } from "./conversation";
import { Message } from "./Message";

const idOf = ({ name, network }: Key) => `${name} on ${title(network)}`;

export default function Chat() {
  const keys = useKeys();
  const { network } = useNetwork();
  const [chosen, setChosen] = useState<Key>();
  const [isCreating, setIsCreating] = useState(false);
  const held = keys.data?.keys.filter((key) => key.held_here) ?? [];
  const active = held.filter(({ status }) => status === "active");
  const usual = active.find((key) => key.network === network?.name) ?? active[0] ?? held[0];
  if (!chosen && usual && network) setChosen(usual);
  // A key that is revoked in mid-conversation stays, so that its refusals can be read.
  const info = chosen && (held.find((key) => idOf(key) === idOf(chosen)) ?? chosen);

  if (info) {
    const options = [...new Set([info, ...held].map(idOf))].map((id) => [id, id] as const);
    const picker = options.length > 1 && (
      <Select
        label="Key"
        value={idOf(info)}
        options={options}
        onChange={(id) => setChosen(held.find((key) => idOf(key) === id))}
      />
    );
    return <Thread key={idOf(info)} info={info} picker={picker} />;
  }
  return (
    <Loaded from={keys}>
      {({ unreachable }) => (
        <>
          <Unreachable of={unreachable} what="Keys could not be read" />
          {!usual && (
            <Empty
              icon={KeyRound}
              title="Chat needs a key"
              action={<Button onClick={() => setIsCreating(true)}>Create a key</Button>}
            >
              The assistant can spend only with a key that you give it, within that key’s limits.
            </Empty>
          )}
          {isCreating && <NewKey onClose={() => setIsCreating(false)} />}
        </>
      )}
    </Loaded>
  );
}

function Thread({ info, picker }: { info: Key; picker: React.ReactNode }) {
  const chat = useConversation(info.name, info.network);
  const { events, busy } = chat;
  const [text, setText] = useState("");
  const last = events.at(-1);
  useEffect(() => {
    scrollTo(0, document.documentElement.scrollHeight);
  }, [last, busy]);

  function submit() {
    if (busy || !text.trim()) return;
    setText("");
    void chat.say(text.trim());
  }

  return (
    <div className="stack grow">
      <div className="thread stack" role="log" aria-label="Conversation">
        <Loaded from={chat.history}>{() => !events.length && <Opening info={info} onPick={setText} />}</Loaded>
        {events.length > 0 && (
          <Button look="small quiet plain" disabled={!!busy} onClick={() => void chat.clear()}>
            Clear conversation
          </Button>
        )}
        {events.map((event, place) =>
          event.type === "card" ? (
            <ActionCard key={place} card={event} info={info} chat={chat} next={events[place + 1]} />
          ) : (
            <Message key={place} event={event} network={info.network} isLast={event === last} />
          ),
        )}
        {busy === "replying" && last?.type !== "text" && (
          <div className="bubble inline" role="status" aria-label="Working">
            <span className="typing">
              <i />
              <i />
              <i />
            </span>
            {last?.type === "tool" && <span className="caption">{phrase(last.name)}</span>}
          </div>
        )}
      </div>
      <div className="dock stack tight">
        {picker}
        <Form className="composer inline" onSubmit={submit}>
          <Input
            className="grow"
            aria-label="Message"
            placeholder="Ask Valetkey"
            enterKeyHint="send"
            value={text}
            onChange={setText}
          />
          <Button
            look="round primary"
            type="submit"
            icon={ArrowUp}
            aria-label="Send message"
            disabled={!!busy || !text.trim()}
          />
        </Form>
      </div>
    </div>
  );
}

function Opening({ info, onPick }: { info: Key; onPick: (text: string) => void }) {
  const who = info.recipients.find(({ name }) => name)?.name;
  const [contact] = Object.keys(useApi("/contacts").data ?? {});
  const ideas = [
    `Send 2 ${spendable(info)[0]?.token ?? "USDC"} to ${who ?? contact ?? "0x…"}`,
    "What is my balance?",
    "How much can I still spend?",
  ];
  return (
    <div className="opening stack centered">
      <Badge icon={Sparkles} large />
      <div>
        <h2>What would you like to do?</h2>
        <p className="callout muted">You see each payment first, and nothing moves until you tap Execute.</p>
      </div>
      <div className="chips centered">
        {ideas.map((idea) => (
          <Button key={idea} look="small" onClick={() => onPick(idea.replace("…", ""))}>
            {idea}
          </Button>
        ))}
      </div>
    </div>
  );
}
