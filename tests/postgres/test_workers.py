"""Real `serve` and `worker` processes, each with a home of its own as on another machine."""

import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from decimal import Decimal

import httpx2
import pytest

from tests.cli.binary import PROGRAM, environment
from tests.faults.anvil import GWEI, Anvil
from tests.faults.proxy import SENDS, Proxy
from tests.faults.rig import signings, until
from tests.postgres.cluster import PASSWORD
from tests.schedules.requests import scheduled, send
from valetkey import State
from valetkey.engine.journal import runs
from valetkey.testing import start_sandbox


class Machine:
    def __init__(self, site, name, command):
        self._site, self._log = site, site.folder / f"{name}.log"
        self.node = site.stack.enter_context(Proxy(site.sandbox.devnet.rpc_url))
        variables = environment(
            VALETKEY_HOME=site.folder / name,
            VALETKEY_SECRET_FILE=site.folder / "secret",
            VALETKEY_RPC_URL=self.node.url if command == "serve" else None,
            PORT=0,
        )
        with self._log.open("w") as log:
            self.process = subprocess.Popen([PROGRAM, command], env=variables, stdout=log, stderr=log)
        site.stack.callback(self._end)

    def wait_until_working(self):
        while "The worker is running" not in self._log.read_text():
            assert self.process.poll() is None, self._log.read_text()
            time.sleep(0.05)

    def pay(self, number):
        """Each number has a recipient of its own. Gives the run, or None if no answer came."""
        url = until(lambda: re.search(r"Listening on (\S+)", self._log.read_text()))[1]
        headers = {"Authorization": f"Bearer {self._site.token}", "Idempotency-Key": f"order-{number}"}
        body = {"intent": send("1", recipient(number))}
        with suppress(httpx2.TransportError):
            return httpx2.post(f"{url}/api/execute", json=body, headers=headers, timeout=120, trust_env=False).json()

    def signal_on_sending(self, number, sent, meanwhile=lambda: None):
        """When that payment is signed and stored, and before the node has it."""

        def answer(call):
            if call["method"] not in SENDS or recipient(number)[2:] not in call["params"][0]:
                return None
            self.node.heal()
            self.process.send_signal(sent)
            meanwhile()
            return {"error": {"code": -32005, "message": "rate limit exceeded"}}

        self.node.answer = answer

    def _end(self):
        self.process.kill()
        self.process.wait()
        print(log := self._log.read_text())
        assert not re.search(f"Traceback|an unexpected|{PASSWORD}", log)


class Site:
    def __init__(self, stack, folder):
        self.stack, self.folder = stack, folder
        self.sandbox = start_sandbox(stack, folder / "owner")
        self.anvil, owner = Anvil(self.sandbox), self.sandbox.owner
        owner.grant("bot", caps=["900 USDC/24h"], gas="1 ETH/24h")
        owner.set_network("local", [self.sandbox.devnet.rpc_url], block_seconds=0.5)
        owner.write_shared_secret(folder / "secret")
        self.token = owner.create_access("orders", "bot").token
        # An open wallet that has reached the chain would itself finish what the others leave.
        owner.close()
        self.journal = self.sandbox.open("bot")

    def start(self, *commands):
        machines = [Machine(self, f"machine-{number}", command) for number, command in enumerate(commands)]
        for machine in machines:
            machine.wait_until_working()
        return machines

    def runs(self):
        """By idempotency key."""
        found = self.journal._inner.home.database.read(runs.page, runs.Page(limit=1000))
        keyed = [run for run in found if run.idempotency_key]
        assert len(keyed) == len({run.idempotency_key for run in keyed})
        return {run.idempotency_key: run for run in keyed}

    def done(self, number):
        run = self.runs().get(f"order-{number}")
        return run if run and run.state is State.DONE else None

    def schedule(self):
        return self.journal.schedules(ended=True)[0]


def recipient(number):
    return "0x" + f"{number + 17:02x}" * 20


@pytest.fixture
def site(url, tmp_path, monkeypatch):
    monkeypatch.setenv("VALETKEY_DATABASE_URL", url)
    with ExitStack() as stack:
        yield Site(stack, tmp_path)


def test_with_one_worker_killed_and_one_paused_mid_send_each_payment_and_each_tick_is_paid_once(site):
    killed, paused, survivor = site.start("serve", "serve", "serve")
    with site.sandbox.open("bot") as bot:
        bot.execute(scheduled(send("0.01"), every="2s"))
    until(lambda: site.schedule().done)
    killed.signal_on_sending(0, signal.SIGKILL)
    paused.signal_on_sending(1, signal.SIGSTOP)

    with ThreadPoolExecutor(12) as pool:
        try:
            first = [pool.submit((killed, paused, survivor)[number % 3].pay, number) for number in range(12)]
            until(lambda: site.done(0) and site.done(1))
            ticks_before = site.schedule().done
            # Callers who have had no answer ask the survivor, while the paused one still has their requests.
            again = [survivor.pay(number) for number in range(12)]
            until(lambda: site.schedule().done > ticks_before)
            assert killed.process.poll() == -signal.SIGKILL
            assert not first[1].done()
        finally:
            paused.process.send_signal(signal.SIGCONT)
    assert first[1].result()["data"]["run_id"] == again[1]["data"]["run_id"]
    ticks_before = site.schedule().done
    until(lambda: site.schedule().done > ticks_before)
    site.journal.cancel_schedule(site.schedule().schedule_id)

    def ticks_agree():
        ticks = [run for key, run in site.runs().items() if "@" in key]
        return all(run.state is State.DONE for run in ticks) and paid_in_ticks() == len(ticks) * Decimal("0.01")

    def paid_in_ticks():
        return site.anvil.usdc(site.sandbox.alice)

    until(ticks_agree)
    assert [answer["data"]["state"] for answer in again] == ["DONE"] * 12
    assert [site.anvil.usdc(recipient(number)) for number in range(12)] == [1] * 12
    assert site.schedule().failed == 0


def test_a_dead_workers_payment_gets_its_fee_bump_from_another(site):
    def set_base_fee(gwei):
        site.anvil.rpc("anvil_setNextBlockBaseFeePerGas", hex(gwei * GWEI))
        site.anvil.mine()

    killed, _ = site.start("serve", "worker")
    site.anvil.stop_mining()
    set_base_fee(10)
    killed.signal_on_sending(0, signal.SIGKILL, meanwhile=lambda: set_base_fee(30))
    assert killed.pay(0) is None
    run = until(lambda: site.done(0), meanwhile=lambda: set_base_fee(30))
    assert (signings(run)[:2], site.anvil.usdc(recipient(0))) == (["send", "fee bump"], 1)
