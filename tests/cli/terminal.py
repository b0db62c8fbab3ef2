"""Running the real `valetkey` program at a terminal, as a person would."""

import os
import pty
import re
import select
import subprocess
from contextlib import contextmanager, suppress

from tests.cli.binary import PROGRAM, environment


class Terminal:
    def __init__(self, process, descriptor):
        self.process, self._descriptor, self._raw, self._seen = process, descriptor, b"", 0

    @property
    def text(self):
        """Without colours."""
        return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", self._raw.decode(errors="replace")).replace("\r\n", "\n")

    def expect(self, words):
        while (place := self.text.find(words, self._seen)) < 0:
            assert self._read(), self.text
        self._seen = place + len(words)

    def reply(self, question, answer):
        self.expect(question)
        os.write(self._descriptor, f"{answer}\n".encode())

    def finish(self):
        while self._read():
            pass
        assert "Traceback" not in self.text, self.text
        return self.process.wait()

    def _read(self):
        assert select.select([self._descriptor], [], [], 120)[0], self.text
        with suppress(OSError):
            self._raw += (more := os.read(self._descriptor, 65536))
            return more
        return b""


@contextmanager
def at_terminal(*arguments, **variables):
    """80 columns wide, with no passphrase file."""
    ours, theirs = pty.openpty()
    env = environment(**{"TERM": "xterm", "COLUMNS": 80, "VALETKEY_PASSPHRASE_FILE": None, **variables})
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen([PROGRAM, *arguments], env=env, start_new_session=True, **streams) as process:
        os.close(theirs)
        try:
            yield Terminal(process, ours)
        finally:
            process.kill()
            os.close(ours)
