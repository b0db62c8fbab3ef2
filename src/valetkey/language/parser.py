"""The way from a sentence to an intent: secrets, templates, words, phrases, clauses."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import IntentSpec
from valetkey.language.idioms import without_idioms
from valetkey.language.lexer import lex, lexicon_of
from valetkey.language.phrases import read_phrases
from valetkey.language.screening import screen
from valetkey.language.secrets import key_refusal, starknet_values
from valetkey.language.sentences import intent_of
from valetkey.language.templates import Template, match_templates
from valetkey.language.vocabulary import EVM_NETWORKS, Vocabulary

MAX_CHARACTERS = 8000


def parse(
    text: str, vocabulary: Vocabulary | None = None, templates: Sequence[Template] = (), now: datetime | None = None
) -> IntentSpec:
    """The one thing that the text can mean. Otherwise raises `ValetkeyError` with the question to ask.

    The error has the detail `unrecognised` only where the words were merely not understood. Times are counted from
    `now`, and read in its zone.
    """
    if len(text) > MAX_CHARACTERS:
        raise ValetkeyError(
            Code.INVALID_INTENT,
            f"The request has {len(text)} characters, and the limit is {MAX_CHARACTERS}.",
            "For a long list of payments, use `valetkey pay FILE.csv`.",
        )
    possible_keys = starknet_values(text)
    lexicon = lexicon_of(vocabulary)
    if text.count('"') == 2 and text[0] == text[-1] == '"':
        text = text[1:-1]
    try:
        intent = match_templates(text, templates, lexicon) if templates else None
        intent = intent or intent_of(read_phrases(screen(without_idioms(lex(text, lexicon)), text)), now)
    except ValetkeyError as error:
        if possible_keys:
            error.details.pop("unrecognised", None)
        raise
    if possible_keys and (intent.chain in EVM_NETWORKS or not possible_keys <= set(_addresses(intent))):
        raise key_refusal()
    return intent


def _addresses(intent: IntentSpec) -> Iterator[str]:
    for field in (intent.recipient, intent.asset_in, intent.asset_out, intent.target_protocol):
        yield (field or "").lower()
    for step in intent.steps:
        yield from _addresses(step)
