"""Handing due ticks to DBOS, whose queue gives each to one of the workers on this journal."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError
from contextlib import suppress
from secrets import token_hex
from typing import Any

from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID
from dbos import error as dbos_errors
from sqlalchemy.exc import DBAPIError

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.times import HOUR, moment
from valetkey.engine.home import Home
from valetkey.engine.schedules import records

TAKE_OVER_SECONDS = 10
"""DBOS leaves a dead worker's workflows where they are, so a tick that stays due is queued again this often."""
_POLL_SECONDS = 0.25
_TICKS_AT_ONCE = 32
_QUEUE = "valetkey-ticks"
log = logging.getLogger("valetkey")

Fire = Callable[[str, int], Coroutine[Any, Any, None]]


class Dispatcher:
    """`async with Dispatcher(home, fire) as dispatcher: await dispatcher.run()`. DBOS allows one in a process."""

    _is_open = False

    def __init__(self, home: Home, fire: Fire) -> None:
        self._home, self._fire = home, fire
        self._loop = asyncio.get_running_loop()
        self._firing: dict[str, asyncio.Task[Any]] = {}
        self._is_closing = False

    async def __aenter__(self) -> "Dispatcher":
        if Dispatcher._is_open:
            raise ValetkeyError(Code.BUSY, "This process runs a worker already.")
        self._home.check_can_share_work()
        Dispatcher._is_open = True
        launching = asyncio.ensure_future(asyncio.to_thread(self._launch))
        try:
            await asyncio.shield(launching)
        except BaseException:
            await asyncio.wait([launching])
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self._is_closing = True
        firing = list(self._firing.values())
        for task in firing:
            task.cancel()
        await asyncio.gather(*firing, return_exceptions=True)
        await asyncio.to_thread(DBOS.destroy, destroy_registry=True, workflow_completion_timeout_sec=5)
        Dispatcher._is_open = False

    async def run(self) -> None:
        queued: set[str] = set()
        tidied_at = 0
        while True:
            now = int(time.time())
            try:
                # Every worker works out the same id, and DBOS runs a workflow of one id once.
                due = {
                    f"{schedule_id}/{due_at}/{(now - due_at) // TAKE_OVER_SECONDS}": (schedule_id, due_at)
                    for schedule_id, due_at in self._home.database.read(records.due, now)
                }
                for workflow_id in [each for each in due if each not in queued]:
                    # A clock that is ahead would have the others send the tick early.
                    self._home.database.check_clock()
                    await asyncio.to_thread(self._enqueue, workflow_id, *due[workflow_id])
                queued = set(due)
                if now - tidied_at > HOUR:
                    tidied_at = now
                    await asyncio.to_thread(_forget_workflows, now - HOUR)
            except (ValetkeyError, DBAPIError, dbos_errors.DBOSException) as error:
                cause = error.message if isinstance(error, ValetkeyError) else f"DBOS met {type(error).__name__}."
                log.warning("%s The worker will try again.", cause)
                await asyncio.sleep(TAKE_OVER_SECONDS)
            await asyncio.sleep(_POLL_SECONDS)

    def _launch(self) -> None:
        @DBOS.step(name="send")
        def send(schedule_id: str, due_at: int) -> None:
            with suppress(CancelledError):
                asyncio.run_coroutine_threadsafe(self._fire_once(schedule_id, due_at), self._loop).result()

        @DBOS.workflow(name="tick")
        def tick(schedule_id: str, due_at: int) -> None:
            send(schedule_id, due_at)

        self._tick = tick
        DBOS(
            config={
                "name": "valetkey",
                "system_database_url": self._home.database.url,
                "application_version": "1",
                "executor_id": token_hex(8),
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "ERROR",
                # These three count only in PostgreSQL.
                "dbos_system_schema": "valetkey_dbos",
                "sys_db_pool_size": 5,
                "sys_db_idle_transaction_timeout_sec": 5,
            }
        )
        DBOS.launch()
        self._queue = DBOS.register_queue(_QUEUE, worker_concurrency=_TICKS_AT_ONCE, polling_interval_sec=_POLL_SECONDS)

    def _enqueue(self, workflow_id: str, schedule_id: str, due_at: int) -> None:
        with SetWorkflowID(workflow_id):
            self._queue.enqueue(self._tick, schedule_id, due_at)

    async def _fire_once(self, schedule_id: str, due_at: int) -> None:
        if self._is_closing or schedule_id in self._firing:
            return
        task = self._firing[schedule_id] = asyncio.create_task(self._fire(schedule_id, due_at))
        try:
            await task
        except Exception as error:  # noqa: BLE001 - DBOS would store the exception's words, which could hold a secret
            log.error("The schedule %s met an unexpected %s, and stays due.", schedule_id, type(error).__name__)
        finally:
            del self._firing[schedule_id]


def _forget_workflows(before: int) -> None:
    """The journal has each tick's run, so nothing is lost with them."""
    while old := DBOS.list_workflows(
        end_time=moment(before).isoformat(), name="tick", limit=500, load_input=False, load_output=False
    ):
        DBOS.delete_workflows([workflow.workflow_id for workflow in old])
