"""Getting a sender's unmined transactions moving: resending, fee bumps, cancelling, and filling gaps."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from valetkey.chains.protocol import Answer, Nonces, Unsigned, Verdict
from valetkey.core.consent import Risk, Scope
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.networks import Network
from valetkey.core.runs import Run, now
from valetkey.engine.journal import attempts, runs
from valetkey.engine.journal.attempts import Attempt, Sender, Slot, Status
from valetkey.engine.link import Link
from valetkey.engine.queue.admission import sign

LEAST_STUCK_SECONDS = 3
_REJECTIONS = 3
_GAPS_AT_ONCE = 16


def stuck_seconds(network: Network) -> float:
    return max(4 * network.block_seconds, LEAST_STUCK_SECONDS)


@dataclass
class _Sent:
    at: float
    answer: Answer
    rejections: int = 0
    """Since a node last accepted it."""


class Rescue:
    def __init__(self, link: Link, lane: Sender) -> None:
        self._link, self._lane = link, lane
        self._block_seconds = link.chain.network.block_seconds
        self.stuck_seconds = stuck_seconds(link.chain.network)
        self._sent: dict[str, _Sent] = {}
        self._tried_at: dict[int, float] = {}
        """By nonce, when a bump or a cancel last came to nothing."""

    def on_its_way(self, attempt: Attempt) -> None:
        """Counts as accepted until the node answers."""
        earlier = self._sent.get(attempt.signed.tx_hash)
        rejections = earlier.rejections if earlier else 0
        self._sent[attempt.signed.tx_hash] = _Sent(time.time(), Answer(Verdict.ACCEPTED), rejections)

    def record(self, attempt: Attempt, answer: Answer) -> None:
        earlier = self._sent.get(attempt.signed.tx_hash)
        rejections = earlier.rejections if earlier and answer.verdict is not Verdict.ACCEPTED else 0
        rejections += answer.verdict is Verdict.REJECTED
        self._sent[attempt.signed.tx_hash] = _Sent(time.time(), answer, rejections)

    def forget(self, slots: Sequence[Slot]) -> None:
        for slot in slots:
            self._tried_at.pop(slot[0].nonce, None)
            for attempt in slot:
                self._sent.pop(attempt.signed.tx_hash, None)

    def forget_all_but(self, slots: Sequence[Slot]) -> None:
        """Another process may have settled the others."""
        hashes, nonces = {a.signed.tx_hash for slot in slots for a in slot}, {slot[0].nonce for slot in slots}
        self._sent = {tx_hash: sent for tx_hash, sent in self._sent.items() if tx_hash in hashes}
        self._tried_at = {nonce: at for nonce, at in self._tried_at.items() if nonce in nonces}

    def last_answer(self, attempt: Attempt) -> Answer | None:
        sent = self._sent.get(attempt.signed.tx_hash)
        return sent.answer if sent else None

    async def broadcast(self, new: Sequence[Attempt]) -> None:
        for attempt in new:
            self.on_its_way(attempt)
        for attempt, answer in zip(new, await self._link.chain.broadcast([a.signed for a in new]), strict=True):
            self.record(attempt, answer)

    async def tend(self, slots: Sequence[Slot], nonces: Nonces, progress_at: float) -> None:
        """`slots` are those whose nonces the chain has not reached, in order."""
        is_stuck = time.time() - max(progress_at, slots[0][-1].since) > self.stuck_seconds
        has_gap = slots[0][0].nonce > nonces.mined
        if has_gap and is_stuck:
            await self._fill_gap(slots[0], nonces)
        replacements = await asyncio.gather(*(self._replace(slot, nonces, is_stuck and not has_gap) for slot in slots))
        due = [
            new or slot[-1] for slot, new in zip(slots, replacements, strict=True) if new or self._is_due(slot, nonces)
        ]
        if due:
            answers = filter(None, map(self.last_answer, due))
            # The fault may be this one node's.
            if is_stuck or any(answer.verdict is Verdict.REJECTED for answer in answers):
                self._link.chain.prefer_next_node()
            await self.broadcast(due)

    async def cancel(self, slot: Slot, reason: str) -> Attempt | None:
        """Signs a transaction that only uses the nonce. None without the key, or beyond the run's fee limit."""
        last = slot[-1]
        if self._link.signer(last.actor) is None:
            return None
        try:
            return await self._outbid(slot, await self._link.chain.no_op(last.actor), reason)
        except ValetkeyError as error:
            # Where a passkey's order is the account's own transaction, cancelling it would take another assertion.
            if error.code is not Code.OWNER_REQUIRED:
                raise
            return None

    def _is_due(self, slot: Slot, nonces: Nonces) -> bool:
        last = slot[-1]
        if (sent := self._sent.get(last.signed.tx_hash)) is None:
            return True
        waited = time.time() - sent.at
        if last.status is Status.REFUSED:
            return waited > self.stuck_seconds
        if sent.answer.verdict is not Verdict.ACCEPTED:
            return waited > self._block_seconds / 4
        # Some nodes leave their pool out of the pending nonce, so this errs towards saying it twice.
        return waited > (self._block_seconds if last.nonce >= nonces.pending else self.stuck_seconds)

    async def _replace(self, slot: Slot, nonces: Nonces, is_stuck: bool) -> Attempt | None:
        last = slot[-1]
        sent = self._sent.get(last.signed.tx_hash)
        if sent is None or time.time() - self._tried_at.get(last.nonce, 0) < self.stuck_seconds:
            return None
        is_rejected = sent.rejections >= _REJECTIONS and last.nonce >= nonces.pending
        is_slow = is_stuck and time.time() - last.since > self.stuck_seconds
        if not (is_rejected or is_slow or sent.answer.verdict is Verdict.UNDERPRICED):
            return None
        run = self._run(last)
        new = None
        if is_rejected and not last.cancels:
            new = await self.cancel(slot, f"the node refused it ({sent.answer.reason})")
        elif run and run.scope and now() > run.scope.expiry and not last.cancels:
            new = await self.cancel(slot, "it was not mined within an hour")
        elif not is_rejected and sent.answer.verdict is not Verdict.REJECTED:
            new = await self._outbid(slot, last.unsigned, last.cancels)
        if new is None:
            self._tried_at[last.nonce] = time.time()
            if is_rejected and last.status is Status.PENDING:
                await self._mark_refused(slot)
        return new

    async def _outbid(self, slot: Slot, unsigned: Unsigned, cancels: str | None) -> Attempt | None:
        link, last = self._link, slot[-1]
        signer, run = link.signer(last.actor), self._run(last)
        if signer is None or run is None or run.scope is None:
            return None
        priced = await link.chain.reprice(unsigned, [attempt.unsigned for attempt in slot], run.scope.max_fee.units)
        if priced is None:
            return None

        def write(connection: Connection) -> Attempt | None:
            stored = runs.get(connection, run.run_id)
            if stored is None or not attempts.unchanged(connection, self._lane, [slot]):
                return None
            new = sign(link, signer, stored, priced, last.nonce, "cancel" if cancels else "fee bump")
            new.ordinal, new.usage, new.cancels = last.ordinal + 1, last.usage, cancels
            attempts.save(connection, attempts.with_status(slot, Status.PENDING))
            attempts.add(connection, self._lane, [new])
            runs.save(connection, [stored])
            return new

        return await link.database.write(write)

    async def _mark_refused(self, slot: Slot) -> None:
        def write(connection: Connection) -> None:
            if attempts.unchanged(connection, self._lane, [slot]):
                attempts.save(connection, attempts.with_status(slot, Status.REFUSED))

        await self._link.database.write(write)

    async def _fill_gap(self, blocked: Slot, nonces: Nonces) -> None:
        """For nonces that the chain has given back, and that no run is waiting at."""
        link, actor = self._link, blocked[-1].actor
        if (signer := link.signer(actor)) is None or nonces.pending > nonces.mined:
            return
        unsigned, network = await link.chain.no_op(actor), link.chain.network
        fee = network.fee_token.amount(link.chain.contents(unsigned).fee)
        scope = Scope(chain=link.name, chain_id=network.chain_id, max_fee=fee, expiry=now(), risk_level=Risk.LOW)

        def write(connection: Connection) -> list[Attempt]:
            fillers = []
            for nonce in range(nonces.mined, blocked[0].nonce)[:_GAPS_AT_ONCE]:
                signed = signer.sign(unsigned, nonce, scope)
                if not attempts.slot_at(connection, self._lane, nonce) and not attempts.find(
                    connection, signed.tx_hash
                ):
                    ordinal = attempts.next_ordinal(connection, self._lane, nonce)
                    fillers.append(Attempt(nonce, ordinal, None, actor, unsigned, signed, cancels="it fills a gap"))
            attempts.add(connection, self._lane, fillers)
            return fillers

        await self.broadcast(await link.database.write(write))

    def _run(self, attempt: Attempt) -> Run | None:
        return self._link.database.read(runs.get, attempt.run_id or "")
