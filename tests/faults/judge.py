"""Holding what callers were told, and what the journal says, against the chain's balances."""

from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from decimal import Decimal

from tests.faults.rig import signings
from valetkey import State

_HONEST_FAILURES = ("CANCELLED", "NONCE_CONFLICT")
"""What becomes of a transaction that the node rejects. Nothing else in the test is a reason not to pay."""


@dataclass
class Verdict:
    counts: Counter = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


def judge(sandbox, orders, replies, runs, funds):
    """`replies` are by order number, and `funds` is what the account held before."""
    verdict, by_recipient = Verdict(), defaultdict(list)
    for run in runs:
        if run.is_open:
            verdict.faults.append(f"{run.run_id} is still open")
        if run.ability == "outside":
            verdict.faults.append(f"the journal lacks the transaction {run.tx_hash}")
        if "to" in run.params:
            by_recipient[run.params["to"]].append(run)
        verdict.counts["runs reopened"] += _was_reopened(run)
        verdict.counts["gas refills"] += run.summary.startswith("Refill") and run.state is State.DONE
        verdict.counts.update(f"signed again: {why}" for why in signings(run) if why != "send")

    with ThreadPoolExecutor(16) as pool:
        balances = list(pool.map(lambda order: Decimal(sandbox.balance(order.to)), orders))
    for order, balance in zip(orders, balances, strict=True):
        times = balance / Decimal(order.amount)
        verdict.counts["payments"] += 1
        verdict.counts[{0: "not paid", 1: "paid once"}.get(times, "paid more than once")] += 1
        faults = _faults(times, by_recipient[order.to], replies[order.number])
        verdict.faults += [f"order {order.number} {fault}" for fault in faults]
    if (fall := funds - Decimal(sandbox.balance(sandbox.account))) != sum(balances):
        verdict.faults.append(f"the account lost {fall}, and the recipients got {sum(balances)}")
    return verdict


def _faults(times, runs, replies):
    if times not in (0, 1):
        yield f"was paid {times} times"
    if (done := sum(run.state is State.DONE for run in runs)) != times:
        yield f"is DONE {done} times in the journal, and {times} on chain"
    by_id = {run.run_id: run for run in runs}
    for reply in replies:
        if (run := by_id.get(reply.run_id)) is None:
            yield f"was answered with {reply}, which the journal lacks"
        elif (reply.code == "DONE") != (run.state is State.DONE) and not _was_reopened(run):
            yield f"was answered with {reply.code}, and is {run.state}"
    for run in runs:
        if run.error and run.error["code"] not in _HONEST_FAILURES:
            yield f"failed for no good reason: {run.error}"


def _was_reopened(run):
    return any(entry.event == "reorg" for entry in run.audit_log)
