"""One writer at a time, across threads and processes, and every commit on the disk."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, create_engine, inspect
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import NullPool

from valetkey.core.errors import Code, ValetkeyError
from valetkey.engine.journal.schema import REVISION

LOCK_WAIT_SECONDS = 30
T = TypeVar("T")
P = ParamSpec("P")


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
            connect_args={"timeout": LOCK_WAIT_SECONDS, "check_same_thread": False},
        )
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="valetkey-journal")
        self._reading, self._writing = threading.RLock(), threading.Lock()
        with self._errors():
            self._reader, self._writer = self._engine.connect(), self._engine.connect()
            self._writer.exec_driver_sql("PRAGMA synchronous=FULL")
        try:
            if self.read(_revision) != REVISION:
                self._migrate()
        except BaseException:
            self.close()
            raise

    def read(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """In the caller's thread: with a write-ahead log, a reader waits for nobody."""
        with self._reading, self._errors():
            return work(self._reader, *args, **kwargs)

    async def write(self, work: Callable[[Connection], T]) -> T:
        """Off the event loop, since it waits for the disk and for other processes."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, self.write_now, work)

    def write_now(self, work: Callable[[Connection], T]) -> T:
        with self._writing, self._errors():
            self._writer.exec_driver_sql("BEGIN IMMEDIATE")
            try:
                result = work(self._writer)
                self._writer.exec_driver_sql("COMMIT")
            except BaseException:
                self._writer.connection.rollback()
                raise
            return result

    def close(self) -> None:
        self._thread.shutdown()
        self._reader.close()
        self._writer.close()

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError
        from filelock import FileLock

        def upgrade(connection: Connection) -> None:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", f"{__package__}:migrations")
            command.upgrade(config, "head")

        # SQLite does not wait its turn to change the journal mode.
        with FileLock(self._path.with_suffix(".lock"), timeout=LOCK_WAIT_SECONDS), self._errors():
            self._writer.exec_driver_sql("PRAGMA journal_mode=WAL").close()
            try:
                self.write_now(upgrade)
            except CommandError:
                raise ValetkeyError(
                    Code.STORAGE_ERROR, f"{self._path} was written by a newer Valetkey.", "Upgrade this one."
                ) from None

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            raise ValetkeyError(
                Code.STORAGE_ERROR, f"The journal {self._path} cannot be used: {error.orig}."
            ) from error


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
