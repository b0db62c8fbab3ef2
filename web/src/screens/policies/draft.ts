/** The key form's values, and the terms that they come to. */

import type { Terms } from "../../api/client";
import { type Key, spendable } from "./KeyCard";

export interface Cap {
  amount: string;
  token: string;
  window: string;
}

export interface Draft {
  caps: Cap[];
  isRestricted: boolean;
  to: string[];
  /** Empty leaves a key's protocols as they are. */
  allow: string[];
  /** Empty leaves the expiry as it is. */
  expires: string;
  maxSends: string;
  gas: string;
  askAbove: string;
}

export function draftOf(info: Key | undefined, token: string): Draft {
  const asking = info?.policies["ask-above"] as { amounts?: string[] } | undefined;
  return {
    caps: info
      ? spendable(info).map(({ cap, token, window }) => ({ amount: cap, token: token ?? "", window }))
      : [{ amount: "100", token, window: "24h" }],
    isRestricted: Boolean(info?.recipients.length),
    to: info?.recipients.map(({ address }) => address) ?? [],
    allow: [],
    expires: info && info.status !== "expired" ? "" : "7d",
    maxSends: info?.sends ? `${info.sends.cap}/${info.sends.window}` : "",
    gas: info ? `${info.gas.cap} ${info.gas.token}/${info.gas.window}` : "",
    askAbove: asking?.amounts?.join(" and ") ?? "",
  };
}

/** For an adjustment, only what differs from `before`: the rest stays as the chain has it. */
export function termsOf(draft: Draft, before: Draft | null): Terms {
  if (draft.isRestricted && !draft.to.length)
    throw new Error("Choose at least one recipient, or let the key pay anyone.");
  const spelled = ({ amount, token, window }: Cap) => `${amount.trim()} ${token}/${window}`;
  const recipients = ({ isRestricted, to }: Draft) => (isRestricted ? to : ["anyone"]);
  const changed = (name: "maxSends" | "gas" | "askAbove") => draft[name].trim() !== (before?.[name] ?? "");
  const dropped = before?.caps.filter(({ token }) => !draft.caps.some((kept) => kept.token === token)) ?? [];
  const terms: Terms = {
    caps: [...draft.caps, ...dropped.map((cap) => ({ ...cap, amount: "0" }))].map(spelled),
    allow: draft.allow,
  };
  if (String(recipients(draft)) !== String(before ? recipients(before) : "anyone")) terms.to = recipients(draft);
  if (draft.expires) terms.expires = draft.expires;
  if (changed("maxSends")) terms.max_sends = draft.maxSends.trim() || "none";
  if (changed("gas") && draft.gas.trim()) terms.gas = draft.gas;
  if (changed("askAbove")) terms.ask_above = (draft.askAbove.trim() || "none").split(/\s+and\s+/i);
  return terms;
}
