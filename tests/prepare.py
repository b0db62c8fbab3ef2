"""Fetches or builds each tool that the tests need, once, so that no test's time limit has to cover it."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.app import caddy, phone
from tests.postgres import cluster
from valetkey import ValetkeyError
from valetkey.chains.networks import shipped_networks
from valetkey.devnet import open_devnet


def local_chain(name):
    with tempfile.TemporaryDirectory() as folder:
        devnet = open_devnet(shipped_networks()[name], Path(folder))
        try:
            devnet.start()
        finally:
            devnet.stop()


def starknet():
    local_chain("local-starknet")
    subprocess.run([sys.executable, "contracts/starknet/build.py", "check"], check=True)


STEPS = [
    lambda: local_chain("local"),
    starknet,
    cluster.install,
    phone.build_app,
    phone.install_chromium,
    caddy.caddy_path,
]

if __name__ == "__main__":
    for step in STEPS:
        try:
            step()
        except ValetkeyError as error:
            if "missing_program" not in error.details:
                raise
            print(f"Some tests will be skipped. {error}", file=sys.stderr)
