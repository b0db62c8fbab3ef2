"""From a request to a plan: the ability's hooks, a simulation, the preview and the consent scope."""

import asyncio
import json
from dataclasses import replace
from datetime import timedelta
from functools import partial
from secrets import token_hex

from valetkey.abilities import Reader
from valetkey.abilities.builder import perform
from valetkey.abilities.sketch import Sketch
from valetkey.chains.protocol import Request, Simulation
from valetkey.core.calls import Approve, Invoke, Transfer, payment_id, reference_id
from valetkey.core.consent import Scope, committed
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.runs import Plan, Run, State, Step, now
from valetkey.core.settings import Settings
from valetkey.core.tools import BUILD_TX, SIMULATE_TX, TOOLS, Built, Order, Simulated, tool_of
from valetkey.engine import oversight
from valetkey.engine.approvals import approved
from valetkey.engine.denials import sends_in
from valetkey.engine.drafts import Draft, Job, Priority
from valetkey.engine.journal import attempts
from valetkey.engine.link import Link
from valetkey.engine.objections import flag_look_alikes, objection
from valetkey.engine.previews import preview_of
from valetkey.models import READ_BY_MODEL, ModelReading

CONSENT_LASTS = timedelta(hours=1)
_STALE_PAUSES = (0.02, 0.1, 0.3, 1.0)
_SENDING_STEPS = ("sign_tx", "send_tx", "wait_confirm")


async def build(link: Link, job: Job, settings: Settings) -> Draft:
    """Runs the hooks. What goes wrong in them is left in `refusal`."""
    earlier, identity = job.approves, job.identity
    run = Run(
        network=link.name,
        key=earlier.key if earlier else identity.name,
        ability=job.ability.name,
        params=job.params.model_dump(mode="json", exclude_defaults=True),
        intent_spec=job.intent,
        idempotency_key=job.idempotency_key,
        reference=job.reference,
        memo=job.memo,
    )
    network = link.home.network(link.name, settings)
    sketch = Sketch(link.chain, network, settings, run, identity.signer.actor, identity.delegation)
    sketch.approvals = partial(approved, link)
    draft = Draft(job, sketch, run)
    if job.idempotency_key:
        run.payment_id = draft.key_claim = payment_id("key", job.idempotency_key)
        draft.claims.append(draft.key_claim)
    elif earlier:
        # So that a restored journal, where it still waits, finds the approval on chain.
        run.payment_id = payment_id("approval", earlier.run_id)
        draft.claims.append(run.payment_id)
    if earlier:
        run.run_id = earlier.run_id
    if isinstance(job.intent, ModelReading):
        sketch.warnings.append(READ_BY_MODEL)
    if job.intent:
        sketch.deadline, sketch.max_gas = job.intent.constraints.deadline, job.intent.constraints.max_gas

    async def run_hooks(_: Order) -> Built:
        essence = await job.ability.essence(job.params, Reader(sketch, f"{job.ability.name}/precheck"))
        run.fingerprint = payment_id(link.name, job.ability.name, json.dumps([essence, job.reference], sort_keys=True))
        run.output = (await perform(sketch, job.ability, job.params)).to_json()
        if not sketch.calls:
            raise ValetkeyError(Code.INVALID_INTENT, "There is nothing to do.", " ".join(sketch.notes) or None)
        _add_reference_claims(draft)
        return Built(calls=tuple(sketch.calls))

    try:
        await BUILD_TX.use(run, Order(ability=run.ability, params=run.params), run_hooks)
    except ValetkeyError as error:
        draft.refusal = error
    return draft


async def simulate(link: Link, draft: Draft) -> None:
    """Sets the plan, scope and preview, unless they are fixed, and says anew whether the run must be refused."""
    run, sketch = draft.run, draft.sketch
    step_id = SIMULATE_TX.start(run, Built(calls=tuple(sketch.calls)))
    simulation = draft.simulation = await _current_simulation(link, _request(draft))
    if not draft.fixed and sketch.sweep and len(sketch.calls) == 1:
        _take_fees_from_sweep(sketch, simulation)
    spends = _spends(sketch, simulation)
    if not draft.fixed:
        _plan(link, draft, simulation, spends)
    assert run.plan and run.scope and run.preview
    is_within = tuple(simulation.calls) == run.plan.calls and simulation.fee <= run.scope.max_fee.units
    draft.unsigned = simulation.unsigned if is_within else run.plan.transaction
    _measure(draft, simulation, spends)

    draft.refusal = objection(draft, simulation, spends)
    if draft.refusal is None and sketch.delegation and sketch.delegation.policies:
        draft.refusal = await _ask_policies(link, draft, simulation, spends)
    if draft.refusal:
        run.preview = run.preview.replace(refusal=draft.refusal.to_json(), allowed_because=None)
        SIMULATE_TX.fail(run, draft.refusal, step_id)
    else:
        result = Simulated(block=simulation.block, gas=simulation.gas, would_succeed=not simulation.refusal)
        SIMULATE_TX.succeed(run, result, step_id)
    if run.state is State.DRAFT:
        run.enter(State.PLANNED)


def _add_reference_claims(draft: Draft) -> None:
    run, payments = draft.run, draft.sketch.payments
    references = [payment.payment_id for payment in payments if payment.payment_id]
    if len(set(references)) < len(references):
        raise ValetkeyError(Code.INVALID_INTENT, "Two of these payments have the same recipient and reference.")
    # The id on chain is one that a retry would work out again, so that a restored journal can find it.
    if run.reference:
        chain_id = draft.sketch.network.chain_id
        run.payment_id = reference_id(chain_id, (payment.to.address for payment in payments), run.reference)
        # It also counts for each recipient alone, or a batch that gains a row would pay the others again.
        for place, payment in enumerate(payments):
            if not payment.payment_id:
                references.append(reference_id(chain_id, [payment.to.address], run.reference))
                payments[place] = payment.replace(reference=run.reference, payment_id=references[-1])
    elif references:
        run.payment_id = references[0] if len(references) == 1 else payment_id(*sorted(references))
    else:
        return
    draft.claims = list(dict.fromkeys([*draft.claims, run.payment_id, *references]))


def _request(draft: Draft) -> Request:
    sketch = draft.sketch
    account, native = sketch.chain.address, sketch.network.fee_token.address
    watch = [(token, account) for token in dict.fromkeys([*sketch.tokens, native])]
    # Only a token can deliver less than was sent.
    watch += [(call.token, call.to) for call in sketch.calls if isinstance(call, Transfer) and call.token != native]
    sweep = sketch.sweep and len(sketch.calls) == 1
    urgent = draft.job.priority is Priority.REVOKE
    request = Request(sketch.actor, sketch.calls, draft.run.payment_id, watch, sketch.deadline, sweep, urgent)
    return replace(request, by_passkey=True, endorsed=mandate.endorsed) if (mandate := draft.job.mandate) else request


async def _current_simulation(link: Link, request: Request) -> Simulation:
    """From a node that has seen this home's last receipt. If none has, a reorg has shortened the chain."""
    known_block = link.database.read(attempts.last_block, link.chain_id)
    for pause in _STALE_PAUSES:
        simulation = await link.chain.simulate(request)
        if simulation.block >= known_block:
            return simulation
        link.chain.prefer_next_node()
        await asyncio.sleep(pause)
    return await link.chain.simulate(request)


def _take_fees_from_sweep(sketch: Sketch, simulation: Simulation) -> None:
    sent, payment = simulation.calls[0], sketch.payments[0]
    if isinstance(sent, Transfer) and sent.units != payment.amount.units:
        amount = payment.amount.with_units(sent.units)
        sketch.payments[0], sketch.spent[sent.token] = payment.replace(amount=amount), sent.units
        sketch.lines[:] = [f"Send {amount} to {payment.to}, which is all but the fee"]


def _spends(sketch: Sketch, simulation: Simulation) -> dict[str, int]:
    """As the account counts them: the larger of what the calls say and the fall in balance."""
    account = sketch.chain.address
    falls = {
        token: 0 if sketch.redeemed[token] else simulation.before[token, account] - simulation.after[token, account]
        for token in sketch.tokens
    }
    return {token: units for token, fall in falls.items() if (units := max(sketch.spent[token], fall))}


def _plan(link: Link, draft: Draft, simulation: Simulation, spends: dict[str, int]) -> None:
    run, sketch, calls = draft.run, draft.sketch, tuple(simulation.calls)
    network, moment = sketch.network, now()
    max_fee = min(simulation.fee_limit, sketch.max_fee or simulation.fee_limit)
    totals = committed(calls, network.fee_token.address)
    if unknown := totals.keys() - sketch.tokens.keys():
        raise ValetkeyError(
            Code.ABILITY_FAILED,
            f"{run.ability} moves the token {min(unknown)} in a plain call, which a preview cannot show.",
            "Use the `transfer` and `approve` helpers.",
        )
    tokens = tuple(sketch.tokens[address] for address in totals)
    run.scope = Scope(
        chain=network.name,
        chain_id=network.chain_id,
        tokens=tokens,
        max_amount={token.symbol: token.amount(totals[token.address]).amount for token in tokens},
        recipients=tuple(dict.fromkeys(payment.to.address for payment in sketch.payments)),
        spender_allowlist=tuple(dict.fromkeys(call.spender for call in sketch.calls if isinstance(call, Approve))),
        calls=tuple(call.digest for call in sketch.calls if isinstance(call, Invoke)),
        max_fee=network.fee_token.amount(max_fee),
        expiry=moment + CONSENT_LASTS,
        risk_level=sketch.risk,
    )
    flag_look_alikes(link, sketch)
    run.preview = preview_of(sketch, simulation, spends, max_fee)
    steps = _steps(run)
    run.plan = Plan(
        plan_id=f"plan_{token_hex(12)}",
        steps=steps,
        required_permissions=tuple(dict.fromkeys(TOOLS[step.tool].permission for step in steps)),
        calls=calls,
        transaction=simulation.unsigned,
        block=simulation.block,
        created_at=moment,
    )


def _steps(run: Run) -> tuple[Step, ...]:
    reads = tuple(r.step_id for r in run.results if tool_of(r.step_id) not in (BUILD_TX.name, SIMULATE_TX.name))
    steps = [Step(step_id=step_id, tool=tool_of(step_id)) for step_id in reads]
    for tool in (BUILD_TX.name, SIMULATE_TX.name, *_SENDING_STEPS):
        steps.append(Step(step_id=tool, tool=tool, needs=reads if tool == BUILD_TX.name else (steps[-1].step_id,)))
    return tuple(steps)


def _measure(draft: Draft, simulation: Simulation, spends: dict[str, int]) -> None:
    sketch, standing = draft.sketch, simulation.standing
    key = sketch.actor.public_key
    uses = {f"fees/{key}": (min(simulation.fee, simulation.fee_funds), simulation.fee_funds)}
    if not simulation.refusal:
        for token in sketch.tokens:
            if (fall := max(spends.get(token, 0) - sketch.expected[token], -sketch.worst_change(token))) > 0:
                uses[f"balance/{token}"] = fall, simulation.before[token, sketch.chain.address]
        for token, meter in standing.caps.items() if standing else ():
            if token in spends:
                uses[f"cap/{key}/{token}"] = meter.charge(spends[token]), meter.left
        if standing and standing.sends:
            uses[f"sends/{key}"] = sends_in(simulation.calls), standing.sends.left
    draft.usage = {name: used for name, (used, _) in uses.items()}
    draft.room = {name: room for name, (_, room) in uses.items()}


async def _ask_policies(
    link: Link, draft: Draft, simulation: Simulation, spends: dict[str, int]
) -> ValetkeyError | None:
    run, sketch = draft.run, draft.sketch
    try:
        draft.checks = oversight.checks_for(
            sketch,
            run_id=run.run_id,
            key=run.key,
            network=sketch.network,
            calls=simulation.calls,
            preview=run.preview,
            spends=spends,
            balances={
                token: units for (token, holder), units in simulation.before.items() if holder == link.chain.address
            },
            standing=simulation.standing,
        )
        keep = await oversight.precheck(link.database, sketch, draft.checks)
    except ValetkeyError as error:
        return error
    for token, units in keep.items():
        if f"balance/{token}" in draft.room:
            draft.room[f"balance/{token}"] -= units
    return None
