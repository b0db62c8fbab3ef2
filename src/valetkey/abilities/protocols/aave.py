"""Aave v3's pool."""

import asyncio

from valetkey.abilities.builder import Builder
from valetkey.abilities.protocols.rules import argument, rule
from valetkey.abilities.protocols.venue import Position, Venue, receipt_token
from valetkey.abilities.reader import Reader
from valetkey.chains.evm.abi import BALANCE_OF, NATIVE, Function, to_address
from valetkey.core.amounts import MAX_UNITS
from valetkey.core.limits import Rule
from valetkey.core.tokens import Token

SUPPLY = Function("supply(address,uint256,address,uint16)")
WITHDRAW = Function("withdraw(address,uint256,address)")
_RESERVE = Function("getReserveData(address)", "(uint256[8],address)")


class Aave(Venue):
    def __init__(self, pool: str) -> None:
        super().__init__("aave", "Aave")
        self.pool = pool

    async def takes(self, chain: Reader, token: Token) -> bool:
        return await self._a_token(chain, token) is not None

    async def worth(self, chain: Reader, token: Token) -> int:
        a_token = await self._a_token(chain, token)
        return await chain.balance(a_token) if a_token else 0

    async def put(self, chain: Builder, token: Token, units: int) -> None:
        a_token = await self._a_token(chain, token)
        assert a_token
        chain.approve(token, self.pool, units)
        chain.call(SUPPLY.call(self.pool, token.address, units, chain.account, 0))
        chain.expect(a_token, units)

    async def take(self, chain: Builder, token: Token, units: int, is_all: bool) -> int:
        a_token = await self._a_token(chain, token)
        assert a_token
        chain.redeem(a_token, units)
        # Interest accrues until the block, and only the largest number leaves none of it behind.
        chain.call(WITHDRAW.call(self.pool, token.address, MAX_UNITS if is_all else units, chain.account))
        chain.expect(token, units)
        return units

    async def positions(self, chain: Reader) -> list[Position]:
        async def in_reserve(token: Token) -> list[Position]:
            a_token = await self._a_token(chain, token)
            held = a_token and await chain.peek(BALANCE_OF, a_token.address, chain.account)
            return self._positions(chain, deposit=token.amount(held[0] if held else 0))

        found = await asyncio.gather(*map(in_reserve, await chain.tokens_in_use()))
        return [position for positions in found for position in positions]

    def rules(self, account: str, capped: list[str]) -> list[Rule]:
        """A withdrawal can only go to the account, so its aToken need not be watched, and one rule serves them all."""
        to_account = argument(2, account)
        supplies = (rule(self.pool, SUPPLY, argument(0, token), to_account) for token in capped if token != NATIVE)
        return [rule(self.pool, WITHDRAW, to_account), *supplies]

    async def _a_token(self, chain: Reader, token: Token) -> Token | None:
        reserve = await chain.peek(_RESERVE, self.pool, token.address)
        if not reserve or not int(reserve[1], 16):
            return None
        return receipt_token(chain, to_address(reserve[1]), f"a{token.symbol}", token.decimals)
