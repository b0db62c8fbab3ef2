"""An alert, the message that carries several, and a place to send them."""

from datetime import datetime
from enum import StrEnum
from secrets import token_hex
from typing import Any, Literal

from pydantic import Field

from valetkey.core.record import Record
from valetkey.core.runs import now


class Kind(StrEnum):
    """Most urgent first, which is their order in a message."""

    UNKNOWN_SPEND = "unknown_spend"
    APPROVAL_WAITING = "approval_waiting"
    SCHEDULE_FAILED = "schedule_failed"
    NODE_UNREACHABLE = "node_unreachable"
    LOW_GAS = "low_gas"
    KEY_EXPIRING = "key_expiring"
    CAP_NEARLY_SPENT = "cap_nearly_spent"
    DENIAL = "denial"
    NEW_RECIPIENT = "new_recipient"
    TEST = "test"


class Alert(Record):
    id: str = Field(default_factory=lambda: f"alert_{token_hex(8)}")
    kind: Kind
    created_at: datetime = Field(default_factory=now)
    network: str | None = None
    key: str | None = None
    title: str
    text: str
    details: dict[str, Any] = Field(default_factory=dict)


class Message(Record):
    id: str
    """The same on every retry."""
    alerts: tuple[Alert, ...] = Field(min_length=1)
    counts: dict[Kind, int]
    """Of all that were merged into it, listed or not."""


class AlertTarget(Record):
    number: int
    kind: Literal["webhook", "apprise"]
    shown: str
    """Enough of its URL to tell it from others."""
    created_at: datetime
    waiting: int = 0
    delivered_at: datetime | None = None
    problem: str | None = None
    """Why the last try failed."""


class NewAlertTarget(AlertTarget):
    secret: str | None
    """What a webhook's messages are signed with. Shown this once."""


class Destination(Record):
    """The part of a target that is sealed in the vault."""

    url: str = Field(repr=False)
    secret: str | None = Field(default=None, repr=False)
    """Only a webhook has one."""
