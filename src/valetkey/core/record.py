"""The base of every value that is stored or shown as JSON."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, PlainSerializer, ValidationError

from valetkey.core.errors import Code, ValetkeyError

Units = Annotated[int, PlainSerializer(str, when_used="json")]
"""A count of a token's smallest unit. Text in JSON, whose readers round large numbers."""
ChainId = Annotated[int, PlainSerializer(lambda id: id if id < 2**53 else str(id), int | str, when_used="json")]
"""Decimal text in JSON where it would be rounded, as Starknet's would."""


class Record(BaseModel):
    # Schemas are built on first use, so that a command pays only for the records that it touches.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, hide_input_in_errors=True)

    @classmethod
    def parse(cls, value: object, code: Code = Code.INVALID_INPUT) -> Self:
        """Validates input from outside, and names each field that is wrong."""
        try:
            return cls.model_validate(value)
        except ValidationError as error:
            raise invalid(error, code) from None

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def invalid(error: ValidationError, code: Code) -> ValetkeyError:
    faults = [
        ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, ")]))
        for fault in error.errors()[:5]
    ]
    return ValetkeyError(code, "; ".join(faults) + ".")
