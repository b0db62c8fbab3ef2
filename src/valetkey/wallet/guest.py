"""One open wallet, shared by callers from elsewhere who each act as one session key."""

import time
from dataclasses import replace

from valetkey.core.calls import payment_id
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.networks import Network
from valetkey.core.runs import Run
from valetkey.core.settings import Settings
from valetkey.core.text import parse_name
from valetkey.engine.drafts import Draft
from valetkey.engine.journal import plans, runs
from valetkey.engine.link import Identity
from valetkey.engine.orchestrator import Orchestrator
from valetkey.wallet import AsyncWallet
from valetkey.wallet.paying import MAX_PLANS, PLAN_LASTS_SECONDS

_PLANS_IN_MEMORY = 100
"""Older ones are made again from the journal."""


class GuestWallet(AsyncWallet):
    """Acts as `key` through the journal and the engines of `host`. It sees no run but its key's, and picks no node."""

    key: str

    def __init__(self, host: AsyncWallet, key: str, network: str | None = None) -> None:
        if host.is_owner:
            raise ValetkeyError(Code.INVALID_INPUT, "A wallet that was opened as the owner takes no guests.")
        self.key, self.is_owner, self.home = parse_name(key, "key"), False, host.home
        self._network_name, self._progress, self._engines = network or host._network_name, host._progress, host._engines
        self._passphrase = self._owner_secret = None

    async def close(self) -> None:
        """What it uses is the host's to close."""

    def on(self, network: str | None) -> "GuestWallet":
        """As if it had been opened with `network`."""
        return GuestWallet(self, self.key, self._network(network).name) if network else self

    async def keep_plan(self, planned: Run) -> None:
        """From now on, `execute_plan` takes its id in any process on this journal."""
        if planned.plan is None:
            return
        _, draft, _ = self._plans.get(planned.plan.plan_id, (None, None, 0.0))
        if draft and draft.sketch.deadline and (intent := planned.intent_spec):
            # A deadline that was worked out from the clock is in the calls, and must come out the same again.
            pinned = intent.constraints.replace(deadline=draft.sketch.deadline)
            planned = planned.replace(intent_spec=intent.replace(constraints=pinned))
        await self.home.database.write(lambda c: plans.add(c, self.key, planned, PLAN_LASTS_SECONDS, MAX_PLANS))
        while len(self._plans) > _PLANS_IN_MEMORY:
            del self._plans[next(iter(self._plans))]

    async def execute_plan(self, plan_id: str, idempotency_key: str | None = None, wait: float | None = None) -> Run:
        """Exactly what was previewed, and once, however often and wherever it is asked for."""
        settings, claim = self.home.settings(), payment_id("plan", self.key, plan_id)
        shown = self.home.database.read(runs.holders, [claim]).get(claim)
        if shown and shown.key == self.key:
            return await self._repeat(shown, settings, wait)
        shown = self.home.database.read(plans.get, self.key, plan_id) if plan_id.isprintable() else None
        if shown is None:
            raise _stale("That plan is too old, or is not this key's.")
        if idempotency_key and shown.idempotency_key not in (None, idempotency_key):
            raise ValetkeyError(Code.IDEMPOTENCY_CONFLICT, "That plan was made under another idempotency key.")
        if shown.repeat:
            return await self._repeat(self._stored(shown.run_id), settings, wait)
        engine, draft, good_until = self._plans.pop(plan_id, (None, None, 0.0))
        is_current = engine in self._engines.values() and time.monotonic() < good_until
        # An idempotency key goes on chain with the payment, so one that comes only now needs a new transaction.
        if not (engine and draft and is_current) or idempotency_key not in (None, shown.idempotency_key):
            assert shown.intent_spec is not None
            key = idempotency_key or shown.idempotency_key
            engine, job = await self._job(shown.intent_spec, settings, key, None, None, again=True)
            if isinstance(planned := await engine.plan(job, settings), Run):
                return await self._repeat(planned, settings, wait)
            draft = _held_to(shown, planned)
        draft.claims.append(claim)
        return self._answer(engine, await engine.execute(draft, settings, self._wait(wait, settings)))

    async def follow(self, run_id: str, wait: float = 0) -> Run:
        """As the journal has it, once it has ended or `wait` seconds have passed."""
        run = self._stored(run_id)
        if wait and run.is_open:
            await self._engine(self._network(run.network)).upkeep.follow(run, wait)
            return self._stored(run_id)
        return run

    async def handed_over(self, run: Run) -> None:
        """The caller has this open run to follow. Once it has ended, the same request is therefore a new payment."""
        await self.home.database.write(lambda connection: runs.mark(connection, [run.run_id], answered=True))

    async def _repeat(self, run: Run, settings: Settings, wait: float | None) -> Run:
        ended = await self.follow(run.run_id, self._wait(wait, settings))
        notice = f"This is {ended.run_id} again, so nothing new was sent."
        return self._answer(self._engine(self._network(run.network)), ended.replace(repeat=True, notice=notice))

    async def _may_change_home(self) -> None:
        raise ValetkeyError(Code.OWNER_REQUIRED, "Only the owner may do this.")

    async def _as_caller(
        self, network: Network, settings: Settings, rpc_url: str | None = None
    ) -> tuple[Orchestrator, Identity]:
        if rpc_url is not None:
            raise ValetkeyError(Code.INVALID_INPUT, "Which node is asked is the owner's choice, so leave out rpc_url.")
        engine, identity = await super()._as_caller(network, settings)
        return engine, replace(identity, is_guest=True)


def _held_to(shown: Run, draft: Draft) -> Draft:
    """A plan that was made again stands in for the one that was shown only if it does the very same."""
    run = draft.run
    if run.plan is None and draft.refusal:
        raise draft.refusal
    assert shown.plan and shown.preview and run.plan and run.preview
    if _effects(run) != _effects(shown):
        raise _stale("It would no longer do exactly what was previewed.")
    if shown.preview.refusal and not draft.refusal:
        raise _stale("It was previewed as refused, and no longer would be.")
    if draft.simulation and draft.simulation.fee > shown.preview.max_fee.units:
        raise _stale(f"Its fee could now exceed {shown.preview.max_fee}.")
    run.plan, run.scope = run.plan.replace(plan_id=shown.plan.plan_id), shown.scope
    run.preview = run.preview.replace(max_fee=shown.preview.max_fee, warnings=shown.preview.warnings)
    return draft


def _effects(run: Run) -> object:
    assert run.plan and run.preview
    scope = run.scope and run.scope.model_dump(exclude={"max_fee", "expiry"})
    return run.fingerprint, run.plan.calls, scope, run.preview.account, run.preview.payments


def _stale(message: str) -> ValetkeyError:
    return ValetkeyError(Code.STALE_PLAN, message, "Nothing was sent. Plan it again.")
