"""What policies remember for each key, as JSON by name."""

import json
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select

from valetkey.engine.journal.schema import policy_state


class Shelf(NamedTuple):
    network: str
    key: str
    policy: str


_ONE = [policy_state.c[column] == bindparam(column) for column in (*Shelf._fields, "name")]
_GET = select(policy_state.c.value).where(*_ONE)
_DELETE = delete(policy_state).where(*_ONE)
_INSERT = insert(policy_state)


def get(connection: Connection, shelf: Shelf, name: str) -> Any:
    value = connection.execute(_GET, {**shelf._asdict(), "name": name}).scalar()
    return None if value is None else json.loads(value)


def put(connection: Connection, shelf: Shelf, name: str, value: Any) -> None:
    """None deletes it."""
    row = {**shelf._asdict(), "name": name}
    connection.execute(_DELETE, row)
    if value is not None:
        connection.execute(_INSERT, {**row, "value": json.dumps(value)})


def clear(connection: Connection, network: str, key: str) -> None:
    connection.execute(delete(policy_state).filter_by(network=network, key=key))
