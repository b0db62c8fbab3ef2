"""The settings that `valetkey config` changes."""

import re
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


MODEL_PROVIDERS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}


def _model(text: str) -> str:
    provider, _, name = (part.strip() for part in text.partition(":"))
    if provider.lower() not in MODEL_PROVIDERS or not name:
        raise ValetkeyError(
            Code.INVALID_INPUT,
            'A model is named like "openai:NAME" or "anthropic:NAME".',
            'For an OpenAI-compatible server, use "openai:NAME" and set model_url.',
        )
    return f"{provider.lower()}:{name}"


def _model_url(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#]+\S*", text.strip(), re.IGNORECASE):
        raise ValetkeyError(Code.INVALID_INPUT, "The model's URL is not an http:// or https:// URL.")
    return text.strip()


OPTIONS = {
    "wait": Option(
        "How long to wait for a receipt before the outcome is reported as open.",
        "2m",
        lambda text: format_duration(parse_duration(text)),
    ),
    "slippage": Option("How much worse than its quote a swap may turn out, in percent.", "0.5", _percent),
    "max_price_impact": Option("How far a swap may move the price, in percent.", "3", _percent),
    "model": Option('The model, as "provider:name".', parse=_model, variable="VALETKEY_MODEL"),
    "model_url": Option("The base URL of the model's server, if not the provider's.", parse=_model_url, secret=True),
    "model_api_key": Option("The API key for the model.", variable="VALETKEY_MODEL_API_KEY", secret=True),
}


def option_name(text: str) -> str:
    name = text.strip().lower().replace("-", "_").replace(".", "_")
    if name not in OPTIONS:
        raise ValetkeyError(Code.NOT_FOUND, f"There is no setting {quoted(text)}.", suggestion(name, list(OPTIONS)))
    return name
