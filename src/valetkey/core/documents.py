"""Reading JSON that a person wrote."""

import json
import re
from decimal import Decimal
from typing import Any

from valetkey.core.text import quoted


def read_json(content: str | bytes) -> Any:
    """Raises `ValueError`, also for a field that is given twice."""
    try:
        return json.loads(content, parse_float=_exact, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _exact(number: str) -> str:
    """Fractions stay text, so that no float touches an amount."""
    return f"{Decimal(number):f}" if re.fullmatch(r"[-0-9.]+[eE][-+]?[0-9]{1,2}", number) else number


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"{quoted(key)} is given twice")
        fields[key] = value
    return fields
