"""The seeded fault test: processes pay through a faulty proxy while they are killed and the chain is reorganised.

    python -m tests.faults.storm --payments 2000 --kills 200 --seed 1

Each payment has a recipient of its own, so the chain's balances say how often it was made. The seed fixes the payments
and the draws of faults. It does not fix how the processes interleave.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
import zlib
from collections import Counter, deque
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from decimal import Decimal
from multiprocessing.connection import wait
from pathlib import Path
from unittest import mock

from tests.faults.anvil import GWEI, Anvil
from tests.faults.judge import Verdict, judge
from tests.faults.proxy import Fault, Proxy
from tests.faults.rig import BLOCK_SECONDS
from tests.faults.worker import Fuse, Order, Point, Worker
from valetkey import ValetkeyError
from valetkey.testing import start_sandbox

DATABASE_VARIABLE = "VALETKEY_FAULTS_DATABASE_URL"
"""Names an empty database for the journal. It is passed on as VALETKEY_DATABASE_URL."""

_WORKERS = ("one", "one", "two")
"""The key of each. Two of them share a nonce."""
_ORDERS_AT_ONCE = 5
_STALL_SECONDS = 120
_ASK_AGAIN = ("TIMEOUT", "NETWORK_ERROR", "BUSY")
_ODDS = {
    Fault.DROP_REQUEST: 0.03,
    Fault.DROP_REPLY: 0.05,
    Fault.DELAY: 0.02,
    Fault.HTTP_429: 0.01,
    Fault.LIMIT_IN_200: 0.01,
    Fault.ONE_ERROR: 0.01,
    Fault.HTTP_502: 0.01,
    Fault.REORDER: 0.1,
    Fault.SWALLOW: 0.02,
}
_STALE_ODDS = 0.08
_REJECTS_ONE_IN = 60


@dataclass(frozen=True)
class Storm:
    payments: int
    kills: int
    seed: int = 1
    network: str = "local"
    kinds: tuple[str, ...] = ("idempotency_key", "reference", "neither")
    points: tuple[Point | None, ...] = (*Point, None, None)
    """Where processes die. None is a signal from outside, wherever the process happens to be."""
    broadcasts_first: bool = False


@dataclass
class Report:
    events: Counter = field(default_factory=Counter)
    verdict: Verdict = field(default_factory=Verdict)
    seconds: float = 0


def run(storm, folder):
    """Starts its own chain, and leaves nothing running."""
    report, began = Report(), time.monotonic()
    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, _environment(), clear=True))
        sandbox = start_sandbox(stack, folder / "home", storm.network)
        orders = _orders(storm, sandbox)
        weather = _prepare(storm, sandbox, orders, report.events)
        proxies = [stack.enter_context(Proxy(sandbox.devnet.rpc_url, seed=storm.seed + n)) for n in range(2)]
        for proxy in proxies:
            proxy.odds = {**_ODDS, Fault.STALE: _STALE_ODDS} if weather else _ODDS
            proxy.reject(lambda params: zlib.crc32(json.dumps(params).encode()) % _REJECTS_ONE_IN == 0)
        if weather:
            proxies[1].hidden, proxies[1].max_batch = {"eth_sendRawTransactionSync"}, 10
        funds = Decimal(sandbox.balance(sandbox.account))

        with mock.patch.dict(os.environ, VALETKEY_RPC_URL=proxies[0].url), ExitStack() as crew:
            if not storm.broadcasts_first:
                os.environ["VALETKEY_RPC_URL"] += f",{proxies[1].url}"
            replies = _Dispatcher(storm, sandbox.home, crew, report.events).pay(orders, weather)

        for proxy in proxies:
            report.events.update({f.name.lower(): n for f, n in proxy.injected.items() if f is not Fault.NONE})
            report.events["requests"] += proxy.round_trips
        runs = _finish(sandbox, weather)
        report.verdict = judge(sandbox, [orders[number] for number in replies], replies, runs, funds)
    report.seconds = time.monotonic() - began
    return report


def _environment():
    variables = {name: value for name, value in os.environ.items() if not name.startswith("VALETKEY_")}
    if url := os.environ.get(DATABASE_VARIABLE):
        variables["VALETKEY_DATABASE_URL"] = url
    return {**variables, "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring"}


def _orders(storm, sandbox):
    """More than were asked for, in case the kills take longer."""
    draw, orders = random.Random(storm.seed), []
    for number in range(storm.payments + 5 * storm.kills):
        kind = draw.choice(storm.kinds)
        options = {"wait": draw.choice((0.2, 5, 5, 5)), **({} if kind == "neither" else {kind: f"order-{number}"})}
        to = sandbox.network.parse_address("0x00" + draw.randbytes(len(sandbox.account) // 2 - 2).hex())
        orders.append(Order(number, to, f"0.{draw.randrange(1, 100):02}", options))
    return orders


def _prepare(storm, sandbox, orders, events):
    owner = sandbox.owner
    owner.fund(f"{2 * len(orders)} USDC")
    is_evm = sandbox.network.family == "evm"
    gas = "4 ETH" if is_evm else "10000 STRK"
    for name in dict.fromkeys(_WORKERS):
        owner.fund(gas)
        owner.grant(name, caps=["1000000 USDC/24h"], gas=f"{gas}/24h")
    owner.set_network(storm.network, block_seconds=BLOCK_SECONDS)
    if is_evm:
        return _Weather(sandbox, random.Random(storm.seed), events)
    # Starknet refuses a stranger's address that has no account behind it.
    for order in orders:
        owner.add_contact(f"payee{order.number}", order.to)
    return None


class _Weather:
    """Mines anvil's blocks, and between them does what a public chain might."""

    def __init__(self, sandbox, draw, events):
        self.anvil, self._draw, self._events = Anvil(sandbox), draw, events
        self._keys = [self.anvil.key(name) for name in dict.fromkeys(_WORKERS)]
        self._next_block_at = 0.0
        for key in self._keys:
            # Just above half of its float, so that it has to refill in the storm.
            self.anvil.rpc("anvil_setBalance", key.actor.public_key, hex(501 * 10**15))
        self.anvil.finalize()
        self.anvil.stop_mining()
        self.anvil.mine(10)

    def tick(self):
        if time.monotonic() < self._next_block_at:
            return
        mishaps = {self._reorg: 0.04, self._forget: 0.02, self._raise_fees: 0.01, self._use_nonce: 0.01}
        (mishap,) = self._draw.choices([None, *mishaps], [1 - sum(mishaps.values()), *mishaps.values()])
        if mishap:
            mishap()
        self.anvil.mine()
        self._next_block_at = time.monotonic() + BLOCK_SECONDS

    def _reorg(self):
        depth, keep = self._draw.randint(1, 4), self._draw.random() < 0.5
        self._events["reorgs"] += 1
        self._events["transactions undone"] += len(self.anvil.transactions(self.anvil.height() - depth + 1))
        # A wallet may have resent one already.
        with suppress(ValetkeyError):
            self.anvil.reorg(depth, keep)

    def _forget(self):
        self._events["transactions forgotten"] += self.anvil.pooled()
        self.anvil.rpc("anvil_dropAllTransactions")

    def _raise_fees(self):
        self._events["fee spikes"] += 1
        self.anvil.rpc("anvil_setNextBlockBaseFeePerGas", hex(4 * GWEI))

    def _use_nonce(self):
        with suppress(ValetkeyError):
            self.anvil.use_nonce(self._draw.choice(self._keys))
            self._events["nonces used from outside"] += 1


class _Dispatcher:
    """A caller that asks again whenever it has no answer, and never once it has one."""

    def __init__(self, storm, home, crew, events):
        self._storm, self._home, self._crew, self._events = storm, home, crew, events
        self._draw = random.Random(storm.seed)
        self._keys, self._held, self._doomed = {}, {}, set()
        self._again = {key: deque() for key in _WORKERS}
        self._replies = {}
        for key in _WORKERS:
            self._hire(key)

    def pay(self, orders, weather):
        """Gives each order's answers."""
        storm, heard_at = self._storm, time.monotonic()
        while self._wants_more(orders) or any(self._held.values()) or any(self._again.values()):
            for worker in self._held:
                self._feed(worker, orders)
            is_due = self._events["kills"] + len(self._doomed) < storm.kills * len(self._replies) / storm.payments
            if is_due and self._events["kills"] + len(self._doomed) < storm.kills:
                self._doom()
            ready = wait([worker.replies for worker in self._held], timeout=BLOCK_SECONDS / 4)
            for worker in [worker for worker in self._held if worker.replies in ready]:
                if self._hear(worker):
                    heard_at = time.monotonic()
            if weather:
                weather.tick()
            assert time.monotonic() - heard_at < _STALL_SECONDS, f"no payment ends: {self._held} {self._events}"
        return self._replies

    def _wants_more(self, orders):
        given = len(self._replies)
        return given < self._storm.payments or (self._events["kills"] < self._storm.kills and given < len(orders))

    def _hire(self, key):
        worker = Worker(self._home, key, self._storm.network, self._storm.broadcasts_first)
        self._keys[worker], self._held[worker] = key, []
        self._crew.callback(lambda: worker in self._held and worker.__exit__())

    def _feed(self, worker, orders):
        again = self._again[self._keys[worker]]
        while len(self._held[worker]) < _ORDERS_AT_ONCE and (again or self._wants_more(orders)):
            order = again.popleft() if again else orders[len(self._replies)]
            if order.number not in self._replies:
                self._replies[order.number] = []
                # One that has a name may be asked for twice at once, and through another key.
                if len(order.options) > 1 and self._draw.random() < 0.2:
                    self._again[self._draw.choice(_WORKERS)].append(order)
                    self._events["duplicates"] += 1
            self._held[worker].append(order)
            worker.send(order)

    def _doom(self):
        if spared := [worker for worker, held in self._held.items() if held and worker not in self._doomed]:
            worker, point = self._draw.choice(spared), self._draw.choice(self._storm.points)
            self._doomed.add(worker)
            if point:
                worker.send(Fuse(point, self._draw.randint(1, 20 if point is Point.ANY else 2)))
            else:
                worker.kill()

    def _hear(self, worker):
        """Whether it brought an outcome."""
        again = self._again[self._keys[worker]]
        if (reply := worker.receive()) is None:
            self._events["kills"] += 1
            self._events["retries"] += len(self._held[worker])
            again.extend(self._held.pop(worker))
            self._doomed.discard(worker)
            worker.__exit__()
            self._hire(self._keys.pop(worker))
            return False
        order = next(order for order in self._held[worker] if order.number == reply.number)
        self._held[worker].remove(order)
        if reply.code in _ASK_AGAIN:
            self._events["retries"] += 1
            again.append(order)
            return False
        self._replies[order.number].append(reply)
        return True


def _finish(sandbox, weather):
    """As the next command would, with no faults. Gives the journal's runs."""
    give_up_at = time.monotonic() + _STALL_SECONDS / 2
    with sandbox.open(network=sandbox.network.name) as wallet:
        while True:
            if weather:
                weather.anvil.mine(20)
            runs = list(wallet.activity(limit=1000).runs)
            while page := wallet.activity(limit=1000, before=runs[-1].run_id, refresh=False).runs:
                runs += page
            if all(run.final if weather else not run.is_open for run in runs) or time.monotonic() > give_up_at:
                return runs


def main():
    parser = argparse.ArgumentParser(description="Prints a report, and exits with 1 if any payment went wrong.")
    parser.add_argument("--payments", type=int, default=2000)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--network", choices=("local", "local-starknet"), default="local")
    parser.add_argument("--broadcasts-first", action="store_true", help="break the wallet, to see the test fail")
    with tempfile.TemporaryDirectory() as folder:
        report = run(Storm(**vars(parser.parse_args())), Path(folder))
    counts = {**report.verdict.counts, **dict(sorted(report.events.items())), "seconds": round(report.seconds)}
    print(json.dumps({**counts, "faults": report.verdict.faults}, indent=2))
    sys.exit(bool(report.verdict.faults))


if __name__ == "__main__":
    main()
