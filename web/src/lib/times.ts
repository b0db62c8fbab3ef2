const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
] as const;

const format = (options: Intl.DateTimeFormatOptions) => (at: string | Date) =>
  new Date(at).toLocaleString("en", options);

export const clock = format({ timeStyle: "short" });
export const preciseClock = format({ timeStyle: "medium" });
export const moment = format({ dateStyle: "medium", timeStyle: "short" });
export const weekday = format({ weekday: "short" });
export const date = format({ weekday: "long", month: "long", day: "numeric" });

export const count = (number: number | bigint, noun: string) => `${number} ${noun}${number == 1 ? "" : "s"}`;

/** Exact, like "24 hours" or "7 days". */
export function span(seconds: number): string {
  if (seconds === 86_400) return "24 hours";
  const [unit, size] = UNITS.find(([, size]) => seconds % size === 0) ?? UNITS[3];
  return count(seconds / size, unit);
}

/** Rounded, like "in 5 hours" or "2 days ago". */
export function relative(at: string | Date): string {
  const seconds = (new Date(at).getTime() - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([unit, size]) => Math.abs(seconds) >= size * (unit === "day" ? 1.5 : 1)) ?? UNITS[3];
  if (unit === "second") return seconds > 0 ? "in under a minute" : "just now";
  return new Intl.RelativeTimeFormat("en").format(Math.round(seconds / size), unit);
}

export function daysAgo(days: number): Date {
  const day = new Date();
  day.setDate(day.getDate() - days);
  return day;
}

export const isSameDay = (one: string | Date, other: Date) => new Date(one).toDateString() === other.toDateString();

export function dayName(at: string): string {
  return isSameDay(at, daysAgo(0)) ? "Today" : isSameDay(at, daysAgo(1)) ? "Yesterday" : date(at);
}
