"""`valetkey activity`, `show`, `approve`, `reject` and `cancel`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from valetkey.cli.layout import BLANK, FAINT, View, done, fields, line, table
from valetkey.cli.options import Networks, Owner, Wait, Yes, seconds
from valetkey.cli.output import answer, answer_across
from valetkey.cli.prompts import confirmer
from valetkey.cli.runner import open_wallet
from valetkey.cli.views import headline, run_view, standing
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.times import format_moment

if TYPE_CHECKING:
    from collections.abc import Sequence

    from valetkey.core.runs import Run
    from valetkey.wallet import AsyncWallet

_MARGIN = 11
RunId = Annotated[str, Argument(metavar="RUN", description="As `valetkey activity` lists it.")]
ItsNetwork = Annotated[str | None, Option("--network", metavar="NAME", description="Refuse a run on any other.")]


async def activity(
    waiting: Annotated[bool, Option("--waiting", description="Only runs that wait for the owner.")] = False,
    key: Annotated[str | None, Option(metavar="NAME", description="Only this key's runs.")] = None,
    limit: Annotated[int, Option(metavar="N", description="How many to list.")] = 20,
    before: Annotated[str | None, Option(metavar="RUN", description="Only runs older than this one.")] = None,
    network: Networks = None,
) -> None:
    """List runs, newest first, with what keys in other homes spent."""
    async with open_wallet(network=network, key=key, waiting="Catching up with the chain") as wallet:
        found = await wallet.activity(limit, before, waiting)
        view = _list_view(found.runs) or line("Nothing waits for the owner." if waiting else "There are no runs.")
        if any(run.waiting for run in found.runs):
            view += BLANK + line("Decide on a waiting run with `valetkey approve RUN` or `valetkey reject RUN`.")
        if len(found.runs) == limit:
            view += BLANK + line(f"For older runs, add `--before {found.runs[-1].run_id}`.", FAINT)
        answer_across(found, view, found.unreachable)


async def show(
    run_id: RunId,
    audit: Annotated[bool, Option("--audit", description="Also print its audit log.")] = False,
    wait: Wait = None,
    network: ItsNetwork = None,
) -> None:
    """Show one run, after checking it against the chain."""
    patience = seconds(wait)
    async with open_wallet() as wallet:
        await _check_network(wallet, run_id, network)
        run = await wallet.show(run_id, patience or 0)
        if run.is_open and patience is not None:
            raise run.as_error()
        # As JSON, since losing this answer is not losing the answer to the payment.
        answer(run.to_json(), run_view(run) + (BLANK + _audit_view(run) if audit else []))


async def approve(run_id: RunId, yes: Yes = False, wait: Wait = None, network: ItsNetwork = None) -> None:
    """Pay a denied run, once, as the owner. The key's limits stay as they are."""
    async with open_wallet(owner=True) as wallet:
        await _check_network(wallet, run_id, network)
        run = await wallet.approve(run_id, confirmer(yes, "Pay it as the owner?"), seconds(wait))
        answer(run, run_view(run))


async def reject(run_id: RunId, network: ItsNetwork = None) -> None:
    """Turn down a run that waits for the owner."""
    async with open_wallet() as wallet:
        await _check_network(wallet, run_id, network)
        run = await wallet.reject(run_id)
        answer(run.to_json(), done(f"Rejected {run.run_id}") + fields([("Request", run.summary)]))


async def cancel(run_id: RunId, owner: Owner = False, wait: Wait = None, network: ItsNetwork = None) -> None:
    """Race an unmined run with an empty transaction. The payment may still win."""
    async with open_wallet(owner=owner, waiting="Cancelling") as wallet:
        await _check_network(wallet, run_id, network)
        run = await wallet.cancel(run_id, seconds(wait))
        if run.is_open:
            raise run.as_error()
        if run.error is None:
            message = f"{run.run_id} was mined, and cannot be undone: {run.summary}."
            raise ValetkeyError(Code.TOO_LATE, message, run_id=run.run_id, state=run.state, tx_hash=run.tx_hash)
        if run.waiting:
            message = f"{run.run_id} is not open: it waits for the owner."
            raise ValetkeyError(Code.INVALID_INPUT, message, f"Turn it down with `valetkey reject {run.run_id}`.")
        rows = [("Request", run.summary), ("Reason", run.error["message"]), ("Fee", run.fee), ("Hash", run.tx_hash)]
        answer(run.to_json(), done(f"{run.run_id} was not paid") + fields(rows))


async def _check_network(wallet: "AsyncWallet", run_id: str, name: str | None) -> None:
    if name is not None:
        named, run = wallet.home.network(name, wallet.home.settings()).name, await wallet.show(run_id)
        if run.network != named:
            raise ValetkeyError(Code.NOT_FOUND, f"{run.run_id} is on {run.network}, not on {named}.")


def _list_view(runs: "Sequence[Run]") -> View:
    view = View()
    for run in runs:
        word, style = standing(run)
        about = f"{run.run_id}  {format_moment(run.created_at)}  {run.key or 'owner'} on {run.network}"
        view += line(headline(run.preview) if run.preview else run.summary, mark=(word.ljust(_MARGIN), style))
        view += line(about, FAINT, indent=_MARGIN)
    return view


def _audit_view(run: "Run") -> View:
    rows = [
        (
            f"{entry.at:%H:%M:%S.%f}"[:-3],
            entry.event,
            entry.step_id or entry.detail.get("to"),
            entry.detail.get("message"),
        )
        for entry in run.audit_log
    ]
    return table(["UTC", "Event", "Step", ""], rows, indent=2)
