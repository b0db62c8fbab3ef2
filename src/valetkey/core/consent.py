"""What was approved for one plan, and the check that a transaction stays inside it."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from valetkey.core.calls import Approve, Call, Invoke, Transfer
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record
from valetkey.core.tokens import Amount, Token


class Risk(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


class Scope(Record):
    chain: str
    chain_id: int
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
