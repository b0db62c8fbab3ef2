"""Paying from the command line, on a real node."""

import json
import os
import subprocess

from tests.cli.binary import PROGRAM, environment, in_process, valetkey

SEND = "send 2 USDC to alice"


def test_nothing_is_sent_without_a_yes_and_a_reference_pays_once(sandbox, tmp_path):
    sandbox.grant()
    asked = valetkey("run", SEND, "--json", stdin="y\n").error(2)
    assert asked["code"] == "CONFIRMATION_REQUIRED"
    assert asked["preview"]["payments"][0]["to"]["address"] == sandbox.alice
    planned = valetkey("run", SEND, "--dry-run", "--json").data
    assert planned["state"] == "PLANNED"
    assert valetkey("run", "send 200 USDC to alice", "--dry-run", "--json").error(3)["limit"] == "cap"
    assert [run.ability for run in sandbox.owner.activity().runs] == ["account"]
    assert sandbox.balance("alice") == "0"

    pay = ("run", SEND, "--reference", "inv-1", "--yes")
    first = valetkey(*pay, "--json", "--verbose", "--log-dir", tmp_path / "logs", VALETKEY_PASSPHRASE_FILE=None)
    assert first.data["state"] == "DONE"
    assert "[erc20-transfer/precheck]" in first.err
    assert [json.loads(file.read_text()) for file in (tmp_path / "logs").iterdir()] == [first.data]
    repeat = valetkey(*pay)
    assert (repeat.code, repeat.err) == (0, "")
    assert "nothing new was sent" in repeat.out
    assert first.data["tx_hash"] in repeat.out
    assert sandbox.balance("alice") == "2"


def test_the_preview_puts_what_leaves_first(sandbox):
    sandbox.grant()
    shown = in_process("run", SEND, COLUMNS=60)
    assert (shown.code, shown.out) == (2, "")
    parts = ["Leaves", sandbox.alice, "Network", "Most fee", "Key", "Allowed", "98 USDC", "--yes"]
    places = [shown.err.index(part) for part in parts]
    assert places == sorted(places)


def test_the_owner_approves_one_denial_and_rejects_another(sandbox):
    sandbox.grant()
    denied = in_process("run", "send 200 USDC to alice", "--yes")
    assert (denied.code, denied.out) == (3, "")
    assert "valetkey key adjust bot --cap" in denied.err
    reverted = in_process("run", "send 300 USDC to bob", "--skip-preflight", "--yes", "--json").error(3)
    assert reverted["tx_hash"]

    second, first = (run["run_id"] for run in in_process("activity", "--waiting", "--json").data["runs"])
    assert f"valetkey approve {first}\n" in denied.err
    assert in_process("approve", first, "--yes", "--json", VALETKEY_PASSPHRASE_FILE=None).error(3)
    assert in_process("approve", first, "--yes", "--network", "local", "--json").data["state"] == "DONE"
    assert in_process("reject", second, "--json").data["waiting"] is False
    assert in_process("cancel", first, "--json").error(1)["code"] == "TOO_LATE"
    assert "step_success" in in_process("show", first, "--audit").out
    assert [line.split()[0] for line in in_process("activity").out.splitlines()[:4:2]] == ["cancelled", "done"]
    assert (sandbox.balance("alice"), sandbox.balance("bob")) == ("200", "0")


def test_an_open_outcome_exits_4_and_can_be_cancelled(sandbox):
    sandbox.grant()
    sandbox.devnet.rpc("evm_setAutomine", [False])
    sent = valetkey("run", SEND, "--yes", "--wait", "0", "--json").error(4)
    retried = valetkey("run", SEND, "--yes", "--wait", "0")
    assert retried.code == 4
    assert sent["tx_hash"] in retried.err
    assert "--again" in retried.err

    assert valetkey("cancel", sent["run_id"], "--wait", "0", "--json").error(4)["code"] == "TIMEOUT"
    sandbox.devnet.rpc("evm_mine")
    assert valetkey("show", sent["run_id"], "--json").data["error"]["code"] == "CANCELLED"
    assert sandbox.balance("alice") == "0"


def test_a_retry_after_a_lost_answer_does_not_pay_again(sandbox):
    sandbox.grant()
    reader, writer = os.pipe()
    os.close(reader)
    lost = subprocess.run(
        [PROGRAM, "run", SEND, "--yes", "--json"], stdout=writer, stderr=subprocess.PIPE, env=environment()
    )
    os.close(writer)
    assert (lost.returncode, lost.stderr) == (1, b"")
    assert valetkey("run", SEND, "--yes", "--json").data["repeat"] is True
    assert sandbox.balance("alice") == "2"
    assert valetkey("run", "--sample-index", 0, "--yes", "--json").data["repeat"] is False
    assert sandbox.balance("alice") == "4"


def test_skipping_the_preflight_is_flagged_before_the_question(sandbox):
    sandbox.grant()
    assert "simulation refuses" in in_process("run", "send 200 USDC to alice", "--skip-preflight").err
    assert "simulation refuses" not in in_process("run", SEND, "--skip-preflight").err
