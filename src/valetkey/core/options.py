"""The settings that `valetkey config` changes."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from valetkey.core.amounts import parse_number
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.text import quoted, suggestion
from valetkey.core.times import format_duration, parse_duration


@dataclass(frozen=True)
class Option:
    meaning: str
    default: str | None = None
    parse: Callable[[str], str] = str.strip
    variable: str | None = None
    """The environment variable that outranks it."""
    secret: bool = False
    """Sealed in the vault, and never shown."""


def _percent(text: str) -> str:
    number = parse_number(text.strip().removesuffix("%"))
    if Decimal(number) > 50:
        raise ValetkeyError(Code.INVALID_INPUT, f"{number}% is above the most that is allowed, 50%.")
    return number


OPTIONS = {
    "wait": Option(
        "How long to wait for a receipt before the outcome is reported as open.",
        "2m",
        lambda text: format_duration(parse_duration(text)),
    ),
    "slippage": Option("How much worse than its quote a swap may turn out, in percent.", "0.5", _percent),
    "max_price_impact": Option("How far a swap may move the price, in percent.", "3", _percent),
    "model": Option('The model, as "provider:name".', variable="VALETKEY_MODEL"),
    "model_url": Option("The base URL of the model's server, where it is not the provider's own.", secret=True),
    "model_api_key": Option("The API key for the model.", variable="VALETKEY_MODEL_API_KEY", secret=True),
}


def option_name(text: str) -> str:
    name = text.strip().lower().replace("-", "_").replace(".", "_")
    if name not in OPTIONS:
        raise ValetkeyError(Code.NOT_FOUND, f"There is no setting {quoted(text)}.", suggestion(name, list(OPTIONS)))
    return name
