"""A home's connection to its account on one network."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from valetkey.abilities import Reader
from valetkey.abilities.sketch import Sketch
from valetkey.chains.protocol import Actor, Chain
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.networks import Network
from valetkey.core.runs import Run
from valetkey.core.settings import Delegation, Settings
from valetkey.engine.home import Home
from valetkey.engine.journal.attempts import Sender
from valetkey.keys.signer import Signer

_FACTS_LAST_SECONDS = 300
T = TypeVar("T")
log = logging.getLogger("valetkey")


def is_journal_fault(error: BaseException | None) -> bool:
    return isinstance(error, ValetkeyError) and error.code is Code.STORAGE_ERROR


@dataclass(frozen=True)
class Identity:
    """Who acts. The name and the delegation are None for the owner."""

    signer: Signer
    name: str | None = None
    delegation: Delegation | None = None
    is_guest: bool = False
    """It has no access to the home, and must learn nothing of runs that are not its key's."""


class Link:
    def __init__(self, home: Home, chain: Chain, progress: Callable[[str], None]) -> None:
        self.home = home
        self.database = home.database
        self.chain = chain
        self.name = chain.network.name
        self.chain_id = str(chain.network.chain_id)
        self.progress = progress
        self.owner: Signer | None = None
        """Set only once the owner has unlocked it."""
        self._warned_of: str | None = None
        self._signers: dict[str, Signer] = {}
        self._facts: dict[Any, Any] = {}
        self._facts_good_until = 0.0
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def network(self) -> Network:
        """With the tokens that the home knows now."""
        return self.home.network(self.name, self.home.settings())

    def reader(
        self, approvals: Callable[[bool], Awaitable[set[tuple[str, str]]]] | None = None, is_for_show: bool = False
    ) -> Reader:
        """For looking things up outside any run. One that `is_for_show` may use what others learnt minutes ago."""
        run, owner = Run(network=self.name, key=None, ability="read"), Actor(self.chain.address, True)
        sketch = Sketch(self.chain, self.network, self.home.settings(), run, owner, None, approvals)
        if is_for_show:
            if time.monotonic() > self._facts_good_until:
                self._facts, self._facts_good_until = {}, time.monotonic() + _FACTS_LAST_SECONDS
            sketch.facts = self._facts
        return Reader(sketch, "wallet")

    def sender(self, actor: Actor) -> Sender:
        return Sender(self.chain_id, self.chain.sender(actor))

    def signer(self, actor: Actor) -> Signer | None:
        if actor.is_owner:
            return self.owner if self.owner and self.owner.actor == actor else self.courier(actor.public_key)
        if actor.public_key not in self._signers and (secret := self.home.key_secret(actor.public_key)):
            self._signers[actor.public_key] = Signer(self.chain, self.chain.credential(secret, is_owner=False))
        return self._signers.get(actor.public_key)

    def courier(self, public_key: str | None) -> Signer | None:
        """It has no authority, so any process may use it to resend what a passkey has signed."""
        secret = self.home.key_secret(public_key) if public_key else None
        return Signer(self.chain, self.chain.passkeys.courier(secret)) if secret else None

    def identity(self, key: str, settings: Settings) -> Identity:
        entry = settings.entry(self.name).keys[key]
        if (signer := self.signer(Actor(entry.public_key, is_owner=False))) is None:
            raise ValetkeyError(
                Code.STORAGE_ERROR, f"The vault lacks the secret of the key {key}.", "Revoke it and grant it again."
            )
        return Identity(signer, key, entry.delegation)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """A task that outlives its caller, and ends with the link."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    @contextmanager
    def trying_again(self) -> Iterator[None]:
        """One round of a background loop. Whatever a node answers, the loop goes on, and with the next node."""
        try:
            yield
        except Exception as error:  # noqa: BLE001 - or open runs would be watched by nobody
            self._log(error)
            self.chain.prefer_next_node()

    async def close(self) -> None:
        while self._tasks:
            tasks = list(self._tasks)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        await self.chain.close()

    def _reap(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._log(error)

    def _log(self, error: BaseException) -> None:
        # The journal holds whatever was left undone, and the next round takes it up.
        level = logging.DEBUG if isinstance(error, ValetkeyError) else logging.ERROR
        if level == logging.DEBUG and is_journal_fault(error) and str(error) != self._warned_of:
            self._warned_of = str(error)
            log.warning("%s", error)
        log.log(level, "Background work on %s failed", self.name, exc_info=error)
