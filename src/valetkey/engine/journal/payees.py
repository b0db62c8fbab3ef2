"""Everyone who has been paid from this home, by the digits that a look-alike address would copy."""

from collections.abc import Collection

from sqlalchemy import Connection, bindparam, insert, select

from valetkey.core.addresses import silhouette
from valetkey.engine.journal.prepared import Prepared
from valetkey.engine.journal.schema import payees

_ALIKE = Prepared(select(payees.c.address).where(payees.c.silhouette == bindparam("silhouette")))


def alike(connection: Connection, address: str) -> list[str]:
    """With `address` itself among them, if it has been paid."""
    return [found for (found,) in _ALIKE.rows(connection, silhouette=silhouette(address))]


def add(connection: Connection, addresses: Collection[str]) -> None:
    new = [address for address in addresses if address not in alike(connection, address)]
    if new:
        connection.execute(insert(payees), [{"silhouette": silhouette(new_one), "address": new_one} for new_one in new])
