"""What was approved for one plan, and the check that a transaction stays inside it."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from pydantic import AwareDatetime

from valetkey.core.calls import Approve, Call, Invoke, Transfer
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import ChainId, Record
from valetkey.core.tokens import Amount, Token


class Risk(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


class Narrowing(Record):
    """Tighter terms for a scope. Whatever is left out stays as it is."""

    max_amount: dict[str, str] = {}
    recipients: tuple[str, ...] | None = None
    spender_allowlist: tuple[str, ...] | None = None
    max_fee: str | None = None
    expiry: AwareDatetime | None = None


class Scope(Record):
    chain: str
    chain_id: ChainId
    tokens: tuple[Token, ...] = ()
    max_amount: dict[str, str] = {}
    """By symbol: the most that is transferred or approved."""
    recipients: tuple[str, ...] = ()
    spender_allowlist: tuple[str, ...] = ()
    calls: tuple[str, ...] = ()
    """The digest of each other call, since only those exact bytes were previewed."""
    max_fee: Amount
    expiry: datetime
    risk_level: Risk

    def narrowed(self, to: Narrowing) -> "Scope":
        tokens = {token.symbol: token for token in self.tokens}
        fee = self.max_fee if to.max_fee is None else self.max_fee.with_units(self.max_fee.token.units(to.max_fee))
        recipients = self.recipients if to.recipients is None else to.recipients
        spenders = self.spender_allowlist if to.spender_allowlist is None else to.spender_allowlist
        widens = {
            "max_amount": any(
                symbol not in tokens or tokens[symbol].units(amount) > tokens[symbol].units(self.max_amount[symbol])
                for symbol, amount in to.max_amount.items()
            ),
            "recipients": not set(recipients) <= set(self.recipients),
            "spender_allowlist": not set(spenders) <= set(self.spender_allowlist),
            "max_fee": fee.units > self.max_fee.units,
            "expiry": to.expiry is not None and to.expiry > self.expiry,
        }
        if wider := [name for name, is_wider in widens.items() if is_wider]:
            raise ValetkeyError(Code.INVALID_INPUT, f"A consent scope can only be narrowed, and {wider[0]} is wider.")
        return self.replace(
            max_amount=self.max_amount | to.max_amount,
            recipients=recipients,
            spender_allowlist=spenders,
            max_fee=fee,
            expiry=to.expiry or self.expiry,
        )

    def check(self, chain_id: int, calls: Sequence[Call], fee: int, now: datetime) -> None:
        if chain_id != self.chain_id:
            raise _outside(f"it is for chain id {chain_id}")
        if fee > self.max_fee.units:
            raise _outside(f"its fee could exceed {self.max_fee}")
        # A transaction with no calls cancels another, which is never too late.
        if calls and now > self.expiry:
            raise _outside("the approval has expired")
        recipients, unused = set(self.recipients), Counter(self.calls)
        for call in calls:
            if isinstance(call, Transfer) and call.to not in recipients:
                raise _outside(f"it pays {call.to}")
            if isinstance(call, Approve) and call.spender not in self.spender_allowlist:
                raise _outside(f"it gives {call.spender} an allowance")
            if isinstance(call, Invoke):
                unused[call.digest] -= 1
                if unused[call.digest] < 0:
                    raise _outside(f"it makes a call to {call.to} that was not previewed")
        tokens = {token.address: token for token in self.tokens}
        for address, units in committed(calls, self.max_fee.token.address).items():
            if (token := tokens.get(address)) is None:
                raise _outside(f"it uses the token {address}")
            if units > token.units(self.max_amount.get(token.symbol, "0")):
                raise _outside(f"it commits {token.amount(units)}")


def committed(calls: Sequence[Call], native: str) -> dict[str, int]:
    """By token, all that the calls transfer, approve or carry as value."""
    totals: dict[str, int] = {}
    for call in calls:
        token, units = (native, call.value) if isinstance(call, Invoke) else (call.token, call.units)
        if units or not isinstance(call, Invoke):
            totals[token] = totals.get(token, 0) + units
    return totals


def _outside(reason: str) -> ValetkeyError:
    return ValetkeyError(Code.OUTSIDE_CONSENT, f"The transaction is outside what was approved: {reason}.")
