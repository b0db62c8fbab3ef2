"""Opening the wallet for a command."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from typing import TYPE_CHECKING

from typer import Exit

from valetkey.cli import output, progress, prompts
from valetkey.cli.layout import FAINT, line

if TYPE_CHECKING:
    from valetkey.core.networks import Network
    from valetkey.wallet import AsyncWallet


@asynccontextmanager
async def open_wallet(
    *,
    network: str | None = None,
    key: str | None = None,
    owner: bool = False,
    verbose: bool = False,
    waiting: str | None = "Working",
    passphrase: Callable[[], str] = prompts.passphrase,
) -> AsyncIterator[AsyncWallet]:
    """Answer inside the block: a run whose answer cannot be written is then kept for the caller's retry.

    `waiting` is the spinner's text. A command that goes on running gives None.
    """
    if waiting:
        progress.begin(waiting)
    try:
        from valetkey.core.runs import Run, RunError
        from valetkey.wallet import AsyncWallet

        _show_logs(verbose)
        async with AsyncWallet.open(key, network, None, owner, passphrase if owner else None, _reporter()) as wallet:
            try:
                try:
                    yield wallet
                except RunError as error:
                    output.refuse(error)
                    raise Exit(error.exit_code) from None
            except output.Undelivered as lost:
                run = lost.data.run if isinstance(lost.data, RunError) else lost.data
                if isinstance(run, Run):
                    await wallet.undelivered(run)
                raise
    finally:
        progress.end()


def resolve_network(name: str | None) -> Network:
    """The one named, or else this home's default."""
    from valetkey.engine.home import Home

    with closing(Home()) as home:
        return home.network(name, home.settings())


def _reporter() -> Callable[[str], None]:
    """Prints each step once. A step that only counts up stays on the spinner."""
    seen = set()

    def report(text: str) -> None:
        if (step := re.sub(r"\d+", "", text)) not in seen:
            seen.add(step)
            output.say(line(text, FAINT))
        elif progress.is_waiting():
            progress.begin(text)

    return report


def _show_logs(verbose: bool) -> None:
    import logging

    class Lines(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            output.say(line(record.getMessage(), FAINT))

    if not (logger := logging.getLogger("valetkey")).handlers:
        logger.addHandler(Lines())
    logging.getLogger("valetkey.hooks").setLevel(logging.INFO if verbose else logging.WARNING)
