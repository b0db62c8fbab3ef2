"""Sending the native coin or a token."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

from pydantic import Field

from valetkey.abilities.base import Ability, Params, Success
from valetkey.abilities.builder import Builder
from valetkey.abilities.reader import Reader
from valetkey.core.amounts import ALL
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import AmountText, IntentSpec, Memo, Name
from valetkey.core.previews import Payee
from valetkey.core.record import ChainId
from valetkey.core.tokens import Amount, Token


class SendParams(Params):
    to: Name = Field(description="A contact, an address or an ENS name.")
    amount: AmountText = Field(description='In whole tokens, like "2.5". Or "all", or a percentage.')
    reference: Name | None = Field(default=None, description="An invoice number. Each is paid once to a recipient.")
    memo: Memo | None = None
    chain_id: ChainId | None = Field(default=None, description="Refuses any other chain.")
    max_gas: int | None = Field(default=None, gt=0, description="Units of gas.")
    max_fee: AmountText | None = Field(default=None, description="In the native coin, fee bumps included.")


class TransferParams(SendParams):
    token_address: Name = Field(description="A known token's symbol, or a token's address.")
    token_decimals: int | None = Field(default=None, description="Checked against the token.")


class Sending(Success):
    to: Payee
    amount: Amount


P = TypeVar("P", bound=SendParams)


class _Send(Ability[P]):
    policies: ClassVar[Mapping[str, Mapping[str, str]]] = {"send-counter-limit": {}}

    @abstractmethod
    async def _token(self, params: P, chain: Reader) -> Token: ...

    async def precheck(self, params: P, chain: Reader) -> Sending:
        # The balance and the gas are checked by the simulation that follows, in the same round trip as the limits.
        if params.chain_id not in (None, chain.network.chain_id):
            message = f"{chain.network.name} has chain id {chain.network.chain_id}, not {params.chain_id}."
            raise ValetkeyError(Code.WRONG_CHAIN, message)
        sending = await self._resolve(params, chain)
        chain.log(f"{sending.amount} to {sending.to} is a valid request")
        return sending

    async def execute(self, params: P, chain: Builder) -> Sending:
        sending = await self._resolve(params, chain)
        token, line = sending.amount.token, f"Send {sending.amount} to {sending.to}"
        chain.transfer(token, sending.to, sending.amount.units, params.reference, params.memo)
        chain.constrain(max_gas=params.max_gas, max_fee=chain.native.units(params.max_fee) if params.max_fee else None)
        chain.describe(line)
        if params.amount in (ALL, "100%") and token == chain.native:
            chain.sweep()
        chain.log(line)
        return sending

    async def essence(self, params: P, chain: Reader) -> object:
        token, payee = await self._token(params, chain), await chain.payee(params.to)
        return [token.address, payee.address, params.amount, params.reference]

    def from_intent(self, intent: IntentSpec) -> dict[str, Any]:
        return {"to": intent.recipient, "amount": intent.amount, "reference": intent.reference, "memo": intent.memo}

    async def _resolve(self, params: P, chain: Reader) -> Sending:
        token = await self._token(params, chain)
        to = await chain.recipient(params.to, token)
        return Sending(to=to, amount=token.amount(await chain.units(token, params.amount)))


class NativeSend(_Send[SendParams]):
    """Send the network's native coin."""

    name = "native-send"

    async def _token(self, params: SendParams, chain: Reader) -> Token:
        return chain.native


class Erc20Transfer(_Send[TransferParams]):
    """Send a token."""

    name = "erc20-transfer"

    async def _token(self, params: TransferParams, chain: Reader) -> Token:
        token = await chain.token(params.token_address)
        if not int(token.address, 16):
            raise ValetkeyError(Code.INVALID_INTENT, f"{token.symbol} is the native coin.", "Use native-send.")
        if params.token_decimals not in (None, token.decimals):
            message = f"{token.symbol} has {token.decimals} decimals, not {params.token_decimals}."
            raise ValetkeyError(Code.INVALID_INTENT, message)
        return token

    def from_intent(self, intent: IntentSpec) -> dict[str, Any]:
        return {**super().from_intent(intent), "token_address": intent.asset_in}
