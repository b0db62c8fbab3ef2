"""What an agent may ask about its key before it acts. Nothing here signs or records."""

from typing import Any

from valetkey.abilities.registry import ABILITIES
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record
from valetkey.core.settings import Delegation
from valetkey.core.text import parse_name
from valetkey.core.tokens import Amount
from valetkey.engine import grants
from valetkey.language import Vocabulary
from valetkey.wallet.key_reports import held_entry
from valetkey.wallet.keys import Keyholding
from valetkey.wallet.paying import Request

_OWNER_ONLY = ("approve",)
_TRADING = ("swap", "rebalance")
_INVESTING = ("deposit", "withdraw", "stake", "unstake", "claim")
_EXCHANGES = {"uniswap", "weth"}


class Nonce(Record):
    network: str
    sender: str
    """The address whose nonce the caller's transactions use."""
    next: int
    pending: int
    """How many of its transactions wait in the node's pool."""


class GrantDraft(Record):
    network: str
    key: str
    exists: bool
    """Then the terms would change the key, and not make it."""
    limits: tuple[str, ...]
    """In words."""
    warnings: tuple[str, ...]


class Inquiries(Keyholding):
    async def acting_key(self) -> str | None:
        """The key that was named, or the only active one. None for the owner."""
        settings = self.home.settings()
        return (await self._as_caller(self._network(None, settings), settings))[1].name

    async def network_name(self) -> str:
        """Where a request that names no network goes."""
        return self._network().name

    async def vocabulary(self) -> Vocabulary:
        """The names that this home adds to the parser's own."""
        return self._words(self.home.settings())

    async def usable_abilities(self) -> list[str]:
        """Those that the key was granted by name, or else the built-in ones that its call rules have a use for."""
        settings = self.home.settings()
        network = self._network(None, settings)
        engine, identity = await self._as_caller(network, settings)
        if identity.delegation is None:
            return ABILITIES.names()
        if identity.delegation.abilities is not None:
            return list(identity.delegation.abilities)
        from valetkey.abilities.protocols.venues import protocol_name

        own = [
            key for key in await engine.link.chain.account.keys() if key.public_key == identity.signer.actor.public_key
        ]
        allowed = {protocol_name(network, rule.target) for key in own for rule in key.limits.rules if network.protocols}
        barred = {*_OWNER_ONLY}
        barred.update(() if allowed & _EXCHANGES else _TRADING)
        barred.update(() if allowed - _EXCHANGES else _INVESTING)
        return [name for name in ABILITIES.built_in if name not in barred]

    async def nonce(self) -> Nonce:
        settings = self.home.settings()
        engine, identity = await self._as_caller(self._network(None, settings), settings)
        sender = engine.link.chain.sender(identity.signer.actor)
        nonces = await engine.link.chain.nonces(sender)
        return Nonce(network=engine.link.name, sender=sender, next=nonces.mined, pending=nonces.pending - nonces.mined)

    async def estimate_fee(self, request: Request | None = None) -> Amount:
        """The most that a request would cost now. With none, the most that an empty transaction would."""
        if request is not None:
            run = await self.plan(request, again=True)
            if run.preview is None:
                raise ValetkeyError(Code.INVALID_INTENT, f"That was paid already, as {run.run_id}.")
            return run.preview.max_fee
        settings = self.home.settings()
        engine, identity = await self._as_caller(self._network(None, settings), settings)
        chain = engine.link.chain
        return chain.network.fee_token.amount(chain.contents(await chain.no_op(identity.signer.actor)).fee)

    async def draft_grant(self, /, name: str, **terms: Any) -> GrantDraft:
        """What `grant`, or `adjust` for a key that exists, would allow. Needs no owner."""
        name, wanted, network = parse_name(name, "key"), grants.Terms.parse(terms), self._network()
        link, settings = self._engine(network).link, self.home.settings()
        granted, now = await self._granted(link)
        key = next((key for key in granted if held_entry(settings, network.name, key)[0] == name), None)
        if key is None and not (wanted.caps or wanted.allow or wanted.calls):
            raise ValetkeyError(Code.INVALID_INPUT, "A new key needs a cap.", 'Give one like "100 USDC/24h".')
        limits, reader = key.limits if key else grants.first_limits(name, network), self._reader(link)
        grant = await grants.apply(reader, wanted, limits, Delegation(), now)
        tokens = await reader.tokens_at([token for token, rate in grant.limits.caps.items() if rate.amount])
        return GrantDraft(
            network=network.name,
            key=name,
            exists=key is not None,
            limits=tuple(grants.in_words(network, settings, grant.limits, grant.delegation, tokens)),
            warnings=tuple(grant.warnings),
        )
