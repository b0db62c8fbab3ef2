"""The one exception that Valetkey raises, and the codes that callers act on."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any


class Code(StrEnum):
    INVALID_INTENT = "INVALID_INTENT"
    AMBIGUOUS_INTENT = "AMBIGUOUS_INTENT"
    INVALID_INPUT = "INVALID_INPUT"
    NOT_FOUND = "NOT_FOUND"
    NOT_SUPPORTED = "NOT_SUPPORTED"
    IDEMPOTENCY_CONFLICT = "IDEMPOTENCY_CONFLICT"
    CONFIRMATION_REQUIRED = "CONFIRMATION_REQUIRED"

    POLICY_DENIED = "POLICY_DENIED"
    OUTSIDE_CONSENT = "OUTSIDE_CONSENT"
    OWNER_REQUIRED = "OWNER_REQUIRED"
    UNAUTHORIZED = "UNAUTHORIZED"
    RATE_LIMITED = "RATE_LIMITED"

    INSUFFICIENT_BALANCE = "INSUFFICIENT_BALANCE"
    INSUFFICIENT_ALLOWANCE = "INSUFFICIENT_ALLOWANCE"
    SLIPPAGE_TOO_HIGH = "SLIPPAGE_TOO_HIGH"
    NONCE_CONFLICT = "NONCE_CONFLICT"
    NETWORK_ERROR = "NETWORK_ERROR"
    WRONG_CHAIN = "WRONG_CHAIN"
    REVERT = "REVERT"
    STALE_PLAN = "STALE_PLAN"
    CANCELLED = "CANCELLED"
    BUSY = "BUSY"
    NOT_SET_UP = "NOT_SET_UP"
    WRONG_PASSPHRASE = "WRONG_PASSPHRASE"
    UNHEALTHY = "UNHEALTHY"
    STORAGE_ERROR = "STORAGE_ERROR"
    TOOL_ERROR = "TOOL_ERROR"
    ABILITY_FAILED = "ABILITY_FAILED"
    MODEL_ERROR = "MODEL_ERROR"
    TOO_LATE = "TOO_LATE"
    INTERRUPTED = "INTERRUPTED"
    INTERNAL_ERROR = "INTERNAL_ERROR"

    TIMEOUT = "TIMEOUT"
    """Sent, with the outcome still open. Never a failure: the transaction can still land."""


_EXIT_CODES = {
    Code.INVALID_INTENT: 2,
    Code.AMBIGUOUS_INTENT: 2,
    Code.INVALID_INPUT: 2,
    Code.NOT_FOUND: 2,
    Code.NOT_SUPPORTED: 2,
    Code.IDEMPOTENCY_CONFLICT: 2,
    Code.CONFIRMATION_REQUIRED: 2,
    Code.POLICY_DENIED: 3,
    Code.OUTSIDE_CONSENT: 3,
    Code.OWNER_REQUIRED: 3,
    Code.TIMEOUT: 4,
}


class ValetkeyError(Exception):
    """`message` names the cause, `hint` says what to do next, and `details` keeps the values as JSON."""

    def __init__(self, code: Code, message: str, hint: str | None = None, **details: Any) -> None:
        super().__init__(code, message, hint)
        self.code = Code(code)
        self.message = message
        self.hint = hint
        self.details = details

    def __str__(self) -> str:
        return f"{self.message} {self.hint}" if self.hint else self.message

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES.get(self.code, 1)

    def to_json(self) -> dict[str, Any]:
        return {"code": self.code.value, "message": self.message, "hint": self.hint, **self.details}


def unreached(unreachable: Mapping[str, Mapping[str, Any]], data: object) -> ValetkeyError:
    """For an answer from several networks that lacks some. What there is of it is in `data`."""
    first = next(iter(unreachable.values()))
    message = " ".join(f"On {name}: {error['message']}" for name, error in unreachable.items())
    return ValetkeyError(first["code"], message, first["hint"], unreachable=dict(unreachable), data=data)
