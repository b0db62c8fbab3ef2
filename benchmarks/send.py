"""One warm send, from the call to the receipt. Valetkey and its peers take turns, so noise hits them alike."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import ExitStack, closing
from secrets import token_hex
from statistics import median

from benchmarks.rig import PEERS, Distance, Peer, report, timed, wallet_rig
from valetkey.testing import Sandbox

Sender = Callable[[int], list[float]]


def valetkey(sandbox: Sandbox, url: str) -> Sender:
    os.environ["VALETKEY_RPC_URL"] = url
    wallet = sandbox.open("bot")

    def send(count: int) -> list[float]:
        return [timed(wallet.execute, "send 2 USDC to alice", idempotency_key=token_hex()) for _ in range(count)]

    send(2)
    del os.environ["VALETKEY_RPC_URL"]
    return send


def everyone(sandbox: Sandbox, peers: dict[str, Peer], url: str) -> dict[str, Sender]:
    senders = {name: lambda count, peer=peer: peer.send(url, count) for name, peer in peers.items()}
    for send in senders.values():
        send(2)
    return {"Valetkey": valetkey(sandbox, url), **senders}


def race(senders: dict[str, Sender], rounds: int, count: int) -> dict[str, float]:
    """The median of each, in milliseconds."""
    times: dict[str, list[float]] = {name: [] for name in senders}
    for _ in range(rounds):
        for name, send in senders.items():
            times[name] += send(count)
    return {name: 1000 * median(seconds) for name, seconds in times.items()}


def trips(send: Sender, proxy: Distance) -> int:
    counts = []
    for _ in range(9):
        proxy.take_trips()
        send(1)
        counts.append(proxy.take_trips())
    return int(median(counts))


def compare(work: str, medians: dict[str, float], wanted: int) -> None:
    lead = min(medians[name] for name in PEERS) / medians["Valetkey"]
    figures = ", ".join(f"{name} {ms:.1f} ms" for name, ms in medians.items())
    report(work, f"{figures}: {lead:.2f}x", f"{wanted}x the fastest peer", lead >= wanted)


def commit_ms(sandbox: Sandbox) -> float:
    with closing(sqlite3.connect(sandbox.home / "probe.sqlite", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE probe (content)")
        return 1000 * median(timed(database.execute, "INSERT INTO probe VALUES (randomblob(4000))") for _ in range(200))


def fill_journal(sandbox: Sandbox, runs: int) -> None:
    """Copies a real run, with its claim and its closed attempt, under other ids."""
    copies = f"WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < {runs})"
    with closing(sqlite3.connect(sandbox.home / "journal.sqlite")) as journal, journal:
        (run_id,) = journal.execute("SELECT run_id FROM runs WHERE key = 'bot' AND state = 'DONE'").fetchone()
        copied = "'run_' || lower(hex(randomblob(8)))"
        for table, changes in {
            "runs": {"run_id": copied, "created_at": "created_at - n", "answered": "1", "final": "1"},
            "claims": {"payment_id": "'0x' || lower(hex(randomblob(12)))"},
            "attempts": {"tx_hash": "'0x' || lower(hex(randomblob(32)))", "nonce": "-n", "status": "'closed'"},
        }.items():
            columns = [changes.get(name, f'"{name}"') for _, name, *_ in journal.execute(f"PRAGMA table_info({table})")]
            select = f"SELECT {', '.join(columns)} FROM {table}, copy WHERE run_id = ?"
            journal.execute(f"{copies} INSERT INTO {table} {select}", [run_id])


def beside_peers(sandbox: Sandbox, stack: ExitStack) -> None:
    peers, node = {name: Peer(name, sandbox, stack) for name in PEERS}, sandbox.devnet.rpc_url
    near = Distance(stack, node)
    counts = {name: trips(send, near) for name, send in everyone(sandbox, peers, near.url).items()}
    figures = ", ".join(f"{name} {count}" for name, count in counts.items())
    report("Round trips", figures, "2", counts["Valetkey"] <= 2)
    plain = Distance(stack, node, hide="eth_sendRawTransactionSync")
    count = trips(valetkey(sandbox, plain.url), plain)
    report("Round trips with no sync send", str(count), "4 at most", count <= 4)

    compare("A send at no latency", race(everyone(sandbox, peers, node), 15, 20), 2)
    report("A commit on this disk", f"{commit_ms(sandbox):.2f} ms")
    compare("A send at 50 ms latency", race(everyone(sandbox, peers, Distance(stack, node, 0.05).url), 4, 4), 4)


def main() -> None:
    with wallet_rig() as (sandbox, stack):
        beside_peers(sandbox, stack)
    with wallet_rig() as (empty, _), wallet_rig() as (full, _):
        senders = {
            name: valetkey(sandbox, sandbox.devnet.rpc_url) for name, sandbox in {"none": empty, "full": full}.items()
        }
        fill_journal(full, 100_000)
        medians = race(senders, 20, 20)
        rise = medians["full"] / medians["none"] - 1
        figures = f"{medians['full']:.1f} ms, and {medians['none']:.1f} ms with none: {rise:+.0%}"
        report("A send with 100,000 runs in the journal", figures, "within 10%", rise <= 0.1)
