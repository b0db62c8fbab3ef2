"""The journal in PostgreSQL, for any number of machines. An advisory lock lets one write at a time."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from secrets import token_hex
from typing import Concatenate

import psycopg
from psycopg.errors import LockNotAvailable
from psycopg.pq import TransactionStatus
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError, PendingRollbackError

from valetkey.core.errors import Code, ValetkeyError
from valetkey.engine.journal.database import LOCK_WAIT_SECONDS, Database, P, T
from valetkey.engine.journal.postgres_server import IDLE_SECONDS, SCHEMA, Server, Session

CLOCK_TOLERANCE_SECONDS = 2
_RETRY_SECONDS = 0.25
_FAILURES = (psycopg.Error, DBAPIError, PendingRollbackError)

_LOCK = int.from_bytes(b"vale"), int.from_bytes(b"tkey")
_NOW = "extract(epoch FROM clock_timestamp())::float8"
# At a stricter level, a transaction would see the journal as it was before it waited for the lock.
_BEGIN = f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock{_LOCK}; SELECT {_NOW}"
# The idle timeout misses a process that stopped in the middle of sending a statement, or of reading its rows.
_END_STALLED_HOLDER = f"""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND (classid, objid, objsubid) = ({_LOCK[0]}, {_LOCK[1]}, 2)
        AND datname = current_database() AND wait_event_type = 'Client'
        AND state_change < clock_timestamp() - interval '{IDLE_SECONDS} seconds'
"""
_SORTED_BY_LANGUAGE = f"""
    SELECT format('ALTER TABLE %%I ALTER %%I TYPE text COLLATE "C"', table_name, column_name)
    FROM information_schema.columns WHERE table_schema = '{SCHEMA}' AND data_type = 'text' AND collation_name IS NULL
"""


class Postgres(Database):
    is_shared = True

    def __init__(self, url: str) -> None:
        super().__init__()
        self._server = Server(url)
        self.place, self.url = self._server.place, self._server.url
        self._for_reads: Session | None = None
        self._for_writes: Session | None = None
        self._outage: tuple[float, str] = (0, "")
        """Until when reads fail at once, and why."""
        self._name, self._commits = token_hex(12), 0
        self._bring_up_to_date()

    def read(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        with self._reading, self._errors():
            if (session := self._for_reads) and not session.driver.closed:
                try:
                    return work(session.connection, *args, **kwargs)
                except _FAILURES:
                    if not session.driver.closed:
                        raise
            return work(self._reconnect_reader().connection, *args, **kwargs)

    def check_clock(self) -> None:
        asked_at = time.time()
        self._compare_clocks(asked_at, self.read(lambda c: c.exec_driver_sql(f"SELECT {_NOW}").scalar_one()))

    def close(self) -> None:
        self._thread.shutdown()
        for session in filter(None, (self._for_reads, self._for_writes)):
            session.close()
        self._for_reads = self._for_writes = None

    def _reconnect_reader(self) -> Session:
        if self._for_reads:
            self._for_reads.close()
            self._for_reads = None
        if (started := time.monotonic()) < self._outage[0]:
            raise psycopg.OperationalError(self._outage[1])
        try:
            self._for_reads = self._server.connect()
        except _FAILURES as error:
            # Reads hold up the event loop, so a server that is slow to fail may take half of its time at most.
            self._outage = 2 * time.monotonic() - started, self._server.cause(error)
            raise
        return self._for_reads

    def _begin(self) -> None:
        asked_at = time.time()
        session, server_time = self._take_lock()
        self._writer = session.connection
        if self.minds_clock:
            try:
                self._compare_clocks(asked_at, server_time)
            except ValetkeyError:
                self._roll_back()
                raise

    def _take_lock(self) -> tuple[Session, float]:
        """Waits out other writers, and a server that is restarting."""
        give_up_at = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            try:
                session = self._for_writes = self._for_writes or self._server.connect()
                try:
                    return session, session.say(_BEGIN)[0]
                except LockNotAvailable:
                    session.say(f"ROLLBACK; {_END_STALLED_HOLDER}")
                    if time.monotonic() > give_up_at:
                        raise psycopg.OperationalError("another process has been writing for too long") from None
            except BaseException as error:
                self._drop_writer()
                is_passing = isinstance(getattr(error, "orig", error), psycopg.DatabaseError)
                if not is_passing or time.monotonic() > give_up_at:
                    raise
                time.sleep(_RETRY_SECONDS)

    def _commit(self) -> None:
        session = self._for_writes
        # COMMIT reports no error for a transaction that has failed, as it has if `work` swallowed an exception.
        if session is None or session.driver.info.transaction_status is not TransactionStatus.INTRANS:
            raise psycopg.OperationalError("the transaction was ended before it could commit")
        self._commits += 1
        tidying = f"DELETE FROM writers WHERE at < {_NOW} - 3600;" if self._commits % 1000 == 1 else ""
        stamp = f"""INSERT INTO writers VALUES ('{self._name}', {self._commits}, {_NOW})
            ON CONFLICT (name) DO UPDATE SET commits = excluded.commits, at = excluded.at"""
        try:
            session.say(f"{tidying} {stamp}; COMMIT")
        except psycopg.Error:
            if not session.driver.closed or not self._has_committed():
                raise

    def _has_committed(self) -> bool:
        """The reply was lost. Whoever has the lock next comes after that transaction, however it ended."""
        self._drop_writer()
        try:
            session, _ = self._take_lock()
            return session.say(f"SELECT commits FROM writers WHERE name = '{self._name}'; ROLLBACK") == (self._commits,)
        except _FAILURES as error:
            raise ValetkeyError(
                Code.STORAGE_ERROR,
                f"The journal {self.place} was lost during a commit, which may have been stored or not: "
                f"{self._server.cause(error)}.",
                in_doubt=True,
            ) from None

    def _roll_back(self) -> None:
        if session := self._for_writes:
            with suppress(psycopg.Error):
                session.driver.rollback()
                return
            self._drop_writer()

    def _drop_writer(self) -> None:
        if self._for_writes:
            self._for_writes.close()
            self._for_writes = None

    def _compare_clocks(self, asked_at: float, server_time: float) -> None:
        """The server read its clock between `asked_at` and now, however long that was."""
        ahead, behind = asked_at - server_time, server_time - time.time()
        if max(ahead, behind) > CLOCK_TOLERANCE_SECONDS:
            raise ValetkeyError(
                Code.STORAGE_ERROR,
                f"This machine's clock is {max(ahead, behind):.0f} seconds {'ahead of' if ahead > 0 else 'behind'} "
                "that of the journal's server, so it would send and resend payments at the wrong time.",
                "Set both by NTP.",
            )

    def _migrate(self) -> None:
        upgrade = self._upgrader()

        def migrate(connection: Connection) -> None:
            # Others' reads may hold a table for a moment.
            connection.exec_driver_sql("SET LOCAL lock_timeout = '10s'")
            if not connection.exec_driver_sql(f"SELECT 1 FROM pg_namespace WHERE nspname = '{SCHEMA}'").first():
                connection.exec_driver_sql(f"CREATE SCHEMA {SCHEMA}")
            upgrade(connection)
            # Ids are compared in ranges, and must sort by their bytes whatever the database's language is.
            for statement in connection.exec_driver_sql(_SORTED_BY_LANGUAGE).scalars().all():
                connection.exec_driver_sql(statement)

        self.write_now(migrate)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except _FAILURES as error:
            message = f"The journal {self.place} cannot be used: {self._server.cause(error)}."
            raise ValetkeyError(Code.STORAGE_ERROR, message) from None
