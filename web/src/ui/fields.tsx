import { ChevronsUpDown } from "lucide-react";
import { type ComponentProps, type ReactNode, useId } from "react";

interface InputProps extends Omit<ComponentProps<"input">, "onChange"> {
  onChange?: (value: string) => void;
}

export function Input({ onChange, ...rest }: InputProps) {
  const plain = { autoCapitalize: "none", autoComplete: "off", autoCorrect: "off", spellCheck: false };
  return <input className="input" {...plain} onChange={(event) => onChange?.(event.target.value)} {...rest} />;
}

export function Field({ label, note, ...rest }: InputProps & { label: string; note?: string }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <Input id={id} aria-describedby={note && `${id}-note`} {...rest} />
      {note && (
        <span className="caption" id={`${id}-note`}>
          {note}
        </span>
      )}
    </div>
  );
}

export function Group({ label, note, children }: { label: string; note?: string; children: ReactNode }) {
  return (
    <fieldset className="field">
      <legend>{label}</legend>
      <div className="stack tight">{children}</div>
      {note && <span className="caption">{note}</span>}
    </fieldset>
  );
}

interface ChoiceProps<Value, Chosen = Value> {
  label: string;
  value: Chosen;
  options: (readonly [value: Value, label: string])[];
  onChange: (value: Chosen) => void;
}

export function Select({ label, value, options, onChange }: ChoiceProps<string>) {
  return (
    <span className="select">
      <select className="input" aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
        {options.map(([each, text]) => (
          <option key={each} value={each}>
            {text}
          </option>
        ))}
      </select>
      <ChevronsUpDown />
    </span>
  );
}

export function Segments<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>) {
  return (
    <div className="segments" role="group" aria-label={label}>
      {options.map(([each, text]) => (
        <button key={each} type="button" aria-pressed={each === value} onClick={() => onChange(each)}>
          {text}
        </button>
      ))}
    </div>
  );
}

export function Chips({ value, options, onChange }: Omit<ChoiceProps<string, string[]>, "label">) {
  const toggle = (each: string) =>
    onChange(value.includes(each) ? value.filter((other) => other !== each) : [...value, each]);
  return (
    <div className="chips">
      {options.map(([each, text]) => (
        <button
          key={each}
          type="button"
          className="button small"
          aria-pressed={value.includes(each)}
          onClick={() => toggle(each)}
        >
          {text}
        </button>
      ))}
    </div>
  );
}

export function Form({ onSubmit, ...rest }: Omit<ComponentProps<"form">, "onSubmit"> & { onSubmit: () => void }) {
  return (
    <form
      className="stack"
      {...rest}
      onSubmit={(event) => {
        event.preventDefault();
        event.stopPropagation();
        onSubmit();
      }}
    />
  );
}
