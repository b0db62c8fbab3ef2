"""Many sends at once from one key, judged by the recipient's balance."""

import asyncio
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from secrets import token_hex

from benchmarks.rig import PEERS, Peer, report, wallet_rig
from valetkey import AsyncWallet, ValetkeyError, Wallet
from valetkey.testing import Sandbox

REQUEST = "send 2 USDC to alice"
BURST, SHARED = 1000, 200


async def burst(home: Path) -> tuple[int, float]:
    async with AsyncWallet.open("bot", home=home) as wallet:
        await wallet.execute(REQUEST, idempotency_key=token_hex())
        started = time.perf_counter()
        sends = (wallet.execute(REQUEST, idempotency_key=token_hex()) for _ in range(BURST))
        outcomes = await asyncio.gather(*sends, return_exceptions=True)
        return sum(isinstance(outcome, Exception) for outcome in outcomes), time.perf_counter() - started


def from_threads(home: Path, count: int, threads: int) -> int:
    def fails(wallet: Wallet) -> bool:
        try:
            wallet.execute(REQUEST, idempotency_key=token_hex())
        except ValetkeyError:
            return True
        return False

    with Wallet.open("bot", home=home) as wallet, ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(fails, [wallet] * count))


def paid(sandbox: Sandbox) -> int:
    """Sends that alice has got."""
    return (
        sandbox.devnet.contracts.read(sandbox.network.tokens[1].address, "balanceOf(address)", sandbox.alice)
        // 2_000_000
    )


def main() -> None:
    with wallet_rig(block_time=1) as (sandbox, stack):
        failed, seconds = asyncio.run(burst(sandbox.home))
        is_met = not failed and paid(sandbox) == BURST + 1 and BURST / seconds >= 250
        peers = {name: Peer(name, sandbox, stack) for name in PEERS}
        rates = {name: 5 / sum(peer.send(sandbox.devnet.rpc_url, 6)[1:]) for name, peer in peers.items()}
        figures = f"{failed} failed, {BURST / seconds:.0f} a second; one at a time, " + ", ".join(
            f"{name} {rate:.1f}" for name, rate in rates.items()
        )
        report("1,000 concurrent sends, 1 s blocks", figures, "none failed, 250 a second", is_met)

    with wallet_rig() as (sandbox, stack):
        failed = from_threads(sandbox.home, SHARED, 16)
        is_met = not failed and paid(sandbox) == SHARED
        losses = {
            name: Peer(name, sandbox, stack).send(sandbox.devnet.rpc_url, SHARED, 16).count(None) for name in PEERS
        }
        figures = ", ".join(f"{name} {count}" for name, count in {"Valetkey": failed, **losses}.items())
        report(f"Failed of {SHARED} from 16 threads", figures, "none", is_met)

        before = paid(sandbox)
        with ProcessPoolExecutor(4, multiprocessing.get_context("spawn")) as pool:
            failed = sum(pool.map(from_threads, [sandbox.home] * 4, [SHARED // 4] * 4, [4] * 4))
        report(
            f"Failed of {SHARED} from 4 processes", str(failed), "none", not failed and paid(sandbox) == before + SHARED
        )
