"""The abilities by name, and the one that serves each intent."""

from typing import Any, TypeVar

from valetkey.abilities.base import Ability, Params
from valetkey.core.errors import Code
from valetkey.core.intents import Action, IntentSpec
from valetkey.core.networks import Network
from valetkey.core.plugins import Registry

A = TypeVar("A", bound=type[Ability[Any]])

ABILITIES: Registry[Ability[Any]] = Registry(
    "ability",
    "valetkey.abilities",
    {
        "native-send": "valetkey.abilities.send:NativeSend",
        "erc20-transfer": "valetkey.abilities.send:Erc20Transfer",
        "batch": "valetkey.abilities.batch:Batch",
        "swap": "valetkey.abilities.swap:Swap",
        "rebalance": "valetkey.abilities.rebalance:Rebalance",
        "deposit": "valetkey.abilities.deposit:Deposit",
        "withdraw": "valetkey.abilities.withdraw:Withdraw",
        "stake": "valetkey.abilities.stake:Stake",
        "unstake": "valetkey.abilities.unstake:Unstake",
        "claim": "valetkey.abilities.claim:Claim",
        "approve": "valetkey.abilities.approve:Approve",
        "revoke": "valetkey.abilities.revoke:Revoke",
        "schedule": "valetkey.abilities.schedule:ScheduleRequest",
        "payout": "valetkey.abilities.payout:PayRows",
    },
)


def register_ability(kind: A) -> A:
    """A class decorator, for an ability that lives in a script rather than in an installed package."""
    ABILITIES.add(kind.name, kind())
    return kind


def is_built_in(ability: Ability[Any]) -> bool:
    return ability.name in ABILITIES.built_in


def ability_for(intent: IntentSpec, network: Network) -> tuple[Ability[Any], Params]:
    name = intent.action_type.value
    if intent.action_type is Action.SEND:
        name = "native-send" if network.find_token(intent.asset_in or "") == network.fee_token else "erc20-transfer"
    ability = ABILITIES.get(name)
    return ability, ability.params.parse(ability.from_intent(intent), Code.INVALID_INTENT)
