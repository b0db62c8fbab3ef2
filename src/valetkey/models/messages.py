"""What goes to a model and comes back, free of any provider's types."""

from dataclasses import dataclass
from typing import Any, Literal

from valetkey.core.documents import read_json
from valetkey.core.errors import Code, ValetkeyError


@dataclass(frozen=True)
class Turn:
    speaker: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class Offer:
    """A tool, as a model is told of it."""

    name: str
    description: str
    schema: dict[str, Any]


@dataclass(frozen=True)
class Call:
    call_id: str
    name: str
    json_text: str

    def arguments(self) -> dict[str, Any]:
        """Numbers keep their digits, and what is null or empty counts as left out."""
        try:
            given = read_json(self.json_text or "{}")
        except ValueError:
            given = None
        if not isinstance(given, dict):
            raise ValetkeyError(Code.INVALID_INPUT, "The arguments are not a JSON object.")
        return {name: value for name, value in given.items() if value not in (None, "")}
