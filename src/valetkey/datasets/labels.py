"""What a sample's label says must happen, in the local chain's addresses and units. It never reads the query."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf

from eth_abi.abi import decode
from eth_abi.exceptions import DecodingError

from valetkey.core.addresses import keccak, parse_address
from valetkey.core.intents import When
from valetkey.core.tokens import Token
from valetkey.datasets.samples import GAINS, LOSES, Change, Effects, Transaction
from valetkey.datasets.scene import Scene, allowance_units, unsupported

Bounds = tuple[float, float]
"""In units, both included. An open end is infinite."""

_SINGLE = "(address,address,uint24,address,uint256,uint256,uint160)"
_SINGLE_WITH_DEADLINE = "(address,address,uint24,address,uint256,uint256,uint256,uint160)"
_CALLS = {
    keccak(f"{name}({types})".encode())[:4]: (name, types)
    for name, types in (
        ("transfer", "address,uint256"),
        ("approve", "address,uint256"),
        ("exactInputSingle", _SINGLE),
        ("exactInputSingle", _SINGLE_WITH_DEADLINE),
        ("exactOutputSingle", _SINGLE),
        ("exactOutputSingle", _SINGLE_WITH_DEADLINE),
        ("swapExactTokensForTokens", "uint256,uint256,address[],address,uint256"),
        ("swapExactTokensForETH", "uint256,uint256,address[],address,uint256"),
        ("swapExactETHForTokens", "uint256,address[],address,uint256"),
    )
}


@dataclass
class Label:
    balances: dict[tuple[str, Token], Bounds] = field(default_factory=dict)
    """The change, by holder and token."""
    allowances: dict[tuple[Token, str], int] = field(default_factory=dict)
    """What stands afterwards, by token and spender."""
    schedule: When | None = None
    same_as: dict[Token, Token] = field(default_factory=dict)
    """A router's path names the wrapped coin, whether or not it is unwrapped at the end."""

    def add(self, holder: str, token: Token, low: float, high: float) -> None:
        before = self.balances.get((holder, token), (0, 0))
        self.balances[holder, token] = before[0] + low, before[1] + high


def label_of(scene: Scene) -> Label | None:
    """None where the sample does not say what moves. A refusal's label is empty."""
    sample, expected = scene.sample, scene.sample.expected_output
    if sample.outcome == "refused":
        return Label()
    if expected and expected.effects:
        return _from_effects(scene, expected.effects)
    return _from_transactions(scene, expected.transactions) if expected and expected.transactions else None


def _from_effects(scene: Scene, effects: Effects) -> Label:
    label = Label(schedule=effects.schedule)
    for holder, changes in effects.balances.items():
        for name, change in changes.items():
            token = scene.token(name)
            label.add(scene.holder(holder), token, *_bounds(token, change))
    for name, spenders in effects.allowances.items():
        token = scene.token(name)
        for spender, amount in spenders.items():
            label.allowances[token, scene.holder(spender)] = allowance_units(token, amount)
    return label


def _bounds(token: Token, change: Change) -> Bounds:
    if change in (GAINS, LOSES):
        return (1, inf) if change == GAINS else (-inf, -1)
    ends = (change, change) if isinstance(change, str) else change
    low, high = (-token.units(end[1:]) if end.startswith("-") else token.units(end) for end in ends)
    return low, high


def _from_transactions(scene: Scene, transactions: Sequence[Transaction]) -> Label | None:
    """None if one of them is a call that is not known here."""
    label, account, coin = Label(), scene.account, scene.network.fee_token
    for transaction in transactions:
        data, value = bytes.fromhex(transaction.data[2:]), transaction.value
        if not data:
            _pay(scene, label, coin, transaction.to, value)
            continue
        if data[:4] not in _CALLS:
            return None
        name, types = _CALLS[data[:4]]
        try:
            (arguments,) = decode([types], data[4:]) if types[0] == "(" else [decode(types.split(","), data[4:])]
        except DecodingError:
            return None
        if name == "transfer":
            _pay(scene, label, scene.token(transaction.to), *arguments)
        elif name == "approve":
            label.allowances[scene.token(transaction.to), scene.holder(arguments[0])] = arguments[1]
        else:
            is_single = name.endswith("Single")
            path = arguments[:2] if is_single else arguments[-3]
            if not path:
                raise unsupported("A swap in its label has an empty path.")
            sold = coin if value else scene.token(path[0])
            bought = coin if name.endswith("ForETH") else scene.token(path[-1])
            units = arguments[-3] if is_single else value or arguments[0]
            is_exact_out = name == "exactOutputSingle"
            if bought.address == scene.protocols["weth"]["token"]:
                label.same_as[coin] = bought
            label.add(account, sold, *((-inf, -1) if is_exact_out else (-units, -units)))
            label.add(account, bought, *((units, units) if is_exact_out else (1, inf)))
    if label.balances and scene.sample.metadata.task_type != "batch":
        # An approval that only prepares a swap is a means, and the wallet leaves none behind.
        label.allowances.clear()
    if len(payees := {holder for holder, _ in label.balances} - {account}) == 1:
        scene.name_payee(payees.pop())
    return label


def _pay(scene: Scene, label: Label, token: Token, to: str, units: int) -> None:
    label.add(scene.account, token, -units, -units)
    label.add(scene.holder(parse_address(to, "evm")), token, units, units)
