"""Phrases that users add in a template file. A template must match the whole request."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from valetkey.core.documents import read_json
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import IntentSpec
from valetkey.core.record import Record
from valetkey.core.text import quoted
from valetkey.language.lexer import HAN, Lexicon, half_width, lex
from valetkey.language.money import read_money
from valetkey.language.numerals import CHINESE_NUMERALS
from valetkey.language.phrases import party_name
from valetkey.language.refusals import ask
from valetkey.language.words import Cursor, Kind

MAX_FILE_BYTES = 1_000_000
_SLOT = r"\{\s*(\w+)\s*\}"
_NUMBER = r"(?<![0-9.,])(?:[0-9]++(?:[.,][0-9]++)*+|\.[0-9]++)"
_NAME = rf"[@$]?[^\W{HAN}]++(?:[.-][^\W{HAN}]++)*+|[{HAN}]{{2,10}}?(?![{CHINESE_NUMERALS}])"
_SHAPES = {
    "amount": rf"{_NUMBER}(?:\s*+%|k\b|[百千万亿]++)?+|[{CHINESE_NUMERALS}点]++|all|half|全部|所有|一半",
    "slippage": rf"{_NUMBER}%?",
    **dict.fromkeys(("asset", "address", "chain"), _NAME),
}
_LowerCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_Value = str | bool | int | float | None


class Slot(Record):
    type: Annotated[Literal["amount", "asset", "address", "chain", "slippage"], _LowerCase]
    aliases: dict[str, str | list[str]] = Field(default_factory=dict)
    """From a word to its value, or from a value to a list of its words."""
    required: bool = False
    description: str | None = None

    @cached_property
    def meanings(self) -> dict[str, str]:
        pairs = (
            (word, key if isinstance(value, list) else value)
            for key, value in self.aliases.items()
            for word in (value if isinstance(value, list) else [key])
        )
        return {half_width(word).strip().lower(): value for word, value in pairs if word.strip()}

    def read(self, text: str, lexicon: Lexicon) -> str | None:
        """None if the text is no value of this type. A word like "nobody" is never a name."""
        if text.lower() in self.meanings:
            return self.meanings[text.lower()]
        words = lex(text, lexicon)
        word = words[0]
        if self.type in ("amount", "slippage"):
            cursor = Cursor(words)
            amount = read_money(cursor, None).amount if word.kind in (Kind.NUMBER, Kind.ALL, Kind.FRACTION) else None
            if cursor.peek().kind != Kind.END or amount is None:
                return None
            return amount.rstrip("%") if self.type == "slippage" else amount if amount != "0" else None
        if len(words) > 1:
            return None
        if word.kind == Kind.ADDRESS and self.type != "chain":
            return party_name(word)
        if self.type == "address":
            return party_name(word) if word.is_contact or word.kind in (Kind.NAME, Kind.WORD, Kind.PROTOCOL) else None
        return str(word.value) if word.kind == (Kind.ASSET if self.type == "asset" else Kind.NETWORK) else None


class Template(Record):
    id: str = Field(min_length=1)
    intent_type: str | None = None
    language: str | None = None
    description: str | None = None
    patterns: tuple[Annotated[str, Field(min_length=1, max_length=300)], ...] = Field(min_length=1)
    slots: dict[str, Slot] = Field(default_factory=dict, max_length=10)
    mapping: dict[str, _Value] = Field(default_factory=dict)
    defaults: dict[str, _Value | dict[str, _Value]] = Field(default_factory=dict)
    """For a slot that a pattern leaves out, or for a field of the intent."""
    confidence: float = Field(default=1, ge=0, le=1)

    @model_validator(mode="after")
    def _accounts_for_every_slot(self) -> Self:
        mapped = {name for value in self.mapping.values() for name in re.findall(_SLOT, str(value))}
        for pattern in self.patterns:
            names = re.findall(_SLOT, pattern)
            if unknown := (set(names) | mapped) - self.slots.keys():
                raise ValueError(f"the slot {quoted(min(unknown))} is not listed in `slots`")
            if unused := set(names) - mapped:
                raise ValueError(f"the slot {quoted(min(unused))} is not used in `mapping`, so its words would be lost")
            if lacking := {name for name, slot in self.slots.items() if slot.required} - {*names, *self.defaults}:
                raise ValueError(f"the slot {quoted(min(lacking))} is required, and {quoted(pattern)} lacks it")
            if len(set(names)) < len(names) or not pattern.strip():
                raise ValueError(f"the pattern {quoted(pattern)} is empty or uses a slot twice")
        for path in (*self.mapping, *(self.defaults.keys() - self.slots.keys())):
            if path.split(".")[0] not in (*IntentSpec.model_fields, "action", "asset", "to"):
                raise ValueError(f"{quoted(path)} is not a field of an intent")
        if not (self.intent_type or self.mapping.keys() & {"action_type", "action"}):
            raise ValueError("give `intent_type`, or `action_type` in `mapping`")
        return self

    @cached_property
    def _expressions(self) -> list[tuple[re.Pattern[str], list[str]]]:
        return [(self._compile(pattern), re.findall(_SLOT, pattern)) for pattern in self.patterns]

    def _compile(self, pattern: str) -> re.Pattern[str]:
        pieces = []
        for at, piece in enumerate(re.split(_SLOT, half_width(pattern).rstrip(" .!。"))):
            if at % 2:
                slot = self.slots[piece]
                aliases = sorted(slot.meanings, key=len, reverse=True)
                pieces.append(f"({'|'.join([*map(re.escape, aliases), _SHAPES[slot.type]])})")
            else:
                pieces += map(re.escape, piece.split())
        # A space is optional, except where leaving it out would cut a word or a number in two.
        gap = r"(?:\s++|(?<![a-z])(?<![0-9])|(?![a-z0-9])|(?<=[0-9])(?=[a-z])|(?<=[a-z])(?=[0-9]))"
        return re.compile(f"(?>{gap})".join(pieces), re.IGNORECASE)

    def match(self, text: str, lexicon: Lexicon) -> IntentSpec | None:
        for expression, names in self._expressions:
            if found := expression.fullmatch(text):
                values = {name: self.slots[name].read(found[at + 1], lexicon) for at, name in enumerate(names)}
                if None not in values.values():
                    return self._intent({**self.defaults, **values})
        return None

    def _intent(self, values: dict[str, Any]) -> IntentSpec:
        paths: dict[str, Any] = {path: value for path, value in self.defaults.items() if path not in self.slots}
        for path, value in self.mapping.items():
            if not isinstance(value, str):
                paths[path] = value
            elif all(values.get(name) is not None for name in re.findall(_SLOT, value)):
                paths[path] = re.sub(_SLOT, lambda slot: str(values[slot[1]]), value)
        fields: dict[str, Any] = {} if "action" in paths else {"action_type": self.intent_type}
        for path, given in paths.items():
            field, _, inner = path.partition(".")
            known = fields.get(field)
            fields[field] = {**(known if isinstance(known, dict) else {}), inner: given} if inner else given
        return IntentSpec.read(fields)


class _File(Record):
    version: str | int | None = None
    description: str | None = None
    templates: tuple[Template, ...] = Field(max_length=500)

    @model_validator(mode="after")
    def _has_distinct_ids(self) -> Self:
        ids = [template.id for template in self.templates]
        if twice := [name for name in ids if ids.count(name) > 1]:
            raise ValueError(f"two templates have the id {quoted(twice[0])}")
        return self


def load_templates(path: str | os.PathLike[str]) -> tuple[Template, ...]:
    name = quoted(Path(path).name)
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than {MAX_FILE_BYTES} bytes")
        return _File.parse(read_json(content)).templates
    except OSError as error:
        raise ValetkeyError(Code.INVALID_INPUT, f"The template file {name} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError, ValetkeyError) as error:
        raise ValetkeyError(
            Code.INVALID_INPUT,
            f"{name} is not a template file: {str(error).rstrip('.')}.",
            'It is JSON in UTF-8, like {"templates": [...]}.',
        ) from None


def match_templates(typed: str, templates: Sequence[Template], lexicon: Lexicon) -> IntentSpec | None:
    """The reading of the most confident template that matches."""
    text = half_width(typed).strip().rstrip(".!。 ")
    matches = [(template, intent) for template in templates if (intent := template.match(text, lexicon))]
    if not matches:
        return None
    best, reading = max(matches, key=lambda match: match[0].confidence)
    for other, intent in matches:
        if other.confidence == best.confidence and intent != reading:
            raise ask(f"The templates {quoted(best.id)} and {quoted(other.id)} read this differently. Which one?")
    return reading
