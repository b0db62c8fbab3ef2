"""A place where the account can put a token, and take it out again."""

from abc import ABC, abstractmethod
from typing import Literal

from valetkey.abilities.builder import Builder
from valetkey.abilities.reader import Reader
from valetkey.chains.evm.abi import Function, to_address
from valetkey.core.amounts import ALL, is_share, share_of
from valetkey.core.consent import Risk
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import Rule
from valetkey.core.record import Record
from valetkey.core.tokens import Amount, Token, shortfall

ROUNDING_UNITS = 2
"""What a token that counts in shares can lose in one transfer."""


class Position(Record):
    network: str
    protocol: str
    """Its name, or its contract's address: as a request would give it."""
    kind: Literal["deposit", "stake", "rewards", "withdrawal_pending", "withdrawal_ready"]
    amount: Amount
    """What it is worth, in the token that it turns back into."""

    def __str__(self) -> str:
        return f"{self.amount} ({self.kind.replace('_', ' ')}) at {self.protocol}"


class Venue(ABC):
    """`name` is the protocol's name or its contract's address, and `title` is how a preview calls it."""

    is_staking = False

    def __init__(self, name: str, title: str) -> None:
        self.name = name
        self.title = title

    async def asset(self, chain: Reader) -> Token | None:
        """The one token that it takes. None if it takes several."""
        return None

    async def takes(self, chain: Reader, token: Token) -> bool:
        return token == await self.asset(chain)

    @abstractmethod
    async def worth(self, chain: Reader, token: Token) -> int:
        """Of the account's position, in units of a token that it takes, after the steps before this one."""

    @abstractmethod
    async def put(self, chain: Builder, token: Token, units: int) -> None: ...

    @abstractmethod
    async def take(self, chain: Builder, token: Token, units: int, is_all: bool) -> int:
        """Gives the units that arrive at once."""

    async def claim(self, chain: Builder) -> list[Amount]:
        """Collects whatever waits for the account."""
        return []

    @abstractmethod
    async def positions(self, chain: Reader) -> list[Position]: ...

    @abstractmethod
    def rules(self, account: str, capped: list[str]) -> list[Rule]:
        """For a key that may spend the `capped` tokens."""

    async def units_to_take(self, chain: Reader, token: Token, shown: Token, amount: str) -> int:
        """`shown` is `token`, or the native coin that it will be unwrapped into."""
        held = await self.worth(chain, token)
        units = share_of(held, amount) if is_share(amount) else await chain.units(shown, amount)
        if not held or not units:
            raise ValetkeyError(Code.INSUFFICIENT_BALANCE, f"The account has no {shown.symbol} in {self.title}.")
        if units > held:
            error = shortfall(shown, units, held, f"Taking this out of {self.title}")
            error.hint = f'Ask for "{ALL}". A position that is counted in shares can round down by a unit.'
            raise error
        return units

    def _positions(self, chain: Reader, **amounts: Amount) -> list[Position]:
        """By kind. Those of zero are left out."""
        where = {"network": chain.network.name, "protocol": self.name}
        return [Position.parse({**where, "kind": kind, "amount": held}) for kind, held in amounts.items() if held.units]


async def token_named_by(chain: Reader, contract: str, view: Function) -> Token | None:
    """None where the contract lacks the view, or names something that is no token."""
    found = await chain.peek(view, contract)
    return await chain.token_if_any(to_address(found[0])) if found and int(found[0], 16) else None


def risk_of_calling(chain: Reader) -> Risk | None:
    """A key reaches only what the owner allowed it. The owner's call is judged by whether its contract is known."""
    return None if chain.is_owner else Risk.MEDIUM


def receipt_token(chain: Reader, address: str, symbol: str, decimals: int) -> Token:
    """A position's own token, under the owner's name for it or ours: never under the one that it gives itself."""
    fields = {"symbol": symbol, "address": address, "decimals": decimals}
    return chain.network.token_at(address) or Token.parse(fields, Code.INVALID_INTENT)
