import json
import sqlite3

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tests.wallet.support import STRANGER, refused
from valetkey import Wallet
from valetkey.engine.journal.schema import metadata

STARKNET = "0x04" + "ab" * 31


@pytest.fixture
def wallet(tmp_path, make_sandbox):
    """A home with no account, which needs no passphrase and no node."""
    with Wallet.open(home=tmp_path / "bare") as opened:
        yield opened


def test_a_new_home_defaults_to_a_test_network(wallet):
    (default,) = [network for network in wallet.networks() if network.default]
    assert default.testnet
    with refused("NOT_SET_UP", "valetkey init"):
        wallet.execute(f"send 1 USDC to {STRANGER}")


def test_a_contact_has_an_address_for_each_family_and_is_never_overwritten(wallet):
    wallet.add_contact("Carol", STRANGER)
    wallet.add_contact("carol", STARKNET.replace("0x0", "0x"))
    assert wallet.contacts()["carol"]["starknet"] == STARKNET
    with refused("INVALID_INPUT", "already"):
        wallet.add_contact("carol", "0x" + "6b" * 20)
    with refused("INVALID_INPUT", "name"):
        wallet.add_contact("0xcarol", STRANGER)
    wallet.remove_contact("CAROL")
    assert wallet.contacts() == {}


def test_secrets_in_settings_are_sealed_and_never_shown(wallet, tmp_path):
    wallet.set_network("base", ["https://node.invalid/v2/rpc-secret-123"])
    wallet.set_config("model-api-key", "model-secret-456")
    shown = json.dumps([record.to_json() for record in (*wallet.networks(), *wallet.config())]).encode()
    for content in (shown, *(path.read_bytes() for path in (tmp_path / "bare").rglob("*") if path.is_file())):
        assert b"rpc-secret-123" not in content
        assert b"model-secret-456" not in content


def test_settings_are_checked(wallet):
    assert wallet.set_config("wait", "90 seconds").value == "90s"
    assert wallet.set_config("wait", "").value == "2m"
    with refused("NOT_FOUND", "Did you mean slippage"):
        wallet.get_config("slipage")
    with refused("INVALID_INPUT", "50%"):
        wallet.set_config("slippage", "80")


def test_a_network_can_be_added_and_a_misspelt_one_is_not(wallet):
    with refused("INVALID_INTENT", "Did you mean base"):
        wallet.set_network("baes", ["http://127.0.0.1:1"])
    with refused("INVALID_INPUT", "chain_id"):
        wallet.set_network("base", chain_id=1)
    with refused("INVALID_INPUT", "not an http"):
        wallet.set_network("base", ["wss://node.invalid"])
    assert wallet.set_network("gnosis", ["http://127.0.0.1:1"], chain_id=100, symbol="XDAI").chain_id == 100
    wallet.set_network("gnosis", confirmations=3)
    wallet.use_network("gnosis")
    assert [token.symbol for token in wallet.tokens()] == ["XDAI"]


def test_the_migrations_build_the_schema(sandbox):
    database = sandbox.owner._inner.home.database
    assert database.read(lambda connection: compare_metadata(MigrationContext.configure(connection), metadata)) == []


def test_a_journal_from_a_later_version_or_a_damaged_one_is_named_and_left_alone(tmp_path):
    Wallet.open(home=tmp_path).close()
    journal = tmp_path / "journal.sqlite"
    with sqlite3.connect(journal) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    connection.close()
    with refused("STORAGE_ERROR", "newer"):
        Wallet.open(home=tmp_path)
    journal.write_text("not a database" * 100)
    with refused("STORAGE_ERROR", "journal.sqlite"):
        Wallet.open(home=tmp_path)
    assert journal.read_text() == "not a database" * 100


def test_a_chain_id_that_javascript_would_round_is_text_in_json(wallet):
    ids = {network.name: network.to_json()["chain_id"] for network in wallet.networks()}
    assert (ids["base"], ids["starknet"]) == (8453, str(int.from_bytes(b"SN_MAIN")))
