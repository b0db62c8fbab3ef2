"""One writer at a time, across threads and processes, and every commit on the disk."""

import asyncio
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar, cast

from sqlalchemy import URL, Connection, create_engine, inspect
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import NullPool

from valetkey.core.errors import Code, ValetkeyError
from valetkey.engine.journal.schema import REVISION

LOCK_WAIT_SECONDS = 30
_QUICK_COMMIT_SECONDS = 0.003
T = TypeVar("T")
P = ParamSpec("P")


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",
            paramstyle="named",
            hide_parameters=True,
            connect_args={"timeout": LOCK_WAIT_SECONDS, "check_same_thread": False},
        )
        self.url = self._engine.url.render_as_string(hide_password=False)
        """For DBOS, which keeps its tables in the same database. Never for showing."""
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="valetkey-journal")
        self._reading, self._writing = threading.RLock(), threading.Lock()
        with self._errors():
            self._reader, self._writer = self._engine.connect(), self._engine.connect()
            self._writer.exec_driver_sql("PRAGMA synchronous=FULL")
        self._driver = cast(sqlite3.Connection, self._writer.connection.dbapi_connection)
        self._queued, self._commit_seconds, self._wait_seconds = 0, 0.0, LOCK_WAIT_SECONDS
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
        """Leaves the event loop only if it would wait for another writer or a slow disk: a thread costs more."""
        if not self._queued and self._commit_seconds < _QUICK_COMMIT_SECONDS:
            with self._writing, self._errors():
                if self._begin(wait_seconds=0):
                    return self._finish(work)
        self._queued += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, self.write_now, work)
        finally:
            self._queued -= 1

    def write_now(self, work: Callable[[Connection], T]) -> T:
        with self._writing, self._errors():
            self._begin(LOCK_WAIT_SECONDS)
            return self._finish(work)

    def _begin(self, wait_seconds: int) -> bool:
        if wait_seconds != self._wait_seconds:
            self._driver.execute(f"PRAGMA busy_timeout={wait_seconds * 1000}").close()
            self._wait_seconds = wait_seconds
        try:
            self._driver.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError:
            if wait_seconds:
                raise
            return False
        return True

    def _finish(self, work: Callable[[Connection], T]) -> T:
        try:
            result = work(self._writer)
            started = time.perf_counter()
            self._driver.commit()
        except BaseException:
            self._driver.rollback()
            raise
        self._commit_seconds += (time.perf_counter() - started - self._commit_seconds) / 16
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
        except (DBAPIError, sqlite3.Error) as error:
            cause = getattr(error, "orig", error)
            raise ValetkeyError(Code.STORAGE_ERROR, f"The journal {self._path} cannot be used: {cause}.") from error


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
