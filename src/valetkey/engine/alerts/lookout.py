"""Finding what is worth an alert, and putting it in the outbox. Any number of processes may look at once."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial

from sqlalchemy import Connection

from valetkey.core.runs import Run
from valetkey.engine.alerts import conditions, from_runs, marks, outbox
from valetkey.engine.alerts.conditions import Condition
from valetkey.engine.history import OUTSIDE
from valetkey.engine.home import Home
from valetkey.engine.journal import runs
from valetkey.engine.journal.changes import Changes
from valetkey.engine.orchestrator import Orchestrator

_AT_ONCE = 100


class Lookout:
    """Only for as long as the home has a target."""

    def __init__(self, home: Home) -> None:
        self._home, self._database = home, home.database
        self._changes: Changes | None = None

    async def at_journal(self) -> None:
        spends: list[Run] = []
        changes, self._changes = self._changes, None  # If this round fails, the next starts from the journal's mark.
        if changes is None:
            # Whatever their date: no spend is hidden by having been read before there was a target.
            untold = self._database.read(from_runs.untold_outside)
            for start in range(0, len(untold), _AT_ONCE):
                found = self._database.read(runs.get_many, untold[start : start + _AT_ONCE])
                spends += filter(self._is_by_own_key, found.values())
                await asyncio.sleep(0)
            changes = Changes(None, self._database.read(marks.read_through))
        began_at = changes.resume_at
        while page := self._database.read(changes.read):
            spends += (run for run in page if run.ability == OUTSIDE and self._is_by_own_key(run))
            wanted = [(run, from_runs.marks_of(run)) for run in page]
            if unset := set(self._database.read(marks.missing, [mark for _, some in wanted for mark in some])):
                await self._database.write(partial(_tell_of, [run for run, some in wanted if unset.intersection(some)]))
            await asyncio.sleep(0)

        def finish(connection: Connection) -> None:
            outbox.add(connection, from_runs.unknown_spends(connection, spends))
            marks.advance(connection, changes.resume_at)

        if spends or changes.resume_at > began_at:
            await self._database.write(finish)
        self._changes = changes

    async def at_chain(self, engine: Orchestrator) -> None:
        """What the logs show goes into the journal, for `at_journal` to find."""
        await engine.read_logs()
        await self.tell(await conditions.of_keys(engine.link))

    async def at_schedules(self) -> None:
        await self.tell(self._database.read(conditions.of_schedules))

    async def tell(self, found: Sequence[Condition]) -> None:
        unset = set(self._database.read(marks.missing, [each.mark for each in found]))

        def write(connection: Connection) -> None:
            for each in found:
                if each.mark in unset and marks.claim(connection, [each.mark], time.time() + each.again_after):
                    outbox.add(connection, [each.alert])

        if unset:
            await self._database.write(write)

    def _is_by_own_key(self, run: Run) -> bool:
        """By the secret and not the name, which may have passed to another key since."""
        public_key = run.params.get("public_key")
        if any(key.public_key == public_key for key in self._home.settings().entry(run.network).keys.values()):
            return True
        return bool(public_key and self._home.key_secret(public_key))


def _tell_of(news: Sequence[Run], connection: Connection) -> None:
    outbox.add(connection, [alert for run in news for alert in from_runs.about(connection, run)])
