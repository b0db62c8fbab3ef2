"""Whether a request is one that the journal already has."""

from collections.abc import Collection
from dataclasses import dataclass, field

from sqlalchemy import Connection

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.row_ids import STEM_LENGTH, single_id
from valetkey.core.runs import Run, State
from valetkey.core.text import quoted
from valetkey.core.tokens import Amount
from valetkey.engine.drafts import Draft
from valetkey.engine.journal import kin, runs


@dataclass
class Match:
    repeats: Run | None = None
    """The answer to the request, which pays nothing new."""
    retries: Run | None = None
    """A run that failed unsigned. The request takes its place, so that an approval and a retry cannot both pay."""
    held: list[str] = field(default_factory=list)
    """Claims that have a row already, and that the request takes over."""


def match(connection: Connection, draft: Draft, answered: Collection[str] = ()) -> Match:
    """`answered` are runs whose callers have their answer, though the journal does not say so yet."""
    run, found = draft.run, Match()
    if earlier := draft.job.approves:
        stored = runs.get(connection, earlier.run_id)
        assert stored is not None
        if not (stored.waiting and stored.final):
            holding = runs.holders(connection, draft.claims).values() if stored.paid_nothing else ()
            return Match(repeats=next((other for other in holding if other.state is State.DONE), stored))
        found.retries = stored
    if draft.claims:
        holders = runs.holders(connection, draft.claims)
        found.held = list(holders)
        live = {}
        for claim, holder in holders.items():
            if found.retries and holder.run_id == found.retries.run_id:
                continue
            if claim == draft.key_claim and holder.fingerprint not in ("", run.fingerprint):
                _keep_from_guest(draft, [holder])
                raise _conflict(f"The idempotency key {quoted(run.idempotency_key or '')} was used for", holder)
            if _may_retry(holder) and holder.fingerprint == run.fingerprint:
                found.retries = found.retries or holder
            elif claim == draft.key_claim or not holder.paid_nothing:
                live[claim] = holder
        live.update(_under_same_reference(connection, draft))
        if live:
            _keep_from_guest(draft, live.values())
            return Match(repeats=_same_payment(draft, live))
    # Hooks that fail, perhaps for the balance that the first run took, never get as far as a reference's claims.
    is_unbuilt = draft.refusal and draft.simulation is None and run.asked("reference")
    if is_unbuilt and (first := runs.unfailed(connection, run.fingerprint)):
        _keep_from_guest(draft, [first])
        return Match(repeats=first)
    if earlier or _is_named(draft) or (draft.job.again and not draft.claims):
        return found
    for other in runs.unanswered(connection, run.fingerprint):
        if other.key != run.key:
            continue
        is_unheard = other.is_open or not (other.paid_nothing or other.run_id in answered or other.waiting)
        # The only claim left is that of a kept plan, which was compared with these when it was made.
        if is_unheard and not draft.claims:
            return Match(repeats=other)
        if other.waiting and _may_retry(other) and not (other.idempotency_key or other.reference):
            found.retries = found.retries or other
    return found


def as_repeat(draft: Draft, earlier: Run) -> Run:
    notice = f"This is {earlier.run_id} again, so nothing new was sent."
    if not (draft.claims or draft.job.approves or draft.run.reference):
        notice = (
            f"An identical request, {earlier.run_id}, was still open or had not been answered, so nothing new was "
            "sent. To pay a second time, ask with `again` or with an idempotency key."
        )
    return earlier.replace(repeat=True, notice=f"{notice} {earlier.notice}" if earlier.notice else notice)


def _is_named(draft: Draft) -> bool:
    return bool(draft.key_claim or draft.run.reference or any(p.payment_id for p in draft.sketch.payments))


def _under_same_reference(connection: Connection, draft: Draft) -> dict[str, Run]:
    """For a single payment, the rows of payouts. For a row, a single payment that no payout has counted yet."""
    chain_id = draft.sketch.network.chain_id
    singles = {
        p.payment_id: single_id(chain_id, p.to.address, p.reference)
        for p in draft.sketch.payments
        if p.reference and p.payment_id
    }
    alike, rivals = kin.claims_like(connection, singles), []
    for own, single in singles.items():
        claims = alike.get(single[:STEM_LENGTH], {})
        if own == single:
            rivals += [claim for claim in claims if claim != single and claims[claim] != claims.get(single)]
        elif kin.stands_alone(claims, single):
            rivals.append(single)
    return {claim: holder for claim, holder in runs.holders(connection, rivals).items() if not holder.paid_nothing}


def _keep_from_guest(draft: Draft, holders: Collection[Run]) -> None:
    if draft.job.identity.is_guest and any(holder.key != draft.run.key for holder in holders):
        raise ValetkeyError(
            Code.IDEMPOTENCY_CONFLICT,
            "That idempotency key or reference is taken by a run that this key did not make.",
            "Nothing was sent. The payment may have been made already: ask the owner before you pay it another way.",
        )


def _may_retry(run: Run) -> bool:
    return run.paid_nothing and run.tx_hash is None and (run.error or {}).get("code") != Code.CANCELLED


def _same_payment(draft: Draft, live: dict[str, Run]) -> Run:
    holder = live.get(draft.key_claim or "") or next(iter(live.values()))
    if holder.fingerprint == draft.run.fingerprint:
        return holder
    wanted = sorted((p.amount.token.address, p.to.address, p.amount.amount) for p in draft.sketch.payments)
    if len(wanted) == len(draft.sketch.calls) == 1 and wanted[0] in _payments(holder, live):
        return holder
    # Of a spend that was read from the chain, only its transfers are known.
    is_unbuilt = draft.refusal and not wanted
    is_outside = not holder.fingerprint and holder.network == draft.run.network
    if is_outside and (is_unbuilt or wanted == sorted(_payments(holder))):
        return holder
    references = [p.reference for p in draft.sketch.payments if p.payment_id in live and p.reference]
    reference = next(iter(references), draft.run.reference)
    what = f"The reference {quoted(reference)}" if reference else "This payment's id"
    raise _conflict(f"{what} already belongs to", holder)


def _payments(run: Run, ids: Collection[str] | None = None) -> list[tuple[str, str | None, str]]:
    """Token, recipient and amount: all of them, or those that were paid under one of `ids`."""
    rows: list[tuple[Amount, str | None, str]]
    if run.preview:
        rows = [(p.amount, p.to.address, p.payment_id or run.payment_id) for p in run.preview.payments]
    else:
        rows = [(m.amount, m.counterparty, m.payment_id or "") for m in run.moved if m.counterparty]
    return [(amount.token.address, to, amount.amount) for amount, to, paid in rows if ids is None or paid in ids]


def _conflict(opening: str, holder: Run) -> ValetkeyError:
    return ValetkeyError(
        Code.IDEMPOTENCY_CONFLICT,
        f"{opening} another request, {holder.run_id}: {holder.summary}.",
        "Nothing was sent. A different payment needs a key or reference of its own.",
        conflicts_with=holder.run_id,
    )
