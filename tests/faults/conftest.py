import os
import shutil
from contextlib import ExitStack

import pytest

from tests.faults.proxy import Proxy
from tests.faults.rig import BLOCK_SECONDS, Rig
from valetkey.engine.queue import rescue
from valetkey.testing import Sandbox, start_sandbox


def _isolate(patch):
    for name in [name for name in os.environ if name.startswith("VALETKEY_")]:
        patch.delenv(name)
    patch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """One chain for the module. Each test gets a copy of the home, and the chain is put back after it."""
    with ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            _isolate(patch)
            sandbox = start_sandbox(stack, tmp_path_factory.mktemp("template") / "home")
            sandbox.owner.grant("bot", caps=["100 USDC/24h"], gas="1 ETH/24h")
            sandbox.owner.set_network("local", block_seconds=BLOCK_SECONDS)
            sandbox.devnet.rpc("anvil_mine", [hex(70)])
            sandbox.owner.activity()
            sandbox.owner.close()
        yield sandbox


@pytest.fixture
def rig(template, tmp_path, monkeypatch):
    _isolate(monkeypatch)
    home, devnet = tmp_path / "home", template.devnet
    shutil.copytree(template.home, home, ignore=shutil.ignore_patterns("devnet"))
    snapshot = devnet.rpc("evm_snapshot")
    with ExitStack() as stack:
        proxy = stack.enter_context(Proxy(devnet.rpc_url))
        monkeypatch.setenv("VALETKEY_RPC_URL", proxy.url)
        sandbox = Sandbox(home, template.network, devnet, stack)
        sandbox.account, sandbox.alice, sandbox.bob = template.account, template.alice, template.bob
        yield Rig(sandbox, proxy)
    devnet.rpc("anvil_dropAllTransactions")
    devnet.rpc("evm_setAutomine", [True])
    devnet.rpc("evm_revert", [snapshot])
    devnet.rpc("anvil_setNextBlockBaseFeePerGas", [hex(10**7)])


@pytest.fixture
def impatient(monkeypatch):
    """A transaction counts as stuck after four of the rig's short blocks."""
    monkeypatch.setattr(rescue, "LEAST_STUCK_SECONDS", 0)
