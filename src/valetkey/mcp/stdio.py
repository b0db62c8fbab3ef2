"""MCP over standard input and output, for one client that acts as one key."""

import asyncio

from mcp.server.stdio import stdio_server

from valetkey.mcp.service import Client, ToolService
from valetkey.wallet import AsyncWallet
from valetkey.wallet.alerts import run_alerts
from valetkey.wallet.guest import GuestWallet
from valetkey.wallet.schedules import follow_nodes

_UNREAD_SECONDS = 5
_GRACE_SECONDS = 1.5
"""For the last alerts. A client waits about two seconds for its server to end."""


async def serve_stdio(wallet: AsyncWallet) -> None:
    """Until the client closes either stream."""
    client, stop = Client("stdio", GuestWallet(wallet, await wallet.acting_key() or "")), asyncio.Event()
    tools = ToolService(lambda _: client)
    async with asyncio.TaskGroup() as tasks:
        following = tasks.create_task(follow_nodes(wallet))
        tasks.create_task(run_alerts(wallet, stop, _GRACE_SECONDS))
        try:
            async with stdio_server() as (reading, writing):
                await tools.server.run(reading, writing, tools.server.create_initialization_options())
        except* OSError:
            tools.calls.lose_latest(_UNREAD_SECONDS)
        await tools.calls.settle()
        following.cancel()
        stop.set()
