"""Sending a schedule's tick. Any number of workers may try at once: its idempotency key makes it one payment."""

import time
from collections.abc import Callable
from datetime import datetime

from sqlalchemy import Connection

from valetkey.abilities.registry import ability_for
from valetkey.core.calls import payment_id
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import IntentSpec
from valetkey.core.limits import Limit
from valetkey.core.runs import Run, State
from valetkey.core.times import DAY, MINUTE, moment
from valetkey.engine.drafts import Draft, Job
from valetkey.engine.home import Home
from valetkey.engine.journal import runs
from valetkey.engine.orchestrator import Orchestrator
from valetkey.engine.schedules import records
from valetkey.engine.schedules.clock import Clock
from valetkey.engine.schedules.records import Schedule

RECEIPT_SECONDS = 8
LONGEST_WAIT = DAY
"""For a limit to free up. A repeating schedule also waits no later than its next tick."""
PAUSE_AFTER_FAILURES = 10
_RETRY_SECONDS = 5
_PASSING = {
    Code.NETWORK_ERROR,
    Code.WRONG_CHAIN,
    Code.NOT_SET_UP,
    Code.BUSY,
    Code.STALE_PLAN,
    Code.STORAGE_ERROR,
    Code.TIMEOUT,
}
_MAX_REFERENCE = 255

Edit = Callable[[Schedule], Schedule]


async def fire(home: Home, connect: Callable[[str], Orchestrator], schedule_id: str, due_at: int) -> str | None:
    """Gives what happened in words, unless there is no news. `connect` gives the engine of a network."""
    schedule = await home.database.write(lambda connection: _take(connection, schedule_id, due_at))
    if schedule is None:
        return None
    try:
        edit = await _send(connect(schedule.network), schedule)
    except ValetkeyError as error:
        edit = _later(_RETRY_SECONDS, error.message) if error.code in _PASSING else _over(None, error.message)

    def record(connection: Connection) -> str | None:
        before = records.get(connection, schedule_id)
        if before is None or not _is_at_same_tick(before, schedule):
            return None
        after = records.change(connection, schedule_id, edit)
        if after.done > before.done:
            run = runs.get(connection, after.last_run_id or "")
            return f"{schedule_id} is done as {after.last_run_id}: {(run or after).summary}"
        return f"{schedule_id}: {after.note}" if after.note != before.note or after.failed > before.failed else None

    return await home.database.write(record)


def _is_at_same_tick(stored: Schedule, taken: Schedule) -> bool:
    return stored.next_at == taken.next_at


def _take(connection: Connection, schedule_id: str, due_at: int) -> Schedule | None:
    """Moves on to the latest tick that is due, unless an earlier one was sent and is still to be accounted for."""
    schedule = records.get(connection, schedule_id)
    if schedule is None or schedule.due_at != due_at:
        return None
    holders = runs.holders(connection, [payment_id("key", _idempotency_key(schedule))])
    if any(run.tx_hash for run in holders.values()):
        return schedule
    tick, passed = Clock(schedule.when).latest(_tick(schedule), int(time.time()))
    if not passed:
        return schedule
    # It stays due at the same time, so that other workers see that it is taken.
    moved = schedule.replace(next_at=moment(tick), retry_at=moment(due_at), missed=schedule.missed + passed)
    return records.change(connection, schedule_id, lambda _: moved)


async def _send(engine: Orchestrator, schedule: Schedule) -> Edit:
    link = engine.link
    settings = link.home.settings()
    entry = settings.entry(schedule.network).keys.get(schedule.key)
    if entry is None or entry.revoked or entry.public_key != schedule.public_key:
        return _stop(f"Its key {schedule.key} was revoked.")
    if entry.delegation.abilities is not None and "schedule" not in entry.delegation.abilities:
        return _over(None, f"The key {schedule.key} is no longer granted the ability schedule.")
    clock = Clock(schedule.when)
    intent = _dated(schedule.intent, _stamp(schedule)) if clock.repeats else schedule.intent
    ability, params = ability_for(intent, link.network)
    identity, key = link.identity(schedule.key, settings), _idempotency_key(schedule)
    planned = await engine.plan(Job(identity, ability, params, intent, key, intent.reference, intent.memo), settings)

    if isinstance(planned, Run):
        run = await engine.upkeep.follow(planned, RECEIPT_SECONDS) if planned.is_open else planned
    else:
        # Planning records nothing, so a tick that only has to wait troubles the owner with no denial.
        if planned.refusal and (wait := _wait_for(planned, planned.refusal.to_json(), clock, schedule)):
            return wait
        stored = link.database.read(records.get, schedule.schedule_id)
        if not (stored and stored.status == "active" and _is_at_same_tick(stored, schedule)):
            return lambda unchanged: unchanged
        run = await engine.execute(planned, settings, RECEIPT_SECONDS)
        if run.error and not run.tx_hash and (wait := _wait_for(planned, run.error, clock, schedule)):
            return wait
    engine.answers.give(run)
    if run.is_open:
        # No later tick is sent meanwhile, or a chain that stalls would let them all through at once.
        return _later(1, f"{run.run_id} is sent, and not mined yet.")
    return _over(run, None if run.state is State.DONE else run.as_error().message)


def _wait_for(draft: Draft, error: dict[str, object], clock: Clock, schedule: Schedule) -> Edit | None:
    if error.get("limit") not in (Limit.CAP, Limit.SEND_COUNT, Limit.GAS) or draft.simulation is None:
        return None
    if not isinstance(fits_at := error.get("fits_at"), str):
        return None
    # By the chain's clock, which need not be this machine's.
    seconds = max(int(datetime.fromisoformat(fits_at).timestamp()) - draft.simulation.timestamp, 1)
    now = int(time.time())
    if now + seconds > min(clock.after(_tick(schedule)) or now + LONGEST_WAIT, now + LONGEST_WAIT):
        return None
    # The owner may raise the limit sooner.
    return _later(min(seconds, MINUTE), f"It waits for room. {error['message']}")


def _later(seconds: int, note: str) -> Edit:
    return lambda schedule: schedule.replace(retry_at=moment(int(time.time()) + seconds), note=note)


def _stop(note: str) -> Edit:
    return lambda schedule: schedule.replace(status="cancelled", next_at=None, retry_at=None, note=note)


def _over(run: Run | None, failure: str | None) -> Edit:
    def edit(schedule: Schedule) -> Schedule:
        following = Clock(schedule.when).after(_tick(schedule))
        in_a_row, status, note = schedule.failed_in_a_row + 1 if failure else 0, schedule.status, failure
        if following is None and schedule.is_live:
            status = "failed" if failure else "ended"
        elif in_a_row >= PAUSE_AFTER_FAILURES and status == "active":
            status, note = "paused", f"It was paused after {in_a_row} failures in a row. {failure}"
        return schedule.replace(
            status=status,
            next_at=moment(following) if following else None,
            retry_at=None,
            done=schedule.done + (not failure),
            failed=schedule.failed + bool(failure),
            failed_in_a_row=in_a_row,
            last_run_id=run.run_id if run else schedule.last_run_id,
            note=note,
        )

    return edit


def _tick(schedule: Schedule) -> int:
    assert schedule.next_at is not None
    return int(schedule.next_at.timestamp())


def _stamp(schedule: Schedule) -> str:
    return f"{moment(_tick(schedule)):%Y-%m-%dT%H:%M:%SZ}"


def _idempotency_key(schedule: Schedule) -> str:
    return f"{schedule.schedule_id}@{_stamp(schedule)}"


def _dated(intent: IntentSpec, stamp: str) -> IntentSpec:
    """A reference is paid once, so each tick needs its own."""
    reference = intent.reference and f"{intent.reference[: _MAX_REFERENCE - len(stamp) - 1]} {stamp}"
    return intent.replace(reference=reference, steps=tuple(_dated(step, stamp) for step in intent.steps))
