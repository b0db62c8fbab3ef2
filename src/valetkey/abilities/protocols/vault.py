"""Any ERC-4626 vault."""

import asyncio
from fractions import Fraction

from valetkey.abilities.builder import Builder
from valetkey.abilities.protocols.rules import argument, rule
from valetkey.abilities.protocols.venue import (
    ROUNDING_UNITS,
    Position,
    Venue,
    receipt_token,
    risk_of_calling,
    token_named_by,
)
from valetkey.abilities.reader import Reader
from valetkey.chains.evm.abi import BALANCE_OF, DECIMALS, Function
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import Rule
from valetkey.core.tokens import Token

_ASSET = Function("asset()", "(address)")
DEPOSIT = Function("deposit(uint256,address)")
WITHDRAW = Function("withdraw(uint256,address,address)")
REDEEM = Function("redeem(uint256,address,address)")
_PREVIEW_DEPOSIT = Function("previewDeposit(uint256)", "(uint256)")
_PREVIEW_WITHDRAW = Function("previewWithdraw(uint256)", "(uint256)")
_PREVIEW_REDEEM = Function("previewRedeem(uint256)", "(uint256)")
_TO_ASSETS = Function("convertToAssets(uint256)", "(uint256)")


class Vault(Venue):
    def __init__(self, name: str, address: str) -> None:
        super().__init__(name, f"the vault {address}")
        self.address = address

    async def asset(self, chain: Reader) -> Token | None:
        return await token_named_by(chain, self.address, _ASSET)

    async def worth(self, chain: Reader, token: Token) -> int:
        shares = await chain.balance(await self._shares(chain))
        return int((await chain.view(_PREVIEW_REDEEM, self.address, shares))[0]) if shares else 0

    async def put(self, chain: Builder, token: Token, units: int) -> None:
        share_token, (shares,) = await asyncio.gather(
            self._shares(chain), chain.view(_PREVIEW_DEPOSIT, self.address, units)
        )
        (worth,) = await chain.view(_TO_ASSETS, self.address, shares)
        # A vault whose share price was inflated rounds a deposit down to few shares, or to none.
        limit = Fraction(chain.setting("max_price_impact") or "0") / 100
        if not shares or units - worth > max(units * limit, ROUNDING_UNITS):
            message = f"For {token.amount(units)}, {self.title} gives shares that are worth {token.amount(worth)}."
            raise ValetkeyError(Code.SLIPPAGE_TOO_HIGH, message)
        chain.approve(token, self.address, units)
        chain.call(DEPOSIT.call(self.address, units, chain.account), risk_of_calling(chain))
        # Shares grow dearer with each block.
        chain.expect(share_token, int(shares * (1 - Fraction(chain.setting("slippage") or "0") / 100)))

    async def take(self, chain: Builder, token: Token, units: int, is_all: bool) -> int:
        share_token = await self._shares(chain)
        if is_all:
            shares = await chain.balance(share_token)
            call = REDEEM.call(self.address, shares, chain.account, chain.account)
        else:
            (shares,) = await chain.view(_PREVIEW_WITHDRAW, self.address, units)
            call = WITHDRAW.call(self.address, units, chain.account, chain.account)
        chain.redeem(share_token, shares)
        chain.call(call, risk_of_calling(chain))
        chain.expect(token, units)
        return units

    async def positions(self, chain: Reader) -> list[Position]:
        asset, shares = await asyncio.gather(self.asset(chain), chain.peek(BALANCE_OF, self.address, chain.account))
        if not (asset and shares and shares[0]):
            return []
        worth = await chain.peek(_TO_ASSETS, self.address, shares[0])
        return self._positions(chain, deposit=asset.amount(worth[0] if worth else 0))

    def rules(self, account: str, capped: list[str]) -> list[Rule]:
        own = argument(1, account), argument(2, account)
        exits = (rule(self.address, function, *own, position=self.address) for function in (REDEEM, WITHDRAW))
        return [*exits, rule(self.address, DEPOSIT, argument(1, account))]

    async def _shares(self, chain: Reader) -> Token:
        (decimals,) = await chain.view(DECIMALS, self.address)
        return receipt_token(chain, self.address, f"shares of {self.name}", decimals)
