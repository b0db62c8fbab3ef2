"""Following one sender's transactions to their receipts. Any number of processes may do so at once."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from sqlalchemy import Connection

from valetkey.chains.protocol import Receipt
from valetkey.core.errors import ValetkeyError
from valetkey.core.runs import Run
from valetkey.engine.journal import attempts, runs
from valetkey.engine.journal.attempts import Attempt, Sender, Slot, Status
from valetkey.engine.link import Link, is_journal_fault
from valetkey.engine.queue import finality, outcomes, taken
from valetkey.engine.queue.outcomes import Landing
from valetkey.engine.queue.rescue import Rescue

_EAGER_SLOTS = 4
"""Their receipts are asked for along with the nonce. The others wait until the nonce shows that they are mined."""
_FIRST_PAUSE = 0.005
_JOURNAL_FAULTS = 3
"""Rounds in a row, after which callers wait no longer for a file. A database server may yet come back."""


class Tracker:
    def __init__(self, link: Link, lane: Sender) -> None:
        self._link, self._lane = link, lane
        self._block_seconds = link.chain.network.block_seconds
        self.rescue = Rescue(link, lane)
        self.progress_at = 0.0
        """When this process last saw the sender's nonce move."""
        self.trouble: str | None = None
        """Why the latest round failed, if it did."""
        self._journal_faults = 0
        self._mined: int | None = None
        self._reviewed_at = 0.0
        self._waiters: dict[str, dict[asyncio.Future[Run], bool]] = {}
        self._signed_here: dict[str, Run] = {}
        self._loop: asyncio.Task[None] | None = None
        self._round = asyncio.Lock()
        self._woken, self._moved = asyncio.Event(), asyncio.Event()

    def watch(self, run_id: str, impatient: bool = False) -> asyncio.Future[Run]:
        """Gives the run once it has ended or nodes refuse it, or, if `impatient`, once its nonce is taken."""
        future: asyncio.Future[Run] = asyncio.get_running_loop().create_future()
        self._waiters.setdefault(run_id, {})[future] = impatient
        future.add_done_callback(lambda _: self._unwatch(run_id, future))
        return future

    def watch_signed(self, run: Run, impatient: bool) -> asyncio.Future[Run]:
        """As `watch`, for a run that this process has just stored."""
        self._signed_here[run.run_id] = run
        return self.watch(run.run_id, impatient)

    async def send(self, new: Sequence[Attempt]) -> None:
        try:
            await self.rescue.broadcast(new)
        finally:
            self.follow()

    async def send_alone(self, attempt: Attempt) -> None:
        """The quick way: the node answers the broadcast with the receipt."""
        self.rescue.on_its_way(attempt)
        in_case = asyncio.get_running_loop().call_later(2 * self._block_seconds, self.follow)
        is_settled = False
        try:
            answer = await self._link.chain.broadcast_and_wait(attempt.signed)
            self.rescue.record(attempt, answer)
            if answer.receipt and self._link.chain.network.confirmations == 1:
                is_settled = await self._settle([self._landing([attempt], attempt, answer.receipt)])
        finally:
            in_case.cancel()
            if not is_settled:
                self.follow()

    def follow(self, hurry: bool = True) -> None:
        if hurry:
            self._woken.set()
        if self._loop is None or self._loop.done():
            self._loop = self._link.spawn(self._keep_advancing())

    async def await_progress(self) -> None:
        """Or for a while, since what is in the way may be another sender's."""
        self.follow(hurry=False)
        with suppress(TimeoutError):
            async with asyncio.timeout(2 * self._block_seconds):
                await self._moved.wait()

    async def advance(self) -> bool:
        """One round. False when nothing is left to follow."""
        async with self._round:
            slots = self._link.database.read(attempts.unmined, self._lane)
            self._release(slots)
            self.rescue.forget_all_but(slots)
            if slots:
                await self._advance(slots)
            else:
                self._announce()
            return bool(slots)

    async def _keep_advancing(self) -> None:
        pause = _FIRST_PAUSE
        while True:
            self._woken.clear()
            with self._link.trying_again():
                if not await self._noting_trouble() and not self._woken.is_set():
                    return
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._woken.wait()
            longest = min(self._block_seconds / 10, 1) if self._waiters else self._block_seconds
            pause = _FIRST_PAUSE if self._woken.is_set() else min(3 * pause, longest)

    async def _noting_trouble(self) -> bool:
        try:
            is_busy = await self.advance()
        except Exception as error:
            # Another exception's own words could hold a secret.
            cause = error.message if isinstance(error, ValetkeyError) else f"Unexpected {type(error).__name__}."
            self.trouble = f"Its outcome cannot be checked: {cause}"
            self._journal_faults = self._journal_faults + 1 if is_journal_fault(error) else 0
            if self._journal_faults >= _JOURNAL_FAULTS and not self._link.database.is_shared:
                for future in [future for waiters in self._waiters.values() for future in waiters if not future.done()]:
                    future.set_exception(TimeoutError())
            raise
        self.trouble, self._journal_faults = None, 0
        return is_busy

    async def _advance(self, slots: list[Slot]) -> None:
        link, chain = self._link, self._link.chain
        nonces, head, found = await asyncio.gather(
            chain.nonces(self._lane.sender), chain.head(), self._landings(slots[:_EAGER_SLOTS])
        )
        found += await self._landings([slot for slot in slots[_EAGER_SLOTS:] if slot[0].nonce < nonces.mined])
        if self._mined is not None and nonces.mined > self._mined:
            self.progress_at = time.time()
        self._mined = max(nonces.mined, self._mined or 0)

        depth = chain.network.confirmations - 1
        if confirmed := [landing for landing in found if not depth or landing.receipt.block + depth <= head.number]:
            await self._settle(confirmed)
        landed = {landing.attempt.nonce for landing in found}
        rest = [slot for slot in slots if slot[0].nonce not in landed]
        used = [slot for slot in rest if slot[0].nonce < nonces.mined]
        # A receipt can lag a moment behind the nonce.
        overdue = time.time() - 2 * self._block_seconds
        if missing := [slot for slot in used if slot[0].status is not Status.TAKEN and slot[-1].since < overdue]:
            await taken.mark(link, self._lane, missing, head.number)
        elif lost := [slot for slot in used if slot[0].status is Status.TAKEN]:
            await taken.resolve(link, self._lane, lost)
        if waiting := rest[len(used) :]:
            await self._give_back([slot for slot in waiting if slot[0].status is Status.TAKEN])
            await self.rescue.tend(waiting, nonces, self.progress_at)
            if not found and waiting[0][0].nonce > nonces.mined:
                await self._look_for_reorg()

    async def _look_for_reorg(self) -> None:
        """The chain wants a nonce that the journal takes for used."""
        if time.time() - self._reviewed_at > self._block_seconds:
            self._reviewed_at = time.time()
            await finality.review(self._link, thorough=False)

    async def _landings(self, slots: Sequence[Slot]) -> list[Landing]:
        tries = [(slot, attempt) for slot in slots for attempt in slot]
        receipts = await asyncio.gather(*(self._link.chain.receipt(attempt.signed.tx_hash) for _, attempt in tries))
        found = (self._landing(*attempt, receipt) for attempt, receipt in zip(tries, receipts, strict=True) if receipt)
        return list({landing.attempt.nonce: landing for landing in found}.values())

    def _landing(self, slot: Slot, attempt: Attempt, receipt: Receipt) -> Landing:
        run = self._signed_here.pop(attempt.run_id or "", None)
        is_untouched = run and len(slot) == 1 and run.tx_hash == attempt.signed.tx_hash
        return Landing(slot, attempt, receipt, run if is_untouched else None)

    async def _settle(self, landings: Sequence[Landing]) -> bool:
        ended = await outcomes.settle(self._link, self._lane, landings)
        self.rescue.forget([landing.slot for landing in landings])
        self.progress_at = time.time()
        self._answer(ended)
        self._announce()
        return bool(ended)

    async def _give_back(self, slots: Sequence[Slot]) -> None:
        """What took their nonces has been undone."""

        def write(connection: Connection) -> None:
            nonces = attempts.unchanged(connection, self._lane, slots)
            for slot in slots:
                if slot[0].nonce in nonces:
                    attempts.save(connection, attempts.with_status(slot, Status.PENDING))

        if slots:
            await self._link.database.write(write)

    def _release(self, slots: Sequence[Slot]) -> None:
        """Answers those who wait for runs that another process has ended, or that are going nowhere."""
        unmined = {attempt.run_id: attempt for slot in slots for attempt in slot}
        for run_id, waiters in list(self._waiters.items()):
            attempt = unmined.get(run_id)
            is_given_up = attempt is not None and (
                attempt.status is Status.REFUSED or (attempt.status is Status.TAKEN and any(waiters.values()))
            )
            if attempt is None or is_given_up:
                run = self._link.database.read(runs.get, run_id)
                if run and attempt and (answer := self.rescue.last_answer(attempt)) and answer.reason:
                    run.notice = f"The node said: {answer.reason}"
                if run and (is_given_up or not run.is_open):
                    self._answer([run])

    def _answer(self, ended: Iterable[Run]) -> None:
        for run in ended:
            for future in self._waiters.pop(run.run_id, ()):
                if not future.done():
                    future.set_result(run)

    def _unwatch(self, run_id: str, future: asyncio.Future[Run]) -> None:
        self._signed_here.pop(run_id, None)
        waiters = self._waiters.get(run_id, {})
        waiters.pop(future, None)
        if not waiters:
            self._waiters.pop(run_id, None)

    def _announce(self) -> None:
        self._moved.set()
        self._moved = asyncio.Event()
