"""Alerts that wait in the journal, with a copy for each target, and whose turn it is to deliver them."""

import time
from collections.abc import Sequence
from secrets import token_hex

from sqlalchemy import Connection, delete, exists, func, insert, select, update

from valetkey.core.times import DAY, MINUTE
from valetkey.engine.alerts.records import Alert, Kind, Message
from valetkey.engine.journal.schema import alert_targets, alerts

QUIET_SECONDS = 30
"""After a message, what comes waits this long and is merged. An unknown spend does not wait."""
LEASE_SECONDS = 60
FIRST_RETRY_SECONDS = 2
LONGEST_RETRY_SECONDS = 10 * MINUTE
KEPT_SECONDS = 7 * DAY
MOST_LISTED = 50
_KINDS = list(Kind)
_TARGETS = alert_targets.c


def add(connection: Connection, new: Sequence[Alert]) -> None:
    numbers = connection.scalars(select(_TARGETS.number)).all() if new else ()
    rows = [
        {
            "target": number,
            "alert_id": alert.id,
            "kind": alert.kind.value,
            "created_at": alert.created_at.timestamp(),
            "document": alert.model_dump_json(),
        }
        for alert in new
        for number in numbers
    ]
    if rows:
        connection.execute(insert(alerts), rows)


def due(connection: Connection, hurry: bool = False) -> list[int]:
    now, waiting = time.time(), exists().where(alerts.c.target == _TARGETS.number)
    is_rested = func.coalesce(_TARGETS.delivered_at, 0) <= now - (0 if hurry else QUIET_SECONDS)
    is_urgent = waiting.where(alerts.c.kind == Kind.UNKNOWN_SPEND.value)
    return list(
        connection.scalars(select(_TARGETS.number).where(_TARGETS.due_at <= now, waiting, is_rested | is_urgent))
    )


def take(connection: Connection, number: int) -> Message | None:
    """The message that failed last, or else all that waits. None if another process has taken it."""
    now, own = time.time(), alerts.c.target == number
    free = update(alert_targets).filter_by(number=number).where(_TARGETS.due_at <= now, exists().where(own))
    if not connection.execute(free.values(due_at=now + LEASE_SECONDS)).rowcount:
        return None
    if (message_id := connection.scalar(select(func.max(alerts.c.message_id)).where(own))) is None:
        message_id = f"msg_{token_hex(12)}"
        connection.execute(update(alerts).where(own).values(message_id=message_id))
    merged = own & (alerts.c.message_id == message_id)
    found = dict(connection.execute(select(alerts.c.kind, func.count()).where(merged).group_by("kind")).all())
    counts = {kind: found[kind.value] for kind in _KINDS if kind.value in found}
    oldest = select(alerts.c.document).where(merged).order_by(alerts.c.created_at, alerts.c.alert_id)
    listed: list[str] = []
    for kind in counts:
        listed += connection.scalars(oldest.where(alerts.c.kind == kind.value).limit(MOST_LISTED - len(listed)))
    return Message(id=message_id, alerts=tuple(map(Alert.model_validate_json, listed)), counts=counts)


def delivered(connection: Connection, number: int, message_id: str) -> None:
    connection.execute(delete(alerts).filter_by(target=number, message_id=message_id))
    target = update(alert_targets).filter_by(number=number)
    connection.execute(target.values(due_at=0, failures=0, problem=None, delivered_at=time.time()))


def failed(connection: Connection, number: int, problem: str) -> None:
    now, failures = time.time(), connection.scalar(select(_TARGETS.failures).filter_by(number=number)) or 0
    pause = min(FIRST_RETRY_SECONDS * 2 ** min(failures, 20), LONGEST_RETRY_SECONDS)
    target = update(alert_targets).filter_by(number=number)
    connection.execute(target.values(due_at=now + pause, failures=failures + 1, problem=problem))
    is_stale = (alerts.c.created_at < now - KEPT_SECONDS) & (alerts.c.kind != Kind.UNKNOWN_SPEND.value)
    connection.execute(delete(alerts).filter_by(target=number).where(is_stale))
