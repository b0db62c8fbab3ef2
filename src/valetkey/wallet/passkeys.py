"""Putting passkeys on the account, and taking them off."""

import asyncio
from itertools import count
from secrets import token_bytes
from typing import Any
from urllib.parse import urlsplit

from valetkey.chains.protocol import Passkey
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.networks import Network
from valetkey.core.record import Record
from valetkey.core.settings import PasskeyEntry, Settings
from valetkey.core.text import parse_name, printable, suggestion
from valetkey.core.tokens import Amount
from valetkey.engine.link import Link
from valetkey.keys.signer import Signer
from valetkey.wallet.keys import Keyholding
from valetkey.wallet.pairing import Pairing
from valetkey.wallet.paying import Confirm
from valetkey.wallet.reports import Across

_MOST_OF_BALANCE = 3
"""A courier's gas is at most one part in so many of what the account holds."""
_STEM_LENGTH = 26


class PasskeyInfo(Record):
    name: str
    x: str
    networks: tuple[str, ...]
    """Where it has the owner's authority."""
    domain: str | None
    """None for one that was paired with another home."""


class Courier(Record):
    """The key that pays the gas of passkeys' orders, and is repaid by the account."""

    network: str
    address: str
    gas: Amount
    is_low: bool


class PasskeyList(Across):
    passkeys: tuple[PasskeyInfo, ...]
    couriers: tuple[Courier, ...] = ()


class Passkeys(Keyholding):
    async def passkeys(self) -> PasskeyList:
        """As the chains list them."""
        (found, unreachable), (couriers, _) = await asyncio.gather(self._listed(), self._across(self._courier_gas))
        domains = {int(entry.x, 16): entry.domain for entry in self.home.settings().passkeys}
        passkeys = tuple(
            PasskeyInfo(
                name=printable(passkey.name),
                x=f"{x:064x}",
                networks=tuple(name for name, listed in found.items() if any(each.x == x for each in listed)),
                domain=domains.get(x),
            )
            for x, passkey in {passkey.x: passkey for listed in found.values() for passkey in listed}.items()
        )
        return PasskeyList(passkeys=passkeys, couriers=tuple(filter(None, couriers.values())), unreachable=unreachable)

    async def add_passkey(self, passkey: PasskeyEntry | str, *, confirm: Confirm = None) -> PasskeyList:
        """A newly paired one, or by name one that the account has on another network. It can be run again."""
        await self.require_owner()
        if isinstance(passkey, str):
            wanted = await self._passkey_elsewhere(parse_name(passkey, "passkey"))
        else:
            wanted = Passkey(passkey.name, int(passkey.x, 16), int(passkey.y, 16))

        async def on(network: Network) -> None:
            link = (await self._as_owner(network))[0].link
            if all(listed.x != wanted.x for listed in await link.chain.passkeys.listed()):
                summary = f"Give the passkey {wanted.name} the owner's authority on {network.name}"
                await self._manage(link, summary, [link.chain.passkeys.add(wanted)], confirm)
            try:
                await self._fund_courier(link)
            finally:
                # Last, since the device is signed in by it and may act at once.
                if isinstance(passkey, PasskeyEntry):
                    await self._may_change_home()
                    await self.home.change(lambda settings: _with_passkey(settings, passkey))

        return await self._after_changing(*await self._across(on))

    async def remove_passkey(self, name: str, *, confirm: Confirm = None) -> PasskeyList:
        name = parse_name(name, "passkey")
        await self.require_owner()
        found, unreachable = await self._listed()
        known = [entry.name for entry in self.home.settings().passkeys]
        known += [passkey.name for listed in found.values() for passkey in listed]
        if name not in known and not unreachable:
            raise ValetkeyError(Code.NOT_FOUND, f"There is no passkey {name}.", suggestion(name, known) or None)

        async def on(network: Network) -> None:
            link = (await self._as_owner(network))[0].link
            passkeys = link.chain.passkeys
            if calls := [passkeys.remove(listed.x) for listed in await passkeys.listed() if listed.name == name]:
                await self._revoke(link, f"Remove the passkey {name} on {network.name}", calls, confirm)

        done, failed = await self._across(on)
        is_declined = any(error["code"] in (Code.CANCELLED, Code.CONFIRMATION_REQUIRED) for error in failed.values())
        # A lost device is shut out of this home even while a node is down.
        if not is_declined and len(done) + len(failed) == len(self._account_networks()):
            await self._may_change_home()
            await self.home.change(lambda now: now.replace(passkeys=tuple(p for p in now.passkeys if p.name != name)))
        return await self._after_changing(done, failed)

    async def knows_passkey(self, name: str) -> bool:
        """Whether one of that name was paired with this home, at the domain where the app is now served."""
        domain = urlsplit(Pairing(self.home.vault).origin or "").hostname
        return any((entry.name, entry.domain) == (name, domain) for entry in self.home.settings().passkeys)

    async def free_passkey_name(self, name: str) -> str:
        """A lost phone may still hold the name that its successor asks for."""
        name, (found, _) = parse_name(name, "passkey"), await self._listed()
        taken = {passkey.name for listed in found.values() for passkey in listed}
        taken |= {entry.name for entry in self.home.settings().passkeys}
        numbered = (f"{name[:_STEM_LENGTH]}-{number}" for number in count(2))
        return name if name not in taken else next(each for each in numbered if each not in taken)

    async def _listed(self) -> tuple[dict[str, list[Passkey]], dict[str, dict[str, Any]]]:
        async def on(network: Network) -> list[Passkey]:
            return await self._engine(network).link.chain.passkeys.listed()

        return await self._across(on)

    async def _passkey_elsewhere(self, name: str) -> Passkey:
        """From a chain and not from the settings, which whoever runs the server could have changed."""
        chains = [self._engine(network).link.chain for network in self._account_networks()]
        answers = await asyncio.gather(*(chain.passkeys.listed() for chain in chains), return_exceptions=True)
        named = {
            passkey for listed in answers if isinstance(listed, list) for passkey in listed if passkey.name == name
        }
        if len(named) != 1:
            message = (
                f"{'Several passkeys are' if named else 'No passkey is'} named {name} on the networks that answer."
            )
            raise ValetkeyError(Code.NOT_FOUND, message, "`valetkey passkey list` shows them.")
        return named.pop()

    async def _after_changing(self, done: dict[str, None], failed: dict[str, dict[str, Any]]) -> PasskeyList:
        if not done:
            raise ValetkeyError(**next(iter(failed.values())))
        listed = await self.passkeys()
        return listed.replace(unreachable={**listed.unreachable, **failed})

    async def _courier(self, link: Link) -> Signer:
        if courier := link.courier(self.home.settings().entry(link.name).courier):
            return courier
        secret = token_bytes(32)
        public_key = link.chain.passkeys.courier(secret).actor.public_key
        self.home.store_key_secret(public_key, secret)
        await self.home.change(lambda settings: settings.with_entry(link.name, courier=public_key))
        return await self._courier(link)

    async def _courier_gas(self, network: Network) -> Courier | None:
        if not (address := self.home.settings().entry(network.name).courier):
            return None
        chain, coin = self._engine(network).link.chain, network.fee_token
        if not (wanted := await chain.passkeys.courier_float()):
            return None
        (held,) = await chain.balances([(coin.address, address)])
        return Courier(network=network.name, address=address, gas=coin.amount(held), is_low=held < wanted // 4)

    async def _fund_courier(self, link: Link) -> None:
        chain, coin, address = link.chain, link.network.fee_token, (await self._courier(link)).actor.public_key
        if not (wanted := await chain.passkeys.courier_float()):
            return
        held, funds = await chain.balances([(coin.address, address), (coin.address, chain.address)])
        if held < wanted // 2 and (units := min(wanted - held, funds // _MOST_OF_BALANCE)):
            send = {"action": "send", "chain": link.name, "asset": coin.address, "amount": coin.amount(units).amount}
            await self.execute({**send, "to": address}, memo="Gas for sending what passkeys sign", again=True)


def _with_passkey(settings: Settings, passkey: PasskeyEntry) -> Settings:
    others = (entry for entry in settings.passkeys if entry.x != passkey.x)
    return settings.replace(passkeys=(*others, passkey), had_passkey=True)
