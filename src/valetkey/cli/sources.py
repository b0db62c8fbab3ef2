"""The ways to give `valetkey run` its request: a sentence, JSON, a file or a sample."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.text import quoted

if TYPE_CHECKING:
    from valetkey.core.intents import IntentSpec

MAX_FILE_BYTES = 4_000_000
_SHIPPED_SAMPLES = Path(__file__).with_name("samples.json")
_EXAMPLE = '{"action": "send", "asset": "USDC", "amount": "2", "to": "alice"}'


def read_request(
    text: str | None,
    nl: str | None,
    intent: str | None,
    intent_file: str | None,
    sample_file: str | None,
    sample_index: int | None,
) -> str | IntentSpec:
    ways = {
        "a sentence": text,
        "--nl": nl,
        "--intent": intent,
        "--intent-file": intent_file,
        "a sample": sample_file if sample_index is None else sample_index,
    }
    given = [way for way, value in ways.items() if value is not None]
    if not given:
        raise ValetkeyError(Code.INVALID_INPUT, "What should be done?", 'Try `valetkey run "send 2 USDC to alice"`.')
    if len(given) > 1:
        raise ValetkeyError(Code.INVALID_INPUT, f"Give one request, not both {given[0]} and {given[1]}.")
    if intent is not None:
        return _intent(_json(intent, "--intent"), "--intent")
    if intent_file is not None:
        return _intent(_file(intent_file), quoted(intent_file))
    if given == ["a sample"]:
        return _sample(sample_file, sample_index or 0)
    return text or nl or ""


def _sample(file: str | None, index: int) -> str | IntentSpec:
    document = _file(str(_SHIPPED_SAMPLES) if file is None else file)
    samples = document.get("samples") if isinstance(document, dict) else document
    if not isinstance(samples, list) or not samples:
        raise ValetkeyError(
            Code.INVALID_INPUT, f"{quoted(file or '')} has no samples.", f"It is a JSON list, like [{_EXAMPLE}]."
        )
    if not 0 <= index < len(samples):
        raise ValetkeyError(Code.INVALID_INPUT, f"There is no sample {index}: they go from 0 to {len(samples) - 1}.")
    return samples[index] if isinstance(samples[index], str) else _intent(samples[index], f"Sample {index}")


def _intent(document: Any, source: str) -> IntentSpec:
    from valetkey.core.intents import IntentSpec

    if not isinstance(document, dict):
        raise ValetkeyError(Code.INVALID_INTENT, f"{source} is not one JSON object.", f"Write it like {_EXAMPLE}.")
    return IntentSpec.read(document)


def _file(name: str) -> Any:
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else Path(name).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ValetkeyError(Code.INVALID_INPUT, f"{quoted(name)} cannot be read: {error.strerror}.") from None
    if len(content) > MAX_FILE_BYTES:
        raise ValetkeyError(Code.INVALID_INPUT, f"{quoted(name)} is larger than {MAX_FILE_BYTES} bytes.")
    return _json(content, quoted(name))


def _json(content: str | bytes, source: str) -> Any:
    from valetkey.core.documents import read_json

    try:
        return read_json(content)
    except ValueError as error:
        raise ValetkeyError(
            Code.INVALID_INTENT, f"{source} is not valid JSON in UTF-8: {error}.", f"An intent is like {_EXAMPLE}."
        ) from None
