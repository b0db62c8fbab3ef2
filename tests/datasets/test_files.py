import json
from collections import Counter

import pytest

from tests.cli.binary import valetkey
from tests.datasets.lines import REFUSED, line, write
from valetkey.core.errors import ValetkeyError
from valetkey.datasets.files import MAX_LINE_BYTES, SHIPPED, read_lines
from valetkey.datasets.samples import LEVELS, TASKS

DONE = {"success": True}
BAD_LINES = [
    ('{"id": "a",', "not JSON"),
    ("[1, 2]", "not a JSON object"),
    ('{"id": "a", "id": "b"}', "given twice"),
    ("[" * 100_000, "nested too deeply"),
    ("x" * (3 * MAX_LINE_BYTES), "longer than"),
    (line("good"), "on line 1 too"),
    ({"id": "a", "query": "b"}, "metadata: Field required"),
    (line(" ", id="blank"), "query"),
    (line("a", task="bridge"), "task_type"),
    (line("b", chain_id=True), "chain_id"),
    (line("c", balances={"USDC": "1,500"}), "1500 or 1.5"),
    (line("d", balances={"USDC": -1}), "balances.USDC"),
    (line("e", balances={"USDC": 1, "usdc": 2}), "two balances"),
    (line("f", address="0x12"), "2 digits"),
    (line("g", user={"max_slippage": 0.005}), "percent sign"),
    (line("h", system={"max_per_day": 5}), "constraints.system.max_per_day"),
    (line("i", DONE, task="sign"), "always refused"),
    (line("j", DONE, user={"require_unlimited_approval": True}, system={"no_unlimited_approval": True}), "conflict"),
    (line("k", {"success": True, "error": {"code": "REVERT"}}), "no `error`"),
    (json.dumps(line("l")).replace("constraints", "constraint"), "write `constraints`"),
]


def test_validate_names_every_bad_line_and_its_cause(tmp_path):
    path = write(tmp_path / "set.jsonl", line("good"), "", *(text for text, _ in BAD_LINES), line("also good"))
    error = valetkey("dataset", "validate", str(path), "--json").error(2)
    assert [fault["line"] for fault in error["faults"]] == list(range(3, 3 + len(BAD_LINES)))
    for fault, (_, cause) in zip(error["faults"], BAD_LINES, strict=True):
        assert cause in fault["cause"]
    assert error["valid"] == 2
    assert f"Line {2 + len(BAD_LINES)}: " in valetkey("dataset", "validate", str(path)).err


def test_a_file_from_windows_reads_like_a_clean_one(tmp_path):
    clean = write(tmp_path / "clean.jsonl", line("给bob转5 USDC", balances={"USDC": "0.1"}))
    typed = {**line("给bob转5 USDC", task=" Send", chain_id=1.0, balances={"USDC": 0.1}), "source": "a forum"}
    saved = tmp_path / "saved.jsonl"
    saved.write_bytes(f"{json.dumps(typed)}\r\n\r\n".encode("utf-8-sig"))
    assert [sample for sample, _ in read_lines(saved)] == [sample for sample, _ in read_lines(clean)]


@pytest.mark.parametrize(("content", "cause"), [(b"\n", "no samples"), ("{}".encode("utf-16"), "not UTF-8")])
def test_a_file_that_is_no_dataset_is_refused(tmp_path, content, cause):
    (tmp_path / "set.jsonl").write_bytes(content)
    with pytest.raises(ValetkeyError, match=cause):
        list(read_lines(tmp_path / "set.jsonl"))


def test_filter_keeps_lines_as_they_are_and_overwrites_nothing(tmp_path):
    wanted = {**line("换", REFUSED, task="swap", chain_id=137), "mine": 1}
    path = write(tmp_path / "set.jsonl", line("a"), wanted, line("b", task="swap"))
    before = path.read_text(encoding="utf-8")
    chosen = valetkey("dataset", "filter", str(path), "--task", "Swap", "--chain-id", "137", "--outcome", "refused")
    assert chosen.out == before.splitlines(keepends=True)[1]
    valetkey("dataset", "filter", str(path), "-o", str(path), "--json").error(2)
    assert path.read_text(encoding="utf-8") == before
    assert "swap" in valetkey("dataset", "filter", "--task", "swop", "--json").error(2)["hint"]


def test_filter_writes_nothing_from_a_file_with_a_bad_line(tmp_path):
    result = valetkey("dataset", "filter", str(write(tmp_path / "set.jsonl", line("a"), "oops")), "--limit", "1")
    assert (result.code, result.out) == (2, "")


def test_the_shipped_set_covers_every_task_level_and_chain():
    samples = [sample for sample, _ in read_lines(SHIPPED)]
    core = [sample for sample in samples if sample.metadata.task_type in ("send", "swap")]
    cells = Counter((each.metadata.task_type, each.metadata.level, each.metadata.chain_id) for each in core)
    chains = (1, 11155111, 137, 42161)
    assert cells == {(task, level, chain): 5 for task in ("send", "swap") for level in LEVELS for chain in chains}
    assert sum(sample.outcome == "refused" for sample in core) == len(core) / 4
    assert all(sample.outcome == "refused" or sample.expected_output.effects for sample in samples)
    stats = valetkey("dataset", "stats", "--json").data
    assert (stats["samples"], tuple(stats["by_task"])) == (len(samples), TASKS)
