"""Recent calls, so that one whose answer the client never took does not make its retry pay again."""

import asyncio
import time
from collections import OrderedDict
from dataclasses import dataclass, field

from valetkey.wallet.guest import GuestWallet

_MOST_CALLS = 10_000
_REMEMBERED_SECONDS = 60
"""A cancellation can cross its answer on the way. One that comes later than this is of some other call."""


@dataclass(eq=False)
class Call:
    wallet: GuestWallet
    run_id: str | None = None
    """The run that it answered with, if it could have paid."""
    ended_at: float | None = None
    is_lost: bool = False


@dataclass
class Calls:
    _recent: OrderedDict[tuple[str, str], Call] = field(default_factory=OrderedDict)
    _withdrawals: set[asyncio.Task[None]] = field(default_factory=set)

    async def begin(self, client: str, request_id: object, wallet: GuestWallet) -> Call:
        name = client, str(request_id)
        self._recent.pop(name, None)
        call = self._recent[name] = Call(wallet)
        if len(self._recent) > _MOST_CALLS:
            self._recent.popitem(last=False)
        # A retry comes right behind its cancellation.
        await self.settle()
        return call

    def end(self, call: Call, run_id: str | None) -> None:
        call.run_id, call.ended_at = run_id, time.monotonic()
        if call.is_lost:
            self.lose(call)

    def cancel(self, client: str, request_id: object) -> None:
        call = self._recent.get((client, str(request_id)))
        if call and (call.ended_at is None or time.monotonic() - call.ended_at < _REMEMBERED_SECONDS):
            self.lose(call)

    def lose_latest(self, seconds: float) -> None:
        for call in self._recent.values():
            if call.ended_at and time.monotonic() - call.ended_at < seconds:
                self.lose(call)

    def lose(self, call: Call) -> None:
        call.is_lost = True
        if call.run_id and not any(
            other.run_id == call.run_id and not other.is_lost for other in self._recent.values()
        ):
            # In a task of its own, since the handler that asks may be cancelled.
            task = asyncio.create_task(_withdraw(call.wallet, call.run_id))
            self._withdrawals.add(task)
            task.add_done_callback(self._withdrawals.discard)

    async def settle(self) -> None:
        if self._withdrawals:
            await asyncio.wait(list(self._withdrawals))


async def _withdraw(wallet: GuestWallet, run_id: str) -> None:
    await wallet.undelivered(await wallet.follow(run_id))
