"""What a home remembers besides its secrets and its runs."""

import os
from functools import cached_property
from typing import Any

from pydantic import Field

from valetkey.core.addresses import silhouette
from valetkey.core.options import OPTIONS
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
    revoked: bool = False
    """As far as this home knows. It only helps to choose a key: the chain has the last word."""
    delegation: Delegation = Field(default_factory=Delegation)


class PasskeyEntry(Record):
    """A passkey that was paired with this home. Its authority on each network is for the chain to say."""

    name: str
    credential_id: str
    x: str
    y: str
    """Its P-256 key, in hexadecimal."""
    domain: str


class NetworkEntry(Record):
    account: str | None = None
    definition: dict[str, Any] = {}
    """Fields of `Network`: all of them for one that the user added, the changed ones otherwise."""
    tokens: tuple[Token, ...] = ()
    keys: dict[str, KeyEntry] = {}
    courier: str | None = None
    """The public key that sends what a passkey has signed. It has no authority."""


class Settings(Record):
    default_network: str | None = None
    networks: dict[str, NetworkEntry] = {}
    contacts: dict[str, dict[str, str]] = {}
    """Name, then chain family, then address."""
    config: dict[str, str] = {}
    passkeys: tuple[PasskeyEntry, ...] = ()
    had_passkey: bool = False
    """From then on the home has an owner, with or without the owner's key file."""

    def replace(self, **changes: Any) -> "Settings":
        # A copy would carry the cached names along.
        return Settings(**{**{name: getattr(self, name) for name in Settings.model_fields}, **changes})

    @cached_property
    def contact_names(self) -> dict[str, str]:
        """By address."""
        return {address: name for name, addresses in self.contacts.items() for address in addresses.values()}

    @cached_property
    def contacts_by_silhouette(self) -> dict[str, str]:
        return {silhouette(address): address for address in self.contact_names}

    def value(self, name: str) -> str | None:
        """Of an option that is no secret."""
        option = OPTIONS[name]
        return os.environ.get(option.variable or "") or self.config.get(name, option.default)

    def entry(self, network: str) -> NetworkEntry:
        return self.networks.get(network) or NetworkEntry()

    def with_entry(self, network: str, **changes: Any) -> "Settings":
        return self.replace(networks={**self.networks, network: self.entry(network).replace(**changes)})

    def with_key(self, network: str, name: str, key: KeyEntry | None) -> "Settings":
        keys = {other: entry for other, entry in self.entry(network).keys.items() if other != name}
        return self.with_entry(network, keys={**keys, name: key} if key else keys)
