import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

interface Props extends ComponentProps<"button"> {
  /** Classes of `.button`, like "primary" or "small bad". */
  look?: string;
  icon?: LucideIcon;
  busy?: boolean;
}

export function Button({ look = "", icon: Icon, busy = false, disabled, children, ...rest }: Props) {
  return (
    <button type="button" className={`button ${look}`} aria-busy={busy} disabled={busy || disabled} {...rest}>
      {busy ? <LoaderCircle className="spinner" /> : Icon && <Icon />}
      {children}
    </button>
  );
}
