import { hexToBytes } from "@noble/hashes/utils.js";
import { Fp251, keccak, poseidonHashMany } from "@scure/starknet";
import { type Decoded, type Effect, type Limits, type Rate, refuse, type Rule, wordsOf } from "./effects";

const NAMES = "label grant adjust reset_sends revoke revoke_all set_denied add_passkey remove_passkey transfer approve";
const METHODS = new Map(NAMES.split(" ").map((name) => [keccak(new TextEncoder().encode(name)), name]));
const ORDER_TAG = 0x76616c65746b65792e6f726465722e31n; // "valetkey.order.1"

const digits = (felt: bigint) => felt.toString(16).padStart(64, "0");

/** Reads felts as Cairo's Serde does. */
class Felts {
  private at = 0;

  constructor(private readonly felts: readonly bigint[]) {}

  next(bits = 252n): bigint {
    const felt = this.felts[this.at++] ?? refuse("It is cut short.");
    return felt >> bits ? refuse("It holds a number that is out of range.") : felt;
  }

  list<Item>(item: () => Item): Item[] {
    const length = this.next();
    if (length > this.felts.length) refuse("It is cut short.");
    return Array.from({ length: Number(length) }, item);
  }

  address = () => `0x${digits(this.next())}`;
  u256 = () => this.next(128n) + (this.next(128n) << 128n);
  name = () => new TextDecoder().decode(hexToBytes(digits(this.next()))).replace(/^\0+/, "");
  rate = (): Rate => ({ amount: this.next(128n), window: Number(this.next(32n)) });

  /** Gives back `result` if nothing is left over. */
  end<Result>(result: Result): Result {
    return this.at === this.felts.length ? result : refuse("It holds more than the page can account for.");
  }
}

/** The challenge is that of `Assertion` in interface.cairo. */
export function decodeStarknet(header: Uint8Array, body: Uint8Array): Decoded {
  const [head, calldata] = [wordsOf(header, 8), wordsOf(body)];
  const [tag, chainId = 0n, owner = 0n, , maxFee = 0n] = head;
  const signed = [...head, ...calldata];
  if (tag !== ORDER_TAG) refuse("It is not an order for a Valetkey account.");
  if (!signed.every((felt) => Fp251.isValid(felt))) refuse("It holds a number that is out of range.");

  const account = `0x${digits(owner)}`;
  const felts = new Felts(calldata);
  const call = () => ({
    to: felts.address(),
    selector: felts.next(),
    given: new Felts(felts.list(() => felts.next())),
  });
  const [label, ...calls] = felts.end(felts.list(call));
  if (label?.to !== account || METHODS.get(label.selector) !== "label") refuse("It has no deadline.");
  const effects = calls.map(({ to, selector, given }) => {
    const method =
      METHODS.get(selector) ?? refuse(`It calls 0x${selector.toString(16)}, which this app does not know.`);
    return given.end(to === account ? ownCall(method, given) : tokenCall(to, method, given));
  });
  const challenge = hexToBytes(digits(poseidonHashMany(signed)));
  const deadline = label.given.next(64n);
  return { family: "starknet", chainId, account, deadline, maxFee, effects, challenge, spell: (address) => address };
}

function ownCall(method: string, given: Felts): Effect {
  switch (method) {
    case "grant":
    case "adjust":
      return { kind: method, key: given.address(), limits: limitsOf(given), float: 0n };
    case "revoke":
      return { kind: "revoke", key: given.address() };
    case "reset_sends":
      return { kind: "resetSends", key: given.address() };
    case "revoke_all":
      return { kind: "revokeAll" };
    case "set_denied":
      return { kind: "deny", who: given.address(), denied: given.next(1n) === 1n };
    case "add_passkey":
      return { kind: "addPasskey", name: given.name(), x: given.u256(), y: given.u256() };
    case "remove_passkey":
      return { kind: "removePasskey", x: given.u256() };
    default:
      return refuse(`It calls the account's ${method}, which this app never signs.`);
  }
}

function tokenCall(token: string, method: string, given: Felts): Effect {
  if (method !== "transfer" && method !== "approve") refuse(`It calls ${method} on another contract than the account.`);
  return { kind: method, token, to: given.address(), units: given.u256() };
}

function limitsOf(given: Felts): Limits {
  return {
    name: given.name(),
    validFrom: given.next(64n),
    validUntil: given.next(64n),
    caps: given.list(() => ({ token: given.address(), rate: given.rate() })),
    sends: given.rate(),
    gas: given.rate(),
    recipients: given.list(given.address),
    rules: given.list(() => ruleOf(given)),
  };
}

function ruleOf(given: Felts): Rule {
  const [target, selector, position] = [given.address(), given.next(), given.address()];
  const pins = given.list(() => ({ place: `felt ${given.next(32n)}`, mask: given.u256(), value: given.u256() }));
  const method = `0x${selector.toString(16)}`;
  return { target, method, isKnown: false, position: BigInt(position) ? position : null, pins, paysAnyone: false };
}
