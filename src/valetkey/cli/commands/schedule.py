"""`valetkey schedule` and `valetkey worker`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from valetkey.cli.layout import BAD, BLANK, CAREFUL, FAINT, GOOD, STRONG, View, done, fields, line, warnings
from valetkey.cli.options import Networks, Verbose
from valetkey.cli.output import answer, say
from valetkey.cli.runner import open_wallet
from valetkey.core.times import format_moment

if TYPE_CHECKING:
    from valetkey.engine.schedules.records import Schedule

app = Typer(description='Manage schedules. Make one with `valetkey run "send 5 USDC to alice every Friday at 9am"`.')
Id = Annotated[str, Argument(metavar="SCHEDULE")]


@app.command("list")
async def list_schedules(
    key: Annotated[str | None, Option("--key", metavar="NAME", description="Only this key's.")] = None,
    network: Networks = None,
    ended: Annotated[bool, Option("--all", description="Also those that have ended.")] = False,
) -> None:
    """List schedules, newest first."""
    async with open_wallet(network=network, key=key) as wallet:
        found = await wallet.schedules(ended=ended)
        view = [part for schedule in found for part in BLANK + _view(schedule)][1:]
        if any(schedule.is_overdue for schedule in found):
            view += BLANK + warnings(["A schedule is overdue. Is `valetkey worker` running?"])
        answer({"schedules": found}, view or line("No schedules. `valetkey schedule --help` shows how to make one."))


@app.command()
async def pause(schedule_id: Id) -> None:
    """Stop a schedule until it is resumed."""
    async with open_wallet() as wallet:
        schedule = await wallet.pause_schedule(schedule_id)
        answer(schedule, done("Paused") + _view(schedule))


@app.command()
async def resume(schedule_id: Id) -> None:
    """Go on from its next time. Repeats that fell in the pause are not made up."""
    async with open_wallet() as wallet:
        schedule = await wallet.resume_schedule(schedule_id)
        answer(schedule, done("Resumed") + _view(schedule))


@app.command()
async def cancel(schedule_id: Id) -> None:
    """End a schedule for good."""
    async with open_wallet() as wallet:
        schedule = await wallet.cancel_schedule(schedule_id)
        answer(schedule, done("Cancelled") + _view(schedule))


async def worker(verbose: Verbose = False) -> None:
    """Run schedules and keep open runs moving, until stopped. It needs no passphrase, and several may run at once."""
    import asyncio
    import signal
    from contextlib import suppress

    from valetkey.core.runs import now
    from valetkey.wallet.schedules import run_worker

    async with open_wallet(verbose=verbose, waiting=None) as wallet:
        working = asyncio.create_task(run_worker(wallet, lambda text: say(line(f"{format_moment(now())}  {text}"))))
        with suppress(NotImplementedError):  # Windows has no such signals.
            for stop in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(stop, working.cancel)
        with suppress(asyncio.CancelledError):
            await working
        answer({"stopped": True}, done("The worker has stopped"))


def _view(schedule: Schedule) -> View:
    counts = {"done": schedule.done, "failed": schedule.failed, "missed": schedule.missed}
    style = {"active": GOOD, "paused": CAREFUL, "failed": BAD}.get(schedule.status, FAINT)
    return line(schedule.summary, STRONG) + fields(
        [
            ("Schedule", schedule.schedule_id),
            ("When", schedule.rhythm),
            ("Status", schedule.status, style),
            ("Next", format_moment(schedule.next_at) if schedule.next_at and schedule.status == "active" else None),
            ("Key", f"{schedule.key} on {schedule.network}"),
            ("So far", ", ".join(f"{count} {word}" for word, count in counts.items() if count)),
            ("Last run", schedule.last_run_id),
            ("Note", schedule.note, CAREFUL),
        ]
    )
