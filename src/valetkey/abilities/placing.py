"""Putting a token into a protocol and taking it out: what `deposit`, `withdraw`, `stake` and `unstake` share."""

import asyncio
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from pydantic import Field

from valetkey.abilities.action import AMOUNT, TOKEN, ActionParams, BuiltIn, units_to_spend
from valetkey.abilities.base import Success
from valetkey.abilities.builder import Builder
from valetkey.abilities.protocols import weth
from valetkey.abilities.protocols.lido import Lido
from valetkey.abilities.protocols.venue import Venue
from valetkey.abilities.protocols.venues import (
    no_protocols,
    protocol_name,
    shipped_venues,
    venue_named,
    venues_in_use,
)
from valetkey.abilities.reader import Reader
from valetkey.core.addresses import looks_like_address
from valetkey.core.amounts import ALL
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import AmountText, IntentSpec, Name
from valetkey.core.tokens import Amount, Token

WRAPPER = "weth"


class PlacingParams(ActionParams):
    amount: AmountText = Field(description=AMOUNT)
    token: Name | None = Field(default=None, description=TOKEN)
    protocol: Name | None = None


class Placed(Success):
    protocol: str
    amount: Amount


@dataclass(frozen=True)
class _Choice:
    venue: Venue
    token: Token
    """What the venue takes."""
    shown: Token
    """What was asked for: the same, or the native coin that is wrapped on the way."""


P = TypeVar("P", bound=PlacingParams)


class _Placing(BuiltIn[P]):
    is_staking: ClassVar[bool] = False

    async def essence(self, params: P, chain: Reader) -> object:
        # A protocol that was left out stays out: which one has a position changes once this is done.
        if not chain.network.protocols:
            raise no_protocols(chain.network)
        token = params.token and (await chain.token(params.token)).address
        return [token, params.amount, params.protocol and protocol_name(chain.network, params.protocol)]

    def from_intent(self, intent: IntentSpec) -> dict[str, Any]:
        given = {"amount": intent.amount, "token": intent.asset_in, "protocol": intent.target_protocol}
        return {**super().from_intent(intent), **given}

    async def _wrapping(self, params: P, chain: Reader) -> bool:
        if not params.protocol or protocol_name(chain.network, params.protocol) != WRAPPER:
            return False
        wrapped = weth.wrapped_coin(chain.network)
        if params.token and await chain.token(params.token) not in self._wrappable(chain.native, wrapped):
            raise ValetkeyError(Code.INVALID_INTENT, f"Only {chain.native.symbol} is wrapped, into {wrapped.symbol}.")
        return True

    def _wrappable(self, coin: Token, wrapped: Token) -> tuple[Token, ...]:
        return (coin,)

    async def _named(self, params: P, chain: Reader, protocol: str) -> _Choice:
        venue = await venue_named(chain, protocol)
        if choice := await _fit(chain, venue, params.token):
            return choice
        if not params.token:
            raise ValetkeyError(Code.AMBIGUOUS_INTENT, "Which token?")
        asset, asked = await venue.asset(chain), await chain.token(params.token)
        takes = f"It takes {asset.symbol}." if asset else None
        raise ValetkeyError(Code.NOT_SUPPORTED, f"{asked.symbol} is not a token that {venue.title} takes.", takes)

    async def _fitting(self, params: P, chain: Reader, venues: list[Venue]) -> list[_Choice]:
        of_this_kind = (venue for venue in venues if venue.is_staking == self.is_staking)
        return list(filter(None, await asyncio.gather(*(_fit(chain, each, params.token) for each in of_this_kind))))


class Entry(_Placing[P]):
    async def execute(self, params: P, chain: Builder) -> Placed:
        chain.constrain(params.deadline, params.max_gas)
        choice = None if await self._wrapping(params, chain) else await self._choose(params, chain)
        shown = choice.shown if choice else chain.native
        units, note = await units_to_spend(chain, shown, params.amount)
        amount = shown.amount(units)
        if note:
            chain.note(note)
        if choice is None or choice.token != shown:
            weth.wrap(chain, units)
        if choice is None:
            chain.describe(f"Wrap {amount}")
            return Placed(protocol=WRAPPER, amount=amount)
        venue = choice.venue
        if chain.is_owner and looks_like_address(venue.name):
            chain.warn(f"{venue.name} is not a contract that Valetkey knows. It can keep what it is given.")
        await venue.put(chain, choice.token, units)
        chain.describe(
            f"Stake {amount} with {venue.title}" if venue.is_staking else f"Deposit {amount} into {venue.title}"
        )
        return Placed(protocol=venue.name, amount=amount)

    async def _choose(self, params: P, chain: Reader) -> _Choice:
        if params.protocol:
            choices = [await self._named(params, chain, params.protocol)]
        else:
            choices = await self._fitting(params, chain, shipped_venues(chain.network))
        # stETH names a position, and is nothing to put in.
        if choices := [choice for choice in choices if choice.shown in (choice.token, chain.native)]:
            return _only(choices)
        message = f"No protocol on {chain.network.name} is known to {self.name} {params.token} with."
        raise ValetkeyError(Code.NOT_SUPPORTED, message, "Give the address of a vault or a staking pool.")


class Exit(_Placing[P]):
    async def execute(self, params: P, chain: Builder) -> Placed:
        chain.constrain(params.deadline, params.max_gas)
        if await self._wrapping(params, chain):
            wrapped = weth.wrapped_coin(chain.network)
            amount = wrapped.amount(await chain.units(wrapped, params.amount))
            await chain.require_balance(wrapped, amount.units)
            weth.unwrap(chain, amount.units)
            chain.describe(f"Unwrap {amount}")
            return Placed(protocol=WRAPPER, amount=amount)

        choice, is_all = await self._choose(params, chain), params.amount in (ALL, "100%")
        venue, token, shown = choice.venue, choice.token, choice.shown
        if is_all and await venue.claim(chain) and not await venue.worth(chain, token):
            return Placed(protocol=venue.name, amount=shown.amount(0))
        amount = shown.amount(await venue.units_to_take(chain, token, shown, params.amount))
        arrives = await venue.take(chain, token, amount.units, is_all)
        if arrives and shown != token:
            weth.unwrap(chain, arrives)
        chain.describe(f"{'Unstake' if venue.is_staking else 'Withdraw'} {amount} from {venue.title}")
        return Placed(protocol=venue.name, amount=amount)

    def _wrappable(self, coin: Token, wrapped: Token) -> tuple[Token, ...]:
        return coin, wrapped

    async def _choose(self, params: P, chain: Reader) -> _Choice:
        if params.protocol:
            return await self._named(params, chain, params.protocol)
        choices = await self._fitting(params, chain, await venues_in_use(chain))
        if not choices:
            message = f"No protocol on {chain.network.name} is known to {self.name} {params.token or 'anything'} from."
            raise ValetkeyError(Code.NOT_SUPPORTED, message, "Give the address of a vault or a staking pool.")
        worths = await asyncio.gather(*(choice.venue.worth(chain, choice.token) for choice in choices))
        if held := [choice for choice, worth in zip(choices, worths, strict=True) if worth]:
            return _only(held)
        if len(choices) == 1:
            return choices[0]
        names = " or ".join(choice.venue.name for choice in choices)
        raise ValetkeyError(Code.INSUFFICIENT_BALANCE, f"The account has no {params.token or 'stake'} in {names}.")


async def _fit(chain: Reader, venue: Venue, asked: str | None) -> _Choice | None:
    if (shown := await chain.token(asked) if asked else await venue.asset(chain)) is None:
        return None
    if isinstance(venue, Lido) and shown.address == venue.steth:
        return _Choice(venue, chain.native, shown)
    tokens = dict.fromkeys([shown, weth.as_erc20(chain.network, shown)])
    taken = await asyncio.gather(*(venue.takes(chain, token) for token in tokens))
    return next((_Choice(venue, token, shown) for token, is_taken in zip(tokens, taken, strict=True) if is_taken), None)


def _only(choices: list[_Choice]) -> _Choice:
    if len(choices) > 1:
        names = [choice.venue.name for choice in choices]
        raise ValetkeyError(Code.AMBIGUOUS_INTENT, f"Which protocol: {' or '.join(names)}?", "Name one.", choices=names)
    return choices[0]
