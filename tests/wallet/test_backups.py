import zipfile

import pytest

from tests.cli.binary import in_process as valetkey
from tests.wallet.support import only_key, refused


@pytest.fixture
def backup(sandbox, tmp_path):
    sandbox.owner.grant("bot", caps=["500 USDC/24h"])
    sandbox.owner.set_config("model_api_key", "model-secret-456")
    return sandbox.owner.backup(tmp_path / "wallet.backup").file


def test_a_journal_from_before_a_payout_does_not_pay_it_again(sandbox, backup, tmp_path):
    payout = tmp_path / "march.csv"
    payout.write_text("to,amount,token\nalice,10,USDC\nbob,20,USDC\n")
    assert valetkey("pay", payout, "--yes").code == 0
    paid = valetkey("run", "send 5 USDC to bob", "--idempotency-key", "order-1", "--yes", "--json").data

    assert valetkey("restore", backup, "--yes", "--json").error(1)["code"] == "BUSY"
    sandbox.owner.close()
    assert valetkey("restore", backup, "--json").error(2)["code"] == "CONFIRMATION_REQUIRED"
    restored = valetkey("restore", backup, "--yes", "--json").data
    assert restored["accounts"] == {"local": sandbox.account}
    assert (sandbox.home / restored["replaced"] / "journal.sqlite").exists()

    assert valetkey("pay", payout, "--yes").code == 0
    again = valetkey("run", "send 5 USDC to bob", "--idempotency-key", "order-1", "--yes", "--json").data
    assert (again["repeat"], again["tx_hash"]) == (True, paid["tx_hash"])
    bot = sandbox.open("bot")
    assert [bot.balance("USDC", who).amount for who in ("alice", "bob")] == ["10", "25"]


def test_another_machine_gets_the_keys_and_no_token_or_schedule_comes_back_to_life(sandbox, tmp_path):
    bot = sandbox.grant()
    sandbox.owner.set_network("local", [sandbox.devnet.rpc_url])
    sandbox.owner.create_access("ci", "bot")
    bot.execute("send 1 USDC to alice every day at 9am")
    file = sandbox.owner.backup(tmp_path / "wallet.backup").file

    assert len(valetkey("restore", file, "--json", VALETKEY_HOME=tmp_path / "new").data["warnings"]) == 2
    moved = sandbox.open("bot", home=tmp_path / "new")
    moved.execute("send 2 USDC to bob")
    assert (only_key(moved).caps[0].left, moved.schedules()[0].status) == ("98", "paused")
    assert sandbox.open(home=tmp_path / "new", owner=True).list_access() == []


def test_the_file_gives_nothing_away_and_is_never_overwritten(sandbox, backup):
    with zipfile.ZipFile(backup) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"model-secret" not in content
    assert sandbox.alice.encode() not in content
    with refused("INVALID_INPUT", "exists"):
        sandbox.owner.backup(backup)
    with refused("OWNER_REQUIRED"):
        sandbox.open("bot").backup(f"{backup}2")


def test_a_bad_file_or_passphrase_or_home_changes_nothing(sandbox, make_sandbox, backup, tmp_path):
    new, bad, wrong = tmp_path / "new", tmp_path / "bad", tmp_path / "wrong"
    whole = (tmp_path / backup).read_bytes()
    middle = len(whole) // 2
    for content in (b"", b"to,amount\n", whole[:middle], whole[:middle] + b"!!!!" + whole[middle + 4 :]):
        bad.write_bytes(content)
        assert "damaged" in valetkey("restore", bad, "--json", VALETKEY_HOME=new).error(2)["message"]
    wrong.write_text("another passphrase")
    refusal = valetkey("restore", backup, "--json", VALETKEY_HOME=new, VALETKEY_PASSPHRASE_FILE=wrong).error(1)
    assert refusal["code"] == "WRONG_PASSPHRASE"
    assert list(new.iterdir()) == []

    other = make_sandbox()
    assert (
        "another wallet" in valetkey("restore", backup, "--yes", "--json", VALETKEY_HOME=other.home).error(2)["message"]
    )
