"""Finishing what any process left open on one network, for as long as the wallet is open."""

import asyncio
import time

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.runs import Run
from valetkey.engine.answers import Answers
from valetkey.engine.journal import attempts, runs
from valetkey.engine.journal.attempts import Sender, Status
from valetkey.engine.link import Link
from valetkey.engine.queue import finality
from valetkey.engine.queue.lane import Lane, outcome_unknown

_SWEEP_SECONDS = 5
_CATCH_UP_BLOCKS = 3
_SAY_WAITING_AFTER = 1.0


def busy(network: str) -> ValetkeyError:
    return ValetkeyError(
        Code.BUSY,
        f"Earlier transactions on {network} are not being mined, so this one was not sent.",
        "`valetkey activity` shows them. Try again later.",
    )


class Upkeep:
    def __init__(self, link: Link, answers: Answers) -> None:
        self._link, self._answers = link, answers
        self._lanes: dict[Sender, Lane] = {}
        self._review: asyncio.Task[None] | None = None
        link.spawn(self._keep_sweeping())

    def lane(self, sender: Sender) -> Lane:
        if sender not in self._lanes:
            self._lanes[sender] = Lane(self._link, sender, self._answers)
        return self._lanes[sender]

    async def review(self) -> None:
        """Corrects runs that a reorg has undone, and closes those that are final."""
        if self._review is None or self._review.done():
            self._review = self._link.spawn(finality.review(self._link, thorough=True))
        await asyncio.shield(self._review)
        self._follow_unmined()

    async def catch_up(self) -> None:
        """Before the journal is shown: gives what is open a few blocks to end."""
        await self.review()
        await self.finish_open()

    async def drain(self, sender: Sender, wait: float) -> None:
        give_up_at = time.monotonic() + wait
        while any(s[-1].status is Status.PENDING for s in self._link.database.read(attempts.unmined, sender)):
            if time.monotonic() > give_up_at:
                raise busy(self._link.name)
            await self.await_room(self.lane(sender))

    async def finish_open(self) -> None:
        give_up_at = time.monotonic() + min(_CATCH_UP_BLOCKS * self._link.chain.network.block_seconds, 6)
        pause = 0.01
        while lanes := self._unmined_lanes():
            await asyncio.gather(*(lane.tracker.advance() for lane in lanes))
            if time.monotonic() > give_up_at:
                return
            await asyncio.sleep(pause)
            pause = min(2 * pause, 0.5)

    async def follow(self, run: Run, wait: float) -> Run:
        found = self._link.database.read(attempts.find, run.tx_hash or "")
        if found is None:
            return run
        tracker = self.lane(found[0]).tracker
        ended = tracker.watch(run.run_id)
        tracker.follow()
        return await self.outcome(ended, run.run_id, wait)

    async def outcome(self, ended: asyncio.Future[Run], run_id: str, wait: float) -> Run:
        saying = asyncio.get_running_loop().call_later(_SAY_WAITING_AFTER, self._link.progress, "Waiting for a block")
        try:
            async with asyncio.timeout(wait):
                return await ended
        except TimeoutError:
            try:
                run = self._link.database.read(runs.get, run_id)
            except ValetkeyError as error:
                raise outcome_unknown(error, run_id=run_id) from None
            assert run is not None
            if run.is_open:
                run.notice = next(filter(None, (lane.tracker.trouble for lane in self._lanes.values())), None)
            return run
        finally:
            saying.cancel()

    async def await_room(self, lane: Lane) -> None:
        """What crowds a run may be another sender's, or may be a receipt that a reorg has undone."""
        self._link.progress("Waiting for earlier transactions")
        if not self._follow_unmined():
            await self.review()
            await asyncio.sleep(self._link.chain.network.block_seconds / 20)
        await lane.tracker.await_progress()

    def _unmined_lanes(self) -> list[Lane]:
        link = self._link
        senders = link.database.read(attempts.unmined_senders, link.chain_id)
        return [self.lane(Sender(link.chain_id, sender)) for sender in senders]

    def _follow_unmined(self) -> bool:
        lanes = self._unmined_lanes()
        for lane in lanes:
            lane.tracker.follow(hurry=False)
        return bool(lanes)

    async def _keep_sweeping(self) -> None:
        while True:
            with self._link.trying_again():
                self._follow_unmined()
                await finality.review(self._link, thorough=False)
                self._follow_unmined()
            await asyncio.sleep(max(_SWEEP_SECONDS, self._link.chain.network.block_seconds))
