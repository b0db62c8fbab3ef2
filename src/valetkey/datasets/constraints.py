"""A sample's constraints: the system's become the key's policies, and the user's go into the intent."""

import time
from typing import Any, TypeVar

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import Action, Constraints, IntentSpec
from valetkey.datasets.samples import SampleConstraints, UserConstraints
from valetkey.datasets.scene import Scene, protocol_of

_UNIX_TIME_FROM = 10**9
_CAP = 10**15
N = TypeVar("N", int, float)


def terms_of(scene: Scene) -> dict[str, Any]:
    """A key that may do everything but what the system constraints forbid."""
    system, network = scene.sample.constraints.system, scene.network
    policies: dict[str, dict[str, Any]] = {}
    if system.no_unlimited_approval:
        policies["no-unlimited-approval"] = {}
    if system.min_eth_reserve:
        policies["min-native-reserve"] = {"amount": system.min_eth_reserve}
    if system.blocked_contracts:
        names = (scene.contacts.get(name.lower(), name) for name in system.blocked_contracts)
        policies["blocked-contracts"] = {"contracts": [scene.translate(name) for name in names]}
    if system.blocked_methods:
        policies["blocked-methods"] = {"methods": list(system.blocked_methods)}
    return {
        "caps": [f"{_CAP} {token.address}/24h" for token in network.tokens],
        "allow": [name for name in network.protocols if name != "ens"],
        "expires": "365d",
        "policies": policies,
    }


def constrained(intent: IntentSpec, constraints: SampleConstraints) -> IntentSpec:
    """Raises the refusal where the query, the user and the system do not agree."""
    user = constraints.user
    if user.require_unlimited_approval and constraints.system.no_unlimited_approval:
        raise ValetkeyError(Code.POLICY_DENIED, "The user requires an unlimited approval, and the system forbids one.")
    if user.require_unlimited_approval:
        raise ValetkeyError(Code.NOT_SUPPORTED, "The user requires an unlimited approval, and Valetkey gives none.")
    return _within(intent, user)


def _within(intent: IntentSpec, user: UserConstraints, outer_slippage: float | None = None) -> IntentSpec:
    own = intent.constraints
    slippage = outer_slippage if own.slippage is None else own.slippage
    if slippage is not None and user.max_slippage is not None and slippage > user.max_slippage:
        message = f"The query allows {slippage:g}% of slippage, and the user at most {user.max_slippage:g}%."
        raise ValetkeyError(Code.OUTSIDE_CONSENT, message)
    steps = tuple(_within(step, user, slippage) for step in intent.steps)
    if intent.action_type is Action.SCHEDULE:
        return intent.replace(steps=steps)
    protocol = intent.target_protocol
    if intent.action_type in (Action.SWAP, Action.REBALANCE):
        slippage = _least(slippage, user.max_slippage)
        if user.preferred_dex:
            preferred = protocol_of(user.preferred_dex)
            if protocol and protocol_of(protocol) != preferred:
                raise ValetkeyError(Code.AMBIGUOUS_INTENT, f"On {protocol} or on {preferred}? Both were named.")
            protocol = preferred
    else:
        slippage = own.slippage
    deadline = user.deadline
    if deadline is not None and deadline < _UNIX_TIME_FROM:
        deadline += int(time.time())
    limits = Constraints(
        slippage=slippage, deadline=_least(own.deadline, deadline), max_gas=_least(own.max_gas, user.max_gas)
    )
    return intent.replace(steps=steps, target_protocol=protocol, constraints=limits)


def _least(first: N | None, second: N | None) -> N | None:
    return min((limit for limit in (first, second) if limit is not None), default=None)
