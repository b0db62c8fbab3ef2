"""Runs whose nonce was used by a transaction that this journal did not sign."""

import asyncio
from collections.abc import Sequence

from sqlalchemy import Connection

from valetkey.chains.protocol import Request
from valetkey.core.calls import Transfer
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.runs import Run
from valetkey.engine import history
from valetkey.engine.housekeeping import is_housekeeping
from valetkey.engine.journal import attempts, cursors, runs
from valetkey.engine.journal.attempts import Attempt, Sender, Slot, Status
from valetkey.engine.link import Link
from valetkey.engine.queue import finality, outcomes
from valetkey.engine.queue.admission import next_nonce, paused, sign


async def mark(link: Link, lane: Sender, slots: Sequence[Slot], block: int) -> None:
    def write(connection: Connection) -> None:
        nonces = attempts.unchanged(connection, lane, slots)
        for slot in slots:
            if slot[0].nonce in nonces:
                attempts.save(connection, attempts.with_status(slot, Status.TAKEN, block))
        cursors.need(connection, link.name, block)

    await link.database.write(write)


async def resolve(link: Link, lane: Sender, slots: Sequence[Slot]) -> None:
    """Until the other transaction is final, a reorg could still let ours in. Only then may a run move on."""
    final_block, network = await link.chain.final_block(), link.chain.network
    lost = [slot for slot in slots if finality.is_final(network, slot[0].block or 0, slot[0].since, final_block)]
    if not lost:
        return
    # A missing receipt may be one node's fault, so the account's own logs must agree.
    link.chain.prefer_next_node()
    earliest = min(_planned_in(link, slot) for slot in lost)
    logged = await history.read_logs(link, through=max(slot[0].block or 0 for slot in lost), since=earliest)
    for slot in lost:
        hashes = [attempt.signed.tx_hash for attempt in slot]
        if not logged.intersection(hashes) and not any(await asyncio.gather(*map(link.chain.receipt, hashes))):
            await _move_on(link, lane, slot)


def _planned_in(link: Link, slot: Slot) -> int:
    found = link.database.read(runs.get_many, {a.run_id for a in slot if a.run_id})
    return min((run.plan.block for run in found.values() if run.plan), default=slot[0].block or 0)


async def _move_on(link: Link, lane: Sender, slot: Slot) -> None:
    latest = {attempt.run_id: attempt for attempt in slot if attempt.run_id}
    found = link.database.read(runs.get_many, latest)
    twins = {run_id: link.database.read(_twin, run) for run_id, run in found.items()}
    receipts = {run_id: await link.chain.receipt(twin.tx_hash or "") for run_id, twin in twins.items() if twin}
    if not all(receipts.values()):
        return
    simulations = {
        run_id: await link.chain.simulate(Request(latest[run_id].actor, run.plan.calls, run.payment_id))
        for run_id, run in found.items()
        if run.plan and run_id not in receipts and not latest[run_id].cancels and not is_housekeeping(run)
    }
    if any(simulation.nonces.mined <= slot[0].nonce for simulation in simulations.values()):
        return

    def write(connection: Connection) -> None:
        if not attempts.unchanged(connection, lane, [slot]):
            return
        settings = link.home.settings_store.load(connection)
        attempts.close(connection, lane, [slot[0].nonce])
        for run in runs.get_many(connection, latest).values():
            attempt, twin, receipt = latest[run.run_id], twins[run.run_id], receipts.get(run.run_id)
            simulation = simulations.get(run.run_id)
            is_stopped = not attempt.actor.is_owner and paused(settings, link.name, run.key)
            if twin and receipt:
                runs.forget(connection, {twin.run_id})
                paid_ids = {*_ids_on_chain(run), *(move.payment_id for move in twin.moved if move.payment_id)}
                runs.claim_free(connection, list(paid_ids), run.run_id)
                outcomes.conclude(connection, link, link.home.network(link.name, settings), run, receipt, None)
            elif simulation and not simulation.refusal and not is_stopped:
                nonce = next_nonce(connection, link, lane, simulation.nonces, simulation.block)
                if moved := _sign_anew(link, run, attempt, nonce):
                    attempts.add(connection, lane, [moved])
                    runs.save(connection, [run])
                    continue
            if run.is_open:
                message = "Another transaction took its nonce for good, so it paid nothing."
                outcomes.give_up(connection, run, ValetkeyError(Code.NONCE_CONFLICT, message, "Ask again."))
            run.final = True
            runs.save(connection, [run])

    await link.database.write(write)


def _sign_anew(link: Link, run: Run, earlier: Attempt, nonce: int) -> Attempt | None:
    if (signer := link.signer(earlier.actor)) is None:
        return None
    try:
        attempt = sign(link, signer, run, earlier.unsigned, nonce, "its nonce was taken")
    except ValetkeyError:
        return None
    attempt.usage = earlier.usage
    return attempt


def _ids_on_chain(run: Run) -> list[str]:
    calls = run.plan.calls if run.plan else ()
    return list(
        {run.payment_id, *(call.payment_id for call in calls if isinstance(call, Transfer) and call.payment_id)}
    )


def _twin(connection: Connection, run: Run) -> Run | None:
    """The same payment as the logs show it: signed by a later copy of this journal, and lost with that copy."""
    ids = _ids_on_chain(run)
    holders = runs.holders(connection, [*ids, *map(history.second_claim, ids)])
    return next((holder for holder in holders.values() if holder.ability == history.OUTSIDE), None)
