"""pytest fixtures with a local chain and a funded wallet. Use them with `pytest_plugins = ["valetkey.testing"]`."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from secrets import token_bytes
from typing import Any

import pytest

from valetkey.chains.networks import shipped_networks
from valetkey.core.networks import Network
from valetkey.devnet import Devnet, open_devnet
from valetkey.wallet.blocking import Wallet

PASSPHRASE = "correct horse battery"
_VARIABLES = ("HOME", "RPC_URL", "MODEL", "MODEL_API_KEY", "DATABASE_URL", "PASSPHRASE_FILE", "SECRET_FILE")


@dataclass
class Sandbox:
    """A home whose account is set up on a local chain of its own, with the contacts alice and bob."""

    home: Path
    network: Network
    devnet: Devnet
    _stack: ExitStack
    owner: Wallet = field(init=False)
    account: str = field(init=False)
    alice: str = field(init=False)
    bob: str = field(init=False)

    def open(self, key: str | None = None, **options: Any) -> Wallet:
        """Closed when the test ends."""
        return self._stack.enter_context(Wallet.open(key, **{"home": self.home, **options}))

    def grant(self, name: str = "bot", **terms: Any) -> Wallet:
        """Grants a key, by default for 100 USDC in 24 hours, and opens the wallet as that key."""
        self.owner.grant(name, **{"caps": ["100 USDC/24h"], **terms})
        return self.open(name)

    def balance(self, holder: str, token: str = "USDC") -> str:
        """In whole tokens, read from the chain."""
        return self.owner.balance(token, holder).amount


def start_sandbox(stack: ExitStack, home: Path, network: str = "local", block_time: float | None = None) -> Sandbox:
    """The account holds 1000 USDC and some of the native coin. `stack` stops the chain and closes the wallets."""
    from eth_account import Account

    definition = shipped_networks()[network]
    devnet = open_devnet(definition, home / "devnet" / network)
    stack.callback(devnet.stop)
    devnet.start()
    # A keystore states its own cost, so a cheap one spares each test a second of scrypt.
    (home / "vault").mkdir(mode=0o700, exist_ok=True)
    keystore = Account.encrypt(token_bytes(32), PASSPHRASE, kdf="pbkdf2", iterations=1)
    (home / "vault" / "owner.json").write_text(json.dumps(keystore))

    sandbox = Sandbox(home, definition, devnet, stack)
    sandbox.owner = sandbox.open(owner=True, passphrase=PASSPHRASE, network=network)
    sandbox.account = sandbox.owner.init().address
    sandbox.owner.fund("1000 USDC")
    digits = len(sandbox.account) - 4
    sandbox.alice = sandbox.owner.add_contact("alice", "0x00" + ("a11ce" * 13)[:digits])
    sandbox.bob = sandbox.owner.add_contact("bob", "0x00" + ("b0b" * 21)[:digits])
    if block_time:
        devnet.stop()
        devnet.start(block_time=block_time)
    return sandbox


@pytest.fixture
def make_sandbox(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Callable[..., Sandbox]]:
    """Takes `network` and `block_time`. The first sandbox becomes VALETKEY_HOME, for the CLI and `Wallet.open()`."""
    for name in _VARIABLES:
        monkeypatch.delenv(f"VALETKEY_{name}", raising=False)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    (tmp_path / "passphrase").write_text(PASSPHRASE)
    monkeypatch.setenv("VALETKEY_PASSPHRASE_FILE", str(tmp_path / "passphrase"))
    monkeypatch.setenv("VALETKEY_HOME", str(tmp_path / "home-0"))
    homes = (tmp_path / f"home-{number}" for number in range(100))
    with ExitStack() as stack:
        yield lambda network="local", block_time=None: start_sandbox(stack, next(homes), network, block_time)


@pytest.fixture
def sandbox(make_sandbox: Callable[..., Sandbox]) -> Sandbox:
    return make_sandbox()
