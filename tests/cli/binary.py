"""Running the real `valetkey` program. It finds the `sandbox` fixture's home and passphrase in the environment."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

PROGRAM = str(Path(sys.executable).with_name("valetkey"))


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def data(self):
        """Of a command that was given --json and succeeded."""
        assert self.code == 0, self
        envelope = json.loads(self.out)
        assert envelope["ok"] is True
        return envelope["data"]

    def error(self, exit_code):
        """Of a command that was given --json and ended with `exit_code`."""
        assert self.code == exit_code, self
        envelope = json.loads(self.out)
        assert envelope["ok"] is False
        return envelope["error"]


def environment(**changes):
    """None removes a variable. Bytecode is cached, or each start would compile every library anew."""
    plain = dict.fromkeys(("PYTHONDONTWRITEBYTECODE", "COLUMNS", "FORCE_COLOR"))
    merged = {**os.environ, "VALETKEY_TRACEBACK": "1", **plain, **changes}
    return {name: str(value) for name, value in merged.items() if value is not None}


def valetkey(*arguments, stdin="", **variables):
    """With no terminal. Keywords are environment variables."""
    ended = subprocess.run(
        [PROGRAM, *map(str, arguments)], input=stdin, env=environment(**variables), capture_output=True, text=True
    )
    assert "Traceback" not in ended.stderr, ended.stderr
    return Result(ended.returncode, ended.stdout, ended.stderr)
