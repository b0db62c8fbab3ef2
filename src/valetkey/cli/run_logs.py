"""`--log-dir`: a copy of each run as a file."""

import json
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from valetkey.cli.layout import warnings
from valetkey.cli.output import say
from valetkey.core.errors import Code, ValetkeyError

if TYPE_CHECKING:
    from valetkey.core.runs import Run


class RunLogs:
    def __init__(self, folder: str | None) -> None:
        """Tries the folder now, while nothing has been paid."""
        self._folder = None if folder is None else Path(folder)
        if self._folder:
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=self._folder).close()
            except OSError as error:
                raise ValetkeyError(Code.INVALID_INPUT, f"--log-dir cannot be written: {error.strerror}.") from None

    def write(self, run: "Run") -> None:
        if self._folder:
            try:
                with (self._folder / f"run_{datetime.now(UTC):%Y%m%dT%H%M%S_%f}Z.json").open("x") as file:
                    json.dump(run.to_json(), file, indent=2)
            except OSError as error:
                # An error now would read as a payment that failed.
                say(warnings([f"The run is in the journal, but not in --log-dir: {error.strerror}."]))
