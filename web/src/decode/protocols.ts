/** The EVM functions outside the account that the page can read: those that the built-in abilities call. */

import * as AbiFunction from "ox/AbiFunction";
import * as AbiParameters from "ox/AbiParameters";
import * as Hex from "ox/Hex";
import { type Argument, type Effect, refuse, type Rule } from "./effects";

export const NATIVE = `0x${"0".repeat(40)}`;
const WHOLE_WORD = 2n ** 256n - 1n;
const [ADDRESS_BYTES, HOP_BYTES] = [20, 23];
// The place of a swap's recipient. Uniswap's router reads 1 as the caller and 2 as itself.
const [SWAP_RECIPIENT_AT, SWAP_CALLER, SWAP_ROUTER] = [68, 1n, 2n];

const KNOWN = new Map(
  [
    "transfer(address to, uint256 amount)",
    "approve(address spender, uint256 amount)",
    "supply(address asset, uint256 amount, address receiver, uint16 referral)",
    "withdraw(address asset, uint256 amount, address receiver)",
    "deposit(uint256 amount, address receiver)",
    "withdraw(uint256 amount, address receiver, address owner)",
    "redeem(uint256 shares, address receiver, address owner)",
    "deposit()",
    "withdraw(uint256 amount)",
    "stake(uint256 amount)",
    "getReward()",
    "submit(address referral)",
    "requestWithdrawals(uint256[] amounts, address receiver)",
    "claimWithdrawal(uint256 request)",
    "exactInput((bytes, address, uint256, uint256) swap)",
    "exactOutput((bytes, address, uint256, uint256) swap)",
    "unwrapWETH9(uint256 minimum, address receiver)",
    "refundETH()",
  ].map((signature) => {
    const text: string = `function ${signature}`;
    const item = AbiFunction.from(text) as AbiFunction.AbiFunction;
    return [AbiFunction.getSelector(item), item];
  }),
);

export interface SignedRule {
  target: string;
  selector: Hex.Hex;
  position: string;
  pins: { offset: number; mask: Hex.Hex; value: Hex.Hex }[];
}

/** Only the one standard encoding passes, so a contract cannot read the bytes in another way than the page did. */
export function argumentsOf({ inputs }: AbiFunction.AbiFunction, data: Hex.Hex): readonly unknown[] {
  const encoded: Hex.Hex = `0x${data.slice(10)}`;
  const given = inputs.length ? (AbiParameters.decode(inputs, encoded, { checksumAddress: false }) as unknown[]) : [];
  const again = inputs.length ? AbiParameters.encode(inputs, given) : "0x";
  return again === encoded ? given : refuse("It holds bytes that are not in the standard encoding.");
}

export function protocolCall(account: string, to: string, value: bigint, data: Hex.Hex): Effect {
  const selector = data.slice(0, 10) as Hex.Hex;
  const called = KNOWN.get(selector) ?? refuse(`It calls the function ${selector}, which this app does not know.`);
  const values = argumentsOf(called, data);
  const method = called.name;
  if (method === "transfer" || method === "approve") {
    if (value) refuse("It sends the native coin to a token's contract.");
    return { kind: method, token: to, to: values[0] as string, units: values[1] as bigint };
  }
  if (called.inputs[0]?.name === "swap") {
    return { kind: "call", to, method, value, given: swap(account, to, method, values[0] as Swap) };
  }
  const token = called.inputs[0]?.name === "asset" ? (values[0] as string) : null;
  const given = called.inputs.map(({ name = "", type }, place): Argument => {
    const [label, each] = [name.charAt(0).toUpperCase() + name.slice(1), values[place]];
    if (type === "address") return { label, address: each as string };
    return name === "amount" ? { label, units: each as bigint, token } : { label, text: String(each) };
  });
  return { kind: "call", to, method, value, given };
}

type Swap = [path: Hex.Hex, recipient: string, fixed: bigint, bound: bigint];

function swap(account: string, router: string, method: string, [path, recipient, fixed, bound]: Swap): Argument[] {
  if (Hex.size(path) % HOP_BYTES !== ADDRESS_BYTES) refuse("Its swap has a malformed route.");
  const [first, last] = [Hex.slice(path, 0, ADDRESS_BYTES), Hex.slice(path, -ADDRESS_BYTES)];
  const labels = method === "exactInput" ? (["Sells", "Gets at least"] as const) : (["Buys", "Pays at most"] as const);
  const alias = BigInt(recipient);
  return [
    { label: labels[0], units: fixed, token: first },
    { label: labels[1], units: bound, token: last },
    { label: "Receiver", address: alias === SWAP_CALLER ? account : alias === SWAP_ROUTER ? router : recipient },
  ];
}

export function readRule(account: string, { target, selector, position, pins: signed }: SignedRule): Rule {
  const called = KNOWN.get(selector);
  const pins = signed.map(({ offset, mask, value }) => ({ offset, mask: BigInt(mask), value: BigInt(value) }));
  const receiver = called?.inputs.findIndex(({ name }) => name === "receiver") ?? -1;
  const isSwap = called?.inputs[0]?.name === "swap";
  const isPinned = pins.some(({ offset, mask, value }) =>
    isSwap
      ? offset === SWAP_RECIPIENT_AT && (mask | 3n) === WHOLE_WORD && value < 4n
      : offset === 4 + 32 * receiver && mask === WHOLE_WORD && value === BigInt(account),
  );
  return {
    target,
    method: called?.name ?? selector,
    isKnown: called !== undefined,
    position: position === NATIVE ? null : position,
    pins: pins.map(({ offset, ...pin }) => ({ place: `byte ${offset}`, ...pin })),
    paysAnyone: (isSwap || receiver >= 0) && !isPinned,
  };
}
