"""Takes each check out of the account in turn, and fails unless a test then fails.

mutate.py [TEXT ...]     with any TEXT, only the mutants whose name has one, such as `meter.cairo`

A temporary copy is compiled once, with a switch on every check. An account learns which check is off when it is set up,
from the STRK at an address that nothing else uses. So one node and one pytest session serve all the mutants.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SOURCES = HERE / "account" / "src"
COPIED = ("src", "tests", "contracts/starknet", "conftest.py", "pyproject.toml")
TESTS = ("tests/contracts", "-k", "starknet and not reproduce")
IN_COPY = "VALETKEY_MUTATING"
DIAL, NOTCHES = 0xD1A1, 1024

REFUSAL = re.compile(r"^ *((?:errors::)?(?:assert|refuse|at_most)\(.*\));$", re.MULTILINE)
SWITCH = f"""
#[inline(never)]
pub fn is_off(check: felt252) -> bool {{
    store::read('off') == check
}}

pub fn read_dial() {{
    let dial = calls::balance(fees::STRK, {DIAL}.try_into().unwrap());
    store::write('off', (dial.low % {NOTCHES}).into());
}}
"""


@dataclass
class Mutant:
    path: Path
    start: int
    end: int
    instead: str
    hint: str
    """The check's error, or part of a test's name. Those tests run first."""
    name: str = field(init=False)

    def __post_init__(self) -> None:
        source = self.path.read_text()
        line = source.count("\n", 0, self.start) + 1
        self.name = f"{self.path.name}:{line} {source[self.start : self.end]} -> {self.instead}"


def find_mutants() -> list[Mutant]:
    """Every statement that refuses, and every occurrence of what mutants.toml lists."""
    errors = dict(re.findall(r"const (\w+): felt252 = 'valetkey: (.*)'", (SOURCES / "errors.cairo").read_text()))
    listed = tomllib.loads((HERE / "mutants.toml").read_text())
    mutants = []
    for path in sorted(SOURCES.glob("*.cairo")):
        source = path.read_text()
        for found in REFUSAL.finditer(source):
            error = re.search(r"errors::([A-Z_]+)", found[1])
            mutants.append(Mutant(path, *found.span(1), "()", errors[error[1]] if error else "too many"))
        for code, instead, hint in listed.get(path.stem, ()):
            spans = [found.span() for found in re.finditer(r"(?<!fn )" + re.escape(code), source)]
            if not spans:
                sys.exit(f"mutants.toml lists `{code}`, which {path.name} does not have.")
            mutants += [Mutant(path, *span, instead, hint) for span in spans]
    return [each for each in mutants if not any(words in each.name for words in listed["left_out"])]


def add_switches(mutants: list[Mutant]) -> None:
    insertions = defaultdict(list)
    for number, each in enumerate(mutants, 1):
        opening = f"(if crate::is_off({number}) {{ {each.instead} }} else {{ "
        insertions[each.path] += [(each.start, -each.end, opening), (each.end, 0, " })")]
    for path, places in insertions.items():
        source = path.read_text()
        for place, _, text in sorted(places, reverse=True):
            source = source[:place] + text + source[place:]
        path.write_text(re.sub(r"fn reset\(ref self: ContractState\) \{", r"\g<0> crate::read_dial();", source))
    with (SOURCES / "lib.cairo").open("a") as library:
        library.write(SWITCH)


class Trial:
    """A pytest plugin that runs the tests with every check on, and then with each one off."""

    def __init__(self, mutants: list[Mutant], wanted: list[str]) -> None:
        self.mutants, self.wanted = mutants, wanted or [""]
        self.dial = 0
        self.repeatable: set[pytest.Item] = set()
        self.met: dict[pytest.Item, str] = {}
        self.seconds: dict[pytest.Item, float] = {}

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if not session.items or session.testsfailed:
            pytest.exit("The tests could not be collected.", 1)
        for item in session.items:
            self.learn(item)
        tried = survivors = 0
        for number, mutant in enumerate(self.mutants, 1):
            if any(text in mutant.name for text in self.wanted):
                self.switch_off(number)
                in_order = sorted(session.items, key=partial(self.rank, mutant))
                killer = next((item for item in in_order if self.failure(item)), None)
                if killer and killer not in self.repeatable:
                    # A test that fails whenever it runs again would seem to catch everything.
                    self.switch_off(0)
                    self.learn(killer)
                    self.repeatable.add(killer)
                print(f"{mutant.name}\n    {killer.name if killer else 'SURVIVED'}", flush=True)
                tried, survivors = tried + 1, survivors + (killer is None)
        pytest.exit(f"The tests caught {tried - survivors} of {tried} mutants.", int(survivors > 0))

    def switch_off(self, number: int) -> None:
        """Zero is no check."""
        from tests.contracts.stage import shared_devnet

        more, self.dial = NOTCHES + number - self.dial, number
        shared_devnet("local-starknet").rpc("devnet_mint", {"address": hex(DIAL), "amount": more, "unit": "FRI"})

    def learn(self, item: pytest.Item) -> None:
        """Notes which of the account's errors the test meets."""
        from valetkey.chains.starknet import reverts

        texts, text_of = [], reverts.text_of
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(reverts, "text_of", lambda error: texts.append(text_of(error)) or texts[-1])
            if failure := self.failure(item):
                pytest.exit(f"{item.name} fails with every check on:\n{failure}", 1)
        self.met[item] = " ".join([item.name, *re.findall(r"valetkey: [\w ]+", " ".join(texts))])

    def rank(self, mutant: Mutant, item: pytest.Item) -> tuple[bool, float]:
        return mutant.hint not in self.met[item], self.seconds[item]

    def failure(self, item: pytest.Item) -> str | None:
        reports = runtestprotocol(item, log=False)
        self.seconds.setdefault(item, sum(report.duration for report in reports))
        return next((report.longreprtext for report in reports if not report.passed), None)


def run_in_copy(wanted: list[str]) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        for name in COPIED:
            copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
            copy(ROOT / name, Path(scratch, name))
        command = [sys.executable, Path(__file__).resolve().relative_to(ROOT), *wanted]
        environment = os.environ | {IN_COPY: scratch, "PYTHONPATH": str(Path(scratch, "src"))}
        return subprocess.run(command, cwd=scratch, env=environment).returncode


def run_here(wanted: list[str]) -> int:
    mutants = find_mutants()
    add_switches(mutants)
    runpy.run_path(str(HERE / "build.py"))["build"]()
    return pytest.main([*TESTS, "-q", "--tb=line"], [Trial(mutants, wanted)])


if __name__ == "__main__":
    is_copy = IN_COPY in os.environ and ROOT.samefile(os.environ[IN_COPY])
    sys.exit((run_here if is_copy else run_in_copy)(sys.argv[1:]))
