"""Calls that manage the account. They take the sending path like any payment, and no caller can name this ability."""

from collections.abc import Sequence

from valetkey.abilities import Ability, Builder, Params, Success
from valetkey.core.calls import Invoke
from valetkey.core.consent import Risk
from valetkey.core.runs import Run
from valetkey.engine.drafts import Job, Priority
from valetkey.engine.link import Identity


class Chore(Params):
    summary: str
    calls: tuple[Invoke, ...]
    risk: Risk
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class Housekeeping(Ability[Chore]):
    name = "account"
    params = Chore

    async def execute(self, params: Chore, chain: Builder) -> Success:
        chain.describe(params.summary)
        for line in params.notes:
            chain.note(line)
        for line in params.warnings:
            chain.warn(line)
        for call in params.calls:
            chain.call(call, params.risk)
        return Success()


def is_housekeeping(run: Run) -> bool:
    return run.ability == Housekeeping.name


def chore(
    identity: Identity,
    summary: str,
    calls: Sequence[Invoke],
    priority: Priority,
    notes: Sequence[str] = (),
    warnings: Sequence[str] = (),
) -> Job:
    risk = Risk.HIGH if priority is Priority.NORMAL else Risk.LOW
    params = Chore(summary=summary, calls=tuple(calls), risk=risk, notes=tuple(notes), warnings=tuple(warnings))
    # No policy judges a refill, and processes that share a key share one.
    unruled = Identity(identity.signer, identity.name)
    return Job(unruled, Housekeeping(), params, again=priority is not Priority.REFILL, priority=priority)
