"""What a home knows by name: contacts, tokens, networks and settings."""

import re
from collections.abc import Sequence
from typing import Any

from valetkey.chains.networks import shipped_networks
from valetkey.core.addresses import evm_address, family_of, parse_address, silhouette
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.networks import Network, parse_rpc_urls
from valetkey.core.options import OPTIONS, option_name
from valetkey.core.settings import Settings
from valetkey.core.text import parse_name, quoted, suggestion
from valetkey.core.tokens import Token
from valetkey.wallet.base import Base
from valetkey.wallet.reports import NetworkInfo, Setting

MAX_ADDED_TOKENS = 500
_SYMBOL = re.compile(r"[A-Za-z][A-Za-z0-9._+-]{0,19}")
_TUNABLE = {"explorer_url", "confirmations", "max_in_flight", "block_seconds", "gas_budget"}
_OF_A_NEW_NETWORK = {"chain_id", "symbol", "testnet", "l1_fee_oracle"}


class Directory(Base):
    async def contacts(self) -> dict[str, dict[str, str]]:
        """By name, the address on each chain family."""
        return {name: dict(addresses) for name, addresses in sorted(self.home.settings().contacts.items())}

    async def add_contact(self, name: str, address: str) -> str:
        """Gives the address as it is stored. To change a contact's address, remove the contact first."""
        name, family = parse_name(name, "contact"), family_of(address)
        address = parse_address(address, family)
        if not int(address, 16):
            raise ValetkeyError(Code.INVALID_INTENT, "Funds sent to the zero address are lost.")
        await self._may_change_home()

        def change(settings: Settings) -> Settings:
            addresses = settings.contacts.get(name, {})
            if addresses.get(family, address) != address:
                raise ValetkeyError(
                    Code.INVALID_INPUT, f"{name} is {addresses[family]} already.", "Remove the contact first."
                )
            if (twin := settings.contacts_by_silhouette.get(silhouette(address), address)) != address:
                self._progress(f"Careful: {address} starts and ends like {settings.contact_names[twin]} ({twin}).")
            return settings.replace(contacts={**settings.contacts, name: {**addresses, family: address}})

        await self.home.change(change)
        return address

    async def remove_contact(self, name: str) -> None:
        name, known = parse_name(name, "contact"), list(self.home.settings().contacts)
        if name not in known:
            raise ValetkeyError(Code.NOT_FOUND, f"There is no contact {name}.", suggestion(name, known) or None)
        await self._may_change_home()
        await self.home.change(lambda now: now.replace(contacts={k: v for k, v in now.contacts.items() if k != name}))

    async def tokens(self) -> tuple[Token, ...]:
        return self._network().tokens

    async def add_token(self, address: str, symbol: str | None = None) -> Token:
        """Under the token's own symbol, unless that is taken or is no plain word."""
        network = self._network()
        address = network.parse_address(address)
        if known := network.token_at(address):
            return known
        await self._may_change_home()
        own_symbol, decimals = await self._engine(network).link.chain.describe_token(address)
        symbol = symbol or own_symbol
        if not _SYMBOL.fullmatch(symbol):
            raise ValetkeyError(Code.INVALID_INPUT, f"{quoted(symbol)} is no plain symbol.", "Give one with --symbol.")
        token = Token.parse({"symbol": symbol, "address": address, "decimals": decimals})

        def change(settings: Settings) -> Settings:
            added = settings.entry(network.name).tokens
            if other := self.home.network(network.name, settings).find_token(token.symbol):
                raise ValetkeyError(
                    Code.INVALID_INPUT,
                    f"{other.symbol} on {network.name} is {other.address}, and this is another token.",
                    "It may be a forgery. If you trust it, give it a symbol of its own with --symbol.",
                )
            if len(added) >= MAX_ADDED_TOKENS:
                raise ValetkeyError(Code.INVALID_INPUT, f"A network can have {MAX_ADDED_TOKENS} added tokens.")
            return settings.with_entry(network.name, tokens=(*added, token))

        await self.home.change(change)
        return token

    async def networks(self) -> list[NetworkInfo]:
        settings = self.home.settings()
        default = self.home.network(None, settings).name
        return [
            NetworkInfo(
                name=name,
                family=network.family,
                chain_id=network.chain_id,
                testnet=network.testnet,
                default=name == default,
                account=settings.entry(name).account,
                own_node=bool(self._own_urls(network)),
            )
            for name, network in self.home.networks(settings).items()
        ]

    async def use_network(self, name: str) -> str:
        name = self.home.network(name, self.home.settings()).name
        await self._may_change_home()
        await self.home.change(lambda settings: settings.replace(default_network=name))
        await self._disconnect()
        return name

    async def set_network(self, /, name: str, rpc_urls: Sequence[str] | None = None, **fields: Any) -> NetworkInfo:
        """Changes a network, or adds an EVM one given its `chain_id`. Empty `rpc_urls` restore the shipped ones."""
        name = parse_name(name, "network")
        urls = None if rpc_urls is None else parse_rpc_urls(rpc_urls)
        fields = {field: value for field, value in fields.items() if value is not None}
        self._definition(self.home.settings(), name, fields, urls)
        await self._may_change_home()
        if urls is not None:
            self.home.store_rpc_urls(name, urls)
        await self.home.change(lambda now: now.with_entry(name, definition=self._definition(now, name, fields, urls)))
        await self._disconnect()
        return next(network for network in await self.networks() if network.name == name)

    async def config(self) -> list[Setting]:
        return [await self.get_config(name) for name in OPTIONS]

    async def get_config(self, name: str) -> Setting:
        name = option_name(name)
        value = self.home.option(name)
        return Setting(
            name=name, value=value and "(hidden)" if OPTIONS[name].secret else value, meaning=OPTIONS[name].meaning
        )

    async def set_config(self, name: str, value: str) -> Setting:
        """An empty value restores the default."""
        name = option_name(name)
        parsed = OPTIONS[name].parse(value) if value.strip() else ""
        await self._may_change_home()
        await self.home.store_option(name, parsed)
        return await self.get_config(name)

    def _definition(
        self, settings: Settings, name: str, fields: dict[str, Any], urls: Sequence[str] | None
    ) -> dict[str, Any]:
        known = self.home.networks(settings).get(name)
        if known is None and (name == "evm" or "chain_id" not in fields or not urls):
            choices = suggestion(name, list(self.home.networks(settings)))
            raise ValetkeyError(
                Code.INVALID_INTENT,
                f"There is no network {name}.",
                f"{choices} To add it, give --chain-id and --rpc-url.",
            )
        fields = {field: value for field, value in fields.items() if getattr(known, field, None) != value}
        if fixed := fields.keys() - _TUNABLE - (set() if known else _OF_A_NEW_NETWORK):
            raise ValetkeyError(Code.INVALID_INPUT, f"The {min(fixed)} of {name} cannot be set.")
        definition = {**settings.entry(name).definition, **fields}
        if known is None:
            coin = {"symbol": definition.pop("symbol", "ETH"), "address": evm_address(0), "decimals": 18}
            definition = {"family": "evm", "tokens": [coin], "gas_budget": "0.005", **definition}
        shipped = shipped_networks().get(name)
        checked = Network.parse({**(shipped.to_json() if shipped else {"name": name}), **definition})
        checked.fee_token.units(checked.gas_budget)
        return checked.model_dump(mode="json", include=set(definition))
