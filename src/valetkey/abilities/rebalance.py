"""Swapping until each token has its share of the whole."""

import asyncio
from fractions import Fraction
from itertools import product
from typing import Annotated, Any

from pydantic import Field

from valetkey.abilities.action import BuiltIn, gas_reserve
from valetkey.abilities.base import Success
from valetkey.abilities.builder import Builder
from valetkey.abilities.protocols import uniswap
from valetkey.abilities.protocols.routes import best_quote
from valetkey.abilities.protocols.uniswap import Offer
from valetkey.abilities.reader import Reader
from valetkey.abilities.swap import TradeParams, constrain_trade
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import IntentSpec, Name
from valetkey.core.tokens import Token

_SUM_TOLERANCE = Fraction(1, 10)
"""Lets 33.33 three times pass for 100."""


class RebalanceParams(TradeParams):
    targets: dict[Name, Annotated[float, Field(ge=0, le=100)]] = Field(
        min_length=2, max_length=20, description="Each token's percent, adding up to 100. Other tokens are left alone."
    )
    tolerance: float = Field(default=1, ge=0, le=50, description="Percentage points by which a token may be off.")


class Rebalanced(Success):
    swaps: tuple[Offer, ...]


class Rebalance(BuiltIn[RebalanceParams]):
    """Swap the named tokens to target percentages of their total worth, in one transaction and few swaps."""

    name = "rebalance"

    async def execute(self, params: RebalanceParams, chain: Builder) -> Rebalanced:
        targets = await self._targets(params, chain)
        balances = dict(zip(targets, await asyncio.gather(*map(chain.balance, targets)), strict=True))
        unit = next((token for token in targets if token in chain.network.tokens), next(iter(targets)))
        prices = await asyncio.gather(*(_price(chain, token, units, unit) for token, units in balances.items()))
        worths = {token: units * price for (token, units), price in zip(balances.items(), prices, strict=True)}
        if not (total := sum(worths.values())):
            raise ValetkeyError(Code.INSUFFICIENT_BALANCE, "The account has none of these tokens.")
        chain.note("Now: " + ", ".join(f"{float(100 * w / total):.1f}% {t.symbol}" for t, w in worths.items()) + ".")

        gaps = {token: worths[token] / total - share for token, share in targets.items()}
        sales: list[tuple[Token, Token, int]] = []
        for sold, bought, share in fewest_moves(gaps, Fraction(str(params.tolerance)) / 100):
            wanted, reserve = int(balances[sold] * share * total / worths[sold]), gas_reserve(chain, sold)
            spare = balances[sold] - reserve - sum(units for token, _, units in sales if token == sold)
            if wanted > spare:
                chain.note(f"{sold.amount(reserve)} stays in the account for gas, so the targets are not quite met.")
            if (units := min(wanted, spare)) > 0:
                sales.append((sold, bought, units))
        if not sales:
            chain.note(f"Each token is on target to within {params.tolerance:g}%, or cannot be spared.")

        async def offer(sold: Token, bought: Token, units: int) -> Offer:
            paths = await uniswap.paths_for(chain, sold, bought)
            return await uniswap.offer_for(chain, paths, sold, bought, units, False, params.slippage)

        offers = await asyncio.gather(*(offer(*sale) for sale in sales))
        await constrain_trade(params, chain)
        for each in offers:
            uniswap.swap(chain, each)
        return Rebalanced(swaps=tuple(offers))

    async def essence(self, params: RebalanceParams, chain: Reader) -> object:
        return {token.address: str(share) for token, share in (await self._targets(params, chain)).items()}

    def from_intent(self, intent: IntentSpec) -> dict[str, Any]:
        if len(intent.targets) < 2:
            hint = 'Name them too, like "0% USDC and 100% ETH".'
            raise ValetkeyError(Code.AMBIGUOUS_INTENT, "Which tokens should be sold for it?", hint)
        given = {"targets": intent.targets, "slippage": intent.constraints.slippage, "protocol": intent.target_protocol}
        return {**super().from_intent(intent), **given}

    async def _targets(self, params: RebalanceParams, chain: Reader) -> dict[Token, Fraction]:
        """Shares that add up to one."""
        uniswap.require_uniswap(chain.network, params.protocol)
        tokens = await asyncio.gather(*map(chain.token, params.targets))
        percents = [Fraction(str(percent)) for percent in params.targets.values()]
        if len(set(tokens)) < len(tokens):
            raise ValetkeyError(Code.INVALID_INTENT, "A token can have only one target.")
        if abs((total := sum(percents, Fraction())) - 100) > _SUM_TOLERANCE:
            raise ValetkeyError(Code.AMBIGUOUS_INTENT, f"The targets add up to {float(total):g}%, and not to 100%.")
        return {token: percent / total for token, percent in zip(tokens, percents, strict=True)}


def fewest_moves(gaps: dict[Token, Fraction], tolerance: Fraction) -> list[tuple[Token, Token, Fraction]]:
    """From tokens above their targets to those below. Each move puts one on its target, and two where it can."""
    gaps, moves = dict(gaps), []

    def merit(pair: tuple[Token, Token]) -> tuple[int, Fraction]:
        share = min(gaps[pair[0]], -gaps[pair[1]])
        return sum(abs(gaps[token]) > tolerance >= abs(gaps[token]) - share for token in pair), share

    while any(abs(gap) > tolerance for gap in gaps.values()):
        above, below = [token for token in gaps if gaps[token] > 0], [token for token in gaps if gaps[token] < 0]
        sold, bought = max(product(above, below), key=merit)
        _, share = merit((sold, bought))
        gaps[sold], gaps[bought] = gaps[sold] - share, gaps[bought] + share
        moves.append((sold, bought, share))
    return moves


async def _price(chain: Reader, token: Token, held: int, unit: Token) -> Fraction:
    """In units of `unit`, on the route that would pay most for the holding: a thin pool's price proves little."""
    if not held or not (paths := await uniswap.paths_for(chain, token, unit)):
        return Fraction(1)
    quote = await best_quote(chain, paths, held, exact_out=False)
    return quote.path.price if quote else Fraction(0)
