"""Reaching a PostgreSQL server: its URL, and connections that never wait for ever."""

import re
from dataclasses import dataclass
from typing import Any, cast

import psycopg
from psycopg.abc import Buffer
from psycopg.conninfo import conninfo_to_dict
from psycopg.errors import _WaitTimeout
from psycopg.types.string import StrDumperUnknown, TextLoader
from sqlalchemy import URL, Connection, create_engine
from sqlalchemy.pool import NullPool

from valetkey.core.errors import Code, ValetkeyError

SCHEMA = "valetkey"
IDLE_SECONDS = 5
"""A transaction whose process says nothing for this long is ended, and the next writer has its turn."""
REPLY_SECONDS = 15

_URL = re.compile(r"postgres(?:ql)?(?:\+psycopg)?://((?:[^@/?]*@)?[^@]*)", re.IGNORECASE)
_DEFAULTS = {
    "application_name": "valetkey",
    "connect_timeout": "5",
    "keepalives_idle": "3",
    "keepalives_interval": "1",
    "keepalives_count": "3",
    "tcp_user_timeout": "6000",
    "target_session_attrs": "read-write",
}
# The server's end, which has to notice a machine that is cut off. DBOS's connections get these too.
_OPTIONS = "-c tcp_keepalives_idle=3 -c tcp_keepalives_interval=1 -c tcp_keepalives_count=3 -c tcp_user_timeout=6000"
_SESSION = f"""
    SET search_path = {SCHEMA};
    SET idle_in_transaction_session_timeout = '{IDLE_SECONDS}s';
    SET lock_timeout = '1s';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""
# PostgreSQL's text cannot hold NUL. It is stored behind U+FFFF, which is no character, and so is U+FFFF itself.
_ESCAPE = "\uffff"


class _TextIn(StrDumperUnknown):
    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace(_ESCAPE, _ESCAPE + "1").replace("\0", _ESCAPE + "0"))


class _TextOut(TextLoader):
    def load(self, data: Buffer) -> str:
        return str(data, "utf-8").replace(_ESCAPE + "0", "\0").replace(_ESCAPE + "1", _ESCAPE)


class Driver(psycopg.Connection[Any]):
    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        # Keepalives miss a server that has stopped while its machine, or a proxy, still answers.
        try:
            return super().wait(gen, interval, timeout or REPLY_SECONDS)
        except _WaitTimeout:
            self.pgconn.finish()
            raise psycopg.OperationalError(f"no answer came in {REPLY_SECONDS} seconds") from None


@dataclass(frozen=True)
class Session:
    connection: Connection
    driver: Driver

    def say(self, statements: str) -> tuple[Any, ...]:
        """All in one round trip. Gives the last row that any of them returns."""
        row = ()
        for result in self.driver.execute(statements.encode(), prepare=False).results():
            row = (result.description and result.fetchone()) or row
        return row

    def close(self) -> None:
        self.connection.invalidate()
        self.connection.close()


class Server:
    def __init__(self, url: str) -> None:
        self._parameters: dict[str, Any] = {**_DEFAULTS, **_parse(url), "client_encoding": "UTF8"}
        given = self._parameters
        given["options"] = f"{_OPTIONS} {given.get('options', '')}".strip()
        self.place = f"{given['dbname']} on {':'.join(given[n] for n in ('host', 'port') if n in given) or 'localhost'}"
        query = {name: value for name, value in given.items() if name not in ("user", "password", "dbname")}
        whole = URL.create("postgresql+psycopg", given.get("user"), given.get("password"), None, None, given["dbname"])
        self.url = whole.set(query=query).render_as_string(hide_password=False)
        self._engine = create_engine(
            "postgresql+psycopg://",
            creator=self._dial,
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
            use_native_hstore=False,
        )

    def connect(self) -> Session:
        connection = self._engine.connect()
        # Once it has begun, SQLAlchemy will not put a new connection in place of a lost one behind our back.
        connection.begin()
        return Session(connection, cast(Driver, connection.connection.dbapi_connection))

    def cause(self, error: Exception) -> str:
        """Only the first line: the others may quote a row."""
        line = str(getattr(error, "orig", None) or error).strip().partition("\n")[0].rstrip(".")
        return line.replace(password, "***") if (password := self._parameters.get("password")) else line

    def _dial(self) -> Driver:
        driver = Driver.connect(autocommit=True, **self._parameters)
        try:
            driver.adapters.register_dumper(str, _TextIn)
            driver.adapters.register_loader("text", _TextOut)
            driver.execute(_SESSION.encode())
            if driver.info.parameter_status("server_encoding") not in ("UTF8", "SQL_ASCII"):
                raise psycopg.NotSupportedError("its encoding is not UTF8")
            if driver.execute("SHOW fsync").fetchone() != ("on",):
                raise psycopg.NotSupportedError("the server runs with fsync off, and could forget a payment")
        except BaseException:
            driver.close()
            raise
        return driver


def _parse(url: str) -> dict[str, Any]:
    """No error repeats a part of the URL: in one that is mistyped, any part may be the password."""
    try:
        shape = _URL.fullmatch(url.strip())
        parameters = conninfo_to_dict(f"postgresql://{shape[1]}") if shape else {}
    except (psycopg.Error, UnicodeError):
        parameters = {}
    if not parameters.get("dbname") or not re.fullmatch(r"[\d,]*", str(parameters.get("port", ""))):
        raise ValetkeyError(
            Code.INVALID_INPUT,
            "VALETKEY_DATABASE_URL does not have the form postgresql://USER:PASSWORD@HOST:PORT/DATABASE.",
            "In the password, write @ as %40, / as %2F, ? as %3F, % as %25 and a space as %20.",
        )
    return parameters
