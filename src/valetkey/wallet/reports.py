"""What the wallet answers with, besides runs."""

from datetime import datetime
from typing import Any, Literal

from valetkey.abilities.allowances import Allowance
from valetkey.abilities.protocols.venue import Position
from valetkey.core.previews import Payee, Preview
from valetkey.core.record import ChainId, Record
from valetkey.core.runs import Run
from valetkey.core.tokens import Amount


class Across(Record):
    """An answer about several networks."""

    unreachable: dict[str, dict[str, Any]] = {}
    """The error of each network that is missing from it."""


class AccountInfo(Record):
    network: str
    address: str
    ready: bool
    missing: Amount | None = None
    """What to send to the address before it can be set up."""
    faucet_help: str | None = None


class Joined(Record):
    network: str
    address: str
    key: str
    public_key: str
    grant_command: str


class Closed(Record):
    network: str
    to: Payee
    moved: tuple[Amount, ...]
    runs: tuple[str, ...]
    left_behind: tuple[Position, ...] = ()


class Balance(Record):
    network: str
    symbol: str
    amount: str
    token_address: str


class Balances(Across):
    accounts: dict[str, str]
    """The address on each network."""
    balances: tuple[Balance, ...]
    positions: tuple[Position, ...] = ()
    warnings: tuple[str, ...] = ()


class Allowances(Across):
    allowances: tuple[Allowance, ...]


class Gauge(Record):
    """How much of one rolling limit is left. Amounts are whole tokens, or sends where there is no token."""

    token: str | None
    cap: str
    window: str
    left: str
    frees: str | None = None
    frees_at: datetime | None = None


class KeyInfo(Record):
    name: str
    network: str
    public_key: str
    status: Literal["active", "paused", "expired", "not_started"]
    held_here: bool
    starts_at: datetime | None
    expires_at: datetime
    caps: tuple[Gauge, ...]
    sends: Gauge | None
    gas: Gauge
    recipients: tuple[Payee, ...]
    abilities: tuple[str, ...] | None
    policies: dict[str, dict[str, Any]]
    app: str | None
    limits: tuple[str, ...]
    """In words."""
    warnings: tuple[str, ...] = ()


class Keys(Across):
    keys: tuple[KeyInfo, ...]


class Revocation(Record):
    network: str
    keys: tuple[str, ...]
    tx_hash: str | None
    gas_returned: Amount
    warnings: tuple[str, ...] = ()


class Revocations(Across):
    revoked: tuple[Revocation, ...]


class Runs(Across):
    runs: tuple[Run, ...]
    """Newest first."""


class Precheck(Record):
    ok: bool
    result: dict[str, Any] | None = None
    """What the ability's `precheck` answered."""
    error: dict[str, Any] | None = None
    preview: Preview | None = None


class NetworkInfo(Record):
    name: str
    family: str
    chain_id: ChainId
    testnet: bool
    default: bool
    account: str | None
    own_node: bool
    """Whether this home has RPC URLs of its own for it. They are never shown."""


class Setting(Record):
    name: str
    value: str | None
    """A secret reads as "(hidden)"."""
    meaning: str
