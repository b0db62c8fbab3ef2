"""Who may take tokens from the account."""

import asyncio
from collections.abc import Iterable

from valetkey.abilities.reader import Reader
from valetkey.core.addresses import looks_like_address
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.networks import Network
from valetkey.core.previews import Payee
from valetkey.core.record import Record
from valetkey.core.tokens import Amount, Token

UNLIMITED = 2**96 - 1
"""Units from which an allowance counts as unlimited, as some tokens themselves treat it."""
_SPENDING_ROLES = ("router", "pool", "vault", "withdrawal_queue")


class Allowance(Record):
    network: str
    spender: Payee
    amount: Amount
    unlimited: bool


def protocol_spenders(network: Network) -> dict[str, str]:
    """By protocol, the contract that takes tokens for it."""
    protocols = network.protocols.items()
    return {name: roles[role] for name, roles in protocols for role in _SPENDING_ROLES if role in roles}


async def spender_named(chain: Reader, who: str) -> Payee:
    """A protocol, a contact, an address or an ENS name."""
    spenders, name = protocol_spenders(chain.network), who.strip().lower()
    if name not in spenders:
        payee = await chain.payee(who)
        protocol = next((name for name, address in spenders.items() if address == payee.address), None)
        return payee.replace(name=protocol) if protocol and looks_like_address(who) else payee
    if chain.contact_address(name) not in (None, spenders[name]):
        raise ValetkeyError(Code.AMBIGUOUS_INTENT, f"The contact {name}, or the protocol?", "Give the address.")
    return Payee(address=spenders[name], name=name)


async def approvable(chain: Reader, text: str) -> Token:
    token = await chain.token(text)
    if not int(token.address, 16):
        raise ValetkeyError(Code.INVALID_INTENT, f"{token.symbol} is the native coin, which has no allowances.")
    return token


async def standing_allowances(chain: Reader, spenders: Iterable[str] | None = None) -> list[Allowance]:
    """Those that are above zero now: of these spenders, or of all that the logs show and the shipped protocols."""
    pairs, tokens = await chain.approvals(read_logs=True), await chain.tokens_in_use()
    asked = list(protocol_spenders(chain.network).values() if spenders is None else spenders)
    pairs = {pair for pair in pairs if spenders is None or pair[1] in asked}
    pairs |= {(token.address, spender) for token in tokens for spender in asked}

    async def read(token: Token, spender: str) -> Allowance:
        try:
            units = await chain.allowance(token, spender)
        except ValetkeyError as error:
            if error.code is not Code.REVERT:
                raise
            units = 0
        who = await spender_named(chain, spender)
        return Allowance(
            network=chain.network.name, spender=who, amount=token.amount(units), unlimited=units >= UNLIMITED
        )

    found = await asyncio.gather(*(read(t, who) for t in tokens for token, who in sorted(pairs) if token == t.address))
    return [allowance for allowance in found if allowance.amount.units]
