"""What HTTP adds to a send, 64 clients at once, and pages of a long history. `--seconds N` shortens the load."""

import argparse
import asyncio
import json
import sqlite3
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from secrets import token_hex
from statistics import median

import aiohttp
import psutil

from benchmarks.load import REQUEST, paid
from benchmarks.rig import missed, report, timed, wallet_rig
from benchmarks.send import fill_journal, race, valetkey
from tests.server.serving import Server, serving
from valetkey.testing import PASSPHRASE, Sandbox

CLIENTS, RUNS = 64, 100_000


class Client:
    """One kept connection of the standard library's, which costs the least itself."""

    def __init__(self, server: Server, token: str, stack: ExitStack) -> None:
        self._connection = stack.enter_context(closing(HTTPConnection(server.url.removeprefix("http://"))))
        self._headers = {"Authorization": f"Bearer {token}"}

    def ask(self, path: str, body: dict | None = None, **headers: str) -> dict:
        content = body and json.dumps(body).encode()
        self._connection.request("POST" if body else "GET", path, content, self._headers | headers)
        return json.load(self._connection.getresponse())["data"]

    def send(self, count: int) -> list[float]:
        keys = ({"Idempotency-Key": token_hex()} for _ in range(count))
        return [timed(self.ask, "/api/execute", {"text": REQUEST}, **key) for key in keys]


def overhead(sandbox: Sandbox, server: Server, client: Client) -> None:
    senders = {"HTTP": client.send, "Python": valetkey(sandbox, sandbox.devnet.rpc_url)}
    client.send(20)
    processes = {"HTTP": psutil.Process(server.process.pid), "Python": psutil.Process()}
    cpu = dict.fromkeys(senders, 0.0)

    def metered(name: str):
        def send(count: int) -> list[float]:
            before, seconds = sum(processes[name].cpu_times()[:2]), senders[name](count)
            cpu[name] += sum(processes[name].cpu_times()[:2]) - before
            return seconds

        return send

    rounds, count = 60, 5
    medians = race({name: metered(name) for name in senders}, rounds, count)
    added = medians["HTTP"] - medians["Python"]
    figures = f"{medians['HTTP']:.1f} ms, and {medians['Python']:.1f} ms in Python: {added:+.1f} ms"
    report("A send over HTTP", figures, "3 ms more at most", added <= 3)
    figures = ", ".join(f"{name} {1000 * seconds / (rounds * count):.1f} ms" for name, seconds in cpu.items())
    report("CPU time for a send, the worker's included", figures)


async def crowd(server: Server, token: str, seconds: float) -> tuple[Counter, list[float]]:
    """Each client sends, plans, and reads a page and its limits, over and over. Gives the megabytes of each second."""
    answers, megabytes, process = Counter(), [], psutil.Process(server.process.pid)
    ends_at = time.monotonic() + seconds

    async def client(session: aiohttp.ClientSession) -> None:
        while time.monotonic() < ends_at:
            for method, path in (("POST", "execute"), ("GET", "runs"), ("POST", "plan"), ("GET", "keys")):
                body, key = {"text": REQUEST} if method == "POST" else None, {"Idempotency-Key": token_hex()}
                async with session.request(method, f"/api/{path}", json=body, headers=key) as response:
                    await response.read()
                    answers[path, response.status] += 1

    async def watch() -> None:
        while time.monotonic() < ends_at:
            await asyncio.sleep(1)
            megabytes.append(process.memory_info().rss / 1e6)

    async with aiohttp.ClientSession(server.url, headers={"Authorization": f"Bearer {token}"}) as session:
        await asyncio.gather(watch(), *(client(session) for _ in range(CLIENTS)))
    return answers, megabytes


def load(sandbox: Sandbox, server: Server, token: str, seconds: float) -> None:
    before = paid(sandbox)
    answers, megabytes = asyncio.run(crowd(server, token, seconds))
    errors = {kind: count for kind, count in answers.items() if kind[1] != 200}
    sends = answers["execute", 200]
    figures = f"{answers.total()} requests, {sends} of them sends, errors: {errors or 'none'}"
    is_met = not errors and paid(sandbox) == before + sends
    report(f"{CLIENTS} clients for {seconds:.0f} s", figures, "no errors, each send paid once", is_met)
    first, half, last = (megabytes[place] for place in (0, len(megabytes) // 2, -1))
    figures = f"{first:.0f} MB, {half:.0f} MB half way, {last:.0f} MB at the end"
    report("The server's memory", figures, "within 5% over the second half", last <= 1.05 * half)


def pages(sandbox: Sandbox, clients: dict[str, Client]) -> None:
    """The rare key's runs are the oldest of all."""
    clients["busy"].send(1)
    clients["rare"].send(20)
    fill_journal(sandbox, RUNS)
    with closing(sqlite3.connect(sandbox.home / "journal.sqlite")) as journal, journal:
        journal.execute("UPDATE runs SET created_at = created_at - ? WHERE key = 'rare'", [2 * RUNS])
        (deep,) = journal.execute("SELECT run_id FROM runs ORDER BY created_at LIMIT 1 OFFSET 100").fetchone()
    for work, name, path, size in (
        ("A busy key's first page", "busy", "/api/runs", 20),
        ("A busy key's page near the end", "busy", f"/api/runs?before={deep}", 20),
        ("A busy key's page of an unused network", "busy", "/api/runs?network=base", 0),
        ("A rare key's page", "rare", "/api/runs", 20),
        ("A busy key's approvals", "busy", "/api/approvals", 0),
    ):
        assert len(clients[name].ask(path)["runs"]) == size
        times = [1000 * timed(clients[name].ask, path) for _ in range(50)]
        figures = f"{median(times):.1f} ms, and {min(times):.1f} ms at best"
        report(f"{work}, {RUNS:,} runs", figures, "under 20 ms", median(times) < 20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    seconds = parser.parse_args().seconds
    for part in ("sends", "pages"):
        with wallet_rig() as (sandbox, stack):
            owner = sandbox.open(owner=True, passphrase=PASSPHRASE)
            owner.grant("rare", caps=["100 USDC/24h"])
            tokens = {name: owner.create_access(name, key).token for name, key in (("busy", "bot"), ("rare", "rare"))}
            owner.close()
            server = stack.enter_context(serving(sandbox.home))
            clients = {name: Client(server, token, stack) for name, token in tokens.items()}
            if part == "sends":
                overhead(sandbox, server, clients["busy"])
                load(sandbox, server, tokens["busy"], seconds)
            else:
                pages(sandbox, clients)


if __name__ == "__main__":
    main()
    sys.exit(1 if missed else 0)
