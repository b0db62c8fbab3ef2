"""Keys from the command line, on a real node."""

import shlex

from tests.cli.binary import in_process, valetkey


def test_a_key_from_its_grant_to_its_revocation(sandbox):
    terms = ["--cap", "100 USDC/24h", "--cap", "1 ETH/7d", "--to", "alice", "--max-sends", "2/1h", "--expires", "30d"]
    asked = in_process("key", "grant", "bot", *terms)
    assert asked.code == 2
    assert "100 USDC in any 24h and 1 ETH in any 7d" in asked.err
    assert sandbox.owner.keys().keys == ()

    more = ["--gas", "0.5 ETH/24h", "--ability", "erc20-transfer", "--ask-above", "50 USDC"]
    key = in_process("key", "grant", "bot", *terms, *more, "--yes", "--json").data
    assert [cap["cap"] for cap in key["caps"]] == ["100", "1"]
    assert (key["gas"]["cap"], key["abilities"]) == ("0.5", ["erc20-transfer"])
    assert key["recipients"] == [{"address": sandbox.alice, "name": "alice"}]
    assert "ask-above" in key["policies"]

    sandbox.open("bot").execute("send 2 USDC to alice")
    adjusted = in_process("key", "adjust", "bot", "--cap", "10 USDC/24h", "--yes", "--json").data
    assert (adjusted["caps"][0]["left"], adjusted["sends"]["left"]) == ("8", "1")
    assert in_process("key", "reset", "bot", "--json").data["sends"]["left"] == "2"

    assert in_process("key", "pause", "bot", VALETKEY_PASSPHRASE_FILE=None).code == 0
    assert "paused" in in_process("key", "list").out
    assert (
        in_process("key", "resume", "bot", "--json", VALETKEY_PASSPHRASE_FILE=None).error(3)["code"] == "OWNER_REQUIRED"
    )
    assert in_process("key", "resume", "bot").code == 0
    assert in_process("key", "revoke", "bot", "--json").data["gas_returned"]["amount"] != "0"
    assert sandbox.owner.keys().keys == ()


def test_two_homes_that_share_only_the_node(sandbox, tmp_path):
    def agent(*arguments):
        elsewhere = {"VALETKEY_HOME": tmp_path / "server", "VALETKEY_PASSPHRASE_FILE": None}
        return valetkey(*arguments, "--json", VALETKEY_RPC_URL=sandbox.devnet.rpc_url, **elsewhere)

    def owner(command):
        return valetkey(*shlex.split(command)[1:], "--yes", "--json").data

    joined = agent("join", sandbox.account, "--network", "local", "--key", "remote").data
    assert owner(joined["grant_command"])["held_here"] is False
    assert agent("run", f"send 2 USDC to {sandbox.alice}", "--yes").data["state"] == "DONE"
    assert "2 USDC" in valetkey("activity", "--key", "remote").out

    denied = agent("run", f"send 200 USDC to {sandbox.alice}", "--yes").error(3)
    assert owner(denied["ways_on"]["pay_once"])["state"] == "DONE"
    assert owner("valetkey key revoke --all")["revoked"][0]["keys"] == ["remote"]
    assert agent("run", f"send 1 USDC to {sandbox.alice}", "--yes").error(3)["limit"] == "key"
    assert sandbox.balance("alice") == "202"


def test_the_denylist(sandbox):
    assert in_process("denylist", "add", "bob").code == 0
    assert in_process("denylist", "remove", "bob", "--json").error(2)["code"] == "CONFIRMATION_REQUIRED"
    assert in_process("denylist", "list", "--json").data["addresses"] == [sandbox.bob]
    assert in_process("denylist", "remove", "bob", "--yes").code == 0
    assert sandbox.owner.denylist() == []
