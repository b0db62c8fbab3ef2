"""Setting a wallet up and closing it, as a newcomer would."""

import re
import signal
from contextlib import closing

import pytest

from tests.cli.binary import in_process, valetkey
from tests.cli.terminal import at_terminal
from valetkey.engine.home import Home
from valetkey.testing import PASSPHRASE

CAROL = "0x" + "c0" * 20


@pytest.fixture
def fresh_home(make_sandbox):
    yield
    with closing(Home()) as home:
        home.devnet(home.network("local", home.settings())).stop()


def test_from_an_empty_home_to_a_restored_one(fresh_home, tmp_path):
    url = valetkey("devnet", "start", "--json").data["rpc_url"]
    created = valetkey("init", "--network", "local", "--json")
    (phrase,) = re.findall(r"^ +((?:[a-z]+ ){11}[a-z]+)$", created.err, re.MULTILINE)
    assert phrase not in created.out
    assert valetkey("devnet", "fund", "1000 USDC").code == 0
    again = valetkey("init")
    assert created.data["address"] in again.out
    assert "phrase" not in again.err

    elsewhere = {"VALETKEY_HOME": tmp_path / "laptop", "VALETKEY_RPC_URL": url}
    restored = valetkey("init", "--network", "local", "--restore", "--json", stdin=phrase + "\n", **elsewhere)
    assert restored.data["address"] == created.data["address"]
    assert phrase not in restored.err
    assert re.search(r"USDC +1000\n", valetkey("balance", **elsewhere).out)

    assert valetkey("devnet", "stop", "--json").data["running"] is False
    down = valetkey("balance", "--json").error(1)
    assert (down["code"], list(down["unreachable"])) == ("NETWORK_ERROR", ["local"])


def test_init_at_a_terminal_shows_the_phrase_before_it_waits_for_funds(sandbox, tmp_path):
    home = tmp_path / "public"
    adding = ("network", "set", "mynet", "--chain-id", 1337, "--rpc-url", sandbox.devnet.rpc_url, "--json")
    assert valetkey(*adding, VALETKEY_HOME=home).data["own_node"] is True
    with at_terminal("init", "--network", "mynet", VALETKEY_HOME=home) as terminal:
        terminal.reply("Choose a passphrase", PASSPHRASE)
        terminal.reply("again", "something else")
        terminal.reply("Choose a passphrase", PASSPHRASE)
        terminal.reply("again", PASSPHRASE)
        terminal.expect("Waiting for")
    assert re.search(r"12 [a-z]+", terminal.text)
    assert PASSPHRASE not in terminal.text

    waiting = valetkey("init", "--wait", "0", "--json", VALETKEY_HOME=home)
    address, missing = waiting.error(1)["address"], waiting.error(1)["missing"]["amount"]
    assert address in terminal.text
    assert "phrase" not in waiting.err
    sandbox.owner.execute(f"send {missing} ETH to {address}")
    assert valetkey("init", "--json", VALETKEY_HOME=home).data["ready"] is True


def test_only_a_yes_at_the_terminal_pays(sandbox):
    sandbox.grant()
    with at_terminal("run", "send 2 USDC to alice") as terminal:
        terminal.reply("[y/N]", "")
        assert terminal.finish() == 1
    with at_terminal("run", "send 2 USDC to alice") as terminal:
        terminal.expect("[y/N]")
        terminal.process.send_signal(signal.SIGINT)
        assert terminal.finish() == 130
    assert sandbox.balance("alice") == "0"
    with at_terminal("run", "send 2 USDC to alice", "--owner") as terminal:
        terminal.reply("passphrase:", PASSPHRASE)
        terminal.reply("[y/N]", "y")
        assert terminal.finish() == 0
    assert sandbox.balance("alice") == "2"


def test_contacts_tokens_and_settings(sandbox):
    carol = in_process("contact", "add", "Carol", CAROL, "--json").data["address"]
    assert in_process("contact", "remove", "bob").code == 0
    assert in_process("contact", "list").out.split()[2:] == ["alice", sandbox.alice, "carol", carol]
    usdc = next(token for token in in_process("token", "list", "--json").data["tokens"] if token["symbol"] == "USDC")
    assert usdc["decimals"] == 6
    assert in_process("token", "add", carol, "--json").code != 0

    assert in_process("config", "set", "model_api_key", "-", stdin="sk-hush\n").code == 0
    assert "sk-hush" not in in_process("config", "list").out
    with closing(Home()) as home:
        assert home.option("model_api_key") == "sk-hush"
    assert in_process("network", "use", "base").code == 0
    assert "* base " in in_process("network", "list").out
    assert in_process("devnet", "status", "--json").data["rpc_url"] == sandbox.devnet.rpc_url


def test_close_asks_and_then_empties_the_account(sandbox):
    sandbox.grant()
    asked = in_process("close", "--to", "bob")
    assert asked.code == 2
    assert "1000 USDC" in asked.err
    assert sandbox.bob in asked.err
    assert in_process("close", "--to", "bob", "--yes").code == 0
    assert sandbox.balance("bob") == "1000"
    assert {entry.amount for entry in sandbox.owner.balances().balances} == {"0"}
