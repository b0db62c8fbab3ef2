"""A request, and the state of its run until the journal has it."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from valetkey.abilities import Ability, Params
from valetkey.abilities.sketch import Sketch
from valetkey.chains.protocol import Simulation, Unsigned
from valetkey.core.errors import ValetkeyError
from valetkey.core.intents import IntentSpec
from valetkey.core.runs import Run
from valetkey.engine.link import Identity
from valetkey.engine.oversight import Check


class Priority(Enum):
    NORMAL = auto()
    REFILL = auto()
    """Goes to the front of the line."""
    REVOKE = auto()
    """Also replaces whatever holds the sender's next nonce."""


@dataclass
class Mandate:
    """Says that a passkey acts, and holds its transaction once it has signed the order."""

    endorsed: Unsigned | None = None


@dataclass(frozen=True)
class Job:
    identity: Identity
    ability: Ability[Any]
    params: Params
    intent: IntentSpec | None = None
    idempotency_key: str | None = None
    reference: str | None = None
    memo: str | None = None
    again: bool = False
    """Pay even if an identical payment is open or unanswered."""
    skip_preflight: bool = False
    priority: Priority = Priority.NORMAL
    approves: Run | None = None
    """A denied run that the owner now pays."""
    mandate: Mandate | None = None


@dataclass
class Draft:
    job: Job
    sketch: Sketch
    run: Run
    key_claim: str | None = None
    claims: list[str] = field(default_factory=list)
    """The payment ids of its idempotency key and its references."""
    simulation: Simulation | None = None
    unsigned: Unsigned = field(default_factory=dict)
    usage: dict[str, int] = field(default_factory=dict)
    room: dict[str, int] = field(default_factory=dict)
    """What it uses of each balance and limit, and what the simulation saw of them."""
    checks: list[Check] = field(default_factory=list)
    refusal: ValetkeyError | None = None
    fixed: bool = False
    """Someone has seen its preview, so a later simulation may refuse it but not change it."""
