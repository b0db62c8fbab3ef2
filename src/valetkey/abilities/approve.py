"""Giving a standing allowance, which only the owner can."""

import asyncio
from typing import Any

from pydantic import Field

from valetkey.abilities.access import plain_rules
from valetkey.abilities.action import TOKEN, ActionParams, BuiltIn
from valetkey.abilities.allowances import UNLIMITED, approvable, protocol_spenders, spender_named
from valetkey.abilities.base import Success
from valetkey.abilities.builder import Builder
from valetkey.abilities.reader import Reader
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import AmountText, IntentSpec, Name
from valetkey.core.previews import Payee
from valetkey.core.text import printable
from valetkey.core.tokens import Amount, Token


class ApproveParams(ActionParams):
    token: Name = Field(description=TOKEN)
    spender: Name = Field(description="A protocol's name, a contact, an address or an ENS name.")
    amount: AmountText = Field(description='In whole tokens. "all" is today\'s balance. It cannot be unlimited.')


class Approved(Success):
    spender: Payee
    amount: Amount


class Approve(BuiltIn[ApproveParams]):
    """Let a spender take up to an amount later. It needs the owner. Swaps, deposits and stakes do not need it."""

    name = "approve"

    async def precheck(self, params: ApproveParams, chain: Reader) -> Approved:
        token, spender = await approvable(chain, params.token), await spender_named(chain, params.spender)
        if not int(spender.address, 16) or spender.address in (chain.account, token.address):
            raise ValetkeyError(Code.INVALID_INTENT, f"{spender} cannot spend the account's {token.symbol}.")
        if (units := await chain.units(token, params.amount)) >= UNLIMITED:
            message = f"An allowance of {token.amount(units)} is as good as unlimited."
            raise ValetkeyError(Code.INVALID_INTENT, message, "Approve the amount that is needed.")
        return Approved(spender=spender, amount=token.amount(units))

    async def execute(self, params: ApproveParams, chain: Builder) -> Approved:
        approved = await self.precheck(params, chain)
        token, spender = approved.amount.token, approved.spender
        before, _ = await asyncio.gather(
            chain.allowance(token, spender.address), _keep_keys_bounded(chain, token, spender)
        )
        chain.constrain(params.deadline, params.max_gas)
        chain.approve(token, spender.address, approved.amount.units, standing=True)
        chain.describe(f"Allow {spender} to take up to {approved.amount}")
        chain.warn(f"{spender} can take it at any time until it is revoked, and no key's cap counts that.")
        if before:
            chain.note(f"This replaces an allowance of {token.amount(before)}.")
        if spender.address in protocol_spenders(chain.network).values():
            chain.note("Valetkey's own swaps, deposits and stakes need no allowance, and leave this one at zero.")
        return approved

    async def essence(self, params: ApproveParams, chain: Reader) -> object:
        token, spender = await approvable(chain, params.token), await spender_named(chain, params.spender)
        return [token.address, spender.address, params.amount]

    def from_intent(self, intent: IntentSpec) -> dict[str, Any]:
        given = {"token": intent.asset_in, "spender": intent.recipient, "amount": intent.amount}
        return {**super().from_intent(intent), **given}


async def _keep_keys_bounded(chain: Reader, token: Token, spender: Payee) -> None:
    """The account measures only the tokens in a key's grant, so a key that may call the spender could pull this one."""
    is_shipped = spender.address in protocol_spenders(chain.network).values()
    for key in await chain.granted_keys():
        limits = key.limits
        # A shipped protocol's rules pin the token, or that contract takes only one.
        rules = plain_rules(chain.network, limits.rules) if is_shipped else limits.rules
        if any(rule.target == spender.address for rule in rules) and token.address not in limits.caps:
            name = printable(limits.name)
            raise ValetkeyError(
                Code.INVALID_INTENT,
                f"The key {name} may call {spender} and has no cap on {token.symbol}, so it could use this allowance.",
                f'First give it a cap, of zero if need be: `valetkey key adjust {name} --cap "0 {token.symbol}/24h"`.',
            )
