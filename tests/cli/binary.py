"""Running the real `valetkey` program. It finds the `sandbox` fixture's home and passphrase in the environment."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from valetkey.cli import app, output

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


def in_process(*arguments, stdin="", **variables):
    """As `valetkey`, without the second that a start takes. Not for a test that runs in an event loop."""
    out, err = io.StringIO(), io.StringIO()
    with (
        patch.dict(os.environ, environment(**variables), clear=True),
        patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))),
        patch.object(output, "_as_json", False),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        code = app.dispatch(list(map(str, arguments)))
    return Result(code, out.getvalue(), err.getvalue())
