import { ChevronDown, ChevronRight, type LucideIcon } from "lucide-react";
import type { CSSProperties, ReactNode } from "react";

export type Tone = "good" | "warn" | "bad" | "plain" | "";
type Children = { children: ReactNode };

export function Section({ title, action, children }: Children & { title: string; action?: ReactNode }) {
  return (
    <section className="stack tight" aria-label={title}>
      <div className="section-head spread">
        <h2>{title}</h2>
        {action}
      </div>
      {children}
    </section>
  );
}

export const List = ({ children }: Children) => <div className="card list">{children}</div>;

interface RowProps {
  lead?: ReactNode;
  title: ReactNode;
  note?: ReactNode;
  end?: ReactNode;
  onClick?: () => void;
}

export function Row({ lead, title, note, end, onClick }: RowProps) {
  const Tag = onClick ? "button" : "div";
  return (
    <Tag className="row" onClick={onClick} type={onClick && "button"}>
      {lead}
      <span className="grow">
        <span className="row-title">{title}</span>
        {note && <span className="caption">{note}</span>}
      </span>
      {end && <span className="row-end">{end}</span>}
      {onClick && !end && <ChevronRight />}
    </Tag>
  );
}

export function Badge({ icon: Icon, tone = "", large }: { icon: LucideIcon; tone?: Tone; large?: boolean }) {
  return (
    <span className={`badge ${tone} ${large ? "large" : ""}`}>
      <Icon />
    </span>
  );
}

const HUES = new Map(Object.entries({ USDC: 255, ETH: 290, WETH: 330, DAI: 70, USDT: 170, STRK: 30 }));

/** A disc with an initial, in a colour that the name decides. */
export function Coin({ name }: { name: string }) {
  const hue = HUES.get(name) ?? [...name].reduce((total, letter) => (total * 31 + letter.charCodeAt(0)) % 360, 0);
  return (
    <span className="badge coin" style={{ "--hue": hue } as CSSProperties} aria-hidden>
      {/^USD|^DAI$/.test(name) ? "$" : [...name][0]?.toUpperCase()}
    </span>
  );
}

export const Pill = ({ tone = "", children }: Children & { tone?: Tone }) => (
  <span className={`pill ${tone}`}>{children}</span>
);

export const Facts = ({ children }: Children) => <dl className="facts">{children}</dl>;

export function Fact({
  label,
  address,
  note,
  children,
}: Partial<Children> & { label: string; address?: string; note?: string }) {
  return (
    <div>
      <dt>{label}</dt>
      {children && <dd>{children}</dd>}
      {note && <dd className="caption whole">{note}</dd>}
      {address && (
        <dd className="whole">
          <Address>{address}</Address>
        </dd>
      )}
    </div>
  );
}

/** Always whole: a look-alike address matches at both ends. */
export const Address = ({ children }: { children: string }) => (
  <span className="address" translate="no">
    {children}
  </span>
);

export function More({ title, children }: Children & { title: string }) {
  return (
    <details>
      <summary>
        {title}
        <ChevronDown />
      </summary>
      <div className="stack">{children}</div>
    </details>
  );
}
