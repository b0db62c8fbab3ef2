"""Looking for whatever would stop a payment or a revoke, and saying what to do about it."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from typing import Literal

from sqlalchemy import Connection

from valetkey.chains import chain_class
from valetkey.chains.protocol import Actor, Head
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import GrantedKey, expiry_warning
from valetkey.core.networks import Network
from valetkey.core.record import Record
from valetkey.core.settings import KeyEntry
from valetkey.engine.journal import attempts
from valetkey.engine.link import Link
from valetkey.wallet.base import Base

_CLOCK_SLACK_SECONDS = 120
_STUCK_SECONDS = 600
_FEES_IN_A_SEND = 5
"""The least transaction's worst fee, times this, covers a send or a revoke."""


class Finding(Record):
    subject: str
    status: Literal["ok", "warning", "fault"]
    message: str
    fix: str | None = None


def _ok(subject: str, message: str) -> Finding:
    return Finding(subject=subject, status="ok", message=message)


def _warning(subject: str, message: str, fix: str | None) -> Finding:
    return Finding(subject=subject, status="warning", message=message, fix=fix)


def _fault(subject: str, message: str, fix: str | None) -> Finding:
    return Finding(subject=subject, status="fault", message=message, fix=fix)


class Doctor(Base):
    async def doctor(self) -> list[Finding]:
        """Changes nothing, and needs no passphrase."""
        networks = [self._network()] if self._network_name else self._account_networks()
        findings = [self._check_vault(), await self._check_journal()]
        if not networks:
            findings.append(_fault("account", "This home has no account.", "Run `valetkey init` or `valetkey join`."))
        for found in await asyncio.gather(*map(self._check_network, networks)):
            findings += found
        return findings

    def _check_vault(self) -> Finding:
        folder, vault = self.home.folder / "vault", self.home.vault
        try:
            count = len(vault.secrets())
            if vault.has_owner:
                vault.keystore()
        except ValetkeyError as error:
            return _fault("vault", error.message, error.hint)
        if os.name == "posix" and folder.exists() and folder.stat().st_mode & 0o077:
            return _fault("vault", "Other users can open the vault's folder.", f"Run `chmod 700 {folder}`.")
        return _ok(
            "vault", f"It has {'the' if vault.has_owner else 'no'} owner key. Sealed secrets that open: {count}."
        )

    async def _check_journal(self) -> Finding:
        def check(connection: Connection) -> None:
            if connection.dialect.name == "sqlite":
                verdict = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()
                if verdict != "ok":
                    raise ValetkeyError(Code.STORAGE_ERROR, f"The journal is damaged: {verdict}")

        try:
            await self.home.database.write(lambda _: None)
            self.home.database.read(check)
        except ValetkeyError as error:
            return _fault("journal", error.message, "Restore a backup with `valetkey restore FILE`.")
        return _ok("journal", "It is sound, and can be written.")

    async def _check_network(self, network: Network) -> list[Finding]:
        findings: list[Finding] = []
        try:
            link = self._engine(network).link
            urls = link.chain.network.rpc_urls
            heads = await asyncio.gather(*(self._head_at(link, url) for url in urls), return_exceptions=True)
            findings += _judge_nodes(network, heads)
            if any(isinstance(head, Head) for head in heads):
                findings += [finding async for finding in self._check_account(link)]
        except ValetkeyError as error:
            findings.append(_fault(network.name, error.message, error.hint))
        return findings

    async def _head_at(self, link: Link, url: str) -> Head:
        chain = chain_class(link.network)(link.network.replace(rpc_urls=(url,)), link.chain.address)
        try:
            return await chain.head()
        finally:
            await chain.close()

    async def _check_account(self, link: Link) -> AsyncIterator[Finding]:
        chain, coin, subject = link.chain, link.network.fee_token, f"{link.name} account"
        setup = await chain.account.inspect()
        if not setup.ready:
            cause = setup.foreign or "it is not set up"
            fix = f"The owner runs `valetkey init --network {link.name}`."
            yield _fault(subject, f"{chain.address} does not run this version's contract: {cause}.", fix)
            return
        yield _ok(subject, f"{chain.address} runs this version's contract.")

        granted, least, (held,), head = await asyncio.gather(
            chain.account.keys(),
            chain.no_op(Actor(chain.address, is_owner=True)),
            chain.balances([(coin.address, chain.address)]),
            chain.head(),
        )
        fee = _FEES_IN_A_SEND * chain.contents(least).fee
        if held < fee:
            message = f"The account has {coin.amount(held)}, which may not pay for a revoke."
            yield _fault(f"{link.name} gas", message, f"Send {coin.symbol} to {chain.address}.")
        by_public_key, now = {key.public_key: key for key in granted}, max(head.timestamp, int(time.time()))
        for name, entry in self.home.settings().entry(link.name).keys.items():
            if not entry.revoked:
                yield await self._check_key(link, name, entry, by_public_key.get(entry.public_key), fee, now)

        lanes = (
            attempts.Sender(link.chain_id, one) for one in link.database.read(attempts.unmined_senders, link.chain_id)
        )
        slots = [slot for lane in lanes for slot in link.database.read(attempts.unmined, lane)]
        if stuck := [
            slot[-1].run_id for slot in slots if time.time() - slot[0].since > _STUCK_SECONDS and slot[-1].run_id
        ]:
            message = f"{len(stuck)} transactions have been open for over ten minutes."
            yield _warning(f"{link.name} queue", message, f"See `valetkey show {stuck[0]}`, or `valetkey cancel` it.")

    async def _check_key(
        self, link: Link, name: str, entry: KeyEntry, key: GrantedKey | None, fee: int, now: int
    ) -> Finding:
        subject, coin, adjust = f"{link.name} key {name}", link.network.fee_token, f"valetkey key adjust {name}"
        if link.signer(Actor(entry.public_key, is_owner=False)) is None:
            return _fault(subject, "The vault lacks its secret.", "Restore a backup, or revoke it and grant it again.")
        if key is None:
            return _fault(subject, "The chain does not list it.", f"The owner grants it: `valetkey key grant {name}`.")
        if key.limits.valid_until <= now:
            return _fault(subject, "It has expired.", f"The owner renews it: `{adjust} --expires 7d`.")
        has_float = bool(link.chain.account.gas_float(key.limits))
        (funds,) = (
            await link.chain.balances([(coin.address, entry.public_key)]) if has_float else [key.standing.gas.left]
        )
        if funds < fee:
            message = f"It has {coin.amount(funds)} for gas, and a send may cost {coin.amount(fee)}."
            return _fault(subject, message, f"`{adjust}` tops it up, and its --gas raises the budget.")
        if entry.paused:
            return _warning(subject, "It is paused.", f"`valetkey key resume {name}` resumes it.")
        if warning := expiry_warning(name, key.standing, now):
            return _warning(subject, warning, None)
        return _ok(subject, f"It is active, with {coin.amount(funds)} for gas.")


def _judge_nodes(network: Network, heads: list[Head | BaseException]) -> list[Finding]:
    findings, answers = [], [head for head in heads if isinstance(head, Head)]
    newest = max((head.timestamp for head in answers), default=0)
    slack = _CLOCK_SLACK_SECONDS + 10 * network.block_seconds
    for place, head in enumerate(heads, 1):
        subject = f"{network.name} node {place}"
        if isinstance(head, ValetkeyError):
            is_spare = answers and head.details.get("network")
            findings.append((_warning if is_spare else _fault)(subject, head.message, head.hint))
        elif isinstance(head, BaseException):
            raise head
        elif newest - head.timestamp > slack:
            findings.append(_warning(subject, f"It is {newest - head.timestamp} s behind the others.", "Replace it."))
        else:
            findings.append(_ok(subject, f"It is at block {head.number} of the right chain."))
    # A local chain's clock stands still between transactions, and tests move it.
    if answers and not network.local:
        ahead = int(time.time()) - newest
        if abs(ahead) > slack:
            message = f"This machine is {abs(ahead)} s {'ahead of' if ahead > 0 else 'behind'} the newest block."
            findings.append(_fault(f"{network.name} clock", message, "Set the clock, or use a node that is in sync."))
        else:
            findings.append(_ok(f"{network.name} clock", "This machine agrees with the newest block."))
    return findings
