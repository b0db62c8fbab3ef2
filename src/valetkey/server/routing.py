"""Routes that read JSON exactly, and routes that only a bearer token opens."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response, Security
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import ConfigDict
from pydantic_core import to_json
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from valetkey.core.documents import read_json
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record
from valetkey.server.envelope import FAILURES, Refusal, misshapen
from valetkey.server.service import service_of

Handler = Callable[[Request], Coroutine[Any, Any, Response]]
Network = Annotated[str | None, Query(description="The network, if not the home's default.")]
Networks = Annotated[str | None, Query(description="Only this network, and not all.")]
_BEARER = HTTPBearer(scheme_name="token", description="From `valetkey access create`.", auto_error=False)


class Body(Record):
    """A request's. FastAPI makes pydantic warn about one whose schema is built late."""

    model_config = ConfigDict(defer_build=False)


class _ExactRequest(Request):
    document: Any = None

    async def json(self) -> Any:
        return self.document

    async def read(self) -> None:
        """Before FastAPI does, which would word every fault alike. It turns to `json` for what was read."""
        if body := await self.body():
            try:
                self.document = read_json(body)
                to_json(self.document)  # Refuses half a surrogate pair, which no text can be stored with.
            except ValueError as error:
                raise Refusal(400, Code.INVALID_INPUT, "invalid_json", f"The body is not JSON: {error}.") from None


class JsonRoute(APIRoute):
    """No float touches an amount, and a field that is given twice is refused."""

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def handler(request: Request) -> Response:
            exact = _ExactRequest(request.scope, request.receive)
            await exact.read()
            return await handle(exact)

        return handler


class BearerOnly:
    """Around an ASGI application. `caller_of` then tells it who asks."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)
        with service_of(request).admit(request) as scope["valetkey.caller"]:
            await self._app(scope, receive, send)


class _BearerRoute(JsonRoute):
    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] not in (self.methods or ()):
            raise no_route()
        # No browser sends a token unasked, so the content type guards nothing here, and `curl -d` may leave it wrong.
        others = [header for header in scope["headers"] if header[0] != b"content-type"]
        scope["headers"] = [*others, (b"content-type", b"application/json")]
        await BearerOnly(super().handle)(scope, receive, send)


def bearer_router(tag: str, prefix: str = "/api") -> APIRouter:
    """The token is checked before the body is read."""
    return APIRouter(
        prefix=prefix, tags=[tag], route_class=_BearerRoute, responses=FAILURES, dependencies=[Security(_BEARER)]
    )


def no_route() -> ValetkeyError:
    return Refusal(404, Code.NOT_FOUND, "not_found", "No route has that method and path. /docs lists them.")


def faults_of(errors: Any) -> Refusal:
    """Names the fields, and repeats none of their values."""
    faults = [
        f"{'.'.join(map(str, fault['loc']))[:120]}: {fault['msg'].removeprefix('Value error, ')}"
        for fault in errors[:5]
    ]
    return misshapen("; ".join(faults) + ".")
