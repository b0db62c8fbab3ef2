"""What the account contract enforces for one key, and how much of it is left. Tokens are addresses here."""

from dataclasses import dataclass, field
from enum import StrEnum

from valetkey.core.times import DAY, format_moment, moment


@dataclass(frozen=True, slots=True)
class Rate:
    """At most `amount` (units, or sends) in any span of `window` seconds."""

    amount: int
    window: int


@dataclass(frozen=True, slots=True)
class Pin:
    """The 32 bytes of an `Invoke`'s data at `offset`, masked, must equal `value`."""

    offset: int
    value: int
    mask: int = 2**256 - 1


@dataclass(frozen=True, slots=True)
class Rule:
    target: str
    selector: int
    pins: tuple[Pin, ...] = ()
    position: str | None = None
    """The token that this call turns back into the account's own funds, free of any cap."""


@dataclass(frozen=True, slots=True)
class Limits:
    name: str
    valid_from: int
    valid_until: int
    gas: Rate
    caps: dict[str, Rate] = field(default_factory=dict)
    """A cap of zero makes a token watched: no call may lower its balance."""
    sends: Rate | None = None
    recipients: tuple[str, ...] = ()
    """Empty means anyone."""
    rules: tuple[Rule, ...] = ()


@dataclass(frozen=True, slots=True)
class Hold:
    amount: int
    frees_at: int


@dataclass(frozen=True, slots=True)
class Meter:
    limit: int
    window: int
    left: int
    unit: int = 1
    holds: tuple[Hold, ...] = ()

    def charge(self, amount: int) -> int:
        """What the contract counts for `amount`: it rounds up to its unit."""
        return -(-amount // self.unit) * self.unit

    def fits_at(self, amount: int) -> int | None:
        """When enough will have freed up for `amount`, or None if it never will."""
        used = sum(hold.amount for hold in self.holds)
        for hold in sorted(self.holds, key=lambda hold: hold.frees_at):
            used -= hold.amount
            if used + self.charge(amount) <= self.limit:
                return hold.frees_at
        return None

    @property
    def next_release(self) -> Hold | None:
        return min(self.holds, key=lambda hold: hold.frees_at, default=None)


@dataclass(frozen=True, slots=True)
class Standing:
    """The part of a key's limits that a payment needs."""

    valid_from: int
    valid_until: int
    has_recipients: bool
    gas: Meter
    caps: dict[str, Meter]
    sends: Meter | None = None


@dataclass(frozen=True, slots=True)
class GrantedKey:
    public_key: str
    limits: Limits
    standing: Standing


class Limit(StrEnum):
    """Which limit said no."""

    KEY = "key"
    NOT_STARTED = "not_started"
    EXPIRED = "expired"
    CAP = "cap"
    NO_CAP = "no_cap"
    SEND_COUNT = "send_count"
    RECIPIENT = "recipient"
    CALL = "call"
    DENYLIST = "denylist"
    GAS = "gas"
    DEADLINE = "deadline"


@dataclass(frozen=True, slots=True)
class Refusal:
    """Why a transaction reverts."""

    reason: str
    """Readable, but may hold a contract's own text."""
    limit: Limit | None = None
    """None where the account allowed it and something else failed."""
    subject: str | None = None
    """The token, recipient or contract that the limit is about."""


def expiry_warning(name: str, standing: Standing, now: int) -> str | None:
    if not 0 < standing.valid_until - now < DAY:
        return None
    when = format_moment(moment(standing.valid_until))
    return f"The key {name} expires at {when}. The owner renews it with `valetkey key adjust {name} --expires 7d`."
