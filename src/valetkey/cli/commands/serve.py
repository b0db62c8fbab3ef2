"""`valetkey serve`."""

import sys
from typing import Annotated

from typer import Option

from valetkey.cli.layout import done, line
from valetkey.cli.links import link_view
from valetkey.cli.options import Verbose
from valetkey.cli.output import answer, say
from valetkey.cli.runner import open_wallet


def serve(
    port: Annotated[int, Option("--port", envvar="PORT", min=0, max=65535, description="0 takes a free one.")] = 4000,
    host: Annotated[str, Option("--host", metavar="ADDRESS", description="Where to listen.")] = "127.0.0.1",
    public_url: Annotated[
        str | None, Option("--public-url", metavar="URL", description="Where a reverse proxy or tunnel serves it.")
    ] = None,
    hosts: Annotated[
        list[str] | None, Option("--allow-host", metavar="NAME", description="A further name in the Host header.")
    ] = None,
    origins: Annotated[
        list[str] | None, Option("--allow-origin", metavar="URL", description="A web origin that may call the API.")
    ] = None,
    rate: Annotated[
        int, Option("--rate-limit", metavar="N", min=1, description="Requests a second for each token.")
    ] = 1000,
    verbose: Verbose = False,
) -> None:
    """Serve the HTTP API and run the worker, until stopped. It never asks for the passphrase."""
    from valetkey.core.runs import now
    from valetkey.core.times import format_moment
    from valetkey.server.config import Config
    from valetkey.server.running import run_server

    if sys.platform == "win32":
        from asyncio import run
    else:
        from uvloop import run

    config = Config.read(host, port, public_url, hosts or (), origins or (), rate)

    def report(text: str) -> None:
        say(line(f"{format_moment(now())}  {text}"))

    async def work() -> None:
        async with open_wallet(verbose=verbose, waiting=None) as wallet:
            await run_server(wallet, config, report, lambda purpose, link: say(link_view(purpose, link)))
            answer({"stopped": True}, done("The server has stopped"))

    run(work())
