/** Amounts are decimal strings or integers. Only a drawing's proportions ever become a number. */

const SCALE = 77;
const SHORT_DIGITS = 4;

export function fromUnits(units: bigint, decimals: number): string {
  const digits = units.toString().padStart(decimals + 1, "0");
  const point = digits.length - decimals;
  const fraction = digits.slice(point).replace(/0+$/, "");
  return digits.slice(0, point) + (fraction && `.${fraction}`);
}

/** In one scale for all tokens, to compare and to add. */
export function scaled(amount: string): bigint {
  const [whole = "", fraction = ""] = amount.split(".");
  return BigInt(whole + fraction.padEnd(SCALE, "0"));
}

export const sum = (amounts: string[]) =>
  fromUnits(
    amounts.reduce((total, each) => total + scaled(each), 0n),
    SCALE,
  );

/** With every digit. */
export function exact(amount: string): string {
  const [whole = "", fraction] = amount.split(".");
  return whole.replace(/\B(?=(\d{3})+$)/g, ",") + (fraction ? `.${fraction}` : "");
}

/** Cut to a few digits: down for what one has, up for the most that something may cost. */
export function short(amount: string, direction: "down" | "up" = "down"): string {
  const [whole, fraction = ""] = amount.split(".");
  const kept = SHORT_DIGITS + (whole === "0" ? Math.max(fraction.search(/[1-9]/), 0) : 0);
  const step = 10n ** BigInt(Math.max(SCALE - kept, 0));
  const units = scaled(amount) + (direction === "up" ? step - 1n : 0n);
  return exact(fromUnits(units - (units % step), SCALE));
}

export function percent(part: string, whole: string): number {
  return scaled(whole) ? Math.min(Number((scaled(part) * 100n) / scaled(whole)), 100) : 0;
}
