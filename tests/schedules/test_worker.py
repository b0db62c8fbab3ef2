import asyncio
import sqlite3
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from datetime import timedelta

import pytest

from tests.cli.binary import PROGRAM, environment
from tests.schedules.requests import scheduled, send
from valetkey import AsyncWallet, RunError, State
from valetkey.engine.schedules import records, ticks, worker
from valetkey.wallet.schedules import run_worker


def until(condition):
    give_up_at = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < give_up_at
        time.sleep(0.1)
    return result


@contextmanager
def working(sandbox):
    """A worker in this process."""
    stop = threading.Event()

    async def work():
        async with AsyncWallet.open(home=sandbox.home) as wallet:
            task = asyncio.create_task(run_worker(wallet))
            await asyncio.to_thread(stop.wait)
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

    thread = threading.Thread(target=asyncio.run, args=[work()])
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@pytest.fixture
def start_worker(sandbox):
    started = []

    def start():
        variables = environment(VALETKEY_PASSPHRASE_FILE=None)
        started.append(subprocess.Popen([PROGRAM, "worker"], env=variables, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def latest(wallet):
    return wallet.schedules(ended=True)[0]


def tick_runs(wallet):
    return [run for run in wallet.activity(limit=1000).runs if "@" in (run.idempotency_key or "")]


def after_downtime(wallet, **how_long):
    """As if it had been made that long ago, and no worker had run since."""
    schedule = latest(wallet)
    start = schedule.next_at - timedelta(**how_long)
    moved = schedule.replace(next_at=start, when=schedule.when.replace(at=start))
    wallet._inner.home.database.write_now(lambda db: records.change(db, schedule.schedule_id, lambda _: moved))


@pytest.mark.parametrize("network", ["local", "local-starknet"])
def test_it_pays_once_when_due_to_the_address_that_was_previewed(make_sandbox, network):
    sandbox = make_sandbox(network)
    bot = sandbox.grant()
    bot.execute(scheduled(send("50", "bob"), after=3600))
    bot.execute(scheduled(send("2"), after=1), reference="inv-7", memo="rent")
    sandbox.owner.remove_contact("alice")
    sandbox.owner.add_contact("alice", sandbox.account)
    sandbox.owner.add_contact("former-alice", sandbox.alice)
    with working(sandbox):
        until(lambda: latest(bot).status == "ended")
    run = bot.show(latest(bot).last_run_id)
    assert (run.state, run.key, run.reference, run.memo) == (State.DONE, "bot", "inv-7", "rent")
    assert (sandbox.balance(sandbox.alice), sandbox.balance("bob")) == ("2", "0")


def test_an_undeployed_starknet_address_is_paid_only_while_it_is_a_contact(make_sandbox):
    sandbox = make_sandbox("local-starknet")
    bot = sandbox.grant()
    bot.execute(scheduled(send("2"), after=1))
    sandbox.owner.remove_contact("alice")
    with working(sandbox):
        until(lambda: latest(bot).status == "failed")
    assert ("would be lost" in latest(bot).note, sandbox.balance(sandbox.alice)) == (True, "0")


def test_batches_swaps_and_shares_are_worked_out_when_they_are_due(sandbox):
    bot = sandbox.grant(caps="900 USDC/24h", allow="uniswap")
    swap = {"action": "swap", "asset_in": "USDC", "asset_out": "WETH", "amount": "10"}
    assert "figures of" in bot.execute(scheduled(send("1%"), swap, after=0)).summary
    bot.execute("send 500 USDC to bob")
    with working(sandbox):
        until(lambda: latest(bot).done)
    assert (sandbox.balance("alice"), sandbox.balance(sandbox.account)) == ("5", "485")


def test_downtime_gives_one_payment_and_no_burst(sandbox):
    bot = sandbox.grant()
    bot.execute(scheduled(send(reference="rent"), every="1h"))
    after_downtime(bot, hours=5)
    assert latest(bot).is_overdue
    with working(sandbox):
        until(lambda: latest(bot).done)
        assert (latest(bot).missed, sandbox.balance("alice")) == (5, "1")
        assert latest(bot).next_at.timestamp() > time.time()
        # A tick with a reference is a payment of its own.
        after_downtime(bot, minutes=90)
        until(lambda: latest(bot).done == 2)
    assert sandbox.balance("alice") == "2"


def test_it_waits_for_a_cap_that_is_about_to_free(sandbox):
    bot = sandbox.grant(caps="10 USDC/1h")
    bot.execute("send 10 USDC to bob")
    sandbox.devnet.advance_time(3600 - 8)
    bot.execute(scheduled(send("10"), every="1h"))
    with working(sandbox):
        until(lambda: "waits for room" in (latest(bot).note or ""))
        sandbox.devnet.advance_time(10)
        until(lambda: latest(bot).done)
    assert ([run.state for run in tick_runs(bot)], sandbox.balance("alice")) == ([State.DONE], "10")
    assert bot.activity(waiting=True).runs == ()


def test_a_tick_that_is_denied_waits_for_the_owner_and_failures_pause_it(sandbox, monkeypatch):
    monkeypatch.setattr(ticks, "PAUSE_AFTER_FAILURES", 2)
    bot = sandbox.grant(caps="100 USDC/1m", ask_above="0.5 USDC")
    bot.execute(scheduled(every="1s"))
    with working(sandbox):
        until(lambda: latest(bot).status == "paused")
    assert (latest(bot).failed, sandbox.balance("alice")) == (2, "0")
    sandbox.owner.approve(latest(bot).last_run_id)
    assert sandbox.balance("alice") == "1"


def test_paused_and_cancelled_schedules_and_those_of_a_revoked_key_send_nothing(sandbox):
    bot, old = sandbox.grant(), sandbox.grant("old")
    paused = bot.pause_schedule(bot.execute(scheduled(send("1"), after=0)).output["schedule_id"])
    bot.cancel_schedule(bot.execute(scheduled(send("2"), after=0)).output["schedule_id"])
    old.execute(scheduled(send("4"), every="1d"))
    sandbox.owner.revoke("old")
    sandbox.owner.grant("old", caps="100 USDC/24h")
    with working(sandbox):
        until(lambda: latest(old).status == "cancelled")
        assert sandbox.balance("alice") == "0"
        bot.resume_schedule(paused.schedule_id)
        until(lambda: not bot.schedules())
    assert sandbox.balance("alice") == "1"


def test_a_single_time_that_fails_stays_listed_until_it_is_cancelled(sandbox):
    bot = sandbox.grant()
    schedule_id = bot.execute(scheduled(after=0)).output["schedule_id"]
    sandbox.owner.adjust("bot", abilities="erc20-transfer")
    with working(sandbox):
        until(lambda: latest(bot).status == "failed")
    assert ("no longer granted" in bot.schedules()[0].note, sandbox.balance("alice")) == (True, "0")
    bot.cancel_schedule(schedule_id)
    assert bot.schedules() == []


def test_a_resumed_schedule_does_not_make_up_for_its_pause(sandbox):
    bot = sandbox.grant()
    schedule_id = bot.execute(scheduled(every="1h")).output["schedule_id"]
    bot.pause_schedule(schedule_id)
    after_downtime(bot, minutes=150)
    assert bot.resume_schedule(schedule_id).next_at.timestamp() > time.time()


def test_a_tick_outlasts_a_node_that_is_down_and_comes_back(sandbox, monkeypatch):
    monkeypatch.setattr(ticks, "_RETRY_SECONDS", 1)
    bot = sandbox.grant()
    bot.execute(scheduled(after=0))
    sandbox.devnet.stop()
    with working(sandbox):
        until(lambda: latest(bot).retry_at)
        sandbox.devnet.start()
        until(lambda: latest(bot).status == "ended")
    assert (latest(bot).done, sandbox.open().balance("USDC", "alice").amount) == (1, "1")


def test_the_worker_finishes_a_run_that_another_process_left_open(sandbox):
    bot = sandbox.grant()
    sandbox.owner.close()
    sandbox.devnet.rpc("evm_setAutomine", [False])
    with pytest.raises(RunError) as caught:
        bot.execute("send 3 USDC to alice", wait=0.1)
    bot.close()
    sandbox.devnet.rpc("anvil_dropAllTransactions")
    sandbox.devnet.rpc("evm_setAutomine", [True])
    watcher = sandbox.open()
    with working(sandbox):
        until(lambda: watcher.activity(refresh=False).runs[0].state is State.DONE)
    assert watcher.activity(refresh=False).runs[0].run_id == caught.value.run.run_id


def test_several_workers_pay_each_tick_once(sandbox, start_worker):
    bot = sandbox.grant(caps="100 USDC/1m")
    workers = [start_worker(), start_worker()]
    assert all("is running" in process.stderr.readline() for process in workers)
    bot.execute(scheduled(every="1s"))
    until(lambda: latest(bot).done >= 5)
    bot.cancel_schedule(latest(bot).schedule_id)
    for process in workers:
        process.terminate()
    assert [process.wait() for process in workers] == [0, 0]
    keys = [run.idempotency_key for run in tick_runs(bot)]
    assert len(keys) == len(set(keys)) == int(sandbox.balance("alice")) >= 5
    assert latest(bot).failed == 0


def test_a_worker_that_is_killed_after_sending_is_taken_over(sandbox, start_worker, monkeypatch):
    monkeypatch.setattr(worker, "TAKE_OVER_SECONDS", 1)
    bot = sandbox.grant()
    bot.execute(scheduled(after=0))
    sandbox.devnet.rpc("evm_setAutomine", [False])
    doomed = start_worker()
    until(lambda: sandbox.devnet.rpc("txpool_status")["pending"] != "0x0" or doomed.poll() is not None)
    assert doomed.poll() is None, doomed.stderr.read()
    doomed.kill()
    doomed.wait()
    sandbox.devnet.rpc("evm_setAutomine", [True])
    sandbox.devnet.rpc("evm_mine")
    with working(sandbox):
        until(lambda: latest(bot).status == "ended")
    assert (latest(bot).done, len(tick_runs(bot)), sandbox.balance("alice")) == (1, 1, "1")


def test_a_restored_journal_does_not_pay_a_tick_again(sandbox):
    bot = sandbox.grant()
    bot.execute(scheduled(after=0))
    bot.close()
    sandbox.owner.close()
    journal, backup = sqlite3.connect(sandbox.home / "journal.sqlite"), sqlite3.connect(":memory:")
    journal.backup(backup)
    for _ in range(2):
        backup.backup(journal)
        with working(sandbox), sandbox.open("bot") as bot:
            until(lambda bot=bot: latest(bot).status == "ended")
            assert (latest(bot).done, bot.balance("USDC", "alice").amount) == (1, "1")
    journal.close()
