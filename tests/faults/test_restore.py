"""A journal that is older than the chain."""

import pytest

from tests.faults.proxy import Fault
from tests.faults.rig import PAY, failure, left_open, until
from valetkey import Code, State

NAMES = [{"idempotency_key": "order-17"}, {"reference": "INV-17"}]


def pay_and_forget(rig, *names, opener=None):
    restore = rig.back_up()
    with (opener or rig.open)() as wallet:
        runs = [wallet.execute(PAY, **name) for name in names]
    restore()
    return runs[-1]


@pytest.mark.parametrize("name", [*NAMES, {**NAMES[0], **NAMES[1]}])
def test_a_restored_journal_does_not_pay_again(rig, name):
    lost = pay_and_forget(rig, name)
    wallet = rig.open()
    retry = wallet.execute(PAY, **name)
    assert (retry.repeat, retry.tx_hash) == (True, lost.tx_hash)
    failure(Code.IDEMPOTENCY_CONFLICT, wallet.execute, "send 3 USDC to alice", **name)
    assert rig.paid() == 2


@pytest.mark.parametrize("name", NAMES)
def test_nor_after_another_payment_nor_what_the_owner_paid(rig, name):
    lost = pay_and_forget(rig, name, opener=rig.owner)
    wallet = rig.open()
    wallet.execute("send 1 USDC to bob")
    assert (wallet.execute(PAY, **name).tx_hash, rig.paid()) == (lost.tx_hash, 2)


def test_activity_shows_what_the_journal_lost(rig):
    lost = pay_and_forget(rig, {})
    (run,) = rig.open().activity().runs
    assert (run.tx_hash, run.state, run.moved[0].amount.amount) == (lost.tx_hash, State.DONE, "2")


@pytest.mark.parametrize("asker", ["the same key", "the owner"])
def test_a_lost_payment_that_is_still_in_the_pool_is_waited_for(rig, impatient, asker):
    restore = rig.back_up()
    rig.anvil.stop_mining()
    with rig.open() as wallet:
        lost = left_open(wallet, reference="INV-1")
        until(rig.anvil.pooled)
    restore()
    wallet = rig.owner() if asker == "the owner" else rig.open()
    failure(Code.BUSY, wallet.execute, PAY, reference="INV-1", wait=0.05)
    rig.anvil.resume_mining()
    assert (wallet.execute(PAY, reference="INV-1").tx_hash, rig.paid()) == (lost.tx_hash, 2)


def test_a_node_that_has_not_seen_the_lost_payment_does_not_make_it_two(rig):
    lost = pay_and_forget(rig, NAMES[0])
    wallet = rig.open()
    rig.proxy.odds = {Fault.STALE: 1}
    run = left_open(wallet, **NAMES[0])
    rig.proxy.heal()
    until(lambda: not wallet.show(run.run_id).is_open, rig.anvil.finalize)
    assert (wallet.execute(PAY, **NAMES[0]).tx_hash, rig.paid()) == (lost.tx_hash, 2)


def test_a_run_that_was_open_in_the_backup_and_bumped_later_is_found(rig, impatient):
    rig.anvil.stop_mining()
    with rig.open() as wallet:
        run = left_open(wallet)
    restore = rig.back_up()
    with rig.open() as wallet:
        until(lambda: wallet.show(run.run_id).tx_hash != run.tx_hash)
        until(rig.paid, lambda: rig.anvil.rpc("eth_getTransactionByHash", run.tx_hash) or rig.anvil.mine())
    restore()
    rig.anvil.resume_mining()
    wallet = rig.open()
    until(lambda: not wallet.show(run.run_id).is_open, rig.anvil.finalize)
    (done,) = wallet.activity().runs
    assert (done.run_id, done.state, done.tx_hash) == (run.run_id, State.DONE, rig.mined()[0]["hash"])
    assert rig.paid() == 2


def test_a_lost_payment_that_took_the_nonce_of_a_run_in_the_backup_is_found(rig):
    rig.proxy.reject(lambda params: rig.alice[2:].lower() not in params[0])
    with rig.open() as wallet:
        failure(Code.TIMEOUT, wallet.execute, "send 1 USDC to bob")
    lost = pay_and_forget(rig, NAMES[0])
    assert len(rig.mined()) == 1
    # The tracker waits two blocks before it calls a nonce taken, and the retry comes sooner.
    rig.set_network(block_seconds=1)
    assert (rig.open().execute(PAY, **NAMES[0]).tx_hash, rig.paid()) == (lost.tx_hash, 2)


@pytest.mark.parametrize("name", [NAMES[0], {}])
def test_a_denial_that_was_approved_after_the_backup_is_not_paid_again(rig, name):
    with rig.open() as wallet:
        denied = failure(Code.POLICY_DENIED, wallet.execute, "send 150 USDC to alice", **name).run
    restore = rig.back_up()
    with rig.owner() as owner:
        lost = owner.approve(denied.run_id)
    restore()
    assert (rig.owner().approve(denied.run_id).tx_hash, rig.paid()) == (lost.tx_hash, 150)


def test_a_lost_payment_that_a_reorg_undoes_is_not_reported_as_paid(rig):
    pay_and_forget(rig, NAMES[0])
    wallet = rig.open()
    assert wallet.execute(PAY, **NAMES[0]).repeat
    rig.anvil.reorg(1)
    assert (wallet.execute(PAY, wait=15, **NAMES[0]).repeat, rig.paid()) == (False, 2)


def test_a_lost_payment_that_is_undone_and_mined_again_is_not_paid_again(rig):
    lost = pay_and_forget(rig, NAMES[0])
    wallet = rig.open()
    assert wallet.execute(PAY, **NAMES[0]).repeat
    rig.anvil.stop_mining()
    rig.anvil.reorg(1, keep=True)
    assert wallet.activity().runs == ()
    rig.anvil.resume_mining()
    assert (wallet.execute(PAY, **NAMES[0]).tx_hash, rig.paid()) == (lost.tx_hash, 2)


def test_a_node_that_limits_the_range_of_log_queries(rig):
    def answer(call):
        query = call["params"][0] if call["method"] == "eth_getLogs" else None
        if query and int(query["toBlock"], 16) - int(query["fromBlock"], 16) >= 10:
            return {"error": {"code": -32005, "message": "query exceeds max block range 10"}}
        return None

    lost = pay_and_forget(rig, NAMES[0])
    rig.anvil.mine(30)
    rig.proxy.answer = answer
    assert (rig.open().execute(PAY, **NAMES[0]).tx_hash, rig.paid()) == (lost.tx_hash, 2)


def test_a_lost_payments_idempotency_key_does_not_pass_another_action_for_done(rig):
    restore = rig.back_up()
    with rig.open() as wallet:
        wallet.execute(PAY, idempotency_key="1")
    restore()
    failure(Code.IDEMPOTENCY_CONFLICT, rig.owner().execute, "wrap 0.001 ETH", idempotency_key="1")


@pytest.mark.parametrize("request_text", ["wrap 0.001 ETH", "send all USDC to alice"])
def test_a_lost_run_is_found_though_the_logs_or_the_balance_do_not_show_what_it_asked(rig, request_text):
    restore = rig.back_up()
    with rig.owner() as owner:
        first = owner.execute(request_text, idempotency_key="1")
    restore()
    assert rig.owner().execute(request_text, idempotency_key="1").tx_hash == first.tx_hash
