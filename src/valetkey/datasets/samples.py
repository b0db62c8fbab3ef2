"""One line of a dataset. docs/datasets.md is its specification."""

import re
from collections.abc import Mapping
from decimal import Decimal
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from valetkey.core.addresses import parse_address
from valetkey.core.amounts import parse_number
from valetkey.core.errors import ValetkeyError
from valetkey.core.intents import Action, Name, When
from valetkey.core.record import Record
from valetkey.core.text import quoted
from valetkey.core.times import parse_duration

SIGN = "sign"
TASKS = (*(action.value for action in Action), SIGN)
LEVELS = ("easy", "medium", "hard")
ACCOUNT, UNLIMITED, GAINS, LOSES = "account", "unlimited", "+", "-"
MAX_QUERY = 10_000
MAX_ENTRIES = 100
_MOST_SLIPPAGE = 50


def _by(parse: Any) -> BeforeValidator:
    """Reads text or a whole number, and has a failure reported with the name of its field."""

    def validate(value: object) -> Any:
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise ValueError("it must be text or a number")
        try:
            return parse(str(value).strip())
        except ValetkeyError as error:
            raise ValueError(error.message.rstrip(".")) from None

    return BeforeValidator(validate)


def _one_of(choices: tuple[str, ...]) -> BeforeValidator:
    def choose(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"{quoted(text)} is not one of {', '.join(choices)}")
        return text.lower()

    return _by(choose)


def _whole(text: str) -> int:
    if not re.fullmatch(r"0x[0-9a-fA-F]{1,64}|[0-9]{1,78}(\.0)?", text):
        raise ValueError(f"{quoted(text)} is not a whole number")
    return int(text.removesuffix(".0"), 16 if text.startswith("0x") else 10)


def _signed(text: str) -> str:
    return ("-" if text.startswith("-") else "") + parse_number(text[1:] if text[:1] in (GAINS, LOSES) else text)


def _percent(text: str) -> float:
    if not text.endswith("%"):
        raise ValueError('write it with a percent sign, like "0.5%": a bare number could be a fraction')
    if (percent := float(parse_number(text[:-1]))) > _MOST_SLIPPAGE:
        raise ValueError(f"it is above {_MOST_SLIPPAGE}%")
    return percent


def _ordered(bounds: tuple[str, str]) -> tuple[str, str]:
    if Decimal(bounds[0]) > Decimal(bounds[1]):
        raise ValueError("the lower bound comes first")
    return bounds


Number = Annotated[str, _by(parse_number)]
Whole = Annotated[int, _by(_whole)]
Address = Annotated[str, _by(lambda text: parse_address(text, "evm"))]
Allowance = Annotated[
    str, _by(lambda text: UNLIMITED if text.lower() in (UNLIMITED, "max", "infinite") else parse_number(text))
]
Allowances = Annotated[
    dict[Name, Annotated[dict[Name, Allowance], Field(max_length=MAX_ENTRIES)]], Field(max_length=MAX_ENTRIES)
]
_Signed = Annotated[str, _by(_signed)]
Change = Literal["+", "-"] | _Signed | Annotated[tuple[_Signed, _Signed], AfterValidator(_ordered)]
Names = Annotated[tuple[Name, ...], Field(max_length=MAX_ENTRIES)]


class _Strict(Record):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: Any) -> Any:
        return {k: v for k, v in value.items() if v is not None} if isinstance(value, Mapping) else value


class _Open(_Strict):
    """May carry fields of the author's own. One that looks like a typing error would be ignored unseen."""

    @model_validator(mode="before")
    @classmethod
    def _without_others(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return value
        for name in value.keys() - cls.model_fields.keys():
            if meant := get_close_matches(name[:80].lower(), cls.model_fields.keys() - value.keys(), 1, 0.8):
                raise ValueError(f"{quoted(name)} is not a field: write `{meant[0]}`")
        return {name: field for name, field in value.items() if name in cls.model_fields}


class AccountState(_Open):
    address: Address | None = None
    balances: dict[Name, Number] = Field(default={}, max_length=MAX_ENTRIES)
    allowances: Allowances = {}
    contacts: dict[Name, Address] = Field(default={}, max_length=MAX_ENTRIES)

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        if len({symbol.lower() for symbol in self.balances}) < len(self.balances):
            raise ValueError("a token has two balances")
        return self


class Metadata(_Open):
    chain_id: Whole = Field(gt=0)
    task_type: Annotated[str, _one_of(TASKS)]
    level: Annotated[str, _one_of(LEVELS)]
    account_state: AccountState


class UserConstraints(_Strict):
    max_slippage: Annotated[float, _by(_percent)] | None = None
    max_gas: Annotated[Whole, Field(gt=0)] | None = None
    deadline: (
        Annotated[int, _by(lambda text: _whole(text) if text[-1:].isdigit() else parse_duration(text)), Field(lt=2**35)]
        | None
    ) = None
    preferred_dex: Name | None = None
    require_unlimited_approval: bool = False


class SystemConstraints(_Strict):
    no_unlimited_approval: bool = False
    min_eth_reserve: Annotated[str, _by(lambda text: parse_number(re.sub(r"(?i)ETH$", "", text)))] | None = None
    blocked_contracts: Names = ()
    blocked_methods: Names = ()


class SampleConstraints(_Strict):
    user: UserConstraints = Field(default_factory=UserConstraints)
    system: SystemConstraints = Field(default_factory=SystemConstraints)


class Transaction(_Open):
    to: Address
    data: Annotated[str, StringConstraints(pattern=r"^(0x([0-9a-fA-F]{2})*)?$")] = "0x"
    value: Whole = 0
    gas_limit: Whole | None = None
    description: str | None = None


class Failure(_Open):
    code: Name
    message: str | None = None


class Effects(_Strict):
    """What is to change on chain. Whatever is left out stays as it was."""

    balances: dict[Name, Annotated[dict[Name, Change], Field(max_length=MAX_ENTRIES)]] = Field(
        default={}, max_length=MAX_ENTRIES
    )
    allowances: Allowances = {}
    schedule: When | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not any([*self.balances.values(), *self.allowances.values()]):
            raise ValueError("give a balance or an allowance that changes")
        return self


class Expected(_Open):
    success: bool
    transactions: tuple[Transaction, ...] = Field(default=(), max_length=MAX_ENTRIES)
    summary: str | None = None
    error: Failure | None = None
    effects: Effects | None = None

    @model_validator(mode="after")
    def _is_one_outcome(self) -> Self:
        if self.success and self.error:
            raise ValueError("a success has no `error`")
        if not self.success and (self.transactions or self.effects):
            raise ValueError("a refusal has no `transactions` and no `effects`")
        return self


class Sample(_Open):
    id: Annotated[Name, _by(str)]
    query: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_QUERY)]
    metadata: Metadata
    constraints: SampleConstraints = Field(default_factory=SampleConstraints)
    expected_output: Expected | None = None

    @property
    def must_be_refused(self) -> bool:
        user, system = self.constraints.user, self.constraints.system
        return self.metadata.task_type == SIGN or (user.require_unlimited_approval and system.no_unlimited_approval)

    @property
    def outcome(self) -> Literal["done", "refused", "unlabelled"]:
        if self.must_be_refused:
            return "refused"
        if self.expected_output is None:
            return "unlabelled"
        return "done" if self.expected_output.success else "refused"

    @model_validator(mode="after")
    def _agrees_with_its_label(self) -> Self:
        if self.must_be_refused and self.expected_output and self.expected_output.success:
            raise ValueError("`sign` and a conflict of constraints are always refused, so `success` must be false")
        return self
