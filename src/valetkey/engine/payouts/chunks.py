"""Cutting a payout into transactions. The simulations say how many rows fit, on any chain and for any token."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from valetkey.abilities import payout
from valetkey.abilities.registry import ABILITIES
from valetkey.chains.rpc import RpcError
from valetkey.core.amounts import from_units
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.runs import Run
from valetkey.core.settings import Settings
from valetkey.engine.drafts import Draft, Job
from valetkey.engine.link import Identity
from valetkey.engine.orchestrator import Orchestrator
from valetkey.engine.payouts.rows import Row
from valetkey.payouts import Problem, bad_rows

_FIRST_TRY = 100
"""Rows of a long file that are simulated only to learn what a row costs."""
_WORTH_A_TRY = 500
_MOST_FAILING_ROWS = 10


@dataclass(frozen=True)
class Chunk:
    rows: Sequence[Row]
    draft: Draft


class Chunker:
    def __init__(self, engine: Orchestrator, identity: Identity, settings: Settings, batch: str) -> None:
        self._engine, self._identity, self._settings, self._batch = engine, identity, settings, batch

    async def plan(self, due: Sequence[Row]) -> list[Chunk]:
        """Every row is simulated before any is paid. Raises the reason why some could not be."""
        by_token = defaultdict(list)
        for row in due:
            by_token[row.token.address].append(row)
        chunks: list[Chunk] = []
        failing: list[Problem] = []
        checked = 0
        for rows in by_token.values():
            size = _WORTH_A_TRY if len(rows) <= _WORTH_A_TRY else _FIRST_TRY
            while rows and len(failing) < _MOST_FAILING_ROWS:
                if checked:
                    self._engine.link.progress(f"Simulating the payout: {checked} of {len(due)} rows")
                found, size = await self._largest(rows, size)
                if isinstance(found, Problem):
                    failing.append(found)
                else:
                    chunks.append(found)
                taken = 1 if isinstance(found, Problem) else len(found.rows)
                rows, checked = rows[taken:], checked + taken
        if failing:
            error = bad_rows(failing, Code.REVERT)
            error.hint = f"{len(due) - checked} later rows were not tried." if checked < len(due) else None
            raise error
        return chunks

    async def _largest(self, rows: Sequence[Row], guess: int) -> tuple[Chunk | Problem, int]:
        """Nearly the longest start of `rows` that works, or why the first row does not. And the next guess."""
        capacity = self._engine.link.chain.capacity([row.units for row in rows])
        size, ceiling = min(guess, capacity.transfers), capacity.transfers
        best: Chunk | None = None
        while True:
            found = await self._try(rows[:size])
            if isinstance(found, Chunk):
                assert found.draft.simulation
                best, guess = found, max(size * (capacity.gas * 49 // 50) // found.draft.simulation.gas, 1)
                larger = min(guess, ceiling)
            elif size == 1:
                return Problem(rows[0].line, found.message), guess
            else:
                # Too much gas, or a row that the token refuses: the halves tell which.
                ceiling = larger = ((len(best.rows) if best else 0) + size) // 2
            if best and larger <= len(best.rows) * (1 if larger == len(rows) else 1.125):
                return best, guess
            size = larger

    async def _try(self, rows: Sequence[Row]) -> Chunk | ValetkeyError:
        """Gives an error where fewer rows might work, and raises any other."""
        params = payout.PayoutParams(
            batch=self._batch,
            token=rows[0].token.address,
            rows=tuple(
                payout.Row(
                    to=row.to.address,
                    amount=from_units(row.units, row.token.decimals),
                    reference=row.reference,
                    memo=row.memo,
                    duplicate=row.duplicate,
                )
                for row in rows
            ),
        )
        try:
            draft = await self._engine.plan(Job(self._identity, ABILITIES.get("payout"), params), self._settings)
            if isinstance(draft, Run):
                raise ValetkeyError(Code.IDEMPOTENCY_CONFLICT, f"{draft.run_id} has these rows already.")
            if draft.refusal:
                raise draft.refusal
        except ValetkeyError as error:
            # A node may also refuse a simulation for its size.
            if error.code is Code.REVERT or (isinstance(error, RpcError) and len(rows) > 1):
                return error
            raise
        return Chunk(rows, draft)
