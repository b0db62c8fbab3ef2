"""Turning the owner's address into an account with EIP-7702, and back."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from functools import cache

from valetkey.chains.evm.abi import NATIVE, artifact, to_address, unhex
from valetkey.chains.evm.calldata import Message
from valetkey.chains.evm.node import Node, Price
from valetkey.chains.evm.transactions import unsigned_transaction
from valetkey.chains.protocol import Credential, Setup, Verdict
from valetkey.core.addresses import keccak
from valetkey.core.errors import Code, ValetkeyError

CREATE2_DEPLOYER = "0x4e59b44847b379578588920cA78FbF26c0B4956C"
_SALT = bytes(32)
_DELEGATION_PREFIX = b"\xef\x01\x00"
_DEPLOY_GAS_PER_BYTE = 250
_DELEGATE_GAS = 250_000
_FIRST_STEPS_GAS = 3_000_000
"""Pairing a passkey and granting a key, with the gas that each is given."""
_WAIT_SECONDS = 180


@cache
def implementation_address() -> str:
    """The same on every chain. It commits to the code, so whoever deployed it, it is ours."""
    code_hash = keccak(unhex(artifact("ValetAccount").bytecode))
    return to_address(keccak(b"\xff" + unhex(CREATE2_DEPLOYER) + _SALT + code_hash)[12:])


class Delegation:
    def __init__(self, node: Node, account: str) -> None:
        self._node = node
        self._account = account

    async def is_current(self) -> bool:
        return await self._node.code(self._account) == _DELEGATION_PREFIX + unhex(implementation_address())

    async def created_at(self) -> int:
        """Read from storage, which outlives a delegation. Zero if the account was never set up on this chain."""
        contract = artifact("ValetAccount")
        message = Message(self._account, 0, contract["createdAt"].encode())
        return int.from_bytes(await self._node.call(self._account, message, code=contract.runtime))

    async def inspect(self, gas_float: int) -> Setup:
        is_current, created_at, code, nonces, balance, (gas, cost) = await asyncio.gather(
            self.is_current(),
            self.created_at(),
            self._node.code(self._account),
            self._node.nonces(self._account),
            self._node.balance(self._account),
            self._setup_cost(),
        )
        if is_current and created_at:
            return Setup(ready=True)
        foreign = None
        if code and not is_current:
            foreign = f"it is delegated to another contract, {to_address(code[-20:])}"
        elif nonces.pending and not created_at:
            foreign = "it has sent transactions before"
        wanted = cost + cost * _FIRST_STEPS_GAS // gas + gas_float
        return Setup(ready=False, missing_funds=wanted - balance if balance < cost else 0, foreign=foreign)

    async def set_up(self, owner: Credential, progress: Callable[[str], None]) -> None:
        await self._let_pending_land()
        if not await self._node.code(implementation_address()):
            if not await self._node.code(CREATE2_DEPLOYER):
                raise ValetkeyError(
                    Code.NOT_SUPPORTED, f"{self._node.network.name} lacks the CREATE2 deployer at {CREATE2_DEPLOYER}."
                )
            progress("Deploying the account contract, which this network does not have yet")
            message = self._deployment()
            await self.send(owner, message, await self._node.estimate_gas(self._account, message) * 21 // 20)
        if not (await self.is_current() and await self.created_at()):
            progress("Turning the address into an account")
            await self.send(owner, self._reset(), _DELEGATE_GAS, delegate=implementation_address())
        if not await self.is_current():
            raise ValetkeyError(Code.NOT_SUPPORTED, f"{self._node.network.name} did not apply the EIP-7702 delegation.")

    async def tear_down(self, owner: Credential) -> None:
        await self._let_pending_land()
        if await self.is_current():
            await self.send(owner, self._reset(), _DELEGATE_GAS)
            await self.send(owner, Message(NATIVE, 0, b""), _DELEGATE_GAS, delegate=NATIVE)

    async def send(
        self, key: Credential, message: Message, gas: int, delegate: str | None = None, price: Price | None = None
    ) -> None:
        """For housekeeping that pays nobody. The chain shows whether it is done, so it needs no journal."""
        sender, network = key.actor.public_key, self._node.network
        _, nonces, going = await asyncio.gather(
            self._node.rpc.check_chain_id(), self._node.nonces(sender), self._node.price()
        )
        price = price or going
        unsigned = unsigned_transaction(network.chain_id, sender, message, gas, price.most, price.tip, 0)
        signed = key.sign({**unsigned, "delegate": delegate}, nonces.mined)
        (answer,) = await self._node.broadcast([signed])
        if answer.verdict in (Verdict.REJECTED, Verdict.UNDERPRICED):
            raise ValetkeyError(Code.NETWORK_ERROR, f"The node refused the transaction: {answer.reason}.")
        async for _ in self._polls(signed.tx_hash):
            if receipt := await self._node.rpc.call("eth_getTransactionReceipt", signed.tx_hash):
                if not int(receipt["status"], 16):
                    raise ValetkeyError(Code.REVERT, f"The transaction {signed.tx_hash} reverted.", "Run this again.")
                if (await self._node.nonces(sender)).mined > nonces.mined:
                    return

    async def _let_pending_land(self) -> None:
        async for _ in self._polls("from an earlier try"):
            nonces = await self._node.nonces(self._account)
            if nonces.pending <= nonces.mined:
                return

    async def _polls(self, which: str) -> AsyncIterator[None]:
        give_up_at, pause = time.monotonic() + _WAIT_SECONDS, 0.02
        while time.monotonic() < give_up_at:
            yield
            await asyncio.sleep(pause)
            pause = min(2 * pause, self._node.network.block_seconds / 2)
        raise ValetkeyError(Code.TIMEOUT, f"The transaction {which} is not mined yet.", "Run this again to go on.")

    async def _setup_cost(self) -> tuple[int, int]:
        deployment = self._deployment()
        is_deployed, price = await asyncio.gather(self._node.code(implementation_address()), self._node.price())
        gas = _DELEGATE_GAS + (0 if is_deployed else len(deployment.data) * _DEPLOY_GAS_PER_BYTE)
        return gas, gas * price.most + await self._node.l1_fee(self._reset() if is_deployed else deployment)

    def _deployment(self) -> Message:
        return Message(CREATE2_DEPLOYER, 0, _SALT + unhex(artifact("ValetAccount").bytecode))

    def _reset(self) -> Message:
        return Message(self._account, 0, artifact("ValetAccount")["reset"].encode())
