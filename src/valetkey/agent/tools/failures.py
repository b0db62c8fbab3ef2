"""Errors as a model reads them: what happened, and what to do next."""

from collections.abc import Mapping
from typing import Any

from valetkey.agent.tools.base import Untrusted
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record
from valetkey.core.text import printable

_ASK_THE_USER = "Ask the user. Do not guess."
_FIX = "Correct the arguments and call again. If a value is missing, ask the user."
_TELL_THE_USER = "Tell the user. Calling again will not help."
_LATER = "Wait a little and call again with the same arguments, which cannot pay twice."
_WAITS = "Nothing was paid. The owner can approve it: call get_run with this run_id later. Do not split the amount."
_NEXT_STEPS = {
    Code.AMBIGUOUS_INTENT: _ASK_THE_USER,
    Code.INVALID_INTENT: _FIX,
    Code.INVALID_INPUT: _FIX,
    Code.NOT_FOUND: _FIX,
    Code.IDEMPOTENCY_CONFLICT: "Nothing new was paid. Use another key or reference only if this is another payment.",
    Code.POLICY_DENIED: "Tell the user which limit refuses it. Do not split the amount or look for a way around.",
    Code.INSUFFICIENT_BALANCE: "Tell the user how much is missing. Do not send less unless they ask.",
    Code.SLIPPAGE_TOO_HIGH: "Tell the user. Do not raise the slippage unless they ask.",
    Code.CANCELLED: "Tell the user. Do not ask for it again.",
    Code.TIMEOUT: "It was sent and may still land. Do not pay again: call get_run with this run_id.",
    Code.NETWORK_ERROR: _LATER,
    Code.NONCE_CONFLICT: _LATER,
    Code.BUSY: _LATER,
}
# The messages of these codes quote a contract, a node or a plug-in.
_QUOTING = {
    Code.REVERT: "The transaction reverts.",
    Code.NETWORK_ERROR: "The node gave no usable answer.",
    Code.ABILITY_FAILED: "The ability refused or failed.",
}
_MOST_MESSAGE = 600


class Failure(Record):
    code: Code
    message: str
    cause: Untrusted | None = None
    hint: str | None = None
    """For the user."""
    next_step: str
    """For the model."""
    run_id: str | None = None
    waiting_for_owner: bool = False


def failure_of(error: ValetkeyError | Mapping[str, Any]) -> Failure:
    """Takes an error or its JSON. Its other details, which may be in base units, are left out."""
    fields = error.to_json() if isinstance(error, ValetkeyError) else error
    code, waits = Code(fields["code"]), bool(fields.get("waiting"))
    return Failure(
        code=code,
        message=_QUOTING.get(code) or printable(fields["message"], _MOST_MESSAGE),
        cause=Untrusted.of(fields["message"]) if code in _QUOTING else None,
        hint=printable(fields["hint"], _MOST_MESSAGE) if fields.get("hint") else None,
        next_step=_WAITS if waits else _NEXT_STEPS.get(code, _TELL_THE_USER),
        run_id=fields.get("run_id"),
        waiting_for_owner=waits,
    )
