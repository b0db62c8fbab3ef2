"""The Solidity tests, the formatter and the reproducible build."""

import subprocess
import sys
from pathlib import Path

BUILD = Path(__file__).parents[2] / "contracts" / "evm" / "build.py"


def build(*arguments):
    done = subprocess.run([sys.executable, BUILD, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_unit_and_invariant_tests_pass():
    # forge also succeeds when it finds no test.
    assert " passed, 0 failed, 0 skipped (" in build("test")


def test_the_solidity_is_formatted():
    build("fmt")


def test_the_sources_compile_to_the_shipped_artifacts():
    build("check")
