"""How far the account's logs have been read on each network."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select

from valetkey.engine.journal.prepared import Prepared
from valetkey.engine.journal.schema import cursors

_GET = Prepared(
    select(cursors.c.final_through, cursors.c.read_through, cursors.c.needed_through).where(
        cursors.c.network == bindparam("network")
    )
)


class Cursor(NamedTuple):
    final_through: int | None = None
    """The next read starts after this block, since later ones may still change. None before the first read."""
    read_through: int = 0
    needed_through: int = 0
    """A nonce was used from outside by this block, so the journal may lack a payment until it has read that far."""

    @property
    def is_behind(self) -> bool:
        return self.read_through < self.needed_through


def get(connection: Connection, network: str) -> Cursor:
    return Cursor(*next(iter(_GET.rows(connection, network=network)), ()))


def put(connection: Connection, network: str, cursor: Cursor) -> None:
    connection.execute(delete(cursors).where(cursors.c.network == network))
    connection.execute(insert(cursors), {"network": network, **cursor._asdict()})


def need(connection: Connection, network: str, block: int) -> None:
    cursor = get(connection, network)
    # What was read of that block may have been replaced since.
    put(connection, network, Cursor(cursor.final_through, 0, max(cursor.needed_through, block)))
