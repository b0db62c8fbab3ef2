"""What the hooks of one run share: where they are, and what they have asked for so far."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from valetkey.abilities.base import Ability, Params
from valetkey.chains.protocol import Actor, Chain
from valetkey.core.calls import Call
from valetkey.core.consent import Risk
from valetkey.core.networks import Network
from valetkey.core.previews import Payment
from valetkey.core.runs import Run
from valetkey.core.settings import Delegation, Settings
from valetkey.core.tokens import Amount, Token


@dataclass
class Sketch:
    chain: Chain
    network: Network
    settings: Settings
    run: Run
    actor: Actor
    delegation: Delegation | None
    """None for the owner."""
    approvals: Callable[[bool], Awaitable[set[tuple[str, str]]]] | None = None
    """What the journal knows of the account's approvals, after reading the logs if it is asked to."""

    answers: dict[object, asyncio.Future[Any]] = field(default_factory=dict)
    """Each question goes to the node once, however many hooks ask it."""
    facts: dict[Call, tuple[Any, ...] | None] | None = None
    """Which tokens protocols use, as earlier readers found. Only for showing balances, never for a payment."""
    used: list[tuple[Ability[Any], Params]] = field(default_factory=list)
    prechecked: dict[str, Any] = field(default_factory=dict)

    calls: list[Call] = field(default_factory=list)
    payments: list[Payment] = field(default_factory=list)
    tokens: dict[str, Token] = field(default_factory=dict)
    """By address, all whose balance the simulation measures."""
    spent: Counter[str] = field(default_factory=Counter)
    redeemed: Counter[str] = field(default_factory=Counter)
    expected: Counter[str] = field(default_factory=Counter)
    lent: dict[tuple[str, str], None] = field(default_factory=dict)
    """The token and spender of each allowance that is to end with its step."""
    received: Amount | None = None
    """The least that the latest step is sure to bring."""

    lines: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    risk: Risk = Risk.LOW
    owner_only: str | None = None
    deadline: int | None = None
    max_gas: int | None = None
    max_fee: int | None = None
    sweep: bool = False

    def worst_change(self, token: str) -> int:
        """The least that the calls so far add to the account's balance."""
        return self.expected[token] - self.spent[token] - self.redeemed[token]
