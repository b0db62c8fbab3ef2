"""Trading one token for another."""

import asyncio
from typing import Any

from pydantic import Field

from valetkey.abilities.action import AMOUNT, TOKEN, ActionParams, BuiltIn, units_to_spend
from valetkey.abilities.builder import Builder
from valetkey.abilities.protocols import uniswap
from valetkey.abilities.protocols.uniswap import Offer
from valetkey.abilities.reader import Reader
from valetkey.core.amounts import RECEIVED, is_share
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import AmountText, IntentSpec, Name
from valetkey.core.tokens import Token

_WIDE_SLIPPAGE = 5


class TradeParams(ActionParams):
    slippage: float | None = Field(
        default=None, ge=0, le=50, description="Percent by which a swap may be worse than its quote. Usually 0.5."
    )
    protocol: Name | None = Field(default=None, description='Only "uniswap".')


class SwapParams(TradeParams):
    token_in: Name = Field(description=f"What is sold. {TOKEN}")
    token_out: Name = Field(description=f"What is bought. {TOKEN}")
    amount: AmountText = Field(description=f"Of what is sold. {AMOUNT}")
    exact_out: bool = Field(default=False, description="The amount is that of what is bought instead.")


class Swap(BuiltIn[SwapParams]):
    """Swap one token for another on Uniswap v3, by the best route. It needs no approval beforehand."""

    name = "swap"

    async def precheck(self, params: SwapParams, chain: Reader) -> Offer:
        offer, _ = await self._offer(params, chain)
        chain.log(f"{offer.sold} buys {offer.bought}")
        return offer

    async def execute(self, params: SwapParams, chain: Builder) -> Offer:
        offer, note = await self._offer(params, chain)
        await constrain_trade(params, chain)
        uniswap.swap(chain, offer)
        if note:
            chain.note(note)
        return offer

    async def essence(self, params: SwapParams, chain: Reader) -> object:
        sold, bought = await self._tokens(params, chain)
        return [sold.address, bought.address, params.amount, params.exact_out]

    def from_intent(self, intent: IntentSpec) -> dict[str, Any]:
        return {
            **super().from_intent(intent),
            "token_in": intent.asset_in,
            "token_out": intent.asset_out,
            "amount": intent.amount,
            "exact_out": intent.exact_out,
            "slippage": intent.constraints.slippage,
            "protocol": intent.target_protocol,
        }

    async def _tokens(self, params: SwapParams, chain: Reader) -> tuple[Token, Token]:
        uniswap.require_uniswap(chain.network, params.protocol)
        sold, bought = await asyncio.gather(chain.token(params.token_in), chain.token(params.token_out))
        if sold == bought:
            raise ValetkeyError(Code.INVALID_INTENT, f"{sold.symbol} is both what is sold and what is bought.")
        return sold, bought

    async def _offer(self, params: SwapParams, chain: Reader) -> tuple[Offer, str | None]:
        sold, bought = await self._tokens(params, chain)
        if params.exact_out and (is_share(params.amount) or params.amount == RECEIVED):
            raise ValetkeyError(Code.AMBIGUOUS_INTENT, f"How much {bought.symbol} should arrive?", "Give a number.")
        # Started together, these share one request.
        paths, held, _ = await asyncio.gather(uniswap.paths_for(chain, sold, bought), chain.balance(sold), chain.now())
        units, note = await units_to_spend(chain, bought if params.exact_out else sold, params.amount)
        offer = await uniswap.offer_for(chain, paths, sold, bought, units, params.exact_out, params.slippage)
        if offer.sold.units <= held < offer.most_sold.units:
            offer = offer.replace(most_sold=sold.amount(held))
        return offer, note


async def constrain_trade(params: TradeParams, chain: Builder) -> None:
    chain.constrain(params.deadline or await chain.now() + uniswap.DEFAULT_DEADLINE_SECONDS, params.max_gas)
    if (params.slippage or 0) > _WIDE_SLIPPAGE:
        chain.warn(f"With a slippage of {params.slippage:g}%, others can trade ahead of this and take that much.")
