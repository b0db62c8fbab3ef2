"""Nonces and fees."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest

from tests.faults.anvil import GWEI
from tests.faults.proxy import ALWAYS, SENDS, Fault
from tests.faults.rig import PAY, burst, decoded, failure, left_open, signings, until
from valetkey import Code, Run, State
from valetkey.engine.queue import rescue

TEN = [f"send {amount} USDC to alice" for amount in range(1, 11)]


def outcomes(results):
    return [result.state if isinstance(result, Run) else result.code for result in results]


async def test_a_burst_is_mined_in_the_order_of_asking(rig):
    rig.proxy.odds = {Fault.REORDER: 1}
    runs = await burst(rig, TEN, mining=True)
    assert [run.tx_hash for run in runs] == [mined["hash"] for mined in rig.mined()]


async def test_no_more_is_in_flight_than_the_network_allows(rig):
    rig.set_network(max_in_flight=3)
    pooled = []
    rig.proxy.inject(on=SENDS, times=ALWAYS, after=lambda: pooled.append(rig.anvil.pooled()))
    runs = await burst(rig, TEN, mining=True)
    assert [run.tx_hash for run in runs] == [mined["hash"] for mined in rig.mined()]
    assert 1 < max(pooled) <= 3


def test_a_full_queue_refuses_more_and_signs_nothing(rig, impatient):
    rig.set_network(max_in_flight=1)
    wallet = rig.open()
    rig.anvil.stop_mining()
    first = left_open(wallet)
    failure(Code.BUSY, wallet.execute, "send 1 USDC to bob", wait=0.05)
    assert [run.run_id for run in wallet.activity(refresh=False).runs] == [first.run_id]


@pytest.mark.parametrize("is_strict", [False, True], ids=["node queues early nonces", "node refuses early nonces"])
async def test_a_rejected_third_of_ten_leaves_no_gap(rig, is_strict):
    def answer(call):
        if call["method"] not in SENDS:
            return None
        nonce, data = decoded(call["params"])
        if nonce == 2 and data:
            return {"error": {"code": -32000, "message": "the sequencer will not have it"}}
        if is_strict and nonce > rig.anvil.nonce(rig.key.actor.public_key):
            return {"error": {"code": -32000, "message": "nonce too high"}}
        return None

    rig.proxy.answer = answer
    results = await burst(rig, TEN)
    assert outcomes(results) == [State.DONE] * 2 + [Code.CANCELLED] + [State.DONE] * 7
    assert "the sequencer will not have it" in results[2].message
    assert ([int(mined["nonce"], 16) for mined in rig.mined()], rig.paid()) == (list(range(10)), 55 - 3)


def test_a_run_that_no_node_takes_stays_open_until_the_next_one_has_its_nonce(rig):
    wallet = rig.open()
    rig.proxy.reject(lambda _: True, "not today")
    refused = failure(Code.TIMEOUT, wallet.execute, PAY).run
    assert "not today" in refused.notice
    rig.proxy.reject(lambda params: rig.bob[2:].lower() not in params[0])
    wallet.execute("send 1 USDC to bob")
    assert (wallet.show(refused.run_id).state, rig.paid(), len(rig.mined())) == (State.FAILED, 0, 1)


def test_rejections_that_are_far_apart_cancel_nothing(rig):
    """The node's pool keeps losing it, and now and then the node refuses it."""
    answers = [{"error": {"code": -32000, "message": "policy check failed"}}, {"result": None}] * 4
    rig.proxy.hidden = {"eth_sendRawTransactionSync"}
    rig.proxy.answer = lambda call: answers.pop(0) if answers and call["method"] in SENDS else None
    assert signings(rig.open().execute(PAY)) == ["send"]


def test_a_forgotten_transaction_is_sent_again(rig):
    wallet = rig.open()
    rig.anvil.stop_mining()
    run = left_open(wallet)
    until(rig.anvil.pooled)
    rig.anvil.rpc("anvil_dropAllTransactions")
    until(rig.paid, rig.anvil.mine)
    assert (wallet.show(run.run_id, wait=30).state, rig.paid()) == (State.DONE, 2)


def hold_base_fee(rig, price):
    rig.anvil.rpc("anvil_setNextBlockBaseFeePerGas", hex(price))
    rig.anvil.mine()
    rig.anvil.rpc("anvil_setNextBlockBaseFeePerGas", hex(price))


@pytest.mark.parametrize("is_pooled", [True, False], ids=["in the pool", "on its way"])
def test_a_tripled_base_fee_is_met_on_the_same_nonce_within_the_fee_limit(rig, impatient, is_pooled):
    wallet = rig.open()
    rig.anvil.stop_mining()
    hold_base_fee(rig, 10 * GWEI)
    if not is_pooled:
        rig.proxy.inject(on=SENDS, before=lambda: hold_base_fee(rig, 30 * GWEI))
    run = left_open(wallet)
    until(rig.anvil.pooled)
    until(rig.paid, lambda: hold_base_fee(rig, 30 * GWEI))
    done = wallet.show(run.run_id, wait=30)
    assert (done.state, signings(done)[:2]) == (State.DONE, ["send", "fee bump"])
    assert [mined["hash"] for mined in rig.mined()] == [done.tx_hash]
    assert done.fee.units <= done.scope.max_fee.units


def test_fees_beyond_the_limit_are_waited_out(rig, impatient):
    wallet = rig.open()
    rig.anvil.stop_mining()
    rig.proxy.inject(on=SENDS, before=lambda: hold_base_fee(rig, 500 * GWEI))
    run = left_open(wallet)
    until(lambda: "fee bump" in signings(wallet.show(run.run_id)))
    assert (wallet.show(run.run_id).is_open, rig.paid()) == (True, 0)
    until(rig.paid, lambda: hold_base_fee(rig, GWEI))
    done = wallet.show(run.run_id, wait=30)
    assert (done.state, len(rig.mined())) == (State.DONE, 1)
    assert done.fee.units <= done.scope.max_fee.units


def test_a_payment_that_is_still_stuck_when_its_consent_ends_is_cancelled(rig, impatient, monkeypatch):
    wallet = rig.open()
    rig.anvil.stop_mining()
    run = left_open(wallet)
    monkeypatch.setattr(rescue, "now", lambda: run.scope.expiry + timedelta(seconds=1))
    until(lambda: "cancel" in signings(wallet.show(run.run_id)))
    until(lambda: rig.anvil.rpc("eth_getTransactionByHash", run.tx_hash) is None)
    rig.anvil.resume_mining()
    assert ("within an hour" in wallet.show(run.run_id, wait=30).error["message"], rig.paid()) == (True, 0)


def test_the_first_hash_is_still_watched_after_a_bump(rig, impatient):
    wallet = rig.open()
    rig.anvil.stop_mining()
    run = left_open(wallet)
    until(rig.anvil.pooled)
    rig.proxy.inject(Fault.SWALLOW, on=SENDS, times=ALWAYS)
    until(lambda: "fee bump" in signings(wallet.show(run.run_id)))
    rig.anvil.mine()
    done = wallet.show(run.run_id, wait=30)
    assert (done.state, done.tx_hash, rig.paid()) == (State.DONE, run.tx_hash, 2)


def test_a_cancelled_payment_frees_its_reference_once_that_is_final(rig):
    wallet = rig.open()
    rig.anvil.stop_mining()
    run = left_open(wallet, reference="INV-1")
    until(rig.anvil.pooled)
    rig.proxy.inject(on="eth_sendRawTransaction", after=rig.anvil.resume_mining)
    cancelled = wallet.cancel(run.run_id)
    assert (cancelled.error["code"], cancelled.fee.units > 0, rig.paid()) == ("CANCELLED", True, 0)
    assert failure(Code.CANCELLED, wallet.execute, PAY, reference="INV-1").run.run_id == run.run_id
    rig.anvil.finalize()
    assert (wallet.execute(PAY, reference="INV-1").repeat, rig.paid()) == (False, 2)


def test_a_cancel_that_comes_too_late_says_that_it_was_paid(rig):
    wallet = rig.open()
    rig.anvil.stop_mining()
    run = left_open(wallet)
    until(rig.anvil.pooled)
    rig.proxy.inject(on="eth_sendRawTransaction", before=rig.anvil.mine)
    done = wallet.cancel(run.run_id)
    assert (done.state, done.tx_hash, rig.paid()) == (State.DONE, run.tx_hash, 2)


def test_a_nonce_used_from_outside_between_payments_is_skipped(rig):
    wallet = rig.open()
    wallet.execute(PAY)
    rig.anvil.use_nonce(rig.key)
    until(lambda: len(rig.mined()) == 2)
    assert (signings(wallet.execute(PAY, idempotency_key="next")), rig.paid()) == (["send"], 4)


def test_a_run_whose_nonce_was_taken_moves_only_once_that_is_final(rig):
    wallet = rig.open()
    rig.take_next_nonce()
    run = failure(Code.TIMEOUT, wallet.execute, PAY, wait=0.5).run
    wallet.execute("send 1 USDC to bob")
    assert (signings(wallet.show(run.run_id)), rig.paid()) == (["send"], 0)
    until(rig.paid, rig.anvil.finalize)
    done = wallet.show(run.run_id, wait=30)
    assert (done.state, signings(done), rig.paid()) == (State.DONE, ["send", "its nonce was taken"], 2)


def test_the_gas_float_is_refilled_before_it_runs_out(rig):
    key = rig.key.actor.public_key
    rig.anvil.rpc("anvil_setBalance", key, hex(10**15))
    wallet = rig.open()
    wallet.execute(PAY)
    assert [run.summary for run in wallet.activity().runs if run.ability == "account"] == [
        "Refill the gas of the key bot"
    ]
    assert int(rig.anvil.rpc("eth_getBalance", key, "latest"), 16) > 10**17


async def test_a_burst_that_costs_more_than_the_float_is_paid_in_full(rig):
    with rig.owner() as owner:
        owner.revoke("bot")
        owner.grant("bot", caps=["100 USDC/24h"], gas="0.01 ETH/24h")
    rig.key = rig.anvil.key("bot")
    results = await burst(rig, ["send 1 USDC to alice"] * 50, mining=True)
    assert outcomes(results) == [State.DONE] * 50
    assert len(rig.mined()) > 50
    assert {mined["status"] for mined in rig.mined()} == {"0x1"}


async def test_a_burst_over_the_cap_pays_for_no_revert(rig):
    results = await burst(rig, ["send 30 USDC to alice"] * 5 + ["send 10 USDC to alice"], mining=True)
    assert outcomes(results) == [State.DONE] * 3 + [Code.POLICY_DENIED] * 2 + [State.DONE]
    assert ([mined["status"] for mined in rig.mined()], rig.paid()) == (["0x1"] * 4, 100)


async def test_a_burst_over_the_balance_pays_for_no_revert(rig):
    with rig.owner() as owner:
        owner.execute("send 975 USDC to bob")
    results = await burst(rig, ["send 10 USDC to alice"] * 5, mining=True)
    assert outcomes(results) == [State.DONE] * 2 + [Code.INSUFFICIENT_BALANCE] * 3
    assert [mined["status"] for mined in rig.mined()] == ["0x1"] * 2


def test_what_became_final_since_its_simulation_still_counts_against_the_cap(rig):
    slow, quick = rig.open(), rig.open()

    def overtake():
        run = quick.execute("send 60 USDC to bob")
        rig.anvil.finalize()
        quick.show(run.run_id)

    rig.proxy.inject(on="eth_estimateGas", after=overtake)
    failure(Code.POLICY_DENIED, slow.execute, "send 60 USDC to alice")
    assert [mined["status"] for mined in rig.mined()] == ["0x1"]


def test_what_the_owner_has_in_flight_counts_against_a_keys_balance(rig):
    owner, wallet = rig.owner(), rig.open()
    rig.anvil.stop_mining()
    left_open(owner, "send 999 USDC to bob")
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(failure, Code.INSUFFICIENT_BALANCE, wallet.execute, PAY)
        until(lambda: rig.proxy.calls["eth_estimateGas"] > 2)
        rig.anvil.resume_mining()
        asking.result()
    assert rig.mined() == []


def test_a_transaction_that_reverts_in_its_block_fails_with_its_fee(rig):
    wallet = rig.open()
    rig.proxy.inject(on=SENDS, before=rig.empty_the_account)
    run = failure(Code.REVERT, wallet.execute, PAY).run
    assert (run.fee.units > 0, [mined["status"] for mined in rig.mined()], rig.paid()) == (True, ["0x0"], 0)
    rig.sandbox.devnet.fund(rig.sandbox.account, rig.sandbox.network.find_token("USDC"), 100 * 10**6)
    assert wallet.execute("send 100 USDC to bob").state is State.DONE


def test_sixteen_threads_share_a_wallet(rig):
    wallet = rig.open()
    with ThreadPoolExecutor(16) as pool:
        runs = list(pool.map(lambda _: wallet.execute("send 1 USDC to alice", again=True), range(64)))
    assert (len({run.tx_hash for run in runs}), rig.paid()) == (64, 64)


@pytest.mark.parametrize("is_ours", [True, False], ids=["this journal's", "unknown to this journal"])
def test_a_revoke_replaces_the_owners_stuck_transaction(rig, is_ours):
    restore = rig.back_up()
    rig.anvil.stop_mining()
    with rig.owner() as owner:
        stuck = left_open(owner)
        until(rig.anvil.pooled)
    if not is_ours:
        restore()
    owner = rig.owner()

    def mine_unless_stuck():
        if rig.anvil.rpc("eth_getTransactionByHash", stuck.tx_hash) is None:
            rig.anvil.resume_mining()

    with ThreadPoolExecutor(1) as pool:
        revoking = pool.submit(owner.revoke, "bot")
        until(revoking.done, mine_unless_stuck)
    assert (revoking.result().keys, owner.keys().keys, rig.paid()) == (("bot",), (), 0)
    if is_ours:
        assert owner.show(stuck.run_id).error["code"] == "NONCE_CONFLICT"


def test_a_caller_behind_a_more_patient_one_waits_no_longer_than_it_asked(rig, impatient):
    rig.set_network(max_in_flight=1)
    wallet = rig.open()
    rig.anvil.stop_mining()
    with ThreadPoolExecutor() as pool:
        patient = pool.submit(wallet.execute, PAY, idempotency_key="first", wait=10)
        until(rig.anvil.pooled)
        failure(Code.BUSY, wallet.execute, "send 1 USDC to bob", wait=0.05)
        retried = left_open(wallet, idempotency_key="first")
        assert not patient.done()
        rig.anvil.resume_mining()
    assert (patient.result().run_id, rig.paid()) == (retried.run_id, 2)


def test_a_journal_that_cannot_record_the_receipt_says_so(rig):
    wallet = rig.open()
    with closing(sqlite3.connect(rig.home / "journal.sqlite")) as journal:
        journal.execute("ALTER TABLE payees RENAME TO lost")
        error = failure(Code.TIMEOUT, wallet.execute, PAY, wait=20)
        assert ("no such table: payees" in error.message, rig.paid()) == (True, 2)
        assert not rig.proxy.calls["eth_getTransactionReceipt"] > 10, "it waited on"
        journal.execute("ALTER TABLE lost RENAME TO payees")
    assert (wallet.execute(PAY).repeat, rig.paid()) == (True, 2)


def test_calls_that_are_mined_after_the_account_has_lost_its_code_are_no_success(rig):
    rig.owner().adjust("bot", caps=["1 ETH/24h"], allow=["weth"])
    rig.proxy.inject(on=SENDS, before=lambda: rig.anvil.rpc("anvil_setCode", rig.sandbox.account, "0x"))
    error = failure(Code.REVERT, rig.open().execute, "wrap 0.001 ETH")
    assert error.details["unverified"]
