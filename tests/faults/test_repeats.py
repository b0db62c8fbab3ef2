"""Asking twice: with an idempotency key, with a reference, and with neither."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.proxy import ALWAYS, SENDS, Fault
from tests.faults.rig import PAY, failure, left_open, until
from valetkey import Code, State

NAMES = [{"idempotency_key": "order-17"}, {"reference": "INV-17"}]


@pytest.mark.parametrize("name", NAMES)
def test_a_named_payment_gives_the_same_run_in_any_wording_and_process(rig, name):
    with rig.open() as wallet:
        first = wallet.execute(PAY, **name)
    for request in (
        PAY,
        f"pay {rig.alice} 2.00 usdc",
        {"action": "send", "asset": "USDC", "amount": "2", "to": "alice"},
    ):
        again = rig.open().execute(request, again=True, **name)
        assert (again.run_id, again.tx_hash, again.repeat) == (first.run_id, first.tx_hash, True)
    assert rig.paid() == 2


@pytest.mark.parametrize("name", NAMES)
def test_the_same_name_for_another_amount_is_refused(rig, name):
    wallet = rig.open()
    first = wallet.execute(PAY, **name)
    error = failure(Code.IDEMPOTENCY_CONFLICT, wallet.execute, "send 3 USDC to alice", **name)
    assert (error.details["conflicts_with"], error.exit_code, rig.paid()) == (first.run_id, 2, 2)


def test_a_reference_is_for_one_recipient_and_outranks_a_new_idempotency_key(rig):
    wallet = rig.open()
    first = wallet.execute(PAY, reference="INV-1", idempotency_key="a")
    assert wallet.execute(PAY, reference=" inv-1", idempotency_key="b").run_id == first.run_id
    assert rig.owner().execute(PAY, reference="INV-1").run_id == first.run_id
    assert not wallet.execute("send 2 USDC to bob", reference="INV-1").repeat
    assert (rig.paid(), rig.anvil.usdc(rig.bob)) == (2, 2)


@pytest.mark.parametrize("name", NAMES)
def test_a_denied_payment_may_be_asked_for_again_and_is_then_paid_once(rig, name):
    wallet, owner = rig.open(), rig.owner()
    denied = failure(Code.POLICY_DENIED, wallet.execute, "send 150 USDC to alice", **name).run
    owner.adjust("bot", caps=["500 USDC/24h"])
    assert wallet.execute("send 150 USDC to alice", **name).run_id == denied.run_id
    assert owner.approve(denied.run_id).repeat
    assert rig.paid() == 150


def test_an_unnamed_payment_that_was_answered_is_paid_again(rig):
    with rig.open() as wallet:
        assert not any(wallet.execute(PAY).repeat for _ in range(2))
    assert not rig.open().execute(PAY).repeat
    assert rig.paid() == 6


def test_an_unnamed_repeat_of_an_open_payment_resolves_to_it_unless_meant(rig):
    wallet = rig.open()
    rig.anvil.stop_mining()
    first = left_open(wallet)
    repeat = left_open(wallet)
    assert (repeat.run_id, repeat.repeat) == (first.run_id, True)
    assert "again" in repeat.notice
    meant = left_open(wallet, again=True)
    assert meant.run_id != first.run_id
    until(lambda: rig.anvil.pooled() == 2)
    rig.anvil.resume_mining()
    assert wallet.show(meant.run_id, wait=30).state is State.DONE
    assert rig.paid() == 4


def test_an_unnamed_payment_whose_caller_never_heard_is_answered_once(rig):
    with rig.open() as wallet:
        rig.anvil.stop_mining()
        first = left_open(wallet)
        until(rig.anvil.pooled)
        rig.anvil.resume_mining()
    wallet = rig.open()
    assert wallet.activity().runs[0].state is State.DONE
    retry = wallet.execute(PAY)
    assert (retry.run_id, retry.repeat, rig.paid()) == (first.run_id, True, 2)
    assert (wallet.execute(PAY).repeat, rig.paid()) == (False, 4)


def test_an_answer_that_a_shell_could_not_deliver_does_not_count(rig):
    wallet = rig.open()
    first = wallet.execute(PAY)
    wallet.undelivered(first)
    assert (wallet.execute(PAY).run_id, rig.paid()) == (first.run_id, 2)


@pytest.mark.parametrize("name", NAMES)
def test_sixteen_threads_that_ask_for_one_payment_get_one_run(rig, name):
    wallets = [rig.open(), rig.open()]
    with ThreadPoolExecutor(16) as pool:
        runs = list(pool.map(lambda number: wallets[number % 2].execute(PAY, **name), range(16)))
    assert len({run.run_id for run in runs}) == 1
    assert (sum(not run.repeat for run in runs), rig.paid()) == (1, 2)


@pytest.mark.parametrize("hidden", [(), ("eth_sendRawTransactionSync",)])
@pytest.mark.parametrize("fault", [Fault.DROP_REPLY, Fault.DROP_REQUEST])
def test_a_lost_broadcast_or_reply_is_not_seen_by_the_caller(rig, fault, hidden):
    rig.proxy.hidden = set(hidden)
    rig.proxy.inject(fault, on=SENDS, skip=len(hidden))
    assert rig.open().execute(PAY).state is State.DONE
    assert (rig.proxy.injected[fault], rig.paid(), len(rig.mined())) == (1, 2, 1)


@pytest.mark.parametrize("name", [*NAMES, {}])
def test_a_node_that_falls_silent_after_a_broadcast_leaves_the_run_open(rig, name):
    wallet = rig.open()
    rig.proxy.inject(Fault.DROP_REPLY, on=SENDS, after=lambda: rig.proxy.inject(Fault.DROP_REQUEST, times=ALWAYS))
    first = left_open(wallet, **name)
    until(lambda: rig.paid() == 2)
    error = failure(Code.TIMEOUT, wallet.execute, PAY, wait=0.05, **name)
    assert (error.exit_code, error.details["tx_hash"]) == (4, rig.mined()[0]["hash"])
    rig.proxy.heal()
    assert (wallet.execute(PAY, **name).run_id, rig.paid()) == (first.run_id, 2)


def send(amount, to, **more):
    return {"action": "send", "asset": "USDC", "amount": amount, "to": to, **more}


def batch(*steps, **more):
    return {"action": "batch", "steps": steps, **more}


def test_a_batchs_reference_counts_for_each_of_its_recipients(rig):
    wallet = rig.open()
    first = wallet.execute(batch(send("2", "alice"), send("3", "bob"), reference="May"))
    longer = batch(send("2", "alice"), send("3", "bob"), send("4", "0x" + "5a" * 20), reference="May")
    failure(Code.IDEMPOTENCY_CONFLICT, wallet.execute, longer)
    failure(Code.IDEMPOTENCY_CONFLICT, wallet.execute, send("9", "alice", reference="May"))
    assert (wallet.execute(PAY, reference="May").run_id, rig.paid()) == (first.run_id, 2)


def test_a_batch_is_not_taken_for_done_because_its_one_payment_is(rig):
    owner = rig.owner()
    owner.execute(PAY, reference="INV-17")
    allowance = {
        "action": "approve",
        "asset": "USDC",
        "amount": "5",
        "to": rig.sandbox.network.find_token("DAI").address,
    }
    failure(Code.IDEMPOTENCY_CONFLICT, owner.execute, batch(allowance, send("2", "alice", reference="INV-17")))


@pytest.mark.parametrize("name", NAMES)
def test_a_repeat_that_could_no_longer_be_built_is_still_the_first_run(rig, name):
    owner = rig.owner()
    first = owner.execute("send all USDC to alice", **name)
    assert owner.execute("send all USDC to alice", **name).run_id == first.run_id


def test_sixteen_threads_that_execute_one_plan_get_one_run(rig):
    wallet = rig.open()
    planned = wallet.plan(PAY)
    with ThreadPoolExecutor(16) as pool:
        assert {run.run_id for run in pool.map(wallet.execute, [planned] * 16)} == {planned.run_id}
    assert rig.paid() == 2


@pytest.mark.parametrize("name", [*NAMES, {}])
@pytest.mark.parametrize("during", ["eth_call", SENDS], ids=["simulation", "broadcast"])
async def test_a_retry_after_the_callers_task_was_cancelled_pays_once(rig, name, during):
    loop = asyncio.get_running_loop()
    async with rig.open_async() as wallet:
        asking = asyncio.create_task(wallet.execute(PAY, **name))
        rig.proxy.inject(on=during, before=lambda: loop.call_soon_threadsafe(asking.cancel))
        await asyncio.wait([asking])
        assert asking.cancelled()
        assert ((await wallet.execute(PAY, **name)).state, rig.paid()) == (State.DONE, 2)
