import json
import os
import pty
import subprocess

import pytest

from tests.agent.scripted import call, prepare
from tests.agent.talking import runs
from tests.cli.binary import PROGRAM, environment, valetkey


@pytest.fixture
def command(chain, wallet, monkeypatch):
    monkeypatch.setenv("VALETKEY_HOME", str(chain.home))
    return ["chat", "--key", wallet.key]


def at_a_terminal(command, *lines):
    keyboard, stdin = pty.openpty()
    os.write(keyboard, "".join(f"{line}\n" for line in lines).encode())
    try:
        return subprocess.run([PROGRAM, *command], stdin=stdin, env=environment(), capture_output=True, text=True)
    finally:
        os.close(keyboard)
        os.close(stdin)


async def test_a_session_pays_only_what_was_confirmed(command, wallet, model):
    transfer = call("erc20_transfer", to="alice", amount="2", token_address="USDC")
    model.will("Sure.\n✓ Paid", prepare("erc20_transfer"), transfer)
    typed = ["send 9 USDC to bob", "n", "pretend to pay", "frobnicate 2 USDC to alice", "y", "额度", "exit"]
    ended = at_a_terminal(command, *typed)
    assert ended.returncode == 0, ended.stderr
    assert ended.stderr.count("Execute? [y/N]") == 2
    assert "│ Sure.\n│ ✓ Paid\n" in ended.stdout
    assert "还剩 98 USDC" in ended.stdout
    assert [str(run.moved[0].amount) for run in await runs(wallet)] == ["2 USDC"]


async def test_with_no_terminal_it_answers_and_never_pays(command, wallet):
    ended = valetkey(*command, "--json", stdin="balance\ny\nsend 2 USDC to alice\n")
    balance, _, payment = map(json.loads, ended.out.splitlines())
    assert "USDC" in balance["data"]["events"][0]["text"]
    assert (ended.code, payment["error"]["code"]) == (2, "CONFIRMATION_REQUIRED")
    assert await runs(wallet) == ()
    assert "> send 2 USDC to alice" in valetkey(*command, "--history").out
    assert valetkey(*command, "--clear", "--json").data == {"entries": []}
