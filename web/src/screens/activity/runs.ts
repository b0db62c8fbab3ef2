import { ArrowUpRight, Check, Clock, Hand, type LucideIcon, X } from "lucide-react";
import type { Answer } from "../../api/client";
import { exact } from "../../lib/amounts";
import { phrase } from "../../lib/names";
import type { Tone } from "../../ui/lists";

export type Run = Answer<"Run">;
export type Group = "pending" | "accepted" | "rejected";

const SENDS = ["native-send", "erc20-transfer"];

export const kindOf = ({ ability }: Run) => (SENDS.includes(ability) ? "Payment" : phrase(ability));

export const spelled = ({ amount, token }: Answer<"Amount">) => `${exact(amount)} ${token.symbol}`;

export function standing({ state, waiting, error, moved, ability }: Run): {
  group: Group;
  word: string;
  tone: Tone;
  icon: LucideIcon;
} {
  if (state === "DONE")
    return {
      group: "accepted",
      word: "Accepted",
      tone: "good",
      icon: moved.length && ability !== "account" ? ArrowUpRight : Check,
    };
  if (state !== "FAILED") return { group: "pending", word: "Pending", tone: "", icon: Clock };
  if (waiting) return { group: "pending", word: "Needs approval", tone: "warn", icon: Hand };
  const isRefused = error?.code === "CANCELLED" || error?.code === "POLICY_DENIED";
  return { group: "rejected", word: isRefused ? "Rejected" : "Failed", tone: "bad", icon: X };
}

/** For a list. The sheet behind each row has the addresses. */
export const withoutAddresses = (summary: string) => summary.replace(/ \(0x\w+\)/g, "");

/** A few words, the amount where one says it all, and the recipient's address where it has no name. */
export function headline({ preview, moved, ability }: Run): { title: string; amount?: string; address?: string } {
  const [payment, ...more] = preview?.payments ?? [];
  if (payment && !more.length && SENDS.includes(ability)) {
    const { name, address } = payment.to;
    return { ...(name ? { title: `To ${name}` } : { title: "Payment", address }), amount: spelled(payment.amount) };
  }
  if (preview) return { title: withoutAddresses(preview.summary) };
  const [move, ...others] = moved;
  return move && !others.length
    ? { title: "Payment", address: move.counterparty ?? undefined, amount: spelled(move.amount) }
    : { title: phrase(ability) };
}
