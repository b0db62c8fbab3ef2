"""Requests to a model through pydantic-ai.

Only its direct API is used. Its `Agent` prints a banner and asks its makers' server for updates.
"""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from urllib.parse import urlsplit

import httpx2
from pydantic_ai import messages as parts
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.options import MODEL_PROVIDERS
from valetkey.core.record import Record
from valetkey.models.choice import ModelChoice
from valetkey.models.messages import Call, Offer, Turn

REPLY_SECONDS = 180
MAX_REPLY_TOKENS = 4096
MAX_REPLY_CHARACTERS = 40_000
_CONNECT_SECONDS = 10
_RETRIES = 1
_NO_KEY = "none"
_LIBRARY_LOGS = ("httpx2", "openai._base_client", "anthropic._base_client")
_HINTS = {
    401: "Check the setting model_api_key.",
    403: "Check the setting model_api_key.",
    404: "Check the settings model and model_url.",
    429: "Try again later.",
}


@asynccontextmanager
async def connect(choice: ModelChoice) -> AsyncIterator["Connection"]:
    # A redirect, or a proxy from the environment, would take the user's words to a host that they did not choose.
    timeout = httpx2.Timeout(REPLY_SECONDS, connect=_CONNECT_SECONDS)
    host = urlsplit(choice.url).hostname or ""

    def hides_url(record: logging.LogRecord) -> bool:
        return host not in record.getMessage().lower()

    async with AsyncExitStack() as stack:
        # The libraries log each request's URL, which may hold a key.
        for log in map(logging.getLogger, _LIBRARY_LOGS):
            log.addFilter(hides_url)
            stack.callback(log.removeFilter, hides_url)
        client = httpx2.AsyncClient(follow_redirects=False, trust_env=False, timeout=timeout)
        http = await stack.enter_async_context(client)
        yield Connection(_anthropic(choice, http) if choice.provider == "anthropic" else _openai(choice, http))


def _openai(choice: ModelChoice, http: httpx2.AsyncClient) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    client = AsyncOpenAI(base_url=choice.url, api_key=choice.api_key or _NO_KEY, http_client=http, max_retries=_RETRIES)
    if choice.url == MODEL_PROVIDERS["openai"]:
        return OpenAIChatModel(choice.name, provider=OpenAIProvider(openai_client=client))
    return OpenAIChatModel(choice.name, provider=OpenAICompatibleProvider("compatible", openai_client=client))


def _anthropic(choice: ModelChoice, http: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    key = choice.api_key or _NO_KEY
    client = AsyncAnthropic(base_url=choice.url, api_key=key, http_client=http, max_retries=_RETRIES)
    return AnthropicModel(choice.name, provider=AnthropicProvider(anthropic_client=client))


class Connection:
    def __init__(self, model: Model) -> None:
        self._model = model

    def converse(self, instructions: str, turns: Sequence[Turn], offers: Sequence[Offer]) -> "Conversation":
        return Conversation(self._model, instructions, turns, offers)


class Conversation:
    def __init__(self, model: Model, instructions: str, turns: Sequence[Turn], offers: Sequence[Offer]) -> None:
        self._model = model
        self._messages: list[parts.ModelMessage] = [parts.ModelRequest([parts.SystemPromptPart(instructions)])]
        for turn in turns:
            if turn.speaker == "user":
                self._messages.append(parts.ModelRequest([parts.UserPromptPart(turn.text)]))
            else:
                self._messages.append(parts.ModelResponse([parts.TextPart(turn.text)]))
        # A strict schema makes every field required, and a model then invents the optional ones.
        tools = [
            ToolDefinition(name=o.name, description=o.description, parameters_json_schema=o.schema, strict=False)
            for o in offers
        ]
        self._parameters = ModelRequestParameters(function_tools=tools)
        self.calls: list[Call] = []
        """Those of the latest reply. Each needs an `answer` before the next."""

    async def reply(self) -> AsyncGenerator[str]:
        """Asks the model, and gives its text as it comes."""
        deadline, size = asyncio.get_running_loop().time() + REPLY_SECONDS, 0
        request = model_request_stream(
            self._model,
            self._messages,
            model_settings={"max_tokens": MAX_REPLY_TOKENS},
            model_request_parameters=self._parameters,
            instrument=False,
        )
        try:
            async with AsyncExitStack() as stack:
                async with asyncio.timeout_at(deadline):
                    stream = await stack.enter_async_context(request)
                events = aiter(stream)
                while True:
                    async with asyncio.timeout_at(deadline):
                        if (event := await anext(events, None)) is None:
                            break
                    text, length = _content(event)
                    if (size := size + length) > MAX_REPLY_CHARACTERS:
                        raise _failure(f"The model's reply is longer than {MAX_REPLY_CHARACTERS} characters.")
                    if text:
                        yield text
                response = stream.get()
        except ValetkeyError:
            raise
        # The libraries pass on whatever a malformed reply makes them raise, and their messages quote URLs and keys.
        except Exception as error:  # noqa: BLE001
            raise _worded(error) from None
        self._messages.append(response)
        self.calls = [Call(call.tool_call_id, call.tool_name, _json_of(call)) for call in response.tool_calls]

    async def whole_reply(self) -> str:
        return "".join([text async for text in self.reply()])

    def answer(self, call: Call, result: Record) -> None:
        content = result.model_dump_json(exclude_none=True)
        self._messages.append(parts.ModelRequest([parts.ToolReturnPart(call.name, content, call.call_id)]))


def _json_of(call: parts.ToolCallPart) -> str:
    return call.args if isinstance(call.args, str) else json.dumps(call.args or {})


def _content(event: parts.ModelResponseStreamEvent) -> tuple[str, int]:
    """The text that is meant for the user, and the size of all that the event adds."""
    match event:
        case parts.PartStartEvent(part=parts.TextPart(content=text)):
            return text, len(text) + 1
        case parts.PartDeltaEvent(delta=parts.TextPartDelta(content_delta=text)):
            return text, len(text) or 1
        case parts.PartStartEvent(part=parts.ToolCallPart(args=arguments)):
            return "", len(str(arguments))
        case parts.PartDeltaEvent(delta=parts.ToolCallPartDelta(args_delta=arguments)):
            return "", len(str(arguments))
    return "", 1


def _worded(error: Exception) -> ValetkeyError:
    from pydantic_ai.exceptions import ModelConnectionError, ModelHTTPError

    if 300 <= getattr(error.__cause__, "status_code", 0) < 400:
        return _failure("The model's server answered with a redirect, which is not followed.", _HINTS[404])
    if isinstance(error, ModelHTTPError):
        return _failure(f"The model's server answered with HTTP {error.status_code}.", _HINTS.get(error.status_code))
    if isinstance(error, TimeoutError):
        return _failure(f"The model did not finish its reply in {REPLY_SECONDS} seconds.")
    if isinstance(error, ModelConnectionError | httpx2.TransportError):
        return _failure("The model's server cannot be reached.", "Check that it runs, and the setting model_url.")
    return _failure(f"The model's reply cannot be read ({type(error).__name__}).", _HINTS[404])


def _failure(message: str, hint: str | None = None) -> ValetkeyError:
    return ValetkeyError(Code.MODEL_ERROR, message, hint)
