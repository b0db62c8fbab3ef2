"""What has been told already, so that it is told once by however many processes."""

import time
from collections.abc import Iterable

from sqlalchemy import Connection, delete, insert, literal, select, update

from valetkey.engine.journal.schema import alert_marks, payees

FOR_EVER = 1e12
PAYEE, SPEND = "payee/", "spend/"
_READ_THROUGH = "runs"
_CHUNK = 500


def missing(connection: Connection, names: Iterable[str]) -> list[str]:
    wanted, found = list(dict.fromkeys(names)), set[str]()
    live = select(alert_marks.c.name).where(alert_marks.c.until > time.time())
    for start in range(0, len(wanted), _CHUNK):
        found.update(connection.scalars(live.where(alert_marks.c.name.in_(wanted[start : start + _CHUNK]))))
    return [name for name in wanted if name not in found]


def claim(connection: Connection, names: Iterable[str], until: float = FOR_EVER) -> list[str]:
    """Sets those that are not set, and gives them. Of two transactions that race for one, only one can commit."""
    if new := missing(connection, names):
        connection.execute(delete(alert_marks).where(alert_marks.c.until <= time.time()))
        connection.execute(insert(alert_marks), [{"name": name, "until": until, "at": time.time()} for name in new])
    return new


def begin(connection: Connection) -> None:
    """For a first target: earlier runs are no news, and whoever has been paid is no new recipient."""
    now = time.time()
    connection.execute(delete(alert_marks))
    paid = select(literal(PAYEE) + payees.c.address, literal(FOR_EVER), literal(now)).distinct()
    connection.execute(insert(alert_marks).from_select(["name", "until", "at"], paid))
    connection.execute(insert(alert_marks).values(name=_READ_THROUGH, until=FOR_EVER, at=now))


def read_through(connection: Connection) -> float:
    """Runs that changed before this time have been looked at."""
    return float(connection.execute(select(alert_marks.c.at).filter_by(name=_READ_THROUGH)).scalar_one())


def advance(connection: Connection, through: float) -> None:
    behind = update(alert_marks).filter_by(name=_READ_THROUGH).where(alert_marks.c.at < through)
    connection.execute(behind.values(at=through))
