"""Opening a home, and working out who acts and where."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Generator
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from valetkey.abilities import Reader
from valetkey.chains import chain_class
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.networks import Network, parse_rpc_urls
from valetkey.core.settings import Settings
from valetkey.core.text import parse_name, suggestion
from valetkey.core.times import parse_duration
from valetkey.engine.approvals import approved
from valetkey.engine.home import Home
from valetkey.engine.link import Identity, Link
from valetkey.engine.orchestrator import Orchestrator
from valetkey.keys.signer import Signer

T = TypeVar("T")
Passphrase = str | Callable[[], str] | None


class Base:
    def __init__(
        self,
        key: str | None = None,
        network: str | None = None,
        home: Path | str | None = None,
        owner: bool = False,
        passphrase: Passphrase = None,
        progress: Callable[[str], None] | None = None,
    ) -> None:
        if key and owner:
            raise ValetkeyError(Code.INVALID_INPUT, "Act as a key or as the owner, not both.")
        self.key = parse_name(key, "key") if key is not None else None
        self.is_owner = owner
        self._network_name = network
        self._passphrase = passphrase
        self._progress = progress or (lambda _: None)
        self._owner_secret: bytes | None = None
        self._unlocking = asyncio.Lock()
        self._engines: dict[tuple[str, str | None], Orchestrator] = {}
        self.home = Home(home)

    @classmethod
    def open(
        cls,
        key: str | None = None,
        network: str | None = None,
        home: Path | str | None = None,
        owner: bool = False,
        passphrase: Passphrase = None,
        progress: Callable[[str], None] | None = None,
    ) -> Self:
        """Acts as the session key `key`, or the only active one. Only with `owner` is the passphrase ever used."""
        return cls(key, network, home, owner, passphrase, progress)

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """What is still open stays in the journal, and the next wallet that opens finishes it."""
        try:
            await self._disconnect()
        finally:
            self._owner_secret = None
            self.home.close()

    async def _disconnect(self) -> None:
        engines = list(self._engines.values())
        self._engines.clear()
        await asyncio.gather(*(engine.close() for engine in engines))

    def _network(self, name: str | None = None, settings: Settings | None = None) -> Network:
        """`name` comes from a request, and must agree with a network that the wallet was opened on."""
        settings = settings or self.home.settings()
        opened = self.home.network(self._network_name, settings)
        if name is None or (name.strip().lower() == "evm" == opened.family):
            return opened
        named = self.home.network(name, settings)
        if self._network_name and named.name != opened.name:
            raise ValetkeyError(Code.AMBIGUOUS_INTENT, f"On {named.name} or on {opened.name}? Both were named.")
        return named

    def _engine(self, network: Network, rpc_url: str | None = None, address: str | None = None) -> Orchestrator:
        if (network.name, rpc_url) not in self._engines:
            address = address or self._address(network)
            urls = parse_rpc_urls([rpc_url]) if rpc_url else self._own_urls(network) or self._usual_urls(network)
            chain = chain_class(network)(network.replace(rpc_urls=urls), address)
            self._engines[network.name, rpc_url] = Orchestrator(Link(self.home, chain, self._progress))
        return self._engines[network.name, rpc_url]

    def _own_urls(self, network: Network) -> tuple[str, ...]:
        from_environment = os.environ.get("VALETKEY_RPC_URL")
        if from_environment and network.name == self._network().name:
            return parse_rpc_urls(from_environment.split(","))
        return self.home.rpc_urls(network.name)

    def _usual_urls(self, network: Network) -> tuple[str, ...]:
        return (self.home.devnet(network).rpc_url,) if network.local else network.rpc_urls

    def _address(self, network: Network) -> str:
        """Also where the account was never set up, so that the owner can see and move what arrived there."""
        settings = self.home.settings()
        if address := settings.entry(network.name).account:
            return address
        if self._owner_secret:
            return chain_class(network).address_of(network, self._owner_secret)
        for name, entry in settings.networks.items():
            if entry.account and self.home.network(name, settings).family == network.family:
                return entry.account
        raise _no_account(network.name)

    async def _unlock(self) -> bytes:
        if not self.is_owner:
            raise ValetkeyError(Code.OWNER_REQUIRED, "Only the owner may do this.", "Open the wallet with owner=True.")
        async with self._unlocking:
            if self._owner_secret is None:
                if not self.home.vault.has_owner and not self._account_networks():
                    raise _no_account(self._network().name)
                passphrase = read_passphrase(self._passphrase) if self.home.vault.has_owner else ""
                self._owner_secret = await asyncio.to_thread(self.home.vault.unlock_owner, passphrase)
                # No clock may keep the owner from revoking a key.
                self.home.database.minds_clock = False
        return self._owner_secret

    async def require_owner(self) -> None:
        """Asks for the passphrase now, ahead of the first thing that needs it."""
        await self._unlock()

    async def _may_change_home(self) -> None:
        """A home with no owner key is its holder's to change, unless it shares its journal with the owner's.

        A passkey is an owner too, so that taking the key file away opens nothing.
        """
        if self.home.vault.is_owned or self.home.settings().had_passkey:
            await self._unlock()

    async def _as_owner(self, network: Network, rpc_url: str | None = None) -> tuple[Orchestrator, Identity]:
        secret = await self._unlock()
        engine = self._engine(network, rpc_url)
        chain = engine.link.chain
        engine.link.owner = engine.link.owner or Signer(chain, chain.credential(secret, is_owner=True))
        return engine, Identity(engine.link.owner)

    async def _as_caller(
        self, network: Network, settings: Settings, rpc_url: str | None = None
    ) -> tuple[Orchestrator, Identity]:
        if self.is_owner:
            return await self._as_owner(network, rpc_url)
        entry = settings.entry(network.name)
        if not entry.account:
            raise _no_account(network.name)
        engine = self._engine(network, rpc_url)
        name = self.key or await self._only_key(engine.link, settings)
        if name not in entry.keys:
            raise ValetkeyError(
                Code.NOT_FOUND,
                f"This home has no key {name} on {network.name}.",
                suggestion(name, list(entry.keys)) or f"Grant it with `valetkey key grant {name}`.",
            )
        return engine, engine.link.identity(name, settings)

    async def _only_key(self, link: Link, settings: Settings) -> str:
        keys = settings.entry(link.name).keys
        if not keys:
            raise ValetkeyError(
                Code.NOT_FOUND,
                f"This home has no session key on {link.name}.",
                'Grant one with `valetkey key grant bot --cap "100 USDC/24h"`, or act with --owner.',
            )
        names = [name for name, key in keys.items() if not key.revoked]
        if len(names) > 1:
            granted, head = await asyncio.gather(link.chain.account.keys(), link.chain.head())
            live = {key.public_key for key in granted if key.limits.valid_until > head.timestamp}
            names = [name for name in names if keys[name].public_key in live] or names[-1:]
        # A paused key still counts, or pausing one would hand its work to another.
        if len(names) > 1:
            raise ValetkeyError(Code.AMBIGUOUS_INTENT, f"Which key: {' or '.join(names)}?", "Name one with --key.")
        return (names or list(keys))[-1]

    def _reader(self, link: Link, is_for_show: bool = False) -> Reader:
        return link.reader(partial(approved, link), is_for_show)

    def _wait(self, given: float | None, settings: Settings | None = None) -> float:
        return parse_duration((settings or self.home.settings()).value("wait") or "") if given is None else given

    def _account_networks(self) -> list[Network]:
        settings = self.home.settings()
        return [self.home.network(name, settings) for name, entry in settings.networks.items() if entry.account]

    async def _across(self, work: Callable[[Network], Awaitable[T]]) -> tuple[dict[str, T], dict[str, dict[str, Any]]]:
        """On the network that the wallet was opened on, or else on all. Gives the results and the errors by network."""
        networks = [self._network()] if self._network_name else self._account_networks()
        if not networks:
            raise _no_account(self._network().name)
        results, errors = {}, {}
        for network, result in zip(
            networks, await asyncio.gather(*map(work, networks), return_exceptions=True), strict=True
        ):
            if isinstance(result, ValetkeyError):
                errors[network.name] = result.to_json()
            elif isinstance(result, BaseException):
                raise result
            else:
                results[network.name] = result
        return results, errors


def read_passphrase(given: Passphrase) -> str:
    if isinstance(given, str):
        return given
    if name := os.environ.get("VALETKEY_PASSPHRASE_FILE"):
        try:
            return Path(name).read_text(encoding="utf-8-sig").rstrip("\r\n")
        except (OSError, UnicodeDecodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
            raise ValetkeyError(Code.INVALID_INPUT, f"VALETKEY_PASSPHRASE_FILE cannot be read: {cause}.") from None
    if given is None:
        raise ValetkeyError(
            Code.OWNER_REQUIRED, "The owner's passphrase is needed.", "Name its file in VALETKEY_PASSPHRASE_FILE."
        )
    return given()


def _no_account(network: str) -> ValetkeyError:
    return ValetkeyError(
        Code.NOT_SET_UP, f"This home has no account on {network}.", f"Run `valetkey init --network {network}`."
    )
