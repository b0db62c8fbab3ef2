"""A payout as its preview and its result show it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from valetkey.core.previews import CapLeft, Payee
from valetkey.core.record import Record
from valetkey.core.tokens import Amount
from valetkey.engine.payouts.room import totals
from valetkey.engine.payouts.rows import Row, Status
from valetkey.payouts import lines_named

_CHANGES_SHOWN = 20


class PayoutRow(Record):
    line: int
    to: Payee
    amount: str
    token: str
    reference: str | None
    status: Status
    run_id: str | None


class PayoutRun(Record):
    run_id: str
    tx_hash: str | None
    explorer_url: str | None
    rows: int
    fee: Amount | None


class Payout(Record):
    summary: str
    batch: str
    """Its name, which is made from the rows if none was given."""
    network: str
    key: str | None
    counts: dict[Status, int]
    totals: tuple[Amount, ...]
    """Of the rows that are due, or that have just been paid."""
    transactions: int = 0
    max_fee: Amount | None = None
    fits: bool = True
    """The caps, the balances and every other limit."""
    balances_after: tuple[Amount, ...] = ()
    caps_after: tuple[CapLeft, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    refusal: dict[str, Any] | None = None
    """The error that it would end in."""
    runs: tuple[PayoutRun, ...] = ()
    rows: tuple[PayoutRow, ...]


def report(
    batch: str, network: str, key: str | None, rows: Sequence[Row], warnings: Sequence[str], **more: Any
) -> Payout:
    counts = Counter(row.status for row in rows)
    new = [row for row in rows if row.status in ("due", "paid")]
    tokens = {row.token.address: row.token for row in new}
    amounts = tuple(tokens[token].amount(units) for token, units in totals(new).items())
    return Payout(
        summary=_summary(counts, amounts),
        batch=batch,
        network=network,
        key=key,
        counts=dict(counts),
        totals=amounts,
        warnings=tuple(dict.fromkeys([*warnings, *_row_warnings(rows)])),
        rows=tuple(
            PayoutRow(
                line=row.line,
                to=row.to,
                amount=row.token.amount(row.units).amount,
                token=row.token.symbol,
                reference=row.reference,
                status=row.status,
                run_id=row.run_id,
            )
            for row in rows
        ),
        **more,
    )


def _summary(counts: Counter[Status], amounts: Sequence[Amount]) -> str:
    earlier = counts["already_paid"] + counts["changed"]
    if earlier == counts.total():
        return f"Nothing was sent: {'its row was' if earlier == 1 else f'all {earlier} rows were'} already paid."
    new, total = counts["due"] + counts["paid"], " and ".join(map(str, amounts))
    opening = f"{'Pay' if counts['due'] else 'Paid'} {total} in {_rows(new)}." if new else "Nothing was sent."
    return f"{opening} Already paid, and not paid again: {_rows(earlier)}." if earlier else opening


def _row_warnings(rows: Sequence[Row]) -> list[str]:
    changed = [row for row in rows if row.status == "changed"]
    warnings = [
        f"Line {row.line} says {row.token.amount(row.units)}, and {row.to} was already paid {row.paid} for it in "
        f"{row.run_id}. It is not paid again."
        for row in changed[:_CHANGES_SHOWN]
    ]
    if later := [row.line for row in changed[_CHANGES_SHOWN:]]:
        warnings.append(f"The same goes for {lines_named(later)}.")
    if lines := [row.line for row in rows if row.status == "open"]:
        warnings.append(f"An earlier transaction could still pay {lines_named(lines)}.")
    if lines := [row.line for row in rows if row.status == "unverified"]:
        warnings.append(
            f"The receipt for {lines_named(lines)} did not show the transfers, and they are not sent again. "
            "Check the recipients' balances."
        )
    return warnings


def _rows(count: int) -> str:
    return f"{count} row{'' if count == 1 else 's'}"
