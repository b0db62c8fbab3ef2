import { ArrowUpRight, Check, Clock, Hand, type LucideIcon, X } from "lucide-react";
import type { Answer } from "../../api/client";
import { exact } from "../../lib/amounts";
import { phrase } from "../../lib/names";
import type { Tone } from "../../ui/lists";

export type Run = Answer<"Run">;
export type Group = "pending" | "accepted" | "rejected";

export const spelled = ({ amount, token }: Answer<"Amount">) => `${exact(amount)} ${token.symbol}`;

export function standing({ state, waiting, error, moved }: Run): {
  group: Group;
  word: string;
  tone: Tone;
  icon: LucideIcon;
} {
  if (state === "DONE")
    return { group: "accepted", word: "Accepted", tone: "good", icon: moved.length ? ArrowUpRight : Check };
  if (state !== "FAILED") return { group: "pending", word: "Pending", tone: "", icon: Clock };
  if (waiting) return { group: "pending", word: "Needs approval", tone: "warn", icon: Hand };
  const isRefused = error?.code === "CANCELLED" || error?.code === "POLICY_DENIED";
  return { group: "rejected", word: isRefused ? "Rejected" : "Failed", tone: "bad", icon: X };
}

/** A few words, and the amount where one says it all. */
export function headline({ preview, moved, ability }: Run): { title: string; amount?: string } {
  const [payment, ...more] = preview?.payments ?? [];
  if (payment && !more.length && ability === "send") {
    return { title: `To ${payment.to.name ?? payment.to.address}`, amount: spelled(payment.amount) };
  }
  if (preview) return { title: preview.summary };
  const [move, ...others] = moved;
  return move && !others.length
    ? { title: `To ${move.counterparty ?? "a contract"}`, amount: spelled(move.amount) }
    : { title: phrase(ability) };
}
