/** Reads an order from its bytes alone, and checks that it is the kind of thing that the owner asked for. */

import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, concatBytes, hexToBytes } from "@noble/hashes/utils.js";
import type { Action, Answer } from "../api/client";
import { type Decoded, type Effect, refuse, Undecodable } from "./effects";

type Asked = Action | { type: "sign_in" };

/** A change that the server checks, and no contract. */
export interface Change {
  change: { type: Asked["type"] } & Record<string, unknown>;
  challenge: Uint8Array;
}

export type Reading = Decoded | Change;

const SERVER_TAG = "valetkey.server.1";
const EFFECTS: Partial<Record<Asked["type"], Effect["kind"][]>> = {
  grant: ["grant", "revoke"],
  adjust: ["adjust"],
  reset: ["resetSends"],
  revoke: ["revoke"],
  revoke_all: ["revokeAll"],
  set_denied: ["deny"],
  add_passkey: ["addPasskey"],
  remove_passkey: ["removePasskey"],
  approve: ["transfer", "approve", "call"],
};

export async function readOrder(order: Answer<"OrderBytes">, asked: Asked): Promise<Reading> {
  const decode = await decoderOf(order.format);
  let reading: Reading;
  try {
    reading = decode(hexToBytes(order.header.slice(2)), hexToBytes(order.body.slice(2)));
  } catch (error) {
    throw error instanceof Undecodable ? error : new Undecodable("Its bytes are malformed.");
  }
  const fits =
    "change" in reading
      ? reading.change.type === asked.type
      : reading.effects.length > 0 && reading.effects.every(({ kind }) => EFFECTS[asked.type]?.includes(kind));
  return fits ? reading : refuse("It does something other than what you asked for.");
}

async function decoderOf(format: string): Promise<(header: Uint8Array, body: Uint8Array) => Reading> {
  if (format === "evm") return (await import("./evm")).decodeEvm;
  if (format === "starknet") return (await import("./starknet")).decodeStarknet;
  return format === "server" ? decodeChange : refuse("It is in a format that this app does not know.");
}

function decodeChange(header: Uint8Array, body: Uint8Array): Change {
  const text = (bytes: Uint8Array) => new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  if (header.length !== SERVER_TAG.length + 32 || text(header.subarray(0, SERVER_TAG.length)) !== SERVER_TAG) {
    refuse("It is not an order for a Valetkey server.");
  }
  return { change: { ...(JSON.parse(text(body)) as Change["change"]) }, challenge: sha256(concatBytes(header, body)) };
}

/** What both screens show while a device is paired. `point` is the passkey's x and y. */
export function pairingCode(point: Uint8Array): string {
  const digits = (BigInt(`0x${bytesToHex(sha256(point).subarray(0, 8))}`) % 10n ** 8n).toString().padStart(8, "0");
  return `${digits.slice(0, 4)} ${digits.slice(4)}`;
}
