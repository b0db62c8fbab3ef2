"""A real PostgreSQL server on a free loopback port, with its data in a temporary folder."""

import os
import shutil
import socket
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg

from valetkey import ValetkeyError
from valetkey.core.errors import Code

PASSWORD = "s3cret-of-the-test"
_INSTALL = ["apt-get", "install", "--yes", "--no-install-recommends", "postgresql"]


def programs():
    """The folder of the server's programs, which Debian keeps off the PATH."""
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    for initdb in (*on_path, *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)):
        if initdb.with_name("postgres").exists():
            return initdb.parent
    hint = "Install it with `sudo apt-get install postgresql`."
    raise ValetkeyError(Code.TOOL_ERROR, "PostgreSQL's server is missing.", hint, missing_program="postgresql")


def install():
    try:
        programs()
    except ValetkeyError:
        if not (_is_root() and shutil.which("apt-get")):
            raise
        for command in (["apt-get", "update"], _INSTALL):
            subprocess.run(command, env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"}, check=True)
        programs()


def _is_root():
    return os.name == "posix" and os.geteuid() == 0


class Cluster:
    def __init__(self):
        self._programs, self._names = programs(), count()
        # The server refuses to run as root, and another user cannot enter pytest's folders.
        self._user = {"user": "nobody", "extra_groups": []} if _is_root() else {}
        self._folder = Path(tempfile.mkdtemp(prefix="valetkey-postgres-"))
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def __enter__(self):
        (self._folder / "password").write_text(PASSWORD)
        for path in (self._folder, self._folder / "password") if self._user else ():
            shutil.chown(path, self._user["user"])
        self._run("initdb", "-U", "admin", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--locale=C", "-N")
        with (self._folder / "data" / "postgresql.conf").open("a") as settings:
            settings.write(f"port = {self.port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n")
        self.start()
        self.execute(f"CREATE ROLE wallet LOGIN PASSWORD '{PASSWORD}'")
        return self

    def __exit__(self, *_):
        try:
            self.crash()
        finally:
            shutil.rmtree(self._folder)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=log")

    def crash(self):
        """With no checkpoint, so the next start recovers from the log."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def create(self, options=""):
        """An empty database. Gives its URL, for a role that owns it and has no other privilege."""
        name = f"journal{next(self._names)}"
        self.execute(f"CREATE DATABASE {name} OWNER wallet {options}")
        return f"postgresql://wallet:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def execute(self, statement):
        with psycopg.connect(f"postgresql://admin:{PASSWORD}@127.0.0.1:{self.port}/postgres", autocommit=True) as admin:
            cursor = admin.execute(statement)
            return cursor.description and cursor.fetchall()

    def dump(self, url):
        return subprocess.run([self._programs / "pg_dump", url], capture_output=True, text=True, check=True).stdout

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments, "-D", self._folder / "data"]
        ended = subprocess.run(command, cwd=self._folder, capture_output=True, text=True, **self._user)
        assert ended.returncode == 0, ended.stdout + ended.stderr
