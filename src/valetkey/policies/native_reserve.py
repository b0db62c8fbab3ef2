"""Some of the native coin stays in the account."""

from pydantic import Field

from valetkey.abilities import Reader
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import Limits
from valetkey.policies.base import Allow, Config, Deny, Policy, Proposal, Store
from valetkey.policies.texts import read_amount


class Reserve(Config):
    amount: str = Field(description='Of the coin that pays fees, like "0.01" or "0.01 ETH".')


class BelowReserve(Deny):
    reserve: str
    left: str
    """What can still be spent."""


class MinNativeReserve(Policy[Reserve]):
    """Keep some of the native coin in the account. Fees may use it, and payments may not."""

    name = "min-native-reserve"

    async def on_grant(self, config: Reserve, limits: Limits, chain: Reader) -> tuple[Reserve, Limits]:
        reserve = await read_amount(chain, config.amount, chain.native.symbol)
        if reserve.token != chain.native:
            raise ValetkeyError(
                Code.INVALID_INPUT, f"The native coin of {chain.network.name} is {chain.native.symbol}."
            )
        return Reserve(amount=str(reserve)), limits

    async def precheck(self, config: Reserve, proposal: Proposal, store: Store, chain: Reader) -> Allow | BelowReserve:
        reserve, native = await read_amount(chain, config.amount), chain.native
        leaves = sum(amount.units for amount in proposal.preview.leaves if amount.token.address == native.address)
        spare = max(proposal.balances[native.address] - reserve.units, 0)
        if leaves > spare:
            return BelowReserve(
                message=f"The account must keep {reserve}, so {native.amount(spare)} can be spent. "
                f"This takes {native.amount(leaves)}.",
                reserve=reserve.amount,
                left=native.amount(spare).amount,
            )
        return Allow(keep={native.address: reserve.units})

    def describe(self, config: Reserve) -> str:
        return f"In this home it leaves at least {config.amount} in the account."
