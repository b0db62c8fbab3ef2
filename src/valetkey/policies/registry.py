"""The policies by name."""

from typing import Any, TypeVar

from valetkey.core.plugins import Registry
from valetkey.policies.base import Policy

P = TypeVar("P", bound=type[Policy[Any]])

POLICIES: Registry[Policy[Any]] = Registry(
    "policy",
    "valetkey.policies",
    {
        "send-counter-limit": "valetkey.policies.send_counter:SendCounterLimit",
        "ask-above": "valetkey.policies.ask_above:AskAbove",
        "no-unlimited-approval": "valetkey.policies.unlimited_approval:NoUnlimitedApproval",
        "min-native-reserve": "valetkey.policies.native_reserve:MinNativeReserve",
        "blocked-contracts": "valetkey.policies.blocked_contracts:BlockedContracts",
        "blocked-methods": "valetkey.policies.blocked_methods:BlockedMethods",
    },
)


def register_policy(kind: P) -> P:
    """A class decorator, for a policy that lives in a script rather than in an installed package."""
    POLICIES.add(kind.name, kind())
    return kind
