import { createParser } from "eventsource-parser";
import { useState } from "react";
import {
  type Answer,
  api,
  ApiError,
  isOffline,
  type Narrowing,
  offline,
  refreshWallet,
  send,
  useApi,
} from "../../api/client";

export type ChatEvent = Answer<"Entry">["event"];
export type Conversation = ReturnType<typeof useConversation>;

/** The pieces of one reply make one bubble. */
function joined(events: ChatEvent[], event: ChatEvent): ChatEvent[] {
  const settled = events.filter(({ type }) => type !== "tool");
  const last = settled.at(-1);
  if (event.type === "text" && last?.type === "text" && last.by === event.by) {
    return settled.with(-1, { ...last, text: last.text + event.text });
  }
  return [...settled, event];
}

async function* eventsOf({ body }: Response) {
  const parsed: ChatEvent[] = [];
  const parser = createParser({ onEvent: ({ data }) => parsed.push(JSON.parse(data) as ChatEvent) });
  const reader = body!.pipeThrough(new TextDecoderStream()).getReader();
  for (;;) {
    const { done, value } = await reader.read().catch(() => Promise.reject(offline()));
    if (done) return;
    parser.feed(value);
    yield* parsed.splice(0);
  }
}

/** The kept history, until the user adds to it: from then on the page has the fuller account. */
export function useConversation(key: string, network: string) {
  const where = { path: { key }, query: { network } };
  const history = useApi("/chat/{key}", where);
  const [own, setOwn] = useState<ChatEvent[]>();
  const [busy, setBusy] = useState<"replying" | "executing">();
  const kept = history.data?.map(({ event }) => event) ?? [];
  const add = (event: ChatEvent) => setOwn((events = kept) => joined(events, event));
  const card = (card_id: string) => ({ ...where, path: { key, card_id } });

  async function working<Result>(kind: typeof busy, work: () => Promise<Result>) {
    setBusy(kind);
    try {
      return await work();
    } catch (error) {
      const { code, message, hint } = error as ApiError;
      const isOpen = kind === "executing" && isOffline(error);
      add({
        type: "error",
        error: { code, message, hint: isOpen ? "It may have been sent. Look in Activity before you ask again." : hint },
      });
    } finally {
      setBusy(undefined);
      void history.mutate();
    }
  }

  return {
    history,
    events: own ?? kept,
    busy,

    say: (text: string) =>
      working("replying", async () => {
        add({ type: "user", text });
        for await (const event of eventsOf(await send("post", "/chat/{key}/messages", { ...where, body: { text } })))
          add(event);
      }),

    /** A scope that the server will not take throws, and leaves the card open. */
    async execute(card_id: string, narrow?: Narrowing) {
      const ended = await working("executing", async () => {
        const answer = await api("post", "/chat/{key}/cards/{card_id}", { ...card(card_id), body: { narrow } }).catch(
          (error: unknown) => {
            if (narrow && error instanceof ApiError && /^(INVALID|AMBIGUOUS)/.test(error.code)) return error;
            throw error;
          },
        );
        if (!(answer instanceof ApiError)) add(answer);
        return answer;
      });
      if (ended instanceof ApiError) throw ended;
      void refreshWallet();
      return ended;
    },

    reject: (card_id: string) =>
      working("replying", async () => {
        await api("delete", "/chat/{key}/cards/{card_id}", card(card_id));
        add({ type: "error", error: { code: "CANCELLED", message: "Rejected. Nothing was sent." } });
      }),

    clear: () => working("replying", () => api("delete", "/chat/{key}", where).then(() => setOwn([]))),
  };
}
