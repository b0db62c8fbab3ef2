"""The local Starknet chain."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from valetkey.chains.starknet.calldata import Message, message
from valetkey.chains.starknet.classes import Artifact, artifact, contract_address
from valetkey.chains.starknet.fees import MOST_L2_GAS, Bounds, Gas
from valetkey.chains.starknet.felts import short_string, split
from valetkey.chains.starknet.transactions import ADD_METHODS, StarkKey, declaration, invocation
from valetkey.core.errors import Code, ValetkeyError
from valetkey.devnet import process, starknet_history
from valetkey.devnet.base import Devnet
from valetkey.devnet.rpc import request
from valetkey.devnet.starknet_history import History
from valetkey.devnet.starknet_programs import node

if TYPE_CHECKING:
    from valetkey.chains.protocol import Unsigned
    from valetkey.core.tokens import Token

_UNIVERSAL_DEPLOYER = "0x02ceed65a4bd731034c01113685c831b01c15d7d432f71afb1cf1634b53a2125"
_MINTED_BY_NODE = {"STRK": "FRI", "ETH": "WEI"}
_AMPLE = Bounds(Gas(10**6, 10 * MOST_L2_GAS, 10**6), Gas(10**12, 10**12, 10**12))


class StarknetDevnet(Devnet):
    def _fund(self, address: str, token: Token, units: int) -> None:
        if token.symbol in _MINTED_BY_NODE:
            self.rpc("devnet_mint", {"address": address, "amount": units, "unit": _MINTED_BY_NODE[token.symbol]})
        else:
            self.send([message(token.address, "mint", int(address, 16), *split(units))])

    def _advance_time(self, seconds: int) -> None:
        self.rpc("devnet_increaseTime", {"time": seconds})

    def send(self, messages: Sequence[Message]) -> None:
        """For setting a scene: makes the calls from the faucet's account."""
        self._send(invocation(self.network.chain_id, self._faucet()["address"], messages, _AMPLE))

    def deploy(self, contract: Artifact, *arguments: int, salt: int = 0) -> str:
        """For setting a scene: declares the class if it is new, and gives the contract's address."""
        if not self._has("starknet_getClass", hex(contract.class_hash)):
            self._send(declaration(self.network.chain_id, self._faucet()["address"], contract, _AMPLE))
        fields = (contract.class_hash, salt, 0, len(arguments), *arguments)
        self.send([message(_UNIVERSAL_DEPLOYER, "deploy_contract", *fields)])
        return contract_address(contract.class_hash, salt, arguments)

    def _command(self, port: int, block_time: float | None) -> list[str]:
        if block_time is not None:
            raise ValetkeyError(
                Code.NOT_SUPPORTED,
                "The local Starknet chain cannot have timed blocks: its node would then run one transaction twice.",
                "Leave the block time out.",
            )
        options = {
            "--host": process.LOOPBACK,
            "--port": port,
            "--chain-id": short_string(self.network.chain_id),
            "--seed": 0,
            "--accounts": 2,
            "--initial-balance": 10**30,
            "--dump-path": History(self.folder).write_replay(),
        }
        return [str(node()), *(str(word) for option in options.items() for word in option)]

    def _block_number(self) -> int:
        return int(request(self.rpc_url, "starknet_blockNumber", timeout=15))

    def _after_start(self) -> None:
        # The node listens at once, and answers when it has replayed the chain, or exits if it cannot.
        try:
            head = request(self.rpc_url, "starknet_getBlockWithTxHashes", ["latest"], timeout=3600)
        except ValetkeyError as error:
            raise ValetkeyError(
                Code.TOOL_ERROR,
                f"The local chain did not start: {process.last_words(self._log)}",
                f"Its log and saved state are in {self.folder}. Move that folder away to begin a new chain.",
            ) from error
        self.rpc("devnet_setTime", {"time": max(int(time.time()), head["timestamp"])})
        usdc = artifact("TestUsdc")
        if not self._has("starknet_getClassHashAt", contract_address(usdc.class_hash, 0, [])):
            self.deploy(usdc)
        self._start_keeper(starknet_history.__name__)

    def _before_stop(self) -> None:
        # A node that no longer answers must still be stoppable, and the keeper has saved all that it could.
        with suppress(ValetkeyError):
            History(self.folder).catch_up(self.rpc_url)

    def _faucet(self) -> dict[str, str]:
        account: dict[str, str] = self.rpc("devnet_getPredeployedAccounts")[0]
        return account

    def _has(self, method: str, what: str) -> bool:
        try:
            self.rpc(method, ["latest", what])
        except ValetkeyError as error:
            if "reply" not in error.details:
                raise
            return False
        return True

    def _send(self, unsigned: Unsigned) -> None:
        key = StarkKey(int(self._faucet()["private_key"], 16), is_owner=True)
        # Every process shares the faucet's nonce.
        with self._locked():
            signed = key.sign(unsigned, int(self.rpc("starknet_getNonce", ["latest", unsigned["sender_address"]]), 16))
            self.rpc(ADD_METHODS[unsigned["type"]], [json.loads(signed.raw)])
        if self.rpc("starknet_getTransactionReceipt", [signed.tx_hash])["execution_status"] != "SUCCEEDED":
            raise ValetkeyError(
                Code.REVERT, "The faucet's transaction reverted.", "It has STRK, ETH and tokens that anyone may mint."
            )
