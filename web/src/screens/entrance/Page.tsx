import { WifiOff } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../../ui/Button";
import { Badge } from "../../ui/lists";
import { Prose } from "../../ui/states";

const STEPS = 5;

export function Logo({ large }: { large?: boolean }) {
  return <img className={`logo ${large ? "large" : ""}`} src={`${import.meta.env.BASE_URL}icon.svg`} alt="" />;
}

interface Props {
  title: string;
  lead: ReactNode;
  /** With one, the page is centred around it. */
  mark?: ReactNode;
  /** Of onboarding, from 1. */
  step?: number;
  foot?: ReactNode;
  children?: ReactNode;
}

export function Page({ title, lead, mark, step, foot, children }: Props) {
  return (
    <main className="entrance stack loose" key={title}>
      {step && (
        <div className="progress" role="img" aria-label={`Step ${step} of ${STEPS}`}>
          {Array.from({ length: STEPS }, (_, place) => (
            <span key={place} className={place < step ? "reached" : ""} />
          ))}
        </div>
      )}
      <div className={`stack loose ${mark ? "middle" : ""}`}>
        <div className={`stack ${mark ? "centered loose" : ""}`}>
          {mark}
          <div className="stack tight">
            <h1>{title}</h1>
            <p className="muted">{lead}</p>
          </div>
        </div>
        {children}
      </div>
      {foot && <div className="bottom stack tight">{foot}</div>}
    </main>
  );
}

export function Splash() {
  return (
    <main className="entrance stack centered">
      <div className="middle" role="status" aria-label="Loading">
        <Logo large />
      </div>
    </main>
  );
}

export function Unreached({ error, onRetry }: { error: Error; onRetry: () => void }) {
  return (
    <Page
      title={navigator.onLine ? "No answer from your server" : "You are offline"}
      lead={<Prose>{`${error.message} The chain still enforces every key’s limits.`}</Prose>}
      mark={<Badge icon={WifiOff} tone="plain" large />}
      foot={<Button onClick={onRetry}>Try again</Button>}
    />
  );
}
