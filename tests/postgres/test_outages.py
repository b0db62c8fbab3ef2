"""Stopped processes, lost replies, restarts, wrong clocks and wrong URLs."""

import os
import signal
import subprocess
import sys
import time
import traceback
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest

from tests.faults.rig import until
from tests.postgres.cluster import PASSWORD
from tests.postgres.relay import Relay
from tests.postgres.test_journal import count, count_up
from tests.wallet.support import refused
from valetkey import ValetkeyError
from valetkey.engine.home import Home
from valetkey.engine.journal import postgres, postgres_server
from valetkey.engine.journal.postgres import Postgres

OPEN = """
import os, signal, sys
from valetkey import ValetkeyError
from valetkey.engine.journal import policy_state
from valetkey.engine.journal.postgres import Postgres
SHELF = policy_state.Shelf("local", "bot", "counter")
def count_up(connection):
    policy_state.put(connection, SHELF, "count", (policy_state.get(connection, SHELF, "count") or 0) + 1)
print(flush=True), input()
database = Postgres(sys.argv[1])
"""
STOP_WHILE_WRITING = """
def work(connection):
    policy_state.put(connection, SHELF, "count", 1000)
    if sys.argv[2] == "in a statement":
        wire = connection.connection.dbapi_connection.pgconn
        os.write(wire.socket, b"Q")
    os.kill(os.getpid(), signal.SIGSTOP)
try:
    database.write_now(work)
except ValetkeyError as error:
    print(error.code)
"""


def start(script, *arguments):
    """It opens the journal on the first line of input."""
    command = [sys.executable, "-c", OPEN + script + "\ndatabase.write_now(count_up)", *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)


@pytest.fixture
def database(url):
    with closing(Postgres(url)) as opened:
        yield opened


@pytest.fixture
def relayed(url):
    with Relay(url) as relay, closing(Postgres(relay.url)) as opened:
        yield relay, opened


def test_several_processes_migrate_at_once(url):
    processes = [start("", url) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write("\n")
    assert [(process.communicate()[0], process.returncode) for process in processes] == [("", 0)] * 3
    with closing(Postgres(url)) as database:
        assert database.read(count) == 3


@pytest.mark.parametrize("where", ["between statements", "in a statement"])
def test_a_stopped_writer_loses_its_turn_and_does_no_harm_when_it_wakes(database, url, where):
    with start(STOP_WHILE_WRITING, url, where) as process:
        try:
            process.stdin.write("\n")
            os.waitpid(process.pid, os.WUNTRACED)
            database.write_now(count_up)
        finally:
            process.send_signal(signal.SIGCONT)
        assert process.communicate()[0].split() == ["STORAGE_ERROR"]
    assert database.read(count) == 2


def test_a_commit_whose_reply_is_lost_counts_once(relayed):
    relay, database = relayed
    relay.loses = "reply"
    assert database.write_now(lambda connection: count_up(connection) or "its result") == "its result"
    assert (relay.loses, database.read(count)) == (None, 1)


def test_a_commit_that_never_arrives_is_a_failure(relayed):
    relay, database = relayed
    relay.loses = "request"
    with refused("STORAGE_ERROR") as caught:
        database.write_now(count_up)
    database.write_now(count_up)
    assert (caught.value.details, database.read(count)) == ({}, 1)


def test_a_server_that_goes_silent_is_not_waited_for_for_ever(relayed, monkeypatch):
    relay, database = relayed
    monkeypatch.setattr(postgres_server, "REPLY_SECONDS", 0.5)
    relay.is_silent = relay.refuses = True
    with refused("STORAGE_ERROR"):
        database.read(count)


def test_a_swallowed_error_is_not_taken_for_a_commit(database):
    def work(connection):
        count_up(connection)
        with suppress(Exception):
            connection.exec_driver_sql("SELECT 1 / 0")

    with refused("STORAGE_ERROR"):
        database.write_now(work)
    assert database.read(count) == 0


def test_a_crash_of_the_server_loses_no_commit_and_needs_no_restart_here(cluster, url):
    with closing(Postgres(url)) as busy, closing(Postgres(url)) as idle:
        assert busy.read(lambda connection: connection.exec_driver_sql("SHOW synchronous_commit").scalar()) == "on"
        idle.write_now(count_up)
        busy.write_now(count_up)
        cluster.crash()
        try:
            with refused("STORAGE_ERROR", "cannot be used"):
                busy.read(count)
        finally:
            cluster.start()
        assert idle.read(count) == 2
        busy.write_now(count_up)
        assert idle.read(count) == 3


@pytest.mark.parametrize(("seconds", "words"), [(60, "seconds ahead of"), (-60, "seconds behind")])
def test_a_machine_with_a_wrong_clock_may_read_and_not_write(database, monkeypatch, seconds, words):
    wrong = SimpleNamespace(time=lambda: time.time() + seconds, monotonic=time.monotonic)
    with monkeypatch.context() as patch:
        patch.setattr(postgres, "time", wrong)
        for action in (database.check_clock, lambda: database.write_now(count_up)):
            with refused("STORAGE_ERROR", words):
                action()
        assert database.read(count) == 0
    database.write_now(count_up)


@pytest.mark.parametrize(
    "mistyped",
    [
        "postgresql://wallet:hunter2@{at}/postgres",
        "postgresql://wallet@{at}/postgres?password=hunter2",
        "postgresql://wallet:a@hunter2@{at}/postgres",
        "postgresql://wallet:1/hunter2@{at}/postgres",
        "postgresql://wallet:1?hunter2@{at}/postgres",
        "postgresql://wallet:%hunter2@{at}/postgres",
        "postgresql://wallet:hunter2/postgres",
        "postgresql://wallet:hunter2@{at}",
        "postgresql://wallet:hunter2@{at}/postgres?colour=blue",
        "mysql://wallet:hunter2@{at}/postgres",
        "password=hunter2",
    ],
)
def test_no_error_holds_the_password(cluster, tmp_path, monkeypatch, mistyped):
    monkeypatch.setenv("VALETKEY_DATABASE_URL", mistyped.format(at=f"127.0.0.1:{cluster.port}"))
    with pytest.raises(ValetkeyError, match=r"password authentication failed|does not have the form") as caught:
        Home(tmp_path)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg", " postgresql"])
def test_the_usual_spellings_of_a_url_work(url, scheme):
    with closing(Postgres(url.replace("postgresql", scheme, 1).replace("s3cret", "s%33cret") + "\n")) as database:
        assert (database.read(count), PASSWORD in database.place) == (0, False)


def test_a_database_that_cannot_hold_all_text_is_refused(cluster):
    with refused("STORAGE_ERROR", "not UTF8"):
        Postgres(cluster.create("TEMPLATE template0 ENCODING LATIN1"))


def test_a_server_that_could_forget_a_commit_is_refused(cluster, url):
    def set_fsync(value):
        cluster.execute(f"ALTER SYSTEM SET fsync = {value}")
        cluster.execute("SELECT pg_reload_conf()")
        until(lambda: cluster.execute("SHOW fsync") == [(value,)])

    set_fsync("off")
    try:
        with refused("STORAGE_ERROR", "fsync"):
            Postgres(url)
    finally:
        set_fsync("on")


def test_a_home_on_sqlite_does_not_import_the_driver(tmp_path):
    script = "import sys, valetkey; valetkey.Wallet.open(home=sys.argv[1]).close(); assert 'psycopg' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
