"""The line of this process's requests for one sender. They get their nonces in the order in which they were made."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import islice, takewhile

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.runs import Run
from valetkey.engine.answers import Answers
from valetkey.engine.drafts import Draft, Priority
from valetkey.engine.journal.attempts import Sender
from valetkey.engine.link import Link
from valetkey.engine.queue.admission import Admitted, Held, admit
from valetkey.engine.queue.tracker import Tracker

_GROUP = 100
"""Runs that share one commit, and one request to the node."""

Outcome = asyncio.Future[Run] | Held | Run
"""A future for a run that has been signed."""


def outcome_unknown(cause: Exception, **details: str) -> ValetkeyError:
    """The journal may hold the signed payment, and then any process will send it. So this is no failure."""
    hint = "It may still be paid. The same request again gives its outcome, and does not pay twice."
    return ValetkeyError(Code.TIMEOUT, str(cause), hint, **details)


@dataclass(eq=False)
class Place:
    priority: Priority
    ready: tuple[Draft, asyncio.Future[Outcome]] | None = None


class Lane:
    def __init__(self, link: Link, sender: Sender, answers: Answers) -> None:
        self._link, self._sender, self._answers = link, sender, answers
        self.tracker = Tracker(link, sender)
        self._room: asyncio.Semaphore | None = None
        self._moved_at = 0.0
        self._line: dict[Place, None] = {}
        self._ahead: dict[Place, None] = {}
        self._pump: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def place(self, priority: Priority, capacity: int, wait: float) -> AsyncIterator[Place | None]:
        """Held until the run is mined, so that only those who could be in flight cost the node a simulation.

        None if the line stands still for `wait` seconds.
        """
        room = self._room = self._room or asyncio.Semaphore(capacity)
        place, lines_up = Place(priority), priority is Priority.NORMAL
        if lines_up:
            if not await (self._await_turn(room, wait) if room.locked() else room.acquire()):
                yield None
                return
            self._line[place], self._moved_at = None, time.time()
        try:
            yield place
        finally:
            self._leave(place)
            if lines_up:
                room.release()

    async def _await_turn(self, room: asyncio.Semaphore, wait: float) -> bool:
        loop, patience = asyncio.get_running_loop(), max(wait, self.tracker.rescue.stuck_seconds)
        limit = asyncio.timeout(None)
        timer: asyncio.TimerHandle

        # One wait for the semaphore, with a deadline that moves: asking it anew would lose the place in line.
        def look() -> None:
            nonlocal timer
            if (left := self._moved_at + patience - time.time()) > 0:
                timer = loop.call_later(left, look)
            else:
                limit.reschedule(0)

        timer = loop.call_later(patience, look)
        try:
            with suppress(TimeoutError):
                async with limit:
                    return await room.acquire()
        finally:
            timer.cancel()
        return False

    async def submit(self, place: Place, draft: Draft) -> Outcome:
        outcome: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        place.ready = draft, outcome
        if place.priority is not Priority.NORMAL:
            self._ahead[place] = None
        self._start_pump()
        return await outcome

    def _leave(self, place: Place) -> None:
        self._ahead.pop(place, None)
        if place in self._line:
            del self._line[place]
            self._start_pump()

    def _start_pump(self) -> None:
        if (self._pump is None or self._pump.done()) and self._group(1):
            self._pump = self._link.spawn(self._admit_all())

    def _group(self, size: int) -> list[Place]:
        # One that jumps the line goes alone, since it may take a nonce that others would count on.
        return list(islice(self._ahead, 1)) or list(islice(takewhile(lambda place: place.ready, self._line), size))

    async def _admit_all(self) -> None:
        while group := self._group(_GROUP):
            await self._admit(group)

    async def _admit(self, group: list[Place]) -> None:
        ready = [place.ready for place in group if place.ready]
        drafts, answered = [draft for draft, _ in ready], self._answers.pending()
        verdicts: list[Admitted | Held | Run | Exception]
        try:
            verdicts = [
                *await self._link.database.write(lambda c: admit(c, self._link, self._sender, drafts, answered))
            ]
            self._answers.stored(answered)
        except Exception as error:  # noqa: BLE001 - the callers get it, or they would wait for ever
            is_in_doubt = isinstance(error, ValetkeyError) and error.details.get("in_doubt")
            verdicts = [outcome_unknown(error) if is_in_doubt else error] * len(group)
        for place, (draft, outcome), verdict in zip(group, ready, verdicts, strict=True):
            place.ready = None
            self._ahead.pop(place, None)
            if not isinstance(verdict, Held):
                self._line.pop(place, None)
            if outcome.done():
                continue
            if isinstance(verdict, Exception):
                outcome.set_exception(verdict)
            elif isinstance(verdict, Admitted):
                outcome.set_result(self.tracker.watch_signed(draft.run, impatient=place.priority is Priority.REVOKE))
            else:
                outcome.set_result(verdict)
        signed = [verdict for verdict in verdicts if isinstance(verdict, Admitted)]
        if len(signed) == 1 and signed[0].alone:
            self._link.spawn(self.tracker.send_alone(signed[0].attempt))
        elif signed:
            await self.tracker.send([admitted.attempt for admitted in signed])
