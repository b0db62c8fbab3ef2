"""What a home remembers besides its secrets and its runs."""

from typing import Any

from pydantic import Field

from valetkey.core.record import Record
from valetkey.core.tokens import Token

DEFAULT_NETWORK = "base-sepolia"


class Delegation(Record):
    """What a key may use in this home, on top of the limits that the chain enforces."""

    abilities: tuple[str, ...] | None = None
    """None leaves it to the key's limits."""
    policies: dict[str, dict[str, Any]] = {}
    """By name, each with the parameters that the owner set."""
    app: str | None = None
    """The name and version of the bundle that this came from."""


class KeyEntry(Record):
    """A session key that this home has the secret of."""

    public_key: str
    paused: bool = False
    delegation: Delegation = Field(default_factory=Delegation)


class NetworkEntry(Record):
    account: str | None = None
    definition: dict[str, Any] = {}
    """Fields of `Network`: all of them for one that the user added, the changed ones otherwise."""
    tokens: tuple[Token, ...] = ()
    keys: dict[str, KeyEntry] = {}


class Settings(Record):
    default_network: str | None = None
    networks: dict[str, NetworkEntry] = {}
    contacts: dict[str, dict[str, str]] = {}
    """Name, then chain family, then address."""
    config: dict[str, str] = {}

    def entry(self, network: str) -> NetworkEntry:
        return self.networks.get(network) or NetworkEntry()

    def with_entry(self, network: str, **changes: Any) -> "Settings":
        return self.replace(networks={**self.networks, network: self.entry(network).replace(**changes)})

    def with_key(self, network: str, name: str, key: KeyEntry | None) -> "Settings":
        keys = {other: entry for other, entry in self.entry(network).keys.items() if other != name}
        return self.with_entry(network, keys={**keys, name: key} if key else keys)
