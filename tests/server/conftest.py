"""A server takes seconds to start, so a file's tests share one, and each test has a key of its own."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from unittest.mock import patch

import pytest

from tests.server.serving import Server, serving
from valetkey.testing import Sandbox, start_sandbox

_numbers = count()


@dataclass
class Site:
    sandbox: Sandbox
    server: Server
    stack: ExitStack

    def agent(self, **terms):
        """A client with the token of a new key. Both are named `client.key`."""
        key = f"key-{next(_numbers)}"
        self.sandbox.owner.grant(key, **{"caps": ["100 USDC/24h"], **terms})
        token = self.sandbox.owner.create_access(key, key).token
        client = self.stack.enter_context(self.server.client(token))
        client.key, client.token = key, token
        return client

    def payee(self):
        """An address that has never been paid."""
        return "0x" + os.urandom(20).hex()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    home = tmp_path_factory.mktemp("site") / "home"
    variables = {name: value for name, value in os.environ.items() if not name.startswith("VALETKEY_")}
    variables["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
    with patch.dict(os.environ, variables, clear=True), ExitStack() as stack:
        sandbox = start_sandbox(stack, home)
        options = ("--allow-origin", "https://Shop.example/", "--public-url", "https://wallet.example")
        yield Site(sandbox, stack.enter_context(serving(home, *options)), stack)


@pytest.fixture
def agent(site):
    return site.agent()


@pytest.fixture
def stalled(site):
    """The chain mines nothing until the test calls this."""
    rpc = site.sandbox.devnet.rpc
    rpc("evm_setAutomine", [False])
    yield lambda: rpc("evm_mine", [])
    rpc("evm_setAutomine", [True])
    rpc("evm_mine", [])
