"""Receipts that the chain takes back."""

from tests.faults.proxy import SENDS, Fault
from tests.faults.rig import PAY, failure, left_open, signings, until
from valetkey import Code, State
from valetkey.engine import upkeep


def reorgs(run):
    return sum(entry.event == "reorg" for entry in run.audit_log)


def test_a_payment_that_a_reorg_undoes_is_sent_again_and_watched_until_final(rig):
    wallet = rig.open()
    run = wallet.execute(PAY)
    rig.anvil.reorg(1)
    assert rig.paid() == 0
    done = wallet.show(run.run_id, wait=30)
    assert (done.state, done.tx_hash, done.block, done.final) == (State.DONE, run.tx_hash, run.block + 1, False)
    rig.anvil.finalize()
    assert (wallet.show(run.run_id).final, reorgs(done), rig.paid()) == (True, 1, 2)


def test_an_idle_wallet_notices_a_reorg_by_itself(rig, monkeypatch):
    monkeypatch.setattr(upkeep, "_SWEEP_SECONDS", 0)
    rig.open().execute(PAY)
    rig.anvil.reorg(1)
    assert until(rig.paid) == 2


def test_a_retry_after_a_reorg_is_answered_only_once_it_is_paid_again(rig):
    wallet = rig.open()
    run = wallet.execute(PAY, idempotency_key="order-17")
    rig.anvil.reorg(1)
    assert (wallet.execute(PAY, idempotency_key="order-17").run_id, rig.paid()) == (run.run_id, 2)


def test_the_next_payment_does_not_wait_for_a_sweep_to_close_the_gap(rig, monkeypatch):
    monkeypatch.setattr(upkeep, "_SWEEP_SECONDS", 3600)
    wallet = rig.open()
    wallet.execute(PAY)
    rig.anvil.reorg(1)
    wallet.execute("send 1 USDC to bob", wait=15)
    assert (rig.paid(), rig.anvil.usdc(rig.bob)) == (2, 1)


def test_a_reorg_that_leaves_the_chain_shorter(rig, impatient):
    wallet = rig.open()
    run = wallet.execute(PAY)
    rig.anvil.rpc("anvil_rollback", 1)
    until(rig.paid, lambda: wallet.show(run.run_id))
    assert (wallet.show(run.run_id, wait=30).state, rig.paid()) == (State.DONE, 2)


def test_a_node_that_is_behind_is_no_reorg(rig):
    wallet = rig.open()
    run = wallet.execute(PAY)
    rig.proxy.odds = {Fault.STALE: 1}
    shown = wallet.show(run.run_id)
    assert (shown.state, reorgs(shown)) == (State.DONE, 0)


def test_a_payment_that_reverts_after_a_reorg_is_corrected_to_failed(rig):
    with rig.open() as wallet:
        run = wallet.execute(PAY)
    rig.anvil.reorg(1)
    rig.empty_the_account()
    corrected = rig.open().show(run.run_id, wait=30)
    assert (corrected.state, corrected.moved, reorgs(corrected), rig.paid()) == (State.FAILED, (), 1, 0)


def test_a_revert_keeps_its_reference_since_a_reorg_can_still_pay_it(rig):
    wallet, restore = rig.open(), rig.anvil.rpc("evm_snapshot")
    rig.proxy.inject(on=SENDS, before=rig.empty_the_account)
    run = failure(Code.REVERT, wallet.execute, PAY, reference="INV-1").run
    assert failure(Code.REVERT, wallet.execute, PAY, reference="INV-1").run.run_id == run.run_id
    rig.anvil.rpc("evm_revert", restore)
    rig.anvil.mine(3)
    assert (wallet.execute(PAY, reference="INV-1").run_id, rig.paid()) == (run.run_id, 2)


def test_a_run_gets_back_a_nonce_whose_taker_is_undone(rig):
    wallet = rig.open()
    rig.take_next_nonce()
    run = failure(Code.TIMEOUT, wallet.execute, PAY, wait=0.5).run
    rig.anvil.reorg(1)
    done = wallet.show(run.run_id, wait=30)
    assert (done.state, signings(done), rig.paid()) == (State.DONE, ["send"], 2)


def test_a_gap_that_an_undone_outside_transaction_leaves_is_filled(rig, impatient):
    wallet = rig.open()
    rig.anvil.use_nonce(rig.key)
    until(rig.mined)
    rig.proxy.inject(on=SENDS, before=lambda: rig.anvil.reorg(1))
    wallet.execute(PAY, wait=30)
    assert ([mined["input"] == "0x" for mined in rig.mined()], rig.paid()) == ([True, False], 2)


def test_an_outcome_waits_for_the_networks_confirmations(rig):
    rig.set_network(confirmations=3)
    wallet = rig.open()
    run = left_open(wallet)
    until(rig.paid)
    rig.anvil.mine()
    assert wallet.show(run.run_id).is_open
    rig.anvil.reorg(2)
    until(rig.paid)
    rig.anvil.mine(2)
    done = wallet.show(run.run_id, wait=30)
    assert (done.state, done.block, reorgs(done), rig.paid()) == (State.DONE, rig.anvil.height() - 2, 0, 2)
