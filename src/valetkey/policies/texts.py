"""Policies and their parameters, as an owner types them."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from valetkey.abilities import Reader
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import Name
from valetkey.core.text import quoted
from valetkey.core.tokens import Amount

MAX_ITEMS = 1000
_NEXT_PARAMETER = re.compile(r"[,;](?=\s*[\w-]+\s*=)")
_PIECE = re.compile(r"\b[0-9]+(?:,[0-9]+)+|.", re.DOTALL)
_AMOUNT = re.compile(r"\s*([0-9.,]{1,99}?)\s*(0x[0-9a-fA-F]+|[^\s0-9.,]\S{0,99})?\s*")


def _items(value: object) -> object:
    """Splits at commas, but for those inside a signature or a number."""
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        return value
    items: list[list[str]] = []
    for text in texts:
        items.append([])
        depth = 0
        for piece in _PIECE.findall(text):
            depth += (piece == "(") - (piece == ")")
            if piece == "," and not depth:
                items.append([])
            else:
                items[-1].append(piece)
    return [item for pieces in items if (item := "".join(pieces).strip())]


Texts = Annotated[tuple[Name, ...], BeforeValidator(_items), Field(min_length=1, max_length=MAX_ITEMS)]
"""For a parameter that is a list. It also takes one text with commas."""


def read_policies(texts: Iterable[str]) -> dict[str, dict[str, Any] | None]:
    """Each is "NAME", "NAME:PARAM=VALUE,PARAM=VALUE" or "NAME:none". A parameter that is repeated becomes a list."""
    found: dict[str, dict[str, list[str]]] = {}
    removed = set()
    for text in texts:
        name, _, settings = (part.strip() for part in text.partition(":"))
        if settings.lower() == "none":
            removed.add(name.lower())
            continue
        values = found.setdefault(name.lower(), {})
        for setting in _NEXT_PARAMETER.split(settings) if settings else ():
            parameter, equals, value = (part.strip() for part in setting.partition("="))
            if not (parameter and equals and value):
                raise ValetkeyError(
                    Code.INVALID_INPUT,
                    f"{quoted(text)} does not give a policy's parameter a value.",
                    'Write it like "send-counter-limit:max_sends=10,window=1h". `valetkey policy list` shows them.',
                )
            values.setdefault(parameter.replace("-", "_"), []).append(value)
    if both := removed & found.keys():
        raise ValetkeyError(Code.INVALID_INPUT, f"The policy {quoted(min(both))} is both set and removed.")
    return dict.fromkeys(removed) | {
        name: {parameter: given[0] if len(given) == 1 else given for parameter, given in values.items()}
        for name, values in found.items()
    }


async def read_amount(chain: Reader, text: str, default_token: str | None = None) -> Amount:
    """Like "50 USDC"."""
    match = _AMOUNT.fullmatch(text)
    if not match or not (symbol := match[2] or default_token):
        raise ValetkeyError(
            Code.INVALID_INPUT, f"{quoted(text)} is not an amount of a token.", 'Write it like "50 USDC".'
        )
    token = await chain.token(symbol)
    return token.amount(token.units(match[1]))
