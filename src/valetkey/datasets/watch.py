"""What changed on the local chain, read from the node with none of the wallet's code."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from valetkey.core.addresses import evm_address, keccak
from valetkey.core.tokens import Token
from valetkey.datasets.scene import ADDRESS, Scene
from valetkey.devnet.contracts import ZERO

_TRANSFER = "0x" + keccak(b"Transfer(address,address,uint256)").hex()
_APPROVAL = "0x" + keccak(b"Approval(address,address,uint256)").hex()


@dataclass(frozen=True)
class Seen:
    transactions: int
    balances: dict[tuple[str, Token], int]
    """The changes that are not zero, by holder and token. Fees and the key's gas float are left out."""
    allowances: dict[tuple[Token, str], tuple[int, int]]
    """Before and after, by token and spender."""


class Watch:
    """Follows the account, its contacts, each address in the query, and `holders`."""

    def __init__(self, scene: Scene, key: str, holders: Iterable[str], allowances: Iterable[tuple[Token, str]]) -> None:
        self._scene, self._chain, self._key = scene, scene.chain, key
        self._tokens = {token.address: token for token in (*scene.tokens.values(), *scene.positions.values())}
        named = (evm_address(int(text, 16)) for text in ADDRESS.findall(scene.translate(scene.sample.query)))
        contracts = {ZERO, *self._tokens, *(a for roles in scene.protocols.values() for a in roles.values())}
        self._holders = {scene.account, *holders} | {*map(scene.holder, scene.contacts), *named} - contracts
        self._pairs = {*allowances}
        for name, spenders in scene.state.allowances.items():
            self._pairs |= {(scene.token(name), scene.holder(spender)) for spender in spenders}
        self._block = int(self._chain.rpc("eth_blockNumber"), 16)
        self._coins = self._coin_balances()
        self._held = self._account_tokens()
        self._allowed = {pair: self._allowance(*pair) for pair in self._pairs}

    def seen(self) -> Seen:
        account, coin = self._scene.account, self._tokens[ZERO]
        blocks = range(self._block + 1, int(self._chain.rpc("eth_blockNumber"), 16) + 1)
        receipts = [receipt for block in blocks for receipt in self._chain.rpc("eth_getBlockReceipts", hex(block))]
        changes = Counter[tuple[str, Token]]()
        for holder, units in self._coin_balances().items():
            changes[account if holder == self._key else holder, coin] += units - self._coins[holder]
        for token, units in self._account_tokens().items():
            changes[account, token] = units - self._held[token]
        pairs = set(self._pairs)
        for receipt in receipts:
            changes[account, coin] += int(receipt["gasUsed"], 16) * int(receipt["effectiveGasPrice"], 16)
            for log in receipt["logs"]:
                self._read_log(log, changes, pairs)
        return Seen(
            len(receipts),
            {place: units for place, units in changes.items() if units},
            {pair: (self._allowed.get(pair, 0), self._allowance(*pair)) for pair in pairs},
        )

    def _read_log(self, log: Any, changes: Counter[tuple[str, Token]], pairs: set[tuple[Token, str]]) -> None:
        token, account = self._tokens.get(evm_address(int(log["address"], 16))), self._scene.account
        if token is None or len(log["topics"]) != 3:
            return
        source, target = (evm_address(int(topic, 16)) for topic in log["topics"][1:])
        if log["topics"][0] == _APPROVAL and source == account:
            pairs.add((token, target))
        elif log["topics"][0] == _TRANSFER:
            for holder, sign in ((source, -1), (target, 1)):
                if holder != account and holder in self._holders:
                    changes[holder, token] += sign * int(log["data"], 16)

    def _coin_balances(self) -> dict[str, int]:
        return {who: int(self._chain.rpc("eth_getBalance", who, "latest"), 16) for who in (*self._holders, self._key)}

    def _account_tokens(self) -> dict[Token, int]:
        tokens = (token for token in self._tokens.values() if token.address != ZERO)
        return {token: self._chain.read(token.address, "balanceOf(address)", self._scene.account) for token in tokens}

    def _allowance(self, token: Token, spender: str) -> int:
        return int(self._chain.read(token.address, "allowance(address,address)", self._scene.account, spender))
