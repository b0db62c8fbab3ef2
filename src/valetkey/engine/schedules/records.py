"""A schedule, and its row in the journal."""

import time
from collections.abc import Callable
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, insert, select, update

from valetkey.core.intents import IntentSpec, When
from valetkey.core.record import Record, Units
from valetkey.core.times import MINUTE
from valetkey.engine.journal.schema import schedules

_LIVE = ("active", "paused")


class Schedule(Record):
    schedule_id: str
    run_id: str
    """The run that made it."""
    created_at: datetime
    network: str
    key: str
    public_key: str
    """Another key that is granted under the same name inherits nothing."""
    intent: IntentSpec
    when: When
    summary: str
    rhythm: str
    fingerprint: str
    spends: dict[str, Units] = {}
    """By token address, what one tick took when it was previewed."""

    status: Literal["active", "paused", "cancelled", "ended", "failed"] = "active"
    """A single time that did not go through is "failed", and stays listed until it is cancelled."""
    next_at: datetime | None
    """The tick that is to be sent next."""
    retry_at: datetime | None = None
    """Where that tick is waiting for something."""
    done: int = 0
    failed: int = 0
    missed: int = 0
    failed_in_a_row: int = 0
    last_run_id: str | None = None
    note: str | None = None
    """Why it waits, why its last tick failed, or why it stopped."""

    @property
    def is_live(self) -> bool:
        return self.status in _LIVE

    @property
    def due_at(self) -> int | None:
        due = self.retry_at or self.next_at
        return int(due.timestamp()) if due and self.status == "active" else None

    @property
    def is_overdue(self) -> bool:
        return self.due_at is not None and self.due_at < time.time() - MINUTE


def add(connection: Connection, schedule: Schedule) -> None:
    fixed = {"schedule_id": schedule.schedule_id, "network": schedule.network, "key": schedule.key}
    connection.execute(insert(schedules), {**fixed, **_columns(schedule)})


def get(connection: Connection, schedule_id: str) -> Schedule | None:
    document = connection.execute(select(schedules.c.document).filter_by(schedule_id=schedule_id)).scalar()
    return Schedule.model_validate_json(document) if document else None


def change(connection: Connection, schedule_id: str, edit: Callable[[Schedule], Schedule]) -> Schedule:
    stored = get(connection, schedule_id)
    assert stored is not None
    changed = edit(stored)
    connection.execute(update(schedules).filter_by(schedule_id=schedule_id).values(_columns(changed)))
    return changed


def find(connection: Connection, network: str | None, key: str | None, ended: bool = False) -> list[Schedule]:
    """Newest first."""
    wanted = {name: value for name, value in (("network", network), ("key", key)) if value}
    query = select(schedules.c.document).filter_by(**wanted)
    documents = connection.execute(
        query if ended else query.where(schedules.c.status.in_((*_LIVE, "failed")))
    ).scalars()
    return sorted(map(Schedule.model_validate_json, documents), key=lambda each: each.created_at, reverse=True)


def due(connection: Connection, now: int) -> list[tuple[str, int]]:
    """Each id with the time at which it became due."""
    query = select(schedules.c.schedule_id, schedules.c.due_at).where(schedules.c.due_at <= now)
    return [(row.schedule_id, row.due_at) for row in connection.execute(query.order_by(schedules.c.due_at))]


def _columns(schedule: Schedule) -> dict[str, object]:
    return {"status": schedule.status, "due_at": schedule.due_at, "document": schedule.model_dump_json()}
