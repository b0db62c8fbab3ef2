"""Granting, changing and revoking session keys."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from secrets import token_bytes
from typing import Any

from valetkey.chains.protocol import Actor
from valetkey.core.amounts import round_up
from valetkey.core.calls import Invoke
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import GrantedKey, Limits, Rate
from valetkey.core.networks import Network
from valetkey.core.runs import Run, RunError
from valetkey.core.settings import Delegation, KeyEntry, Settings
from valetkey.core.text import parse_name, suggestion
from valetkey.engine import grants
from valetkey.engine.drafts import Priority
from valetkey.engine.grants import Grant, Terms
from valetkey.engine.housekeeping import chore
from valetkey.engine.journal import attempts, policy_state
from valetkey.engine.link import Link
from valetkey.wallet.key_reports import held_entry, key_info
from valetkey.wallet.paying import Confirm, Paying, ask
from valetkey.wallet.reports import KeyInfo, Keys, Revocation, Revocations

_FEES_IN_A_GAS_BUDGET = 100
_MOST_GAS_BUDGET_RISE = 25
_REVOKE_TRIES = 10
_FRESH_READ_PAUSES = (0.05, 0.3, 1, 3)


class Keyholding(Paying):
    async def keys(self) -> Keys:
        """As the chain lists them. A wallet that was opened with a key sees only that one."""

        async def on(network: Network) -> list[KeyInfo]:
            link = self._engine(network).link
            granted, now = await self._granted(link)
            reader, settings = self._reader(link), self.home.settings()
            return await asyncio.gather(*(key_info(reader, settings, key, now) for key in granted))

        found, unreachable = await self._across(on)
        listed = (key for keys in found.values() for key in keys if self.key in (None, key.name))
        return Keys(keys=tuple(listed), unreachable=unreachable)

    async def grant(
        self, /, name: str, *, public_key: str | None = None, confirm: Confirm = None, **terms: Any
    ) -> KeyInfo:
        """`terms` are the fields of `Terms`. With `public_key`, the secret stays in the home that ran `join`."""
        name, wanted, network = parse_name(name, "key"), Terms.parse(terms), self._network()
        if not (wanted.caps or wanted.allow or wanted.calls or wanted.app):
            raise ValetkeyError(Code.INVALID_INPUT, "A key needs a cap.", 'Give one like --cap "100 USDC/24h".')
        link, granted, now = await self._keys_as_owner(network)
        if any(key.limits.name == name for key in granted):
            raise ValetkeyError(
                Code.INVALID_INPUT,
                f"There is a key {name} on {network.name} already.",
                f"Change or renew it with `valetkey key adjust {name}`, or revoke it first.",
            )
        grant = await grants.apply(self._reader(link), wanted, await _first_limits(link, name), Delegation(), now)
        secret = None if public_key else token_bytes(32)
        if secret:
            holder = link.chain.credential(secret, is_owner=False).actor.public_key
        else:
            holder = network.parse_address(public_key or "")
            _refuse_delegation_elsewhere(name, grant.delegation)

        async def remember() -> None:
            # Before anything is sent: a key that the chain knows must never be one whose secret was lost.
            if secret:
                self.home.store_key_secret(holder, secret)
            entry = KeyEntry(public_key=holder, delegation=grant.delegation) if secret else None
            await self.home.change(lambda settings: settings.with_key(network.name, name, entry))
            await self.home.database.write(lambda connection: policy_state.clear(connection, network.name, name))

        call = link.chain.account.grant(holder, grant.limits)
        try:
            await self._change_key(link, f"Grant the key {name}", call, grant, confirm, remember)
        except ValetkeyError as error:
            if error.code is not Code.TIMEOUT:
                await self._note_revoked(network, lambda entry: entry.public_key == holder)
            raise
        return await self._key_once(link, holder, lambda key: True)

    async def adjust(self, /, name: str, *, confirm: Confirm = None, **terms: Any) -> KeyInfo:
        """Changes the limits that are named, and remembers what the key has spent."""
        name, wanted, network = parse_name(name, "key"), Terms.parse(terms), self._network()
        link, granted, now = await self._keys_as_owner(network)
        key = self._named(link, name, granted)[0]
        held_as, entry = held_entry(self.home.settings(), network.name, key)
        grant = await grants.apply(
            self._reader(link), wanted, key.limits, entry.delegation if entry else Delegation(), now
        )
        if entry is None:
            _refuse_delegation_elsewhere(name, grant.delegation)

        async def remember() -> None:
            await self._change_entries([network], held_as, delegation=grant.delegation)

        call = link.chain.account.adjust(key.public_key, grant.limits)
        try:
            await self._change_key(link, f"Change the key {name}", call, grant, confirm, remember)
        except ValetkeyError as error:
            if entry and error.code is not Code.TIMEOUT:
                await self._change_entries([network], held_as, delegation=entry.delegation)
            raise
        return await self._key_once(
            link, key.public_key, lambda now: now.limits != key.limits or grant.limits == key.limits
        )

    async def pause(self, name: str) -> list[str]:
        """Stops a key in this home at once, with no chain and no passphrase. Gives the networks."""
        return await self._set_paused(name, True)

    async def resume(self, name: str) -> list[str]:
        await self._may_change_home()
        return await self._set_paused(name, False)

    async def reset(self, name: str) -> KeyInfo:
        """Clears the send count and all policy state, and never what was spent under a cap."""
        name, network = parse_name(name, "key"), self._network()
        link, granted, _ = await self._keys_as_owner(network)
        key = self._named(link, name, granted)[0]
        if key.limits.sends:
            await self._manage(
                link, f"Reset the send count of {name}", [link.chain.account.reset_sends(key.public_key)]
            )
        held_as, _ = held_entry(self.home.settings(), network.name, key)
        await self.home.database.write(lambda connection: policy_state.clear(connection, network.name, held_as))
        return await self._key_once(
            link, key.public_key, lambda now: not (now.standing.sends and now.standing.sends.holds)
        )

    async def revoke(self, name: str, *, confirm: Confirm = None) -> Revocation:
        """Also returns the key's unused gas, where this home holds the key."""
        name, network = parse_name(name, "key"), self._network()
        link = (await self._as_owner(network))[0].link
        keys = self._named(link, name, await link.chain.account.keys())
        calls = [link.chain.account.revoke(key.public_key) for key in keys]
        run = await self._revoke(link, f"Revoke the key {name}", calls, confirm)
        return await self._after_revoking(
            link, run, keys, lambda entry: any(entry.public_key == k.public_key for k in keys)
        )

    async def revoke_all(self, *, confirm: Confirm = None) -> Revocations:
        """On every network of the home, unless the wallet was opened on one."""
        await self.require_owner()
        revoked, unreachable = await self._across(lambda network: self._revoke_all_on(network, confirm))
        return Revocations(revoked=tuple(revoked.values()), unreachable=unreachable)

    async def _revoke_all_on(self, network: Network, confirm: Confirm = None) -> Revocation:
        link = (await self._as_owner(network))[0].link
        keys, setup = await asyncio.gather(link.chain.account.keys(), link.chain.account.inspect())
        summary, calls = f"Revoke all keys on {network.name}", [link.chain.account.revoke_all()]
        run = await self._revoke(link, summary, calls, confirm) if setup.ready or keys else None
        return await self._after_revoking(link, run, keys, lambda entry: True)

    async def _revoke(self, link: Link, summary: str, calls: Sequence[Invoke], confirm: Confirm) -> Run:
        """Tries again when it loses the race for its nonce, to a stuck transaction or to a thief."""
        for _ in range(_REVOKE_TRIES):
            try:
                return await self._manage(link, summary, calls, confirm, Priority.REVOKE)
            except RunError as error:
                found = link.database.read(attempts.find, error.run.tx_hash or "")
                if error.code is not Code.NONCE_CONFLICT and not (found and found[1].status is attempts.Status.TAKEN):
                    raise
                confirm = None
        return await self._manage(link, summary, calls, None, Priority.REVOKE)

    async def _after_revoking(
        self, link: Link, run: Run | None, keys: Sequence[GrantedKey], is_revoked: Callable[[KeyEntry], bool]
    ) -> Revocation:
        network, settings = link.network, self.home.settings()
        await self._note_revoked(network, is_revoked)
        await self._engine(network).upkeep.catch_up()
        warnings = []

        async def return_gas(name: str, entry: KeyEntry) -> int:
            try:
                secret = self.home.key_secret(entry.public_key)
                return await link.chain.account.return_float(link.chain.credential(secret, False)) if secret else 0
            except ValetkeyError as error:
                warnings.append(f"The unused gas of {name} was not returned: {error.message}")
                return 0

        held = [(name, entry) for name, entry in settings.entry(network.name).keys.items() if is_revoked(entry)]
        returned = await asyncio.gather(*(return_gas(name, entry) for name, entry in held))
        return Revocation(
            network=network.name,
            keys=tuple(held_entry(settings, network.name, key)[0] for key in keys),
            tx_hash=run.tx_hash if run else None,
            gas_returned=network.fee_token.amount(sum(returned)),
            warnings=tuple(warnings),
        )

    async def _manage(
        self,
        link: Link,
        summary: str,
        calls: Sequence[Invoke],
        confirm: Confirm = None,
        priority: Priority = Priority.NORMAL,
        notes: Sequence[str] = (),
        warnings: Sequence[str] = (),
    ) -> Run:
        engine, owner = await self._as_owner(link.network)
        job = chore(owner, summary, calls, priority, notes, warnings)
        return await self._execute(engine, job, self.home.settings(), confirm, None)

    async def _change_key(
        self, link: Link, summary: str, call: Invoke, grant: Grant, confirm: Confirm, remember: Callable[[], Any]
    ) -> None:
        network, limits = link.network, grant.limits
        tokens = await self._reader(link).tokens_at([token for token, rate in limits.caps.items() if rate.amount])
        notes = grants.in_words(network, self.home.settings(), limits, grant.delegation, tokens)
        if gas_float := link.chain.account.gas_float(limits):
            notes.append(f"Out of that gas, it holds a float of {network.fee_token.amount(gas_float)}.")

        async def on_consent(run: Run) -> bool:
            if agreed := await ask(confirm, run):
                await remember()
            return agreed

        await self._manage(link, summary, [call], on_consent, notes=notes, warnings=grant.warnings)

    async def _keys_as_owner(self, network: Network) -> tuple[Link, list[GrantedKey], int]:
        """After the owner's own open transactions, which may be an earlier try at the same change."""
        engine, owner = await self._as_owner(network)
        await engine.upkeep.catch_up()
        await engine.upkeep.drain(engine.link.sender(owner.signer.actor), self._wait(None))
        return engine.link, *await self._granted(engine.link)

    async def _granted(self, link: Link) -> tuple[list[GrantedKey], int]:
        """With the time: a chain's clock can be ahead of this machine's, or stand still between blocks."""
        keys, head = await asyncio.gather(link.chain.account.keys(), link.chain.head())
        return keys, max(head.timestamp, int(time.time()))

    async def _key_once(self, link: Link, public_key: str, is_fresh: Callable[[GrantedKey], bool]) -> KeyInfo:
        """The node that answers may not have seen the change yet."""
        for pause in (*_FRESH_READ_PAUSES, None):
            granted, now = await self._granted(link)
            key = next((key for key in granted if key.public_key == public_key), None)
            if key and (is_fresh(key) or pause is None):
                return await key_info(self._reader(link), self.home.settings(), key, now)
            await asyncio.sleep(pause or 0)
        raise ValetkeyError(Code.NETWORK_ERROR, "The change was mined, and the node does not show it yet.")

    def _named(self, link: Link, name: str, granted: Sequence[GrantedKey]) -> list[GrantedKey]:
        settings = self.home.settings()
        names = [held_entry(settings, link.name, key)[0] for key in granted]
        if found := [key for key, known in zip(granted, names, strict=True) if known.lower() == name]:
            return found
        raise ValetkeyError(Code.NOT_FOUND, f"There is no key {name} on {link.name}.", suggestion(name, names) or None)

    async def _set_paused(self, name: str, paused: bool) -> list[str]:
        name, settings = parse_name(name, "key"), self.home.settings()
        networks = [self._network()] if self._network_name else self._account_networks()
        if not (holding := [network for network in networks if name in settings.entry(network.name).keys]):
            raise ValetkeyError(
                Code.NOT_FOUND, f"This home holds no key {name}.", "Revoke a key that is held elsewhere."
            )
        await self._change_entries(holding, name, paused=paused)
        return [network.name for network in holding]

    async def _change_entries(self, networks: Sequence[Network], name: str, **changes: Any) -> None:
        def change(settings: Settings) -> Settings:
            for network in networks:
                if entry := settings.entry(network.name).keys.get(name):
                    settings = settings.with_key(network.name, name, entry.replace(**changes))
            return settings

        await self.home.change(change)

    async def _note_revoked(self, network: Network, is_revoked: Callable[[KeyEntry], bool]) -> None:
        for name, entry in self.home.settings().entry(network.name).keys.items():
            if is_revoked(entry) and not entry.revoked:
                await self._change_entries([network], name, revoked=True)


async def _first_limits(link: Link, name: str) -> Limits:
    """The network's usual gas budget, raised while fees are so high that it would pay for only a few sends."""
    limits = grants.first_limits(name, link.network)
    if not (await link.chain.account.inspect()).ready:
        raise ValetkeyError(
            Code.NOT_SET_UP, f"The account is not set up on {link.name}.", f"Run `valetkey init --network {link.name}`."
        )
    least_fee = link.chain.contents(await link.chain.no_op(Actor(link.chain.address, is_owner=True))).fee
    suited = min(round_up(_FEES_IN_A_GAS_BUDGET * least_fee), _MOST_GAS_BUDGET_RISE * limits.gas.amount)
    return replace(limits, gas=Rate(max(suited, limits.gas.amount), limits.gas.window))


def _refuse_delegation_elsewhere(name: str, delegation: Delegation) -> None:
    # The send counter is the one policy that lives on chain.
    if delegation.abilities is not None or delegation.policies.keys() - {"send-counter-limit"}:
        raise ValetkeyError(
            Code.INVALID_INPUT,
            f"The key {name} is held in another home, where no ability list or policy of this one can bind it.",
            "Use the limits that the chain enforces.",
        )
