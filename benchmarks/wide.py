"""Every feature through every interface, on both chain families, at the usual size and at ten times that.

A cell is the median time in ms / round trips to the node / memory in MB. A dash is a feature that the interface lacks.
"""

import io
import json
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from secrets import token_hex
from statistics import median

import psutil

from benchmarks.rig import Distance, report, timed
from benchmarks.send import fill_journal
from tests.cli.binary import environment
from tests.mcp.clients import by_hand, message
from tests.server.serving import serving
from valetkey import Wallet
from valetkey.devnet import scenes
from valetkey.testing import Sandbox, start_sandbox

_numbers = count(1)


@dataclass
class Case:
    """One piece of work, as each interface asks for it."""

    name: str
    python: Callable[[Wallet], object]
    cli: Callable[[], list[str]]
    http: tuple[str, dict | None] | None = None
    mcp: tuple[str, dict] | None = None
    pays: bool = False


def sends(steps: int) -> dict:
    rows = [
        {"action_type": "send", "asset_in": "USDC", "amount": str(n + 1), "recipient": "alice"} for n in range(steps)
    ]
    return {"action_type": "batch", "steps": rows}


def paying(name: str, intent: dict, tool: str, arguments: dict) -> Case:
    command = ["run", "--intent", json.dumps(intent), "--again", "--yes"]
    http, mcp = ("/api/execute", {"intent": intent, "again": True}), (tool, {**arguments, "again": True})
    return Case(name, lambda wallet: wallet.execute(intent, again=True), lambda: command, http, mcp, pays=True)


def cases(sandbox: Sandbox, scale: int) -> Iterator[Case]:
    text = " and ".join(["send 2 USDC to alice", *(f"{n + 2} USDC to friend{n}" for n in range(1, scale))])
    yield Case(f"parse, {scale} payee(s)", lambda wallet: wallet.understand(text), lambda: ["parse", text])
    plan = ("/api/plan", {"text": text}), ("simulate", {"request": text})
    yield Case(f"plan, {scale} payee(s)", lambda wallet: wallet.plan(text), lambda: ["run", text, "--dry-run"], *plan)
    if scale == 1:
        yield paying(
            "send", sends(1)["steps"][0], "erc20_transfer", {"token_address": "USDC", "to": "alice", "amount": "1"}
        )
    if "uniswap" in sandbox.network.protocols:
        swap = {"action_type": "swap", "asset_in": "USDC", "asset_out": "DAI", "amount": "10"}
        if scale == 1:
            yield paying("swap", swap, "swap", {"token_in": "USDC", "token_out": "DAI", "amount": "10"})
        else:
            yield paying(
                "swap, 10 in a batch", {"action_type": "batch", "steps": [swap] * 10}, "batch", {"steps": [swap] * 10}
            )
    yield paying(f"batch, {3 * scale} sends", sends(3 * scale), "batch", {"steps": sends(3 * scale)["steps"]})

    file, rows = sandbox.home / "payout.csv", (100 if sandbox.network.family == "evm" else 10) * scale
    file.write_text("to,amount,token,reference\n" + "".join(f"bob,0.01,USDC,E-{n}\n" for n in range(rows)))
    yield Case(
        f"payout, {rows} rows",
        lambda wallet: wallet.pay(file, batch=f"b{token_hex(4)}"),
        lambda: ["pay", str(file), "--batch", f"b{token_hex(4)}", "--yes"],
        pays=True,
    )
    balances = ("/api/balances", None), ("get_balances", {})
    yield Case(f"balance, {len(sandbox.owner.tokens())} tokens", Wallet.balances, lambda: ["balance"], *balances)

    fill_journal(sandbox, 100 * scale)
    page = (f"/api/runs?limit={5 * scale}&refresh=true", None), ("list_activity", {"limit": 5 * scale})
    yield Case(
        f"activity, {5 * scale} runs",
        lambda wallet: wallet.activity(5 * scale),
        lambda: ["activity", "--limit", str(5 * scale)],
        *page,
    )
    export = ("/api/export", None)
    yield Case(
        f"export, {100 * scale} more runs", lambda wallet: wallet.export(io.StringIO()), lambda: ["export"], export
    )


class Shells:
    def __init__(self, sandbox: Sandbox, stack: ExitStack) -> None:
        self.proxy = Distance(stack, sandbox.devnet.rpc_url)
        sandbox.owner.set_network(sandbox.network.name, [self.proxy.url])
        self._headers = {"Authorization": f"Bearer {sandbox.owner.create_access('bench', 'bot').token}"}
        self._home, self._wallet = sandbox.home, sandbox.open("bot")
        self._server, self._mcp = stack.enter_context(serving(sandbox.home)), stack.enter_context(by_hand(sandbox.home))
        self._cli_megabytes = 0.0

    def cells(self, case: Case) -> list[str]:
        return [
            self._cell(lambda: case.python(self._wallet), lambda: self._allocated(case)),
            self._cell(lambda: self._cli(case.cli()), lambda: self._cli_megabytes, times=2),
            self._cell(lambda: self._http(*case.http), lambda: _resident(self._server.process)) if case.http else "-",
            self._cell(lambda: self._tool(*case.mcp), lambda: _resident(self._mcp.process)) if case.mcp else "-",
        ]

    def last_gas(self) -> int:
        (run,) = self._wallet.activity(1, refresh=False).runs
        return next(
            entry.detail["output"]["gas_used"]
            for entry in run.audit_log
            if "gas_used" in entry.detail.get("output", ())
        )

    def _cell(self, work: Callable[[], object], megabytes: Callable[[], float], times: int = 3) -> str:
        work()
        seconds, trips = [], []
        for _ in range(times):
            self.proxy.take_trips()
            seconds.append(timed(work))
            trips.append(self.proxy.take_trips())
        # The least, since a wallet's watch for reorgs may add a request of its own.
        return f"{_short(1000 * median(seconds))} / {min(trips)} / {_short(megabytes())}"

    def _allocated(self, case: Case) -> float:
        tracemalloc.start()
        case.python(self._wallet)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak / 1e6

    def _cli(self, arguments: list[str]) -> None:
        command, variables = [sys.executable, "-m", "valetkey", *arguments], environment(VALETKEY_HOME=self._home)
        with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            self._cli_megabytes = 0
            while process.poll() is None:
                self._cli_megabytes = max(self._cli_megabytes, _resident(process))
                time.sleep(0.005)
            assert process.returncode == 0, process.stderr.read()

    def _http(self, path: str, body: dict | None) -> None:
        with closing(HTTPConnection(self._server.url.removeprefix("http://"))) as connection:
            connection.request("POST" if body else "GET", path, body and json.dumps(body).encode(), self._headers)
            response = connection.getresponse()
            content = response.read()
            assert response.status == 200, content

    def _tool(self, name: str, arguments: dict) -> None:
        result = self._mcp.ask(message("tools/call", {"name": name, "arguments": arguments}, next(_numbers)))
        assert not result.get("isError"), result


def _short(number: float) -> str:
    return f"{number:.0f}" if number >= 10 else f"{number:.1f}"


def _resident(process: subprocess.Popen) -> float:
    return psutil.Process(process.pid).memory_info().rss / 1e6


def measure(network: str) -> None:
    with ExitStack() as stack:
        sandbox = start_sandbox(stack, Path(stack.enter_context(tempfile.TemporaryDirectory())) / "home", network)
        coin, is_evm = sandbox.network.fee_token.symbol, "uniswap" in sandbox.network.protocols
        for amount in ("1000000 USDC", f"100000 {coin}"):
            sandbox.owner.fund(amount)
        sandbox.owner.grant("bot", caps=["1000000 USDC/24h"], gas=f"10000 {coin}/24h", allow=["uniswap"] * is_evm)
        for number in range(1, 10):
            sandbox.owner.add_contact(f"friend{number}", f"{sandbox.bob[:-1].lower()}{number}")
        shells = Shells(sandbox, stack)
        print(f"\n| {network} | Python | CLI | HTTP | MCP | Gas |\n|---|--:|--:|--:|--:|--:|", flush=True)
        trips = {}
        for scale in (1, 10):
            for number in range(45 if is_evm and scale > 1 else 0):
                sandbox.owner.add_token(scenes.deploy_token(sandbox.devnet.contracts, f"T{number}"))
            for case in cases(sandbox, scale):
                cells = shells.cells(case)
                trips[case.name] = int(cells[0].split(" / ")[1])
                print(
                    f"| {case.name} | {' | '.join(cells)} | {f'{shells.last_gas():,}' if case.pays else ''} |",
                    flush=True,
                )
        if is_evm:
            for work, most in (("swap", 4), ("balance, 50 tokens", 1)):
                report(f"Round trips: {work}", str(trips[work]), f"{most} at most", trips[work] <= most)


def main() -> None:
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
    for network in ("local", "local-starknet"):
        measure(network)
