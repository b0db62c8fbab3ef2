"""The ways to give a request, through `parse` and the mock engine. Neither needs a wallet or a node."""

import json

import pytest

from tests.cli.binary import in_process
from valetkey import Wallet

ALICE = "0x00A11cEA11CeA11CEa11cEa11cEA11Cea11CeA11"
SEND = {"action": "send", "asset": "USDC", "amount": "2.01", "to": ALICE}


@pytest.fixture
def call(make_sandbox, tmp_path, monkeypatch):
    def call(*arguments, exit_code=0):
        result = in_process(*arguments, "--json")
        return result.error(exit_code) if exit_code else result.data

    monkeypatch.chdir(tmp_path)
    return call


@pytest.fixture
def rehearse(call):
    return lambda *arguments, **options: call("run", "--engine", "mock", *arguments, **options)


def test_a_rehearsal_says_that_nothing_was_sent_and_makes_no_home(rehearse, tmp_path):
    run = rehearse("--nl", f"send 2 USDC to {ALICE}", "--log-dir", "logs")
    assert (run["state"], run["tx_hash"], run["output"]["sent"]) == ("DONE", None, False)
    assert "nothing was sent" in run["notice"]
    assert run["results"] == [{"step_id": "simulate_transfer", "status": "success"}]
    assert [entry["event"] for entry in run["audit_log"] if entry["step_id"]] == ["step_start", "step_success"]
    assert [json.loads(file.read_text()) for file in (tmp_path / "logs").glob("run_*.json")] == [run]
    assert not (tmp_path / "home-0").exists()


@pytest.mark.parametrize("index", range(5))
def test_each_shipped_sample_rehearses(rehearse, index):
    assert rehearse("--sample-index", index)["network"] == "local"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_give_what_the_option_gives(rehearse, tmp_path, encoding):
    wanted = rehearse("--intent", json.dumps(SEND))["intent_spec"]
    unquoted = json.dumps(SEND, indent=2).replace('"2.01"', "2.01").replace("\n", "\r\n")
    (tmp_path / "one.json").write_text(unquoted, encoding)
    (tmp_path / "many.json").write_text(f'["send 2.01 USDC to {ALICE}", {unquoted}]', encoding)
    assert wanted["amount"] == "2.01"
    assert rehearse("--intent-file", "one.json")["intent_spec"] == wanted
    assert rehearse("--sample-file", "many.json")["intent_spec"] == wanted
    assert rehearse("--sample-file", "many.json", "--sample-index", 1)["intent_spec"] == wanted


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "What should be done"),
        (["send 1 USDC to bob", "--intent", "{}"], "one request"),
        (["--intent", "{'action': 'send'}"], "not valid JSON"),
        (["--intent", '{"amount": "1", "amount": "100"}'], "given twice"),
        (["--intent", "[" * 100_000], "too deeply"),
        (["--intent", json.dumps([SEND])], "one JSON object"),
        (["--intent-file", "absent.json"], "cannot be read"),
        (["--sample-index", 5], "from 0 to 4"),
        (["--sample-index", -1], "from 0 to 4"),
        (["--intent", json.dumps({**SEND, "amount": "2.0000005"}), "--network", "base"], "6"),
        (["--intent", json.dumps({**SEND, "to": ALICE[:-1]})], "address"),
        (["--intent", json.dumps(SEND), "--network", "bse"], "bse"),
        (["send 1 USDC to bob on base", "--network", "local"], "or on"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(rehearse, arguments, words):
    assert words in rehearse(*arguments, exit_code=2)["message"]


@pytest.mark.parametrize("arguments", [[], ["--network", "base"], ["--sample-index", 1, "--network", "local"]])
def test_a_sample_never_runs_on_a_public_network(call, tmp_path, arguments):
    (tmp_path / "samples.json").write_text(json.dumps([SEND, {**SEND, "chain": "base"}]))
    error = call("run", "--sample-file", "samples.json", "--yes", *arguments, exit_code=2)
    assert "only on a local chain" in error["message"]


def test_parse_knows_templates_and_the_names_of_the_home(call, tmp_path):
    template = {
        "id": "tip",
        "intent_type": "send",
        "language": "en",
        "patterns": ["shower {who} with {n}"],
        "slots": {"who": {"type": "address"}, "n": {"type": "amount"}},
        "mapping": {"action_type": "send", "amount": "{n}", "recipient": "{who}", "asset_in": "USDC"},
    }
    (tmp_path / "phrases.json").write_text(json.dumps({"templates": [template]}))
    intent = call("parse", "shower bob with 3", "--nl-template-file", "phrases.json")["intent_spec"]
    assert (intent["amount"], intent["recipient"]) == ("3", "bob")

    assert call("parse", "send 2 ETH to bob on mynet", exit_code=2)["code"] == "AMBIGUOUS_INTENT"
    with Wallet.open() as wallet:
        wallet.set_network("mynet", ["http://node.invalid"], chain_id=4242)
    assert call("parse", "send 2 ETH to bob on mynet")["intent_spec"]["chain"] == "mynet"
