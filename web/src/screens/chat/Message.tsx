import { useState } from "react";
import { type Action, type Answer, ApiError, useApi } from "../../api/client";
import { useOwner } from "../../owner/owner";
import { Button } from "../../ui/Button";
import { Badge, List, Row } from "../../ui/lists";
import { Failure, Prose, Warnings } from "../../ui/states";
import { headline, standing } from "../activity/runs";
import RunSheet from "../activity/RunSheet";
import type { ChatEvent } from "./conversation";

export function Message({ event, network, isLast }: { event: ChatEvent; network: string; isLast: boolean }) {
  switch (event.type) {
    case "user":
      return <p className="bubble mine">{event.text}</p>;
    case "text":
      if (event.by === "wallet")
        return (
          <p className="bubble">
            <Prose>{event.text}</Prose>
          </p>
        );
      return (
        <p className="bubble model">
          <span className="caption">The model says</span>
          {event.text}
        </p>
      );
    case "outcome":
      return <Outcome report={event.run} />;
    case "proposal":
      return <Proposal proposal={event.proposal} network={network} isOpen={isLast} />;
    case "error": {
      const error = ApiError.of(event.error);
      if (error.code === "CANCELLED") return <p className="caption centered">{error.message}</p>;
      if (!error.code.endsWith("_INTENT")) return <Failure error={error} />;
      return (
        <p className="bubble">
          <Prose>{error.message}</Prose>
          {error.hint && (
            <span className="caption">
              <Prose>{error.hint}</Prose>
            </span>
          )}
        </p>
      );
    }
    default:
      return null;
  }
}

/** Follows the run, which can change after the chat has reported it. */
function Outcome({ report }: { report: Answer<"RunReport"> }) {
  const { data: run } = useApi("/runs/{run_id}", { path: { run_id: report.run_id } });
  const [isOpen, setIsOpen] = useState(false);
  if (!run)
    return (
      <List>
        <Row title={report.summary} />
      </List>
    );
  const { word, tone, icon } = standing(run);
  const { title, amount, address } = headline(run);
  const note = run.error
    ? ApiError.of(run.error).message
    : report.repeat
      ? "Paid earlier. Nothing new was sent."
      : address
        ? `To ${address}`
        : title;
  return (
    <List>
      <Row
        lead={<Badge icon={icon} tone={tone} />}
        title={run.state === "DONE" ? (amount ? `Sent ${amount}` : "Done") : word}
        note={<Prose>{note}</Prose>}
        onClick={() => setIsOpen(true)}
      />
      {isOpen && <RunSheet known={run} onClose={() => setIsOpen(false)} />}
    </List>
  );
}

function Proposal({ proposal, network, isOpen }: { proposal: Answer<"Proposal">; network: string; isOpen: boolean }) {
  const askOwner = useOwner();
  const [isDone, setIsDone] = useState(false);
  const key = { name: proposal.key ?? "", network: proposal.network ?? network };
  const { action: type, terms } = proposal;
  const action: Action =
    type === "revoke_all" ? { type } : type === "revoke" ? { type, ...key } : { type, ...key, terms: terms ?? {} };
  return (
    <div className="card stack action">
      <div>
        <span className="caption">{isDone ? "Done" : "Only you can do this"}</span>
        <strong>{proposal.summary}</strong>
      </div>
      <Warnings of={proposal.warnings} />
      {isOpen && !isDone && (
        <Button look="primary" onClick={() => void askOwner(action).then((result) => setIsDone(result !== null))}>
          Review
        </Button>
      )}
    </div>
  );
}
