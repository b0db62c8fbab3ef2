"""SIGKILL at each point of a payment, and several processes on one journal."""

from contextlib import ExitStack
from itertools import count

import pytest

from tests.faults.worker import Fuse, Order, Point, Worker
from valetkey import State


def ask(rig, order, fuse=None):
    with Worker(rig.home, "bot", "local") as worker:
        if fuse:
            worker.send(fuse)
        worker.send(order)
        return worker.receive()


@pytest.mark.parametrize(("kind", "hidden"), [("idempotency_key", ()), ("neither", ("eth_sendRawTransactionSync",))])
def test_a_retry_after_a_kill_at_every_commit_and_request_pays_once(rig, kind, hidden):
    rig.proxy.hidden = set(hidden)
    for step in count(1):
        order = Order(step, "alice", "1", {} if kind == "neither" else {kind: f"order-{step}"})
        if reply := ask(rig, order, Fuse(Point.ANY, step)):
            break
        with rig.open() as wallet:
            assert wallet.execute("send 1 USDC to alice", **order.options).state is State.DONE
        assert rig.paid() == step
    assert step > 10
    assert (reply.code, rig.paid(), len(rig.mined())) == ("DONE", step, step)


@pytest.mark.parametrize(("point", "paid"), [(Point.SIGNED, 0), (Point.COMMITTED, 1), (Point.RETURNING, 1)])
def test_the_next_command_finishes_what_was_committed_and_nothing_else(rig, point, paid):
    assert ask(rig, Order(1, "alice", "1"), Fuse(point)) is None
    wallet = rig.open()
    runs = [wallet.show(run.run_id, wait=30) for run in wallet.activity().runs]
    assert ([run.state for run in runs], rig.paid()) == ([State.DONE] * paid, paid)


def test_the_next_payment_takes_along_one_that_was_never_broadcast(rig):
    assert ask(rig, Order(1, "alice", "1"), Fuse(Point.COMMITTED)) is None
    assert rig.paid() == 0
    rig.open().execute("send 2 USDC to bob")
    assert (rig.paid(), rig.anvil.usdc(rig.bob)) == (1, 2)


def test_four_processes_share_a_key_and_each_payment(rig):
    with ExitStack() as stack:
        workers = [stack.enter_context(Worker(rig.home, "bot", "local")) for _ in range(4)]
        for number in range(10):
            for place, worker in enumerate(workers):
                worker.send(Order(number, "alice", "1", {"idempotency_key": f"own-{place}-{number}"}))
                worker.send(Order(number, "bob", "1", {"idempotency_key": f"shared-{number}"}))
        replies = [worker.receive() for worker in workers for _ in range(20)]
    assert {reply.code for reply in replies} == {"DONE"}
    assert (rig.paid(), rig.anvil.usdc(rig.bob), len({reply.run_id for reply in replies})) == (40, 10, 50)
