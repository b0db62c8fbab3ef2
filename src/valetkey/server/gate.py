"""What every request passes first: the Host check, CORS and the size limit. Errors leave here in the envelope."""

import asyncio
import logging
import time
from traceback import extract_tb

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from valetkey.core.errors import Code, ValetkeyError
from valetkey.server.envelope import Refusal, failed
from valetkey.server.service import Service

MAX_BODY_BYTES = 1_000_000
BODY_SECONDS = 30
_UNLESS_SET = {
    b"cache-control": b"no-store",
    b"content-security-policy": b"default-src 'none'; frame-ancestors 'none'",
    b"referrer-policy": b"no-referrer",
    b"x-content-type-options": b"nosniff",
}
_EXPOSED = b"Location, Retry-After, Content-Disposition, Mcp-Session-Id"
log = logging.getLogger("valetkey")


class Gate:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        scope["valetkey.service"] = self._service
        headers, began_at, has_begun = Headers(scope=scope), time.perf_counter(), False
        origin = headers.get("origin", "")
        added = _UNLESS_SET
        if origin in self._service.config.origins:
            added = added | {b"access-control-allow-origin": origin.encode(), b"vary": b"Origin"}
            added[b"access-control-expose-headers"] = _EXPOSED

        async def answer(message: Message) -> None:
            nonlocal has_begun
            if message["type"] == "http.response.start":
                has_begun, own = True, list(message.get("headers", ()))
                names = {name for name, _ in own}
                message["headers"] = own + [pair for pair in added.items() if pair[0] not in names]
                route = getattr(scope.get("route"), "name", None) or "other"
                self._service.metrics.count(route, message["status"], time.perf_counter() - began_at)
            await send(message)

        try:
            app = self._handler(scope["method"], headers, is_listed=added is not _UNLESS_SET)
            await app(scope, _limited(receive), answer)
        except ClientDisconnect:
            pass
        except asyncio.CancelledError:
            if not self._service.stopping.is_set():
                raise
            if not has_begun:
                hint = "What was sent can still land. Ask again with the same idempotency key."
                await failed(ValetkeyError(Code.INTERRUPTED, "The server is stopping.", hint))(scope, receive, answer)
        except Exception as error:  # noqa: BLE001 - its words could hold a secret, so only its place is logged
            known = error if isinstance(error, ValetkeyError) else _unexpected(error)
            if not has_begun:
                await failed(known)(scope, receive, answer)

    def _handler(self, method: str, headers: Headers, is_listed: bool) -> ASGIApp:
        if not self._service.config.answers_to(headers.get("host", "")):
            hint = "The server does not answer to that name. Start it with --public-url or --allow-host."
            raise Refusal(400, Code.INVALID_INPUT, "invalid_host", hint)
        if method == "OPTIONS":
            preflight = {
                "Access-Control-Allow-Methods": "GET, POST, DELETE, OPTIONS",
                "Access-Control-Allow-Headers": headers.get("access-control-request-headers", "Authorization"),
                "Access-Control-Max-Age": "600",
            }
            return Response(status_code=204, headers=preflight if is_listed else None)
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            raise _too_large()
        return self._app


def _limited(receive: Receive) -> Receive:
    """A chunked body states no length, and any body may trickle in."""
    size, is_whole, give_up_at = 0, False, asyncio.get_running_loop().time() + BODY_SECONDS

    async def limited() -> Message:
        nonlocal size, is_whole
        if is_whole:
            return await receive()
        try:
            async with asyncio.timeout_at(give_up_at):
                message = await receive()
        except TimeoutError:
            raise Refusal(408, Code.INVALID_INPUT, "request_timeout", f"Send the body in {BODY_SECONDS} s.") from None
        size, is_whole = size + len(message.get("body", b"")), not message.get("more_body")
        if size > MAX_BODY_BYTES:
            raise _too_large()
        return message

    return limited


def _too_large() -> Refusal:
    return Refusal(413, Code.INVALID_INPUT, "payload_too_large", f"A body has at most {MAX_BODY_BYTES} bytes.")


def _unexpected(error: Exception) -> ValetkeyError:
    frames = [f"{frame.filename}:{frame.lineno}" for frame in extract_tb(error.__traceback__)[-4:]]
    log.error("A request met an unexpected %s at %s", type(error).__name__, " > ".join(frames))
    hint = "The server's log says where. Look at the runs before you pay again."
    return ValetkeyError(Code.INTERNAL_ERROR, "internal_error", hint)
