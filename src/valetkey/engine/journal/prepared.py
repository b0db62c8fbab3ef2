"""The statements of the sending path. SQLAlchemy compiles each once, and the driver runs it at a third of the cost."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import ClauseElement, Connection, Insert, Update


class Prepared:
    """For plain columns only: values pass to and from the driver as they are."""

    def __init__(self, statement: ClauseElement) -> None:
        self._statement = statement
        self._compiled: dict[tuple[str, ...], tuple[str, dict[str, Any]]] = {}

    def rows(self, connection: Connection, **values: Any) -> list[Any]:
        sql, constants = self._compile(connection, values)
        cursor = connection.connection.cursor()
        cursor.execute(sql, {**constants, **values})
        return list(cursor.fetchall())

    def write(self, connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            sql, constants = self._compile(connection, rows[0])
            connection.connection.cursor().executemany(sql, [{**constants, **row} for row in rows])

    def _compile(self, connection: Connection, values: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
        shape = (connection.dialect.name, *values)
        if shape not in self._compiled:
            columns = list(values) if isinstance(self._statement, Insert | Update) else None
            compiled: Any = self._statement.compile(dialect=connection.dialect, column_keys=columns)
            self._compiled[shape] = compiled.string, {k: v for k, v in compiled.params.items() if k not in values}
        return self._compiled[shape]
