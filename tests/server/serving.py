"""A real `valetkey serve` on a free loopback port, and a client for it."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2

from tests.cli.binary import environment


@dataclass
class Server:
    url: str
    process: subprocess.Popen
    log: Path

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx2.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)


@contextmanager
def serving(home, *options, **variables):
    """No passphrase is within its reach. It must stop cleanly, and must have met nothing unexpected."""
    variables = environment(**{"VALETKEY_HOME": home, "VALETKEY_PASSPHRASE_FILE": None, "PORT": 0, **variables})
    with TemporaryDirectory() as folder, (log := Path(folder) / "log").open("w") as file:
        command = [sys.executable, "-m", "valetkey", "serve", *options]
        process = subprocess.Popen(command, env=variables, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
        try:
            while not (listening := re.search(r"Listening on (\S+)", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.05)
            yield Server(listening[1], process, log)
        finally:
            process.terminate()
            try:
                process.wait(60)
            finally:
                process.kill()
        assert process.returncode == 0, log.read_text()
        assert not re.search("unexpected|Traceback", log.read_text()), log.read_text()


def data(response, status=200):
    assert (response.status_code, response.json()["ok"]) == (status, True), response.text
    return response.json()["data"]


def error(response, status):
    assert (response.status_code, response.json()["ok"]) == (status, False), response.text
    return response.json()["error"]


def until(condition):
    while not (found := condition()):
        time.sleep(0.05)
    return found


def events(response):
    """Each server-sent event as a dict of its fields. A comment is the field ""."""
    event = {}
    for line in response.iter_lines():
        if line:
            name, _, value = line.partition(": ")
            event[name] = value
        else:
            yield event
            event = {}
