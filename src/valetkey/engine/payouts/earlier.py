"""What the journal knows of a payout's rows: from this payout, from others, and from single payments."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection

from valetkey.core.row_ids import STEM_LENGTH, name_of_tag, single_id, tag_in
from valetkey.core.runs import Run, State
from valetkey.core.tokens import Amount
from valetkey.engine.history import second_claim
from valetkey.engine.journal import kin, runs
from valetkey.engine.payouts.rows import Row


@dataclass
class Overlap:
    """Rows that another payout has paid as well."""

    batch: str
    at: datetime
    lines: list[int]


@dataclass
class Survey:
    unsettled: list[Run] = field(default_factory=list)
    """Runs that have rows of this payout, and that could still pay them or fail."""
    adopted: dict[str, str] = field(default_factory=dict)
    """By a row's id, the single payment that stands in for it and is not yet on record as doing so."""
    overlap: Overlap | None = None
    """With the latest payout that has a row which is due here."""


def survey(connection: Connection, chain_id: int, rows: Sequence[Row]) -> Survey:
    """Sets the status of each row that this process has not just paid. Holds one run in memory at a time."""
    rows = [row for row in rows if row.status != "paid"]
    alike = kin.claims_like(connection, [row.payment_id for row in rows])
    seconds = runs.claimed(connection, [second_claim(row.payment_id) for row in rows if _stem(row) in alike])
    own: dict[str, list[tuple[Row, str]]] = defaultdict(list)
    singles: dict[str, list[tuple[Row, str]]] = defaultdict(list)
    others: dict[str, list[tuple[Row, str]]] = defaultdict(list)
    for row in rows:
        row.status, row.run_id, row.paid = "due", None, None
        claims = alike.get(_stem(row), {})
        single = single_id(chain_id, row.to.address, row.reference) if claims and row.reference else ""
        if run_id := seconds.get(second_claim(row.payment_id)):
            own[run_id].append((row, row.payment_id))
        for claim, run_id in claims.items():
            if claim == row.payment_id:
                own[run_id].append((row, single if claims.get(single) == run_id else claim))
            elif claim != single:
                others[run_id].append((row, claim))
        if kin.stands_alone(claims, single):
            singles[claims[single]].append((row, single))

    found = Survey()
    for source in (own, singles):
        for run_id, held in source.items():
            if (run := runs.get(connection, run_id)) and not run.paid_nothing:
                marked = _mark(run, held)
                if marked and marked[0].status == "open":
                    found.unsettled.append(run)
                elif source is singles:
                    found.adopted.update((row.payment_id, run_id) for row in marked)
    found.overlap = _overlap(connection, others)
    return found


def adopt(connection: Connection, adopted: dict[str, str]) -> None:
    """A single payment stands in for a row of one payout only, so that next month's row is paid."""
    held = runs.holders(connection, list(adopted))
    free = {one: run_id for one, run_id in adopted.items() if one not in held or held[one].paid_nothing}
    runs.claim(connection, free, [one for one in free if one in held])


def _stem(row: Row) -> str:
    return row.payment_id[:STEM_LENGTH]


def _mark(run: Run, held: Sequence[tuple[Row, str]]) -> list[Row]:
    amounts, marked = _amounts(run), []
    for row, claim in held:
        if row.status not in ("due", "open"):
            continue
        row.run_id, amount = run.run_id, amounts.get(claim)
        if run.state is not State.DONE:
            row.status = "unverified" if (run.error or {}).get("unverified") else "open"
        elif amount and (amount.token.address, amount.units) != (row.token.address, row.units):
            row.status, row.paid = "changed", amount
        else:
            row.status = "already_paid"
        marked.append(row)
    return marked


def _overlap(connection: Connection, others: dict[str, list[tuple[Row, str]]]) -> Overlap | None:
    """The first repeated row names the payout, and the ids show its other rows. So years of payrolls stay unread."""
    for run_id in runs.newest_first(connection, list(others)):
        due = [(row, claim) for row, claim in others[run_id] if row.status == "due"]
        if not due or (run := runs.get(connection, run_id)) is None or run.paid_nothing:
            continue
        amounts = _amounts(run)
        for row, claim in due:
            if _repeats(row, amounts.get(claim)):
                tag = tag_in(claim, row.token.address)
                pairs = (pair for held in others.values() for pair in held if pair[0].status == "due")
                lines = {other.line for other, its in pairs if tag_in(its, other.token.address) == tag}
                return Overlap(str(run.params.get("batch") or name_of_tag(tag)), run.created_at, sorted(lines))
    return None


def _repeats(row: Row, paid: Amount | None) -> bool:
    """`paid` is None for a single payment that stood in for the other payout's row."""
    return paid is None or (paid.token.address == row.token.address and bool(row.reference or paid.units == row.units))


def _amounts(run: Run) -> dict[str, Amount]:
    """By payment id."""
    if run.preview:
        return {payment.payment_id or run.payment_id: payment.amount for payment in run.preview.payments}
    return {move.payment_id or "": move.amount for move in run.moved if move.counterparty}
