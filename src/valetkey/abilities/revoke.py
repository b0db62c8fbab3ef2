"""Taking allowances back."""

from typing import Any

from pydantic import Field

from valetkey.abilities.action import TOKEN, ActionParams, BuiltIn
from valetkey.abilities.allowances import approvable, spender_named, standing_allowances
from valetkey.abilities.base import Success
from valetkey.abilities.builder import Builder
from valetkey.abilities.reader import Reader
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import IntentSpec, Name
from valetkey.core.previews import Payee
from valetkey.core.record import Record
from valetkey.core.tokens import Token

MAX_REVOKED = 100


class RevokeParams(ActionParams):
    token: Name | None = Field(default=None, description=f"{TOKEN} By default, every token.")
    spender: Name | None = Field(default=None, description="A protocol, a contact or an address. By default, everyone.")


class Revocation(Record):
    token: Token
    spender: Payee


class Revoked(Success):
    revoked: tuple[Revocation, ...]


class Revoke(BuiltIn[RevokeParams]):
    """Set token allowances back to zero: one, a token's, a spender's, or all. It does not revoke keys."""

    name = "revoke"

    async def execute(self, params: RevokeParams, chain: Builder) -> Revoked:
        token, spender = await self._resolve(params, chain)
        if token and spender:
            # Whatever it reads as now: the node may be behind, or an earlier step may give it.
            wanted = [Revocation(token=token, spender=spender)]
        else:
            found = await standing_allowances(chain, [spender.address] if spender else None)
            wanted = [
                Revocation(token=a.amount.token, spender=a.spender) for a in found if token in (None, a.amount.token)
            ]
        chain.constrain(params.deadline, params.max_gas)
        for each in wanted[:MAX_REVOKED]:
            chain.approve(each.token, each.spender.address, 0)
            chain.describe(f"Revoke the {each.token.symbol} allowance of {each.spender}")
        if not wanted:
            chain.note("No such allowance stands.")
        if len(wanted) > MAX_REVOKED:
            chain.warn(f"{len(wanted) - MAX_REVOKED} more do not fit in this transaction. Ask again for those.")
        return Revoked(revoked=tuple(wanted[:MAX_REVOKED]))

    async def essence(self, params: RevokeParams, chain: Reader) -> object:
        return [each and each.address for each in await self._resolve(params, chain)]

    def from_intent(self, intent: IntentSpec) -> dict[str, Any]:
        if intent.recipient and intent.target_protocol not in (None, intent.recipient):
            raise ValetkeyError(Code.AMBIGUOUS_INTENT, "Whose allowance? Both a spender and a protocol are named.")
        spender = intent.recipient or intent.target_protocol
        return {**super().from_intent(intent), "token": intent.asset_in, "spender": spender}

    async def _resolve(self, params: RevokeParams, chain: Reader) -> tuple[Token | None, Payee | None]:
        token = await approvable(chain, params.token) if params.token else None
        return token, await spender_named(chain, params.spender) if params.spender else None
