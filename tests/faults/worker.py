"""A wallet in a process of its own, which pays what it is sent and can be set to die at a chosen point."""

import asyncio
import multiprocessing
import os
import signal
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum

from valetkey import AsyncWallet, RunError, ValetkeyError
from valetkey.chains.rpc import Rpc
from valetkey.devnet.rpc import request
from valetkey.engine.journal.database import Database
from valetkey.engine.queue import admission, lane

# Children are forked from a server that has done the imports, so a kill costs milliseconds.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [__name__, "pytest", "valetkey.chains.evm.chain", "valetkey.chains.starknet.chain", "sqlalchemy.dialects.sqlite"]
)


class Point(StrEnum):
    ANY = "at any of the points below"
    SIGNED = "signed, not committed"
    UNCOMMITTED = "before a commit"
    COMMITTED = "after a commit"
    ASKING = "before a request"
    ANSWERED = "after a reply"
    RETURNING = "before the caller hears"


@dataclass(frozen=True)
class Fuse:
    """SIGKILL on reaching `point` for the `count`th time."""

    point: Point
    count: int = 1


@dataclass(frozen=True)
class Order:
    number: int
    to: str
    amount: str
    options: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Reply:
    number: int
    code: str
    """DONE, or an error code."""
    run_id: str | None = None
    message: str = ""


class Worker:
    def __init__(self, home, key, network, broadcasts_first=False):
        orders, self._orders = _PROCESSES.Pipe(duplex=False)
        self.replies, replies = _PROCESSES.Pipe(duplex=False)
        variables = {name: value for name, value in os.environ.items() if name.startswith(("VALETKEY_", "PYTHON_"))}
        arguments = (orders, replies, variables, home, key, network, broadcasts_first)
        self._process = _PROCESSES.Process(target=_main, args=arguments, daemon=True)
        self._process.start()
        orders.close()
        replies.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._process.close()
        self._orders.close()
        self.replies.close()

    def send(self, order_or_fuse):
        with suppress(BrokenPipeError):
            self._orders.send(order_or_fuse)

    def receive(self):
        """The next reply, or None once it has been killed."""
        try:
            return self.replies.recv()
        except EOFError:
            self._process.join()
            assert self._process.exitcode == -signal.SIGKILL, "it crashed by itself"
            return None

    def kill(self):
        self._process.kill()
        self._process.join()


class _Killer:
    point, left = None, 0

    def reach(self, point):
        if self.point in (point, Point.ANY):
            self.left -= 1
            if self.left <= 0:
                os.kill(os.getpid(), signal.SIGKILL)


def _main(orders, replies, variables, home, key, network, broadcasts_first):
    for name in [name for name in os.environ if name.startswith("VALETKEY_")]:
        del os.environ[name]
    os.environ.update(variables)
    killer = _Killer()
    _wire(killer, broadcasts_first)
    asyncio.run(_serve(orders, replies, killer, AsyncWallet(key, network, home)))


def _wire(killer, broadcasts_first):
    admit, finish, exchange = lane.admit, Database._finish, Rpc._exchange

    def admit_and_reach(*arguments):
        verdicts = admit(*arguments)
        signed = [verdict.attempt.signed for verdict in verdicts if isinstance(verdict, admission.Admitted)]
        # The mutation that the fault test must catch: the node has the transaction before the journal commits it.
        for transaction in signed if broadcasts_first else ():
            with suppress(ValetkeyError):
                request(os.environ["VALETKEY_RPC_URL"], "eth_sendRawTransaction", ["0x" + transaction.raw.hex()])
        if signed:
            killer.reach(Point.SIGNED)
        return verdicts

    def finish_and_reach(database, work):
        def work_and_reach(connection):
            result = work(connection)
            killer.reach(Point.UNCOMMITTED)
            return result

        result = finish(database, work_and_reach)
        killer.reach(Point.COMMITTED)
        return result

    async def exchange_and_reach(*arguments):
        killer.reach(Point.ASKING)
        result = await exchange(*arguments)
        killer.reach(Point.ANSWERED)
        return result

    lane.admit, Database._finish, Rpc._exchange = admit_and_reach, finish_and_reach, exchange_and_reach


async def _serve(orders, replies, killer, wallet):
    async def pay(order):
        intent = {"action": "send", "asset": "USDC", "amount": order.amount, "to": order.to}
        try:
            reply = Reply(order.number, "DONE", (await wallet.execute(intent, **order.options)).run_id)
        except ValetkeyError as error:
            run_id = error.run.run_id if isinstance(error, RunError) else None
            reply = Reply(order.number, error.code.value, run_id, error.message)
        killer.reach(Point.RETURNING)
        replies.send(reply)

    async with wallet, asyncio.TaskGroup() as payments:
        with suppress(EOFError):
            while message := await asyncio.to_thread(orders.recv):
                if isinstance(message, Fuse):
                    killer.point, killer.left = message.point, message.count
                else:
                    payments.create_task(pay(message)).add_done_callback(_exit_if_crashed)


def _exit_if_crashed(task):
    # The thread that waits for orders would keep the process alive.
    if not task.cancelled() and task.exception():
        task.print_stack()
        os._exit(1)
