"""From a funded address to an account: a plain one is deployed, declares our class and changes into it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence

from valetkey.chains.protocol import Credential, Setup, Unsigned, Verdict
from valetkey.chains.rpc import RpcError
from valetkey.chains.starknet.calldata import Message, message
from valetkey.chains.starknet.classes import PLAIN_ACCOUNT, Artifact, artifact
from valetkey.chains.starknet.fees import RESERVE, TRIAL, Bounds, Gas
from valetkey.chains.starknet.felts import selector
from valetkey.chains.starknet.node import EXECUTION_ERROR, NEWEST, NO_CLASS, Node
from valetkey.chains.starknet.reverts import refusal_from
from valetkey.chains.starknet.simulation import gas_limits
from valetkey.chains.starknet.tokens import Tokens
from valetkey.chains.starknet.transactions import account_deployment, as_query, declaration, invocation
from valetkey.core.errors import Code, ValetkeyError

_GAS_PER_CODE_BYTE = 1280
_STEP = Gas(0, 5_000_000, 2_000)
"""More than deploying the plain account takes, or changing its class, or a declaration apart from its code."""
_FIRST_GRANT_GAS = 130_000_000
"""With the check of a passkey, should one sign it."""
_FLOATS_IN_BUDGET = 4
_WAIT_SECONDS = 180


class Deployment:
    def __init__(self, node: Node, account: str, tokens: Tokens) -> None:
        self._node = node
        self._account = account
        self._tokens = tokens
        self._network = node.network

    async def inspect(self) -> Setup:
        contract, strk = artifact("ValetAccount"), self._network.fee_token
        found = await self._node.class_at(self._account)
        if found == contract.class_hash:
            return Setup(ready=True)
        nonce, is_declared, going, (balance,) = await asyncio.gather(
            self._node.nonce(self._account),
            self._is_declared(contract.class_hash),
            self._node.prices(),
            self._tokens.balances([(strk.address, self._account)]),
        )
        steps = [_STEP, *([] if found else [_STEP]), *([] if is_declared else [_declaration_gas(contract)])]
        cost = sum(Bounds.at(gas, going).most_fee for gas in steps)
        wanted = (
            cost + _FIRST_GRANT_GAS * going.l2 + RESERVE + strk.units(self._network.gas_budget) // _FLOATS_IN_BUDGET
        )
        foreign = None
        if found not in (None, PLAIN_ACCOUNT):
            foreign = f"it is an account of another class, {found:#x}"
        # An interrupted set-up has sent a deployment and a declaration at most.
        elif nonce > 2 and not await self.first_block():
            foreign = "it has sent transactions before"
        return Setup(ready=False, missing_funds=wanted - balance if balance < cost else 0, foreign=foreign)

    async def first_block(self) -> int | None:
        """Read from storage, which outlives a change of class."""
        return await self._node.storage(self._account, selector("first_block")) or None

    async def set_up(self, owner: Credential, progress: Callable[[str], None]) -> None:
        contract = artifact("ValetAccount")
        if (found := await self._node.class_at(self._account)) == contract.class_hash:
            return
        if found is None:
            if not await self._is_declared(PLAIN_ACCOUNT):
                raise ValetkeyError(
                    Code.NOT_SUPPORTED, f"{self._network.name} lacks OpenZeppelin's account class, {PLAIN_ACCOUNT:#x}."
                )
            progress("Deploying the account")
            bounds = Bounds.at(_STEP, await self._node.prices())
            await self._send(owner, account_deployment(self._network.chain_id, int(owner.actor.public_key, 16), bounds))
        await self.declare(owner, contract, progress)
        progress("Turning it into a Valetkey account")
        await self.invoke(owner, [self._own("upgrade", contract.class_hash), self._own("reset")])

    async def tear_down(self, owner: Credential) -> None:
        if await self._node.class_at(self._account) == artifact("ValetAccount").class_hash:
            await self.invoke(owner, [self._own("reset"), self._own("upgrade", PLAIN_ACCOUNT)])

    async def declare(self, owner: Credential, contract: Artifact, progress: Callable[[str], None]) -> None:
        """Priced by its size, since an estimate would have the node compile it twice."""
        if not await self._is_declared(contract.class_hash):
            progress("Declaring the account contract, which this network does not have yet")
            bounds = Bounds.at(_declaration_gas(contract), await self._node.prices())
            await self._send(owner, declaration(self._network.chain_id, self._account, contract, bounds))

    async def invoke(self, owner: Credential, messages: Sequence[Message]) -> None:
        trial = invocation(self._network.chain_id, self._account, messages, TRIAL)
        query = as_query(trial, await self._node.nonce(self._account))
        try:
            (estimate,) = await self._node.ask("starknet_estimateFee", [query], ["SKIP_VALIDATE"], NEWEST)
        except RpcError as error:
            if error.rpc_code != EXECUTION_ERROR:
                raise
            raise ValetkeyError(
                Code.REVERT, f"It would revert: {refusal_from(error.data, self._account).reason}."
            ) from None
        amounts = gas_limits(Gas.of_estimate(estimate, "consumed"), messages, owner.actor)
        await self._send(owner, {**trial, **Bounds.at(amounts, Gas.of_estimate(estimate, "price")).fields()})

    async def _send(self, owner: Credential, unsigned: Unsigned) -> None:
        """No journal is needed: this pays nobody, and the chain shows whether it is done."""
        _, nonce = await asyncio.gather(self._node.rpc.check_chain_id(), self._node.nonce(self._account))
        signed = owner.sign(unsigned, nonce)
        answer = await self._node.send(signed)
        is_refused = answer.verdict not in (Verdict.ACCEPTED, Verdict.UNKNOWN)
        async for _ in self._polls(signed.tx_hash):
            # Also after a refusal, which is what a node gives when a lost reply made us send twice.
            receipt = await self._node.receipt(signed.tx_hash)
            if receipt is None and is_refused:
                raise ValetkeyError(
                    Code.NETWORK_ERROR,
                    f"The node refused the transaction: {answer.reason}.",
                    "Run this again to go on.",
                )
            if receipt and receipt["execution_status"] != "SUCCEEDED":
                raise ValetkeyError(Code.REVERT, f"The transaction {signed.tx_hash} reverted.", "Run this again.")
            # The sequencer checks the next step against closed blocks only.
            if receipt and receipt.get("block_hash"):
                return

    async def _polls(self, which: str) -> AsyncIterator[None]:
        give_up_at, pause = time.monotonic() + _WAIT_SECONDS, 0.02
        while time.monotonic() < give_up_at:
            yield
            await asyncio.sleep(pause)
            pause = min(2 * pause, self._network.block_seconds / 2)
        raise ValetkeyError(Code.TIMEOUT, f"The transaction {which} is not mined yet.", "Run this again to go on.")

    async def _is_declared(self, class_hash: int) -> bool:
        return await self._node.ask("starknet_getClass", NEWEST, hex(class_hash), missing=NO_CLASS) is not None

    def _own(self, function: str, *arguments: int) -> Message:
        return message(self._account, function, *arguments)


def _declaration_gas(contract: Artifact) -> Gas:
    return _STEP._replace(l2=_STEP.l2 + contract.code_bytes * _GAS_PER_CODE_BYTE * 65 // 64)
