"""The background work of alerts: looking, and delivering. Nothing that goes wrong here reaches a payment."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from valetkey.core.errors import ValetkeyError
from valetkey.core.networks import Network
from valetkey.core.times import MINUTE
from valetkey.engine.alerts import channels, conditions, outbox, targets
from valetkey.engine.alerts.lookout import Lookout
from valetkey.engine.home import Home
from valetkey.engine.orchestrator import Orchestrator

JOURNAL_SECONDS = 0.5
SCHEDULES_SECONDS = 5
CHAIN_SECONDS, LOCAL_CHAIN_SECONDS = 15, 2
UNREACHABLE_SECONDS = 10 * MINUTE
log = logging.getLogger("valetkey")


class Herald:
    def __init__(self, home: Home, connect: Callable[[Network], Orchestrator]) -> None:
        self._home, self._connect, self._lookout = home, connect, Lookout(home)
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._failing_since: dict[str, float] = {}

    async def run(self, stop: asyncio.Event, grace: float = 0) -> None:
        """After `stop` it takes up to `grace` seconds to send what is left."""
        try:
            while not stop.is_set():
                await self._round(is_last=False)
                with suppress(TimeoutError):
                    await asyncio.wait_for(stop.wait(), JOURNAL_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(grace):
                    await self._deliveries()
                    await self._round(is_last=True)
                    await self._deliveries()
        finally:
            for task in self._tasks.values():
                task.cancel()
            await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _round(self, is_last: bool) -> None:
        home = self._home
        with _going_on():
            if not home.database.read(targets.any_exists):
                self._lookout = Lookout(home)
                return
            settings = home.settings()
            for name, entry in settings.networks.items():
                if entry.account and not is_last:
                    self._start(f"chain/{name}", self._watch, home.network(name, settings))
            self._start("schedules", self._watch_schedules)
            with _going_on():
                await self._lookout.at_journal()
            for number in home.database.read(outbox.due, is_last):
                self._start(f"target/{number}", self._deliver, number)

    def _start(self, name: str, work: Callable[..., Coroutine[Any, Any, None]], *arguments: object) -> None:
        """Each in a task of its own, so that a slow node or target holds up no other."""

        async def guarded() -> None:
            with _going_on():
                await work(*arguments)

        if name not in self._tasks or self._tasks[name].done():
            self._tasks[name] = asyncio.create_task(guarded())

    async def _deliveries(self) -> None:
        await asyncio.gather(*(task for name, task in self._tasks.items() if name.startswith("target/")))

    async def _watch(self, network: Network) -> None:
        since = self._failing_since.setdefault(network.name, time.time())
        with _going_on():
            await self._lookout.at_chain(self._connect(network))
            del self._failing_since[network.name]
        if network.name in self._failing_since and time.time() - since >= UNREACHABLE_SECONDS:
            await self._lookout.tell([conditions.unreachable(network.name, since)])
        await asyncio.sleep(LOCAL_CHAIN_SECONDS if network.local else CHAIN_SECONDS)

    async def _watch_schedules(self) -> None:
        await self._lookout.at_schedules()
        await asyncio.sleep(SCHEDULES_SECONDS)

    async def _deliver(self, number: int) -> None:
        database, destination = self._home.database, targets.destination(self._home, number)
        if (message := await database.write(lambda connection: outbox.take(connection, number))) is None:
            return
        if problem := await channels.send(destination, message) if destination else targets.NOT_IN_VAULT:
            log.warning("An alert for target %d will be tried again. %s", number, problem)
            await database.write(lambda connection: outbox.failed(connection, number, problem))
        else:
            await database.write(lambda connection: outbox.delivered(connection, number, message.id))


@contextmanager
def _going_on() -> Iterator[None]:
    try:
        yield
    except ValetkeyError as error:
        log.debug("Alerts will try again. %s", error.message)
    except Exception as error:  # noqa: BLE001 - its words could hold a secret
        log.error("Alerts met an unexpected %s, and will try again.", type(error).__name__)
