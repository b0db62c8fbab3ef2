import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { Button } from "./Button";

interface Props {
  title: string;
  onClose: () => void;
  foot?: ReactNode;
  className?: string;
  children: ReactNode;
}

export function Sheet({ title, onClose, foot, className = "", children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const shown = dialog.current;
    shown?.showModal();
    shown?.focus();
    return () => shown?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      className={`sheet ${className}`}
      aria-labelledby={heading}
      tabIndex={-1}
      onClose={(event) => event.target === event.currentTarget && onClose()}
      onPointerDown={(event) => event.target === event.currentTarget && onClose()}
    >
      <div className="sheet-head spread">
        <h2 id={heading}>{title}</h2>
        <Button look="round plain" icon={X} aria-label="Close" onClick={onClose} />
      </div>
      <div className="sheet-body stack" tabIndex={0}>
        {children}
      </div>
      {foot && <div className="sheet-foot stack tight">{foot}</div>}
    </dialog>
  );
}
