"""MCP over streamable HTTP at /mcp, behind the same tokens and limits as the API."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from starlette.datastructures import Headers
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from valetkey.core.errors import Code
from valetkey.server.envelope import Refusal
from valetkey.server.routing import BearerOnly
from valetkey.server.service import Service, caller_of


@asynccontextmanager
async def serve_mcp(app: FastAPI, service: Service) -> AsyncIterator[None]:
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    from valetkey.mcp.service import Client, Context, ToolService

    def client_of(context: Context) -> Client:
        assert context.request is not None
        caller = caller_of(context.request)
        return Client(caller.name, caller.wallet)

    tools, config = ToolService(client_of), service.config
    # With no sessions, each request stands on its own token, and any server on the journal can answer it.
    manager = StreamableHTTPSessionManager(tools.server, stateless=True, json_response=True)

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        if Headers(scope=scope).get("origin") not in (None, config.public_url, *config.origins):
            raise Refusal(403, Code.UNAUTHORIZED, "invalid_origin", "Start the server with --allow-origin for it.")
        await manager.handle_request(scope, receive, send)

    app.router.routes.append(Route("/mcp", BearerOnly(answer), methods=["GET", "POST", "DELETE"], name="mcp"))
    async with manager.run():
        yield
        await tools.calls.settle()
