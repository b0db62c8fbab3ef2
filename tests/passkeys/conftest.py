import pytest

from tests.faults.proxy import Proxy
from tests.passkeys.phone import Phone
from tests.passkeys.setting import pair
from tests.server.serving import serving


@pytest.fixture
def network():
    return "local"


@pytest.fixture
def sandbox(make_sandbox, network):
    return make_sandbox(network)


@pytest.fixture
def proxy(sandbox):
    """Between the server and the node. Ask for it before `paired`."""
    with Proxy(sandbox.devnet.rpc_url) as between:
        sandbox.owner.set_network(sandbox.network.name, [between.url])
        yield between


@pytest.fixture
def paired(sandbox):
    """A served sandbox and a phone that is signed in. The owner's key file is gone from the home."""
    with serving(sandbox.home) as server:
        phone = pair(sandbox.home, sandbox.owner, Phone().visit(server.url))
        (sandbox.home / "vault" / "owner.json").unlink()
        yield sandbox, phone
