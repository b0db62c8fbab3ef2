"""A preview, a run and an error, for people."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from valetkey.cli.layout import (
    BAD,
    BLANK,
    CAREFUL,
    COMMAND,
    GOOD,
    STRONG,
    Field,
    Span,
    View,
    bullets,
    done,
    failed,
    fields,
    line,
    warnings,
)
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.times import format_moment

if TYPE_CHECKING:
    from valetkey.core.intents import IntentSpec
    from valetkey.core.previews import Payment, Preview
    from valetkey.core.runs import Run

_SENTENCE_END = re.compile(r"(?<=\w\.) (?=[A-Z0-9])")
_WAYS_ON = {"pay_once": "pay this one, once", "change_limit": "change the limit"}


def preview_view(preview: Preview) -> View:
    """Every payment is listed, since this is what gets confirmed."""
    view = line(headline(preview), STRONG) + _details(preview, fields(_what_moves(preview) + _terms(preview)))
    if not (preview.allowed_because or preview.refusal):
        view += warnings(["The simulation refuses this. Sent anyway, it is expected to fail and to cost a fee."], 2)
    return view


def run_view(run: Run) -> View:
    """In any state."""
    notice = warnings([run.notice.replace("`again`", "--again")] if run.notice else [])
    if run.error or run.is_open:
        return notice + _unfinished(run.replace(notice=None))
    if run.preview is None:
        return notice + done(run.summary) + fields([*_moved(run), ("Network", run.network), *_record(run)])
    # What the receipt shows takes the place of what the simulation promised.
    rows = (_moved(run) or _what_moves(run.preview)) + _terms(run.preview, is_paid=True) + _record(run)
    return (
        notice
        + done(f"{'Done earlier' if run.repeat else 'Done'}: {headline(run.preview)}")
        + _details(run.preview, fields(rows))
    )


def receipt_view(run: Run) -> View:
    """For a run that is done, where its preview has just been shown."""
    rows = [("Arrived", [str(move.amount) for move in run.moved if move.direction == "in"], GOOD), *_record(run)]
    return done("Done") + fields(rows)


def error_view(error: ValetkeyError) -> View:
    if run := getattr(error, "run", None):
        return run_view(run)
    return refusal_view(error.to_json())


def refusal_view(error: Mapping[str, Any], rows: list[Field] | None = None) -> View:
    """`error` is an error as JSON. A denial gets its ways on, each as a command on a line of its own."""
    hint, ways = error.get("hint") or "", error.get("ways_on") or {}
    if error.get("problems"):
        opening, *problems = error["message"].split("\n")
        return failed(opening) + bullets(problems) + (line(hint, indent=2) if hint else [])
    # These say several things, which read better with the cause in front and one sentence on each line.
    is_long = error["code"] in (Code.POLICY_DENIED, Code.TIMEOUT)
    cause, *more = _SENTENCE_END.split(error["message"]) if is_long else [error["message"]]
    if error["code"] == Code.TIMEOUT:
        view = line(cause, STRONG, ("… ", CAREFUL))
    else:
        view = failed(f"Denied. {cause}" if error["code"] == Code.POLICY_DENIED else cause)
    view += [part for sentence in more for part in line(sentence, indent=2)]
    view += BLANK + fields(rows) if rows else []
    if ways:
        # The hint ends by offering the same commands in a sentence.
        hint = re.sub(r"(?<=he owner can) (pay this one|change the limit).*", ":", hint)
    if hint:
        view += (BLANK if rows else []) + line(hint, indent=2)
    for way, command in ways.items():
        view += bullets([_WAYS_ON.get(way, way)]) + line(command, COMMAND, indent=4)
    return view


def standing(run: Run) -> Span:
    """One word for how a run stands."""
    if run.is_open:
        return "open", CAREFUL
    if run.waiting:
        return "waiting", CAREFUL
    if run.error:
        return {Code.POLICY_DENIED: "denied", Code.CANCELLED: "cancelled"}.get(run.error["code"], "failed"), BAD
    return run.state.lower(), GOOD


def _unfinished(run: Run) -> View:
    rows: list[Field] = [("Request", run.summary if run.preview else None), ("Network", run.network), ("Key", run.key)]
    error = run.as_error()
    rows += _record(run) if run.tx_hash else [("Cost", "Nothing was sent."), ("Run", run.run_id)]
    is_fee_told = str(run.fee) in error.message
    return refusal_view(error.to_json(), [row for row in rows if not (is_fee_told and row[0] in ("Fee", "Block"))])


def headline(preview: Preview) -> str:
    """The addresses follow below, whole."""
    summary = preview.summary
    for payment in preview.payments[:10]:
        summary = summary.replace(str(payment.to), payment.to.name or payment.to.address)
    return summary


def _details(preview: Preview, rows: View) -> View:
    """What a change to the account does is in its notes, so there they come first."""
    notes = bullets(preview.notes)
    moves_funds = preview.leaves or preview.arrives
    return (rows + notes if moves_funds else notes + rows) + warnings(preview.warnings, indent=2)


def _what_moves(preview: Preview) -> list[Field]:
    return [
        ("Leaves", [str(amount) for amount in preview.leaves], STRONG),
        ("Arrives", [str(amount) for amount in preview.arrives], GOOD),
        ("To", [_payee(payment, len(preview.payments) > 1) for payment in preview.payments]),
    ]


def _payee(payment: Payment, with_amount: bool) -> str:
    parts = [
        f"{payment.to}: {payment.amount}" if with_amount else str(payment.to),
        f"gets {payment.arrives}" if payment.arrives else None,
        payment.reference and f'reference "{payment.reference}"',
        payment.memo and f'memo "{payment.memo}"',
    ]
    return ", ".join(filter(None, parts))


def _moved(run: Run) -> list[Field]:
    names = {payment.to.address: str(payment.to) for payment in run.preview.payments} if run.preview else {}
    sent = [
        f"{move.amount} to {names.get(move.counterparty, move.counterparty)}" if move.counterparty else str(move.amount)
        for move in run.moved
        if move.direction == "out"
    ]
    arrived = [str(move.amount) for move in run.moved if move.direction == "in"]
    rows: list[Field] = [("Sent", sent), ("Arrived", arrived, GOOD), ("Reference", run.reference), ("Memo", run.memo)]
    return rows if run.moved else []


def _terms(preview: Preview, is_paid: bool = False) -> list[Field]:
    l1_fee = f", of which {preview.l1_fee} is for L1 data" if preview.l1_fee else ""
    expiry = f", until {format_moment(preview.key_expires_at)}" if preview.key_expires_at else ""
    left = [f"{cap.left} of the cap of {cap.cap} per {cap.window}" for cap in preview.caps_after]
    if preview.sends_left is not None:
        left.append(f"{preview.sends_left} more send{'' if preview.sends_left == 1 else 's'}")
    moving = {amount.token.address for amount in (*preview.leaves, *preview.arrives)}
    if held := [str(amount) for amount in preview.balances_after if amount.token.address in moving]:
        left.append(f"{', '.join(held)} in the account")
    return [
        ("Network", preview.network),
        ("Most fee", None if is_paid else f"{preview.max_fee}{l1_fee}"),
        ("Key", f"{preview.key}{expiry}" if preview.key else "the owner's"),
        ("Allowed", preview.allowed_because if preview.key else None),
        ("Then left", left),
    ]


def _record(run: Run) -> list[Field]:
    return [
        ("Fee", run.fee),
        ("Block", run.block and f"{run.block}{f', at {format_moment(run.settled_at)}' if run.settled_at else ''}"),
        ("Hash", run.tx_hash),
        ("Explorer", run.explorer_url),
        ("Run", run.run_id),
    ]


def intent_view(intent: IntentSpec, indent: int = 0) -> View:
    given = intent.model_dump(mode="json", exclude_defaults=True, exclude={"steps"})
    rows: list[Field] = []
    for name, value in given.items():
        rows += [(f"{name}.{k}", v) for k, v in value.items()] if isinstance(value, dict) else [(name, value)]
    view = fields(rows, indent)
    for number, step in enumerate(intent.steps, 1):
        view += line(f"step {number}", STRONG, indent=indent) + intent_view(step, indent + 2)
    return view
