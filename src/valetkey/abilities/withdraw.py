"""Withdrawing from Aave or a vault, and unwrapping."""

from pydantic import Field

from valetkey.abilities.action import TOKEN
from valetkey.abilities.placing import Exit, PlacingParams
from valetkey.core.intents import Name


class WithdrawParams(PlacingParams):
    token: Name = Field(description=f"What was deposited. {TOKEN}")
    protocol: Name | None = Field(
        default=None,
        description='"aave", an ERC-4626 vault\'s address, or "weth" to unwrap. Needed if several hold the token.',
    )


class Withdraw(Exit[WithdrawParams]):
    """Withdraw a deposit into the account, or unwrap the native coin. "all" and percentages are of the deposit."""

    name = "withdraw"
