from contextlib import ExitStack

import pytest

from tests.agent.scripted import ScriptedModel
from valetkey.agent.chat import Chat
from valetkey.testing import start_sandbox
from valetkey.wallet import AsyncWallet


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    """One sandbox for a whole file. Each test gets a key of its own on it."""
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        for name in ("RPC_URL", "MODEL", "MODEL_API_KEY", "DATABASE_URL", "PASSPHRASE_FILE"):
            patch.delenv(f"VALETKEY_{name}", raising=False)
        patch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
        sandbox = start_sandbox(stack, tmp_path_factory.mktemp("home"))
        sandbox.owner.fund("10 ETH")
        yield sandbox


@pytest.fixture
async def as_key(chain):
    """Grants a new key, by default for 100 USDC a day, and opens the wallet with it."""
    opened = []

    def grant(**terms):
        name = f"bot{len(chain.owner._inner.home.settings().entry('local').keys)}"
        chain.owner.grant(name, **{"caps": ["100 USDC/24h"], **terms})
        opened.append(AsyncWallet.open(name, home=chain.home))
        return opened[-1]

    yield grant
    for wallet in opened:
        await wallet.close()


@pytest.fixture
def wallet(as_key):
    return as_key()


@pytest.fixture
def chat(wallet):
    return Chat(wallet)


@pytest.fixture
def model(chain):
    """Set up as the home's model for one test."""
    with ScriptedModel() as scripted:
        settings = {"model": "openai:scripted", "model_url": scripted.url, "model_api_key": "sk-scripted-api-key"}
        for name, value in settings.items():
            chain.owner.set_config(name, value)
        yield scripted
        for name in settings:
            chain.owner.set_config(name, "")
