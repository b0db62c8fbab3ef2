"""What MCP adds to a send, over stdio and over HTTP, and what alerts add. The contestants take turns."""

import json
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from itertools import count
from secrets import token_hex

from anyio.from_thread import start_blocking_portal

from benchmarks.rig import missed, report, timed, wallet_rig
from benchmarks.send import Sender, race, valetkey
from tests.alerts.support import Receiver
from tests.mcp.clients import by_hand, message, over_http, over_stdio, transfer
from tests.server.serving import serving
from valetkey.testing import PASSPHRASE

TOOL = "erc20_transfer"
_META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
_numbers = count(1)


def sender(call: Callable[[dict], dict]) -> Sender:
    def pay() -> None:
        assert call(transfer("2", idempotency_key=token_hex()))["status"] == "done"

    def send(times: int) -> list[float]:
        return [timed(pay) for _ in range(times)]

    send(20)
    return send


def bare(ask: Callable[[dict], dict], **params: object) -> Sender:
    """With a client that only writes and reads JSON, so that the time is the server's."""

    def call(arguments: dict) -> dict:
        request = message("tools/call", {"name": TOOL, "arguments": arguments, **params}, next(_numbers))
        return ask(request)["structuredContent"]

    return sender(call)


def posting(stack: ExitStack, url: str, token: str, version: str) -> Callable[[dict], dict]:
    connection = stack.enter_context(closing(HTTPConnection(url.removeprefix("http://"))))
    headers = {
        "Authorization": f"Bearer {token}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "Mcp-Protocol-Version": version,
        "Mcp-Method": "tools/call",
        "Mcp-Name": TOOL,
    }

    def ask(request: dict) -> dict:
        connection.request("POST", "/mcp", json.dumps(request).encode(), headers)
        return json.load(connection.getresponse())["result"]

    return ask


def with_sdk(stack: ExitStack, opening: object) -> Sender:
    portal = stack.enter_context(start_blocking_portal())
    client = stack.enter_context(portal.wrap_async_context_manager(opening))
    return sender(lambda arguments: portal.call(client.call_tool, TOOL, arguments).structured_content)


def compare(senders: dict[str, Sender], has_target: bool = True) -> None:
    medians = race(senders, 40, 5)
    python = medians.pop("Python")
    for name, ms in medians.items():
        figures = f"{ms:.1f} ms, and {python:.1f} ms in Python: {ms - python:+.1f} ms"
        report(name, figures, *(("3 ms more at most", ms - python <= 3) if has_target else ()))


def main() -> None:
    with wallet_rig() as (sandbox, stack):
        owner = sandbox.open(owner=True, passphrase=PASSPHRASE)
        token, url = owner.create_access("agent", "bot").token, stack.enter_context(serving(sandbox.home)).url
        python = {"Python": valetkey(sandbox, sandbox.devnet.rpc_url)}
        stdio = bare(stack.enter_context(by_hand(sandbox.home)).ask)
        http = bare(posting(stack, url, token, "2026-07-28"), _meta=_META)
        older = bare(posting(stack, url, token, "2025-11-25"))
        compare({**python, "A send over stdio": stdio, "Over HTTP": http, "Over HTTP, protocol of 2025": older})
        clients = {"stdio": over_stdio(sandbox.home), "HTTP": over_http(url, token)}
        with ExitStack() as inner:
            timed_too = {f"With the SDK's client, {name}": with_sdk(inner, each) for name, each in clients.items()}
            compare({**python, **timed_too}, has_target=False)
        silent = stack.enter_context(Receiver())
        silent.statuses = [None]
        owner.add_alert_target(silent.url)
        compare({**python, "Over stdio, with a silent alert target": stdio})


if __name__ == "__main__":
    main()
    sys.exit(bool(missed))
