"""Noticing the runs that any process has added or changed, and counting those that have not ended."""

from sqlalchemy import Connection, false, func, select

from valetkey.core.runs import Run, State
from valetkey.engine.journal import runs, schema

_RUNS = schema.runs.c
_OVERLAP_SECONDS = 5
"""A change is dated before it is committed, and perhaps by another machine's clock."""
_AT_ONCE = 100


class Changes:
    def __init__(self, key: str | None, since: float) -> None:
        """With no key, the runs of all keys and of the owner."""
        self._key = key
        self._seen: set[tuple[float, str]] = set()
        self._floor = since

    @property
    def resume_at(self) -> float:
        """A `since` that misses nothing after what has been read, though it may repeat some."""
        return self._floor

    def read(self, connection: Connection) -> list[Run]:
        """Some of those that were not given yet, oldest change first. Each is as it is now."""
        query = select(_RUNS.changed_at, _RUNS.run_id).where(_RUNS.changed_at > self._floor)
        if self._key:
            # As an expression, so that the database goes by time and not through all that the key has ever done.
            query = query.where(_RUNS.key + "" == self._key)
        rows = connection.execute(query.order_by(_RUNS.changed_at).limit(len(self._seen) + _AT_ONCE))
        new = [change for change in map(tuple, rows) if change not in self._seen]
        found = runs.get_many(connection, [run_id for _, run_id in new])
        # Only now, since a read that lost its connection is run again.
        if new:
            self._floor = max(self._floor, new[-1][0] - _OVERLAP_SECONDS)
            self._seen = {change for change in (*self._seen, *new) if change[0] > self._floor}
        return [run for _, run_id in new if (run := found.get(run_id)) and self._key in (None, run.key)]


def count_unended(connection: Connection, key: str) -> dict[str, int]:
    counted = select(func.count()).where(_RUNS.key + "" == key)
    is_open = counted.where(_RUNS.state == State.EXECUTING.value, _RUNS.waiting == false())
    is_waiting = counted.where(_RUNS.state == State.FAILED.value, _RUNS.waiting)
    return {"open": connection.scalar(is_open) or 0, "waiting": connection.scalar(is_waiting) or 0}
