"""Moving a home to PostgreSQL, and what another machine then can and cannot do."""

import asyncio
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.cli.binary import in_process
from tests.faults.rig import until
from tests.postgres.relay import Relay
from tests.schedules.requests import scheduled
from tests.wallet.support import STRANGER, refused
from valetkey import State, Wallet
from valetkey.agent.events import UserMessage
from valetkey.agent.history import History
from valetkey.engine.home import Home
from valetkey.engine.journal import postgres
from valetkey.testing import PASSPHRASE
from valetkey.wallet.sharing import move_journal

PAY = "send 2 USDC to alice"


@pytest.fixture
def shared(sandbox, url, monkeypatch):
    """The sandbox with the key `bot`, once its journal has been moved."""
    sandbox.grant().close()
    sandbox.owner.set_network("local", [sandbox.devnet.rpc_url + "/?key=rpc-api-key"])
    sandbox.owner.close()
    monkeypatch.setenv("VALETKEY_DATABASE_URL", url)
    asyncio.run(move_journal())
    sandbox.owner = sandbox.open(owner=True, passphrase=PASSPHRASE)
    return sandbox


def say(folder, text):
    with closing(Home(folder)) as home:
        history = History(home.database, "bot")
        asyncio.run(history.add(UserMessage(text=text)))
        return [entry.event.text for entry in history.entries()]


def test_a_home_is_refused_until_it_is_moved_and_then_has_all_that_it_had(sandbox, cluster, url, monkeypatch):
    bot = sandbox.grant()
    paid = bot.execute(PAY, idempotency_key="order-1")
    bot.execute(scheduled(after=3600))
    sandbox.owner.create_access("token", "bot")
    say(sandbox.home, "before")
    before = [run.run_id for run in sandbox.owner.activity().runs]
    straggler = sandbox.open("bot")
    for wallet in (bot, sandbox.owner):
        wallet.close()

    monkeypatch.setenv("VALETKEY_DATABASE_URL", url)
    assert "valetkey database move" in in_process("balance", "--json").error(1)["hint"]
    assert in_process("database", "move", "--json", VALETKEY_PASSPHRASE_FILE=None).code != 0
    for _ in range(2):
        assert in_process("database", "move", "--json").data["runs"] == len(before)

    with refused("STORAGE_ERROR", "moved to PostgreSQL"):
        straggler.execute("send 5 USDC to alice")
    bot, sandbox.owner = sandbox.open("bot"), sandbox.open(owner=True, passphrase=PASSPHRASE)
    assert [run.run_id for run in sandbox.owner.activity().runs] == before
    assert bot.execute(PAY, idempotency_key="order-1").run_id == paid.run_id
    assert (bot.execute("send 1 USDC to alice").state, sandbox.balance("alice")) == (State.DONE, "3")
    assert (len(bot.schedules()), len(sandbox.owner.list_access())) == (1, 1)
    assert say(sandbox.home, "after") == ["before", "after"]

    monkeypatch.setenv("VALETKEY_DATABASE_URL", cluster.create())
    for action in (Wallet.open, lambda: asyncio.run(move_journal())):
        with refused("NOT_SET_UP", "is empty"):
            action()
    monkeypatch.delenv("VALETKEY_DATABASE_URL")
    with refused("NOT_SET_UP", "is in PostgreSQL"):
        Wallet.open()


@pytest.mark.parametrize("lost", ["request", "reply"])
def test_a_move_that_is_cut_off_can_be_run_again(tmp_path, url, monkeypatch, lost):
    with Wallet.open(home=tmp_path) as wallet:
        wallet.add_contact("carol", STRANGER)
    postgres.Postgres(url).close()
    monkeypatch.setattr(postgres, "LOCK_WAIT_SECONDS", 0)
    with Relay(url) as relay:
        monkeypatch.setenv("VALETKEY_DATABASE_URL", relay.url)
        relay.loses, relay.on_loss = lost, lambda: setattr(relay, "refuses", True)
        with refused("STORAGE_ERROR"):
            asyncio.run(move_journal(tmp_path))
    monkeypatch.setenv("VALETKEY_DATABASE_URL", url)
    with refused("NOT_SET_UP", "still in SQLite"):
        Wallet.open(home=tmp_path)
    asyncio.run(move_journal(tmp_path))
    with Wallet.open(home=tmp_path) as wallet:
        assert "carol" in wallet.contacts()


def test_a_move_into_another_journal_changes_neither(tmp_path, url, monkeypatch):
    with Wallet.open(home=tmp_path / "mine") as wallet:
        wallet.add_contact("carol", STRANGER)
    with monkeypatch.context() as patch:
        patch.setenv("VALETKEY_DATABASE_URL", url)
        with Wallet.open(home=tmp_path / "theirs") as theirs:
            theirs.add_contact("dave", STRANGER)
            with refused("INVALID_INPUT", "another journal"):
                asyncio.run(move_journal(tmp_path / "mine"))
            assert list(theirs.contacts()) == ["dave"]
    with Wallet.open(home=tmp_path / "mine") as wallet:
        wallet.remove_contact("carol")


def test_another_machine_pays_with_the_secret_and_never_acts_as_the_owner(shared, cluster, url, tmp_path, monkeypatch):
    machine, file = tmp_path / "machine", tmp_path / "secret"
    with refused("STORAGE_ERROR", "lacks the shared secret"):
        shared.open("bot", home=machine).execute(PAY)
    assert "database secret" in in_process("worker", "--json", VALETKEY_HOME=machine).error(1)["hint"]
    assert in_process("database", "secret", file, "--json").data == {"file": str(file)}
    assert file.stat().st_mode & 0o077 == 0

    monkeypatch.setenv("VALETKEY_SECRET_FILE", str(tmp_path / "passphrase"))
    with refused("STORAGE_ERROR", "does not hold"):
        shared.open("bot", home=machine).execute(PAY)
    monkeypatch.setenv("VALETKEY_SECRET_FILE", str(file))
    later = shared.open("later", home=machine)
    shared.owner.grant("later", caps=["5 USDC/24h"])
    assert later.execute(PAY).state is State.DONE
    with refused("POLICY_DENIED", "valetkey approve"):
        later.execute("send 4 USDC to alice")

    pretender = shared.open(owner=True, passphrase=PASSPHRASE, home=machine)
    for action in (
        lambda: pretender.execute(PAY),
        lambda: pretender.add_contact("mallory", STRANGER),
        lambda: pretender.create_access("token", "bot"),
        lambda: pretender.write_shared_secret(tmp_path / "copy"),
    ):
        with refused("OWNER_REQUIRED"):
            action()
    with refused("INVALID_INPUT"):
        pretender.join(shared.account, "mine")

    dump, vault = cluster.dump(url), shared.owner._inner.home.vault
    secrets = [*vault.secrets().values(), vault.unlock_owner(PASSPHRASE), vault.keystore(), b"rpc-api-key"]
    assert len(secrets) == 7
    assert [secret for secret in secrets if secret.hex() in dump or secret.decode("latin-1") in dump] == []
    assert [path.name for path in machine.iterdir()] == ["journal.shared"]


def test_a_backup_brings_the_owner_back_to_the_shared_journal(shared, tmp_path):
    shared.owner.backup(tmp_path / "backup")
    assert in_process("restore", tmp_path / "backup", "--json", VALETKEY_HOME=tmp_path / "new").data["accounts"]
    owner = shared.open(owner=True, passphrase=PASSPHRASE, home=tmp_path / "new")
    owner.grant("new", caps=["5 USDC/24h"])
    assert shared.open("new").execute(PAY).state is State.DONE


def test_a_payment_whose_commit_is_in_doubt_is_open_and_is_paid_once(shared, url, monkeypatch):
    monkeypatch.setattr(postgres, "LOCK_WAIT_SECONDS", 0)
    with Relay(url) as relay:
        monkeypatch.setenv("VALETKEY_DATABASE_URL", relay.url)
        with shared.open("bot") as cut_off:
            relay.loses, relay.on_loss = "reply", lambda: setattr(relay, "refuses", True)
            with refused("TIMEOUT", "may still be paid"):
                cut_off.execute(PAY)
    monkeypatch.setenv("VALETKEY_DATABASE_URL", url)
    until(lambda: shared.balance("alice") == "2")
    assert (shared.open("bot").execute(PAY).state, shared.balance("alice")) == (State.DONE, "2")


def test_a_wrong_clock_stops_a_worker_and_not_the_owner(shared, monkeypatch):
    monkeypatch.setattr(postgres, "time", SimpleNamespace(time=lambda: time.time() + 60, monotonic=time.monotonic))
    assert "clock" in in_process("worker", "--json").error(1)["message"]
    with refused("STORAGE_ERROR", "clock"):
        shared.open("bot").execute(PAY)
    shared.owner.revoke("bot")
    assert shared.owner._inner.home.settings().entry("local").keys["bot"].revoked
