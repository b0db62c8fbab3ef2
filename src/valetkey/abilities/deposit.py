"""Depositing into Aave or a vault, and wrapping the native coin."""

from pydantic import Field

from valetkey.abilities.action import TOKEN
from valetkey.abilities.placing import Entry, PlacingParams
from valetkey.core.intents import Name


class DepositParams(PlacingParams):
    token: Name = Field(description=TOKEN)
    protocol: Name | None = Field(
        default=None,
        description='"aave", an ERC-4626 vault\'s address, or "weth" to wrap. Needed if several can serve.',
    )


class Deposit(Entry[DepositParams]):
    """Deposit a token into Aave or a vault, or wrap the native coin. It needs no approval beforehand."""

    name = "deposit"
