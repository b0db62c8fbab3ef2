import * as AbiFunction from "ox/AbiFunction";
import * as Address from "ox/Address";
import * as Bytes from "ox/Bytes";
import * as Hash from "ox/Hash";
import * as Hex from "ox/Hex";
import { type Decoded, type Effect, type Limits, refuse, wordsOf } from "./effects";
import { argumentsOf, NATIVE, protocolCall, readRule, type SignedRule } from "./protocols";

declare const ACCOUNT_FUNCTIONS: AbiFunction.AbiFunction[];

const ROW_BYTES = 44;
const ORDER_TAG = Hash.keccak256(Hex.fromString("valetkey.order.1"));
const OWN = new Map(ACCOUNT_FUNCTIONS.map((item) => [AbiFunction.getSelector(item), item]));

type SignedLimits = Omit<Limits, "validFrom" | "validUntil" | "rules"> & {
  validFrom: number;
  validUntil: number;
  rules: SignedRule[];
};

/** The challenge is that of `relay` in IValetAccount.sol. */
export function decodeEvm(header: Uint8Array, body: Uint8Array): Decoded {
  const [tag, chainId = 0n, owner = 0n, , deadline = 0n, maxFee = 0n, digest] = wordsOf(header, 7);
  if (tag !== BigInt(ORDER_TAG)) refuse("It is not an order for a Valetkey account.");
  if (digest !== Bytes.toBigInt(Hash.keccak256(body))) refuse("What would be signed is not what was sent to be shown.");
  const account = Hex.fromNumber(owner, { size: 20 });
  const [effects, challenge] = [ownCall(account, Hex.fromBytes(body)), Hash.keccak256(header)];
  return { family: "evm", chainId, account, deadline, maxFee, effects, challenge, spell: Address.checksum };
}

function ownCall(account: string, data: Hex.Hex): Effect[] {
  const called = OWN.get(data.slice(0, 10) as Hex.Hex) ?? refuse("It calls a function that the account does not have.");
  const given = argumentsOf(called, data);
  switch (called.name) {
    case "grant":
    case "adjust": {
      const [key, signed, float] = given as [string, SignedLimits, bigint];
      const validity = { validFrom: BigInt(signed.validFrom), validUntil: BigInt(signed.validUntil) };
      const rules = signed.rules.map((rule) => readRule(account, rule));
      return [{ kind: called.name, key, float, limits: { ...signed, ...validity, rules } }];
    }
    case "revoke":
    case "resetSends":
      return [{ kind: called.name, key: given[0] as string }];
    case "revokeAll":
      return [{ kind: "revokeAll" }];
    case "setDenied":
      return [{ kind: "deny", who: given[0] as string, denied: given[1] as boolean }];
    case "addPasskey": {
      const [{ name, x, y }] = given as [{ name: string; x: string; y: string }];
      return [{ kind: "addPasskey", name, x: BigInt(x), y: BigInt(y) }];
    }
    case "removePasskey":
      return [{ kind: "removePasskey", x: BigInt(given[0] as string) }];
    case "pay": {
      const [token, to, units] = given as [string, string, bigint];
      return [{ kind: "transfer", token, to, units }];
    }
    case "payMany":
      return rowsOf(...(given as [string, Hex.Hex]));
    case "execute": {
      const [calls] = given as [{ to: string; value: bigint; data: Hex.Hex }[]];
      return calls.flatMap(({ to, value, data }): Effect[] => {
        if (data === "0x") return [{ kind: "transfer", token: NATIVE, to, units: value }];
        return to === account && !value ? ownCall(account, data) : [protocolCall(account, to, value, data)];
      });
    }
    default:
      return refuse(`It calls the account's ${called.name}, which this app never signs.`);
  }
}

function rowsOf(token: string, rows: Hex.Hex): Effect[] {
  if (Hex.size(rows) % ROW_BYTES) refuse("Its list of payments is cut short.");
  return Array.from({ length: Hex.size(rows) / ROW_BYTES }, (_, index) => {
    const row = Hex.slice(rows, index * ROW_BYTES, (index + 1) * ROW_BYTES);
    return { kind: "transfer", token, to: Hex.slice(row, 0, 20), units: BigInt(Hex.slice(row, 20, 32)) };
  });
}
