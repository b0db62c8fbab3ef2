/** What signed bytes make the account do, in the same terms for both chain families. Addresses are lower case. */

import { bytesToHex } from "@noble/hashes/utils.js";

export interface Rate {
  amount: bigint;
  window: number;
}

export interface Rule {
  target: string;
  /** The function's name, or its selector where the page knows none. */
  method: string;
  isKnown: boolean;
  position: string | null;
  pins: { place: string; mask: bigint; value: bigint }[];
  /** The function names who gets its proceeds, and the rule leaves that open. */
  paysAnyone: boolean;
}

export interface Limits {
  name: string;
  validFrom: bigint;
  validUntil: bigint;
  caps: { token: string; rate: Rate }[];
  sends: Rate;
  gas: Rate;
  recipients: string[];
  rules: Rule[];
}

export type Argument =
  | { label: string; address: string }
  | { label: string; units: bigint; token: string | null }
  | { label: string; text: string };

export type Effect =
  | { kind: "grant" | "adjust"; key: string; limits: Limits; float: bigint }
  | { kind: "revoke" | "resetSends"; key: string }
  | { kind: "revokeAll" }
  | { kind: "deny"; who: string; denied: boolean }
  | { kind: "addPasskey"; name: string; x: bigint; y: bigint }
  | { kind: "removePasskey"; x: bigint }
  | { kind: "transfer" | "approve"; token: string; to: string; units: bigint }
  | { kind: "call"; to: string; method: string; value: bigint; given: Argument[] };

export interface Decoded {
  family: "evm" | "starknet";
  chainId: bigint;
  account: string;
  effects: Effect[];
  maxFee: bigint;
  deadline: bigint;
  challenge: Uint8Array;
  /** An address as people see it elsewhere. */
  spell: (address: string) => string;
}

/** The page cannot vouch for these bytes, so no passkey is asked to sign them. */
export class Undecodable extends Error {}

export function refuse(reason: string): never {
  throw new Undecodable(reason);
}

/** Of 32 bytes each, big-endian. */
export function wordsOf(bytes: Uint8Array, count = Math.floor(bytes.length / 32)): bigint[] {
  if (bytes.length !== count * 32) refuse("It has the wrong length.");
  return Array.from({ length: count }, (_, at) => BigInt(`0x${bytesToHex(bytes.subarray(at * 32, at * 32 + 32))}`));
}
