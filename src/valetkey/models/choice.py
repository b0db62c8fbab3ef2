"""Which model to ask, and where."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING, Self

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.options import MODEL_PROVIDERS, OPTIONS

if TYPE_CHECKING:
    from valetkey.models.connection import Connection


@dataclass(frozen=True)
class ModelChoice:
    provider: str
    name: str
    url: str = field(repr=False)
    api_key: str | None = field(repr=False)

    @classmethod
    def configured(cls, option: Callable[[str], str | None]) -> Self | None:
        """From a home's settings alone: the providers' own environment variables choose no host and no key."""
        if not (model := option("model")):
            return None
        provider, _, name = OPTIONS["model"].parse(model).partition(":")
        api_key = (option("model_api_key") or "").strip()
        return cls(provider, name, option("model_url") or MODEL_PROVIDERS[provider], api_key or None)

    def connect(self) -> AbstractAsyncContextManager["Connection"]:
        if not (find_spec("pydantic_ai") and find_spec(self.provider)):
            raise ValetkeyError(
                Code.NOT_SET_UP,
                "A model is set, and pydantic-ai or its provider's library is not installed.",
                "Install the `models` extra: `pip install '.[models]'` in Valetkey's folder.",
            )
        if self.url == MODEL_PROVIDERS[self.provider] and not self.api_key:
            raise ValetkeyError(
                Code.NOT_SET_UP,
                f"{self.provider} needs an API key.",
                "Set VALETKEY_MODEL_API_KEY, or the setting model_api_key. For a local server, set model_url.",
            )
        if self.api_key and not (self.api_key.isascii() and self.api_key.isprintable()):
            raise ValetkeyError(Code.INVALID_INPUT, "The model's API key holds a character that no key has.")
        from valetkey.models.connection import connect

        return connect(self)
