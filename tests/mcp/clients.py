"""The SDK's own client, connected to the real processes, and the same server spoken to by hand."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def environment(home, **variables):
    """No passphrase is within its reach."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("VALETKEY_")}
    return {**kept, "VALETKEY_HOME": str(home), **variables}


def over_stdio(home, key="bot", mode="auto", **variables):
    arguments = ["-m", "valetkey", "mcp", "--key", key]
    return Client(
        StdioServerParameters(command=sys.executable, args=arguments, env=environment(home, **variables)), mode=mode
    )


@asynccontextmanager
async def over_http(url, token, mode="auto"):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


def transfer(amount, to="alice", **more):
    return {"token_address": "USDC", "to": to, "amount": amount, **more}


async def answer(client, tool, arguments=None):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def failure(client, tool, arguments=None):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return json.loads(result.content[0].text)


def message(method, params=None, number=None):
    return {"jsonrpc": "2.0", "method": method, "params": params or {}, **({} if number is None else {"id": number})}


def paying(number, amount):
    return message("tools/call", {"name": "erc20_transfer", "arguments": transfer(amount)}, number)


class ByHand:
    def __init__(self, process):
        self.process = process

    def tell(self, *messages):
        self.process.stdin.write("".join(json.dumps(each) + "\n" for each in messages))
        self.process.stdin.flush()

    def ask(self, *messages):
        self.tell(*messages)
        return json.loads(self.process.stdout.readline())["result"]


@contextmanager
def by_hand(home, **variables):
    command, pipe = [sys.executable, "-m", "valetkey", "mcp"], subprocess.PIPE
    with subprocess.Popen(command, env=environment(home, **variables), stdin=pipe, stdout=pipe, text=True) as process:
        try:
            server = ByHand(process)
            server.ask(message("initialize", HELLO, 0))
            server.tell(message("notifications/initialized"))
            yield server
            process.stdin.close()
            assert process.wait(60) == 0
        finally:
            process.kill()
