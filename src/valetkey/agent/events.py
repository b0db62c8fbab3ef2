"""What a chat streams and keeps. Each is JSON with a `type`, for any shell to show."""

from typing import Annotated, Any, Literal

from pydantic import Field

from valetkey.agent.tools.proposals import Proposal
from valetkey.agent.tools.runs import RunReport
from valetkey.core.consent import Scope
from valetkey.core.previews import Preview
from valetkey.core.record import Record


class UserMessage(Record):
    type: Literal["user"] = "user"
    text: str


class Text(Record):
    """A piece of a reply. What a model says proves nothing, so a shell sets it apart from the wallet's words."""

    type: Literal["text"] = "text"
    by: Literal["wallet", "model"]
    text: str


class ToolUse(Record):
    type: Literal["tool"] = "tool"
    name: str


class Card(Record):
    """A plan, worded by code, that waits for `Chat.confirm`."""

    type: Literal["card"] = "card"
    card_id: str
    action: Literal["execute", "ask_owner"]
    """For a denial, confirming signs nothing and puts it to the owner."""
    preview: Preview
    scope: Scope | None
    """None for a schedule, whose ticks each get their own."""
    steps: tuple[str, ...]


class Proposed(Record):
    type: Literal["proposal"] = "proposal"
    proposal: Proposal


class Outcome(Record):
    type: Literal["outcome"] = "outcome"
    card_id: str | None
    """None where the request repeats an earlier run."""
    run: RunReport


class Problem(Record):
    """A question or an error, as in the JSON envelope."""

    type: Literal["error"] = "error"
    error: dict[str, Any]


Event = Annotated[UserMessage | Text | ToolUse | Card | Proposed | Outcome | Problem, Field(discriminator="type")]
