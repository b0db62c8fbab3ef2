"""The journal as an accountant reads it: a row for each movement, and each fee once."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from valetkey.core.previews import Payment
from valetkey.core.runs import Movement, Run, State
from valetkey.core.times import moment
from valetkey.engine.history import OUTSIDE
from valetkey.engine.link import Link

MOVEMENT_COLUMNS = (
    *("time", "network", "key", "direction", "token", "amount", "counterparty", "reference", "memo", "fee"),
    *("fee_token", "tx_hash", "status", "contact", "token_address", "batch", "run_id"),
)
LOG_COLUMNS = ("time", "network", "key", "run_id", "event", "step_id", "detail")
_PROMPT = timedelta(minutes=10)


def is_incomplete(run: Run) -> bool:
    """The logs give no fee and nothing that arrived, and a receipt that was read late gives the wrong time."""
    return run.ability == OUTSIDE or bool(run.moved and run.settled_at and run.settled_at - run.created_at > _PROMPT)


async def completed(link: Link, run: Run) -> Run:
    assert run.tx_hash and run.block is not None
    if run.ability != OUTSIDE:
        spends, _ = await link.chain.account.spends(run.block, run.block)
        return run.replace(settled_at=moment(spends[0].timestamp)) if spends else run
    if (receipt := await link.chain.receipt(run.tx_hash)) is None:
        return run
    network = link.network
    arrived = (
        Movement(direction="in", amount=token.amount(moved.units), counterparty=moved.source)
        for moved in receipt.moved
        if moved.to == link.chain.address and (token := network.token_at(moved.token))
    )
    return run.replace(fee=network.fee_token.amount(receipt.fee), moved=(*run.moved, *arrived))


def movements(run: Run, contacts: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    """Nothing for a run that was never mined. One that moved nothing has a row for its fee."""
    if run.settled_at is None or not (run.moved or run.fee):
        return
    shared = {
        **dict.fromkeys(MOVEMENT_COLUMNS),
        **_whose(run, run.settled_at),
        "reference": run.reference,
        "memo": run.memo,
        "tx_hash": run.tx_hash,
        "status": "done" if run.state is State.DONE else "failed",
        "batch": run.params.get("batch") if run.ability == "payout" else None,
    }
    fee = {"fee": run.fee.amount, "fee_token": run.fee.token.symbol} if run.fee else {}
    unlogged = _unlogged(run)
    if not (run.moved or unlogged):
        yield {**shared, **fee, "direction": "fee", "memo": run.memo or run.summary}
    payments: dict[tuple[str, str | None], deque[Payment]] = defaultdict(deque)
    for payment in run.preview.payments if run.preview else ():
        payments[payment.amount.token.address, payment.to.address].append(payment)
    for move in sorted((*run.moved, *unlogged), key=lambda move: move.direction == "in"):
        token = move.amount.token
        row = {
            **shared,
            **fee,
            "direction": move.direction,
            "token": token.symbol,
            "token_address": token.address,
            "amount": move.amount.amount,
            "counterparty": move.counterparty,
            "contact": contacts.get(move.counterparty or ""),
        }
        if move.direction == "out" and (waiting := payments.get((token.address, move.counterparty))):
            payment = waiting.popleft()
            row.update(reference=payment.reference or run.reference, memo=payment.memo or run.memo)
        if move in unlogged:
            row["status"] = "estimated"
        fee = {}
        yield row


def log_entries(run: Run) -> Iterator[tuple[datetime, dict[str, Any]]]:
    for entry in run.audit_log:
        yield (
            entry.at,
            {**_whose(run, entry.at), "event": entry.event, "step_id": entry.step_id, "detail": entry.detail},
        )


def _unlogged(run: Run) -> list[Movement]:
    """Where no log shows the native coin that a call returns, the simulation's figure is all there is."""
    logged = {move.amount.token.address for move in run.moved if move.direction == "in"}
    arrives = run.preview.arrives if run.preview and run.state is State.DONE else ()
    return [Movement(direction="in", amount=amount) for amount in arrives if amount.token.address not in logged]


def _whose(run: Run, at: datetime) -> dict[str, Any]:
    time = f"{at.astimezone(UTC):%Y-%m-%dT%H:%M:%S}Z"
    return {"time": time, "network": run.network, "key": run.key, "run_id": run.run_id}
