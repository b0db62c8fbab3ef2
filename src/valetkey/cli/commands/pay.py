"""`valetkey pay`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from valetkey.cli import output, progress, prompts
from valetkey.cli.layout import STRONG, View, bullets, done, fields, line, table, warnings
from valetkey.cli.options import DryRun, Key, Network, Owner, Wait, Yes, seconds
from valetkey.cli.runner import open_wallet
from valetkey.core.errors import ValetkeyError

if TYPE_CHECKING:
    from valetkey.engine.payouts.report import Payout

_ROWS_SHOWN = 20
_BAR_WIDTH = 30


async def pay(
    file: Annotated[Path, Argument(metavar="FILE.csv", description="With a header like `to,amount,token`.")],
    batch: Annotated[
        str | None,
        Option("--batch", metavar="NAME", description="Names the payout. Within it, each row is paid once."),
    ] = None,
    token: Annotated[str | None, Option("--token", metavar="TOKEN", description="For rows that name none.")] = None,
    key: Key = None,
    owner: Owner = False,
    yes: Yes = False,
    dry_run: DryRun = False,
    wait: Wait = None,
    network: Network = None,
) -> None:
    """Check every row, then pay those that are not yet paid. It is safe to run again."""

    def confirm(planned: Payout) -> bool:
        prompts.confirm(_preview(planned), "Pay them?", preview=planned)
        return True

    async with open_wallet(network=network, key=key, owner=owner, waiting="Checking every row") as wallet:
        payout = await wallet.pay(
            file, batch=batch, token=token, dry_run=dry_run, confirm=None if yes else confirm, on_progress=_show_bar,
            wait=seconds(wait),
        )  # fmt: skip
        if payout.refusal:
            if not output.wants_json():
                output.narrate(_preview(payout))
            raise ValetkeyError(**payout.refusal, preview=payout)
        output.answer(
            payout, _preview(payout) + line("This was a dry run: nothing was sent.") if dry_run else _result(payout)
        )


def _show_bar(paid: int, total: int) -> None:
    filled = _BAR_WIDTH * paid // total
    progress.begin(f"{'█' * filled}{'░' * (_BAR_WIDTH - filled)} {paid} of {total} rows paid")


def _preview(payout: Payout) -> View:
    due = [row for row in payout.rows if row.status == "due"]
    view = line(payout.summary, STRONG)
    shown = ((f"line {row.line}", f"{row.amount} {row.token}", row.to, row.reference) for row in due[:_ROWS_SHOWN])
    view += table(None, shown, indent=2)
    if len(due) > _ROWS_SHOWN:
        view += line(f"and {len(due) - _ROWS_SHOWN} more, which --json lists", indent=2)
    fits = "Yes, the whole file fits the balance" + (" and the key's caps and limits" if payout.key else "")
    terms = fields(
        [
            *_about(payout),
            ("Transactions", payout.transactions or None),
            ("Most fee", payout.max_fee),
            ("Fits", (fits if payout.fits else "No, so none of it would be paid") if due else None),
            ("Then left", _left(payout)),
        ]
    )
    return view + terms + _remarks(payout)


def _result(payout: Payout) -> View:
    fees = [run.fee for run in payout.runs if run.fee]
    terms = fields(
        [
            *_about(payout),
            ("Fee", fees[0].with_units(sum(fee.units for fee in fees)) if fees else None),
            ("Left", _left(payout)),
            ("Hash", [run.explorer_url or run.tx_hash for run in payout.runs]),
        ]
    )
    return done(payout.summary) + terms + _remarks(payout)


def _about(payout: Payout) -> list[tuple[str, object]]:
    return [("Payout", payout.batch), ("Network", payout.network), ("Key", payout.key or "the owner's")]


def _left(payout: Payout) -> list[str]:
    caps = [f"{cap.left} of the cap of {cap.cap} per {cap.window}" for cap in payout.caps_after]
    return caps + [f"{amount} in the account" for amount in payout.balances_after]


def _remarks(payout: Payout) -> View:
    return bullets(payout.notes) + warnings(payout.warnings, indent=2)
