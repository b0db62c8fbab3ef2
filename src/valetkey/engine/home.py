"""One installation's folder: its vault, its journal and its settings."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path

from valetkey.chains.networks import shipped_networks
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.networks import Network
from valetkey.core.options import OPTIONS
from valetkey.core.settings import DEFAULT_NETWORK, Settings
from valetkey.core.text import quoted, suggestion
from valetkey.engine.journal.settings import SettingsStore
from valetkey.engine.shared_vault import SharedVault
from valetkey.engine.storage import Storage

if TYPE_CHECKING:
    from valetkey.devnet import Devnet


def home_folder(folder: Path | str | None = None) -> Path:
    return Path(folder or os.environ.get("VALETKEY_HOME") or user_data_path("valetkey", False)).expanduser().absolute()


class Home:
    def __init__(self, folder: Path | str | None = None) -> None:
        self.folder = home_folder(folder)
        self._storage = Storage(self.folder)
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.database, self.vault = self._storage.open()
        except OSError as error:
            raise ValetkeyError(
                Code.STORAGE_ERROR, f"The home {self.folder} cannot be used: {error.strerror}."
            ) from None
        self.settings_store = SettingsStore()
        self._networks: tuple[Settings, dict[str, Network]] | None = None

    def close(self) -> None:
        self.database.close()

    def check_can_share_work(self) -> None:
        """A worker that cannot sign, or that goes by a wrong clock, would only take work away from the others."""
        self.database.check_clock()
        if isinstance(self.vault, SharedVault) and self.vault.names():
            self.vault.shared_secret()

    def settings(self) -> Settings:
        return self.database.read(self.settings_store.load)

    async def change(self, change: Callable[[Settings], Settings]) -> None:
        if isinstance(self.vault, SharedVault):
            self.vault.adopt()
            self._storage.bind(self.database)
        await self.database.write(lambda connection: self.settings_store.change(connection, change))

    def networks(self, settings: Settings) -> dict[str, Network]:
        """The shipped ones with this home's changes and tokens, and those that it added."""
        if self._networks is None or self._networks[0] is not settings:
            networks = dict(shipped_networks())
            for name, entry in settings.networks.items():
                shipped = networks.get(name)
                network = shipped.replace(**entry.definition) if shipped else Network(name=name, **entry.definition)
                added = tuple(token for token in entry.tokens if not network.token_at(token.address))
                networks[name] = network.replace(tokens=network.tokens + added)
            self._networks = settings, networks
        return self._networks[1]

    def network(self, name: str | None, settings: Settings) -> Network:
        networks = self.networks(settings)
        default = settings.default_network or DEFAULT_NETWORK
        wanted = default if name is None else name.strip().lower()
        if wanted == "evm":
            candidates = (
                default,
                *(name for name, entry in settings.networks.items() if entry.account),
                DEFAULT_NETWORK,
            )
            wanted = next(name for name in candidates if networks[name].family == wanted)
        if wanted not in networks:
            message = f"There is no network {quoted(wanted)}."
            raise ValetkeyError(Code.INVALID_INTENT, message, suggestion(wanted, list(networks)))
        return networks[wanted]

    def rpc_urls(self, name: str) -> tuple[str, ...]:
        """Those that the owner set. They are sealed, since they may hold API keys."""
        return tuple(json.loads(self.vault.unseal(f"rpc-{name}") or b"[]"))

    def store_rpc_urls(self, name: str, urls: Sequence[str]) -> None:
        if urls:
            self.vault.seal(f"rpc-{name}", json.dumps(list(urls)).encode())
        else:
            self.vault.discard(f"rpc-{name}")

    def devnet(self, network: Network, rpc_url: str | None = None) -> "Devnet":
        """With `rpc_url`, a node that was started elsewhere, which can be funded from here."""
        from valetkey.devnet import open_devnet

        devnet = open_devnet(network, self.folder / "devnet" / network.name)
        devnet.shared_url = rpc_url
        return devnet

    def key_secret(self, public_key: str) -> bytes | None:
        return self.vault.unseal(f"key-{public_key.lower()}")

    def store_key_secret(self, public_key: str, secret: bytes) -> None:
        self.vault.seal(f"key-{public_key.lower()}", secret)

    def option(self, name: str) -> str | None:
        """Secret ones too, so never for showing."""
        option = OPTIONS[name]
        if not option.secret:
            return self.settings().value(name)
        return os.environ.get(option.variable or "") or (self.vault.unseal(f"option-{name}") or b"").decode() or None

    async def store_option(self, name: str, value: str) -> None:
        """An empty value restores the default."""
        if not OPTIONS[name].secret:
            await self.change(
                lambda now: now.replace(config={k: v for k, v in {**now.config, name: value}.items() if v})
            )
        elif value:
            self.vault.seal(f"option-{name}", value.encode())
        else:
            self.vault.discard(f"option-{name}")
