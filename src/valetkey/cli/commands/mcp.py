"""`valetkey mcp`."""

import signal
import sys

from valetkey.cli.options import Key, Network, Verbose
from valetkey.cli.runner import open_wallet


def mcp(key: Key = None, network: Network = None, verbose: Verbose = False) -> None:
    """Serve one key's tools to an MCP client over stdio, and send alerts. It never asks for the passphrase."""
    from valetkey.mcp.stdio import serve_stdio

    if sys.platform == "win32":
        from asyncio import run
    else:
        from uvloop import run

    async def work() -> None:
        async with open_wallet(network=network, key=key, verbose=verbose, waiting=None) as wallet:
            await serve_stdio(wallet)

    # The SDK reads in a thread that nothing but input can wake, and the journal loses nothing to a sudden end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    run(work())
