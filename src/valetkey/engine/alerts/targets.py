"""Where alerts go. The journal lists the targets, and the vault has their URLs. Callers check that the owner asks."""

import asyncio
import time
from secrets import token_hex

from sqlalchemy import Connection, delete, func, insert, select, update

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.times import moment
from valetkey.engine.alerts import channels, marks
from valetkey.engine.alerts.records import Alert, AlertTarget, Destination, Kind, Message, NewAlertTarget
from valetkey.engine.home import Home
from valetkey.engine.journal.schema import alert_targets, alerts

MAX_TARGETS = 20
NOT_IN_VAULT = "This home's vault lacks its URL. Remove it and add it again."
_TARGETS = alert_targets.c


async def add(home: Home, url: str) -> NewAlertTarget:
    new, shown = await channels.read_url(url)
    known = find(home)
    if twin := next((t for t in known if (held := destination(home, t.number)) and held.url == new.url), None):
        raise ValetkeyError(Code.INVALID_INPUT, f"That URL is target {twin.number} already.")
    if len(known) >= MAX_TARGETS:
        raise ValetkeyError(Code.INVALID_INPUT, f"A home has at most {MAX_TARGETS} alert targets.")
    sealed_as = f"alerts-{token_hex(8)}"
    home.vault.seal(sealed_as, new.model_dump_json().encode())

    def write(connection: Connection) -> int:
        if (last := connection.scalar(select(func.max(_TARGETS.number)))) is None:
            marks.begin(connection)
        number: int = (last or 0) + 1
        row = {"kind": "webhook" if new.secret else "apprise", "shown": shown, "sealed_as": sealed_as}
        connection.execute(
            insert(alert_targets).values(number=number, created_at=time.time(), due_at=0, failures=0, **row)
        )
        return number

    return NewAlertTarget(**dict(_one(home, await home.database.write(write))), secret=new.secret)


def find(home: Home) -> list[AlertTarget]:
    waiting = select(func.count()).where(alerts.c.target == _TARGETS.number).scalar_subquery()
    query = select(alert_targets, waiting.label("waiting")).order_by(_TARGETS.number)
    return [
        AlertTarget(
            number=row.number,
            kind=row.kind,
            shown=row.shown,
            created_at=moment(row.created_at),
            waiting=row.waiting,
            delivered_at=moment(row.delivered_at) if row.delivered_at else None,
            problem=row.problem,
        )
        for row in home.database.read(lambda connection: connection.execute(query).all())
    ]


async def remove(home: Home, number: int) -> AlertTarget:
    target, sealed_as = _one(home, number), home.database.read(_sealed_as, number)

    def write(connection: Connection) -> None:
        connection.execute(delete(alerts).filter_by(target=number))
        connection.execute(delete(alert_targets).filter_by(number=number))

    await home.database.write(write)
    if sealed_as:
        home.vault.discard(sealed_as)
    return target


async def try_out(home: Home, number: int | None = None) -> list[AlertTarget]:
    """Sends a test message now. Each target's `problem` says how that went."""
    if not (chosen := find(home) if number is None else [_one(home, number)]):
        raise ValetkeyError(Code.NOT_FOUND, "This home has no alert target.", "Add one with `valetkey notify add`.")
    alert = Alert(kind=Kind.TEST, title="This is a test", text="Alerts from this wallet will arrive here.")

    async def try_one(target: AlertTarget) -> AlertTarget:
        held = destination(home, target.number)
        message = Message(id=f"msg_{token_hex(12)}", alerts=(alert,), counts={Kind.TEST: 1})
        problem = await channels.send(held, message) if held else NOT_IN_VAULT
        statement = update(alert_targets).filter_by(number=target.number).values(problem=problem)
        await home.database.write(lambda connection: connection.execute(statement).close())
        return target.replace(problem=problem)

    return list(await asyncio.gather(*map(try_one, chosen)))


def destination(home: Home, number: int) -> Destination | None:
    sealed_as = home.database.read(_sealed_as, number)
    sealed = home.vault.unseal(sealed_as) if sealed_as else None
    return Destination.model_validate_json(sealed) if sealed else None


def any_exists(connection: Connection) -> bool:
    return connection.scalar(select(_TARGETS.number).limit(1)) is not None


def _sealed_as(connection: Connection, number: int) -> str | None:
    name: str | None = connection.scalar(select(_TARGETS.sealed_as).filter_by(number=number))
    return name


def _one(home: Home, number: int) -> AlertTarget:
    if target := next((target for target in find(home) if target.number == number), None):
        return target
    raise ValetkeyError(Code.NOT_FOUND, f"There is no alert target {number}.", "`valetkey notify list` shows them.")
