"""What the built-in actions have in common."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

from pydantic import Field

from valetkey.abilities.base import Ability, Params
from valetkey.abilities.reader import Reader
from valetkey.core.amounts import is_share
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import IntentSpec, Memo, Name
from valetkey.core.tokens import Token

TOKEN = "A known token's symbol, or a token's address."
AMOUNT = 'In whole tokens, like "2.5". Or "all", or a percentage.'
_RESERVES_IN_GAS_BUDGET = 4


class ActionParams(Params):
    reference: Name | None = Field(default=None, description="An order number. Each is carried out once.")
    memo: Memo | None = Field(default=None, description="A note that is kept with the run.")
    deadline: int | None = Field(default=None, gt=0, lt=2**35, description="Unix seconds. It is void after that.")
    max_gas: int | None = Field(default=None, gt=0, description="Units of gas.")


P = TypeVar("P", bound=ActionParams)


class BuiltIn(Ability[P]):
    policies: ClassVar[Mapping[str, Mapping[str, str]]] = {"send-counter-limit": {}}

    def from_intent(self, intent: IntentSpec) -> dict[str, Any]:
        limits = intent.constraints
        return {
            "reference": intent.reference,
            "memo": intent.memo,
            "deadline": limits.deadline,
            "max_gas": limits.max_gas,
        }


def gas_reserve(chain: Reader, token: Token) -> int:
    """What "all" and percentages leave alone, so that the account can still pay for this and for a revoke."""
    return token.units(chain.network.gas_budget) // _RESERVES_IN_GAS_BUDGET if token == chain.native else 0


async def units_to_spend(chain: Reader, token: Token, amount: str) -> tuple[int, str | None]:
    """With a note for the preview, where the gas reserve made it less than was asked."""
    units, reserve = await chain.units(token, amount), gas_reserve(chain, token)
    if not (reserve and is_share(amount)) or units <= (free := await chain.balance(token) - reserve):
        return units, None
    kept = f"{token.amount(reserve)} stays in the account for gas."
    if free <= 0:
        raise ValetkeyError(Code.INSUFFICIENT_BALANCE, f"There is no {token.symbol} to spare: {kept}", "Give a number.")
    return free, kept
