"""`valetkey notify`."""

from typing import Annotated

from typer import Argument, Typer

from valetkey.cli.layout import BAD, BLANK, FAINT, GOOD, STRONG, done, line, table
from valetkey.cli.output import answer
from valetkey.cli.prompts import secret_or_stdin
from valetkey.cli.runner import open_wallet
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.times import format_moment

app = Typer(description="Choose where alerts go. They are sent while `serve`, `worker` or `mcp` runs.")
_WHEN = "Alerts are sent while `valetkey serve`, `worker` or `mcp` runs."


@app.command()
async def add(
    url: Annotated[
        str | None, Argument(metavar="[URL]", description="Leave it out to keep it from the shell's history.")
    ] = None,
) -> None:
    """Add a webhook (https://...) or an Apprise URL (slack://, tgram://, ntfy://, mailtos://, ...)."""
    url = url or secret_or_stdin("URL")
    async with open_wallet(owner=True) as wallet:
        made = await wallet.add_alert_target(url)
        view = done(f"Target {made.number} is {made.shown}")
        if made.secret:
            note = line("It signs each message, as Standard Webhooks specifies. It is not shown again.", FAINT)
            view += BLANK + line(made.secret, STRONG) + note
        answer(made, view + BLANK + line(f"{_WHEN} `valetkey notify test` sends one now.", FAINT))


@app.command("list")
async def list_targets() -> None:
    """List the targets, with what waits for each."""
    async with open_wallet(owner=True) as wallet:
        found = await wallet.alert_targets()
        rows = [
            (
                each.number,
                each.shown,
                each.waiting,
                format_moment(each.delivered_at) if each.delivered_at else "none yet",
                (each.problem, BAD) if each.problem else ("none", GOOD),
            )
            for each in found
        ]
        view = table(["N", "Target", "Waiting", "Last alert", "Problem"], rows) + BLANK + line(_WHEN, FAINT)
        answer({"targets": found}, view if rows else line("No targets yet. `valetkey notify add` adds one."))


@app.command()
async def remove(number: Annotated[int, Argument(metavar="N")]) -> None:
    """Remove a target, and drop what waits for it."""
    async with open_wallet(owner=True) as wallet:
        removed = await wallet.remove_alert_target(number)
        answer(removed, done(f"Removed target {removed.number}, {removed.shown}"))


@app.command()
async def test(number: Annotated[int | None, Argument(metavar="[N]")] = None) -> None:
    """Send a test message now, to one target or to all."""
    async with open_wallet(owner=True) as wallet:
        tried = await wallet.test_alert_targets(number)
        if faults := [f"Target {each.number}, {each.shown}: {each.problem}" for each in tried if each.problem]:
            raise ValetkeyError(Code.NETWORK_ERROR, " ".join(faults), targets=[each.to_json() for each in tried])
        answer({"targets": tried}, [part for each in tried for part in done(f"Sent to {each.number}, {each.shown}")])
