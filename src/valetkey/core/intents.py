"""What someone wants, before any chain is asked."""

from collections.abc import Mapping
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, Self

from pydantic import AwareDatetime, BeforeValidator, Field, StringConstraints, model_validator

from valetkey.core.amounts import parse_amount
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record

MAX_STEPS = 50
MAX_NESTING = 3
_SHORT_FORM = {"action": "action_type", "asset": "asset_in", "to": "recipient"}


class Action(StrEnum):
    SEND = "send"
    SWAP = "swap"
    APPROVE = "approve"
    REVOKE = "revoke"
    DEPOSIT = "deposit"
    WITHDRAW = "withdraw"
    STAKE = "stake"
    UNSTAKE = "unstake"
    BATCH = "batch"
    REBALANCE = "rebalance"
    SCHEDULE = "schedule"


_REQUIRED = {
    Action.SEND: ("amount", "asset_in", "recipient"),
    Action.SWAP: ("amount", "asset_in", "asset_out"),
    Action.APPROVE: ("amount", "asset_in", "recipient"),
    Action.REVOKE: (),
    Action.DEPOSIT: ("amount", "asset_in"),
    Action.WITHDRAW: ("amount", "asset_in"),
    Action.STAKE: ("amount", "asset_in"),
    Action.UNSTAKE: ("amount",),
    Action.BATCH: ("steps",),
    Action.REBALANCE: ("targets",),
    Action.SCHEDULE: ("steps", "when"),
}
_OPTIONAL = {
    Action.SWAP: ("exact_out", "target_protocol"),
    Action.APPROVE: ("target_protocol",),
    Action.REVOKE: ("asset_in", "recipient", "target_protocol"),
    Action.DEPOSIT: ("target_protocol",),
    Action.WITHDRAW: ("target_protocol",),
    Action.STAKE: ("target_protocol",),
    Action.UNSTAKE: ("asset_in", "target_protocol"),
    Action.REBALANCE: ("target_protocol",),
}
_QUESTIONS = {
    "amount": "How much?",
    "asset_in": "Which token?",
    "asset_out": "Into which token?",
    "recipient": "To whom?",
    "target_protocol": "On which protocol?",
    "exact_out": "Is the amount what arrives?",
    "steps": "Which steps?",
    "targets": "To which percentages?",
    "when": "When?",
}


def _exact_amount(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | Decimal):
        raise ValueError('give it as text, like "2.5", since a float cannot hold money exactly')
    return parse_amount(f"{value:f}" if isinstance(value, Decimal) else str(value))


AmountText = Annotated[str, BeforeValidator(_exact_amount)]
"""A number in whole tokens, "all", a percentage, or "received"."""
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=255)]
Memo = Annotated[str, StringConstraints(max_length=1000)]


class Constraints(Record):
    slippage: float | None = Field(default=None, ge=0, le=50, description="Percent.")
    deadline: int | None = Field(default=None, gt=0, lt=2**35, description="Unix seconds.")
    max_gas: int | None = Field(default=None, gt=0, description="Units of gas.")


class When(Record):
    """Once `at` a time, `every` interval (from `at`, if both are given), or by a `cron` line."""

    at: AwareDatetime | None = None
    every: Name | None = Field(default=None, description='Like "30m" or "7d".')
    cron: Name | None = Field(default=None, description="Five fields.")
    timezone: Name | None = Field(default=None, description="An IANA name. This machine's zone if left out.")

    @model_validator(mode="after")
    def _one_rhythm(self) -> Self:
        if not (self.at or self.every or self.cron) or (self.every and self.cron):
            raise ValueError("give a time, an interval or a cron line")
        return self


class IntentSpec(Record):
    action_type: Action
    chain: Name | None = None
    asset_in: Name | None = None
    asset_out: Name | None = None
    amount: AmountText | None = None
    exact_out: bool = False
    recipient: Name | None = None
    target_protocol: Name | None = None
    reference: Name | None = None
    memo: Memo | None = None
    constraints: Constraints = Field(default_factory=Constraints)
    steps: tuple["IntentSpec", ...] = Field(default=(), max_length=MAX_STEPS)
    targets: dict[Name, Annotated[float, Field(ge=0, le=100)]] = Field(default_factory=dict, max_length=20)
    when: When | None = None

    @classmethod
    def read(cls, value: object) -> Self:
        return cls.parse(value, Code.INVALID_INTENT)

    @model_validator(mode="before")
    @classmethod
    def _expand_short_form(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        fields = {_SHORT_FORM.get(name, name): field for name, field in value.items()}
        if len(fields) < len(value):
            raise ValueError("a field is given under both its short and its long name")
        if isinstance(action := fields.get("action_type"), str):
            fields["action_type"] = action.strip().lower()
        return fields

    @model_validator(mode="after")
    def _fits_its_action(self) -> Self:
        required, optional = _REQUIRED[self.action_type], _OPTIONAL.get(self.action_type, ())
        for field, question in _QUESTIONS.items():
            given = bool(getattr(self, field))
            if field in required and not given:
                raise ValetkeyError(Code.AMBIGUOUS_INTENT, question, f"To {self.action_type}, give `{field}`.")
            # Ignoring a field would do something other than what was asked.
            if given and field not in required and field not in optional:
                raise ValueError(f"`{field}` has no meaning for {self.action_type}")
        if self._depth() > MAX_NESTING:
            raise ValueError(f"steps are nested more than {MAX_NESTING} deep")
        return self

    def _depth(self) -> int:
        return 1 + max((step._depth() for step in self.steps), default=0)
