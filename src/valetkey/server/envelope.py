"""The JSON that every answer is wrapped in, and the status that goes with each error."""

from collections.abc import Mapping
from typing import Any, Generic, Literal, TypeVar

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from valetkey.core.errors import Code, ValetkeyError, unreached
from valetkey.wallet.reports import Across

T = TypeVar("T")
_CODES = {
    400: [Code.INVALID_INPUT],
    401: [Code.UNAUTHORIZED],
    403: [Code.POLICY_DENIED, Code.OUTSIDE_CONSENT, Code.OWNER_REQUIRED, Code.WRONG_PASSPHRASE],
    404: [Code.NOT_FOUND],
    409: [Code.IDEMPOTENCY_CONFLICT, Code.STALE_PLAN, Code.NONCE_CONFLICT, Code.CANCELLED, Code.NOT_SET_UP],
    429: [Code.RATE_LIMITED],
    500: [Code.INTERNAL_ERROR],
    502: [Code.WRONG_CHAIN, Code.MODEL_ERROR],
    503: [Code.NETWORK_ERROR, Code.BUSY, Code.STORAGE_ERROR, Code.INTERRUPTED],
    504: [Code.TIMEOUT],
}
_STATUS = {code: status for status, codes in _CODES.items() for code in codes}


class Ok(BaseModel, Generic[T]):
    ok: Literal[True]
    data: T


class Error(BaseModel):
    """Further fields depend on the code. A denial has `limit`, `left` and `frees_at`; a run's error has `run_id`."""

    model_config = ConfigDict(extra="allow")
    code: Code
    message: str
    hint: str | None = Field(description="What to do next.")


class Failed(BaseModel):
    ok: Literal[False]
    error: Error


# Not as `model`, which FastAPI would list under the media type of a route that streams.
_FAILED = {"application/json": {"schema": {"$ref": "#/components/schemas/Failed"}}}
FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"content": _FAILED, "description": "Refused. `error.code` says why."},
    "5XX": {
        "content": _FAILED,
        "description": "A node, a model or the journal did not answer, or a run is still open.",
    },
}


class Refusal(ValetkeyError):
    """An error in the HTTP request itself. Its message is a fixed word, and its hint names the cause."""

    def __init__(
        self, status: int, code: Code, message: str, hint: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(code, message, hint)
        self.status, self.headers = status, headers


def ok(data: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Declare the route's `response_model` as `Ok[...]`. The data is not validated a second time."""
    return Response(to_json({"ok": True, "data": data}), status, headers, "application/json")


def ok_across(data: Across) -> Response:
    """If a network is missing from it, it is an error, with the rest in `error.data`."""
    return failed(unreached(data.unreachable, data)) if data.unreachable else ok(data)


def failed(error: ValetkeyError, headers: Mapping[str, str] | None = None) -> Response:
    status = _STATUS.get(error.code, 422)
    if isinstance(error, Refusal):
        status, headers = error.status, error.headers
    return Response(to_json({"ok": False, "error": error.to_json()}), status, headers, "application/json")


def misshapen(cause: str, code: Code = Code.INVALID_INPUT) -> Refusal:
    return Refusal(422, code, "schema_validation_error", cause)
