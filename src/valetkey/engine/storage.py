"""Which journal a home uses, and moving one to PostgreSQL. A home never takes another journal for its own unasked."""

import os
from contextlib import closing
from pathlib import Path

from cryptography.fernet import Fernet
from sqlalchemy import Connection, delete, func, insert, select

from valetkey.core.errors import Code, ValetkeyError
from valetkey.engine import shared_vault
from valetkey.engine.journal import schema
from valetkey.engine.journal.database import Database
from valetkey.engine.journal.sqlite import Sqlite
from valetkey.engine.shared_vault import SECRET_NAME, SharedVault, id_for, journal_id
from valetkey.keys.vault import Vault, write_durably

URL_VARIABLE = "VALETKEY_DATABASE_URL"
JOURNAL_FILE = "journal.sqlite"
_MARKER, _VAULT = "journal.shared", "vault"
_PAGE_ROWS = 500
_FROZEN = "it was moved to PostgreSQL. Set VALETKEY_DATABASE_URL and start this process again"


class Storage:
    def __init__(self, folder: Path) -> None:
        self._folder, self._marker = folder, folder / _MARKER
        """The marker holds the id of the shared journal that this home has used."""

    def open(self) -> tuple[Database, Vault]:
        if not os.environ.get(URL_VARIABLE):
            if self._marker.exists():
                hint = f"Set {URL_VARIABLE} as before."
                raise ValetkeyError(Code.NOT_SET_UP, f"The journal of {self._folder} is in PostgreSQL.", hint)
            if not (self._folder / JOURNAL_FILE).exists():
                (self._folder / JOURNAL_FILE).touch(mode=0o600)
            return Sqlite(self._folder / JOURNAL_FILE), Vault(self._folder / _VAULT)
        database = _connect()
        try:
            if not self._marker.exists() and self._has_own_journal():
                raise ValetkeyError(
                    Code.NOT_SET_UP,
                    f"{URL_VARIABLE} is set, but the settings and payments of {self._folder} are still in SQLite.",
                    "`valetkey database move` moves them to an empty database.",
                )
            self.bind(database)
        except BaseException:
            database.close()
            raise
        return database, SharedVault(self._folder / _VAULT, database)

    def bind(self, database: Database) -> None:
        """Remembers which journal this home uses, or refuses one that is not the same."""
        found = database.read(journal_id)
        if found and not self._marker.exists():
            write_durably(self._marker, found.encode(), replace=False)
        if self._marker.exists() and self._marker.read_bytes() != (found or "").encode():
            raise ValetkeyError(
                Code.NOT_SET_UP,
                f"The database {database.place} {'holds another journal' if found else 'is empty'}, "
                f"so it does not know what {self._folder} has paid.",
                f"Correct {URL_VARIABLE}, or restore the database from its backup. Another wallet needs another home.",
            )

    def _own_vault(self) -> Vault:
        return Vault(self._folder / _VAULT)

    def move(self) -> tuple[str, int]:
        """Gives the database's place and the number of runs in it. It can be run again, wherever it was cut off."""
        if not os.environ.get(URL_VARIABLE):
            raise ValetkeyError(Code.INVALID_INPUT, f"Name the PostgreSQL database in {URL_VARIABLE}.")
        with closing(_connect()) as target:
            if not self._marker.exists():
                if not self._has_own_journal():
                    raise ValetkeyError(Code.NOT_SET_UP, f"{self._folder} has no journal to move.")
                with closing(Sqlite(self._folder / JOURNAL_FILE)) as source:
                    self._move(source, target)
            self.bind(target)
            return target.place, target.read(lambda c: c.scalar(select(func.count()).select_from(schema.runs))) or 0

    def _move(self, source: Database, target: Database) -> None:
        own, vault = self._own_vault(), SharedVault(self._folder / _VAULT, target)
        secret = vault.own_secret()
        cipher = Fernet(secret)

        def take(there: Connection) -> None:
            if (found := journal_id(there)) == id_for(secret):
                return
            if found or _is_in_use(there):
                message = f"The database {target.place} holds another journal, so nothing was moved."
                raise ValetkeyError(Code.INVALID_INPUT, message, "Name an empty database.")
            # The file is frozen first: if the other commit then fails, nobody pays until the move is run again.
            source.write_now(lambda here: _copy_and_freeze(here, there))
            for name, value in own.secrets().items():
                if name != SECRET_NAME:
                    shared_vault.put(there, name, cipher.encrypt(value))
            vault.claim(there, secret)

        target.write_now(take)

    def _has_own_journal(self) -> bool:
        """Merely looking at a new home leaves an empty file, which does not count."""
        if not (self._folder / JOURNAL_FILE).exists():
            return False
        with closing(Sqlite(self._folder / JOURNAL_FILE)) as own:
            return own.read(_is_in_use) or bool(set(self._own_vault().names()) - {SECRET_NAME})


def _connect() -> Database:
    from valetkey.engine.journal.postgres import Postgres

    return Postgres(os.environ[URL_VARIABLE])


def _is_in_use(connection: Connection) -> bool:
    return bool(
        connection.scalar(select(schema.settings.c.revision)) or connection.scalar(select(schema.runs).limit(1))
    )


def _copy_and_freeze(here: Connection, there: Connection) -> None:
    """A process that still has the file open could otherwise go on paying, unseen by the others."""
    for table in schema.metadata.sorted_tables:
        there.execute(delete(table))
        for page in here.execute(select(table)).mappings().partitions(_PAGE_ROWS):
            there.execute(insert(table), [dict(row) for row in page])
        if (counter := table.autoincrement_column) is not None:
            there.execute(select(func.setval(func.pg_get_serial_sequence(table.name, counter.name), func.max(counter))))
        there.exec_driver_sql(f'ANALYZE "{table.name}"')
        for change in ("INSERT", "UPDATE", "DELETE"):
            here.exec_driver_sql(
                f'CREATE TRIGGER IF NOT EXISTS moved_{table.name}_{change} BEFORE {change} ON "{table.name}" '
                f"BEGIN SELECT RAISE(ABORT, '{_FROZEN}'); END"
            )
