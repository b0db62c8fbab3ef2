"""A warm USDC send on the local Starknet node, beside starknet-py with the node's OpenZeppelin account.

python -m benchmarks.starknet [SENDS]     exits with 1 if a target is missed
"""

import asyncio
import math
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass
from os import environ
from pathlib import Path

from aiohttp import ClientSession
from starknet_py.hash.selector import get_selector_from_name
from starknet_py.net.account.account import Account
from starknet_py.net.client_models import Call
from starknet_py.net.full_node_client import FullNodeClient
from starknet_py.net.signer.key_pair import KeyPair

from tests.faults.proxy import Proxy
from valetkey import AsyncWallet
from valetkey.testing import Sandbox, start_sandbox

LATENCY_MS = 50
WARM_UP = 2
MOST_TRIPS, MOST_TIME, MOST_GAS = 3, 0.25, 1.5

Send = Callable[[], Awaitable[str]]
"""Pays 2 USDC, waits for the receipt, and gives the transaction's hash."""


@dataclass
class Figures:
    trips: float
    ms: float
    gas: int


def valetkey_send(wallet: AsyncWallet) -> Send:
    async def send() -> str:
        return (await wallet.execute("send 2 USDC to alice", again=True)).tx_hash or ""

    return send


def starknet_py_send(sandbox: Sandbox, client: FullNodeClient) -> Send:
    usdc, holder = sandbox.network.find_token("USDC"), sandbox.devnet.rpc("devnet_getPredeployedAccounts")[1]
    assert usdc
    sandbox.devnet.fund(holder["address"], usdc, usdc.units("100000"))
    key = KeyPair.from_private_key(holder["private_key"])
    account = Account(address=holder["address"], client=client, key_pair=key, chain=sandbox.network.chain_id)
    call = Call(int(usdc.address, 16), get_selector_from_name("transfer"), [int(sandbox.alice, 16), usdc.units("2"), 0])

    async def send() -> str:
        sent = await account.execute_v3(call, auto_estimate=True)
        # Its quickest way: `wait_for_tx` would sleep for two seconds.
        await client.get_transaction_receipt(sent.transaction_hash)
        return hex(sent.transaction_hash)

    return send


async def measure(sandbox: Sandbox, proxy: Proxy, senders: list[Send], count: int) -> list[Figures]:
    """Medians. The senders take turns, so that a busy machine slows both alike."""
    samples: list[list[tuple[int, float, int]]] = [[] for _ in senders]
    for _ in range(WARM_UP + count):
        for send, taken in zip(senders, samples, strict=True):
            trips, start = proxy.round_trips, time.perf_counter()
            tx_hash = await send()
            trips, ms = proxy.round_trips - trips, 1000 * (time.perf_counter() - start)
            receipt = sandbox.devnet.rpc("starknet_getTransactionReceipt", [tx_hash])
            assert receipt["execution_status"] == "SUCCEEDED"
            taken.append((trips, ms, receipt["execution_resources"]["l2_gas"]))
    return [Figures(*map(statistics.median_low, zip(*taken[WARM_UP:], strict=True))) for taken in samples]


async def compare(sandbox: Sandbox, count: int) -> bool:
    async with AsyncExitStack() as stack:
        session = await stack.enter_async_context(ClientSession())
        proxy = stack.enter_context(Proxy(sandbox.devnet.rpc_url))
        url = environ["VALETKEY_RPC_URL"] = proxy.url
        wallet = await stack.enter_async_context(AsyncWallet.open("bot", home=sandbox.home))
        senders = [valetkey_send(wallet), starknet_py_send(sandbox, FullNodeClient(url, session=session))]
        results = {}
        for latency_ms in (0, LATENCY_MS):
            proxy.latency = latency_ms / 1000
            results[latency_ms] = await measure(sandbox, proxy, senders, count)

    (ours, theirs), (ours_far, theirs_far) = results[0], results[LATENCY_MS]
    rows = [
        ("Round trips", ours.trips, theirs.trips, MOST_TRIPS, f"at most {MOST_TRIPS} trips"),
        ("ms", ours.ms, theirs.ms, MOST_TIME * theirs.ms, f"at most {MOST_TIME}"),
        (f"ms at {LATENCY_MS} ms latency", ours_far.ms, theirs_far.ms, math.inf, ""),
        ("L2 gas", ours.gas, theirs.gas, MOST_GAS * theirs.gas, f"at most {MOST_GAS}"),
    ]
    print("| | Valetkey | starknet-py | Ratio | Target |\n|---|--:|--:|--:|---|")
    for name, mine, other, most, target in rows:
        print(f"| {name} | {mine:,.0f} | {other:,.0f} | {mine / other:.3f} | {target}{': missed' * (mine > most)} |")
    return all(mine <= most for _, mine, _, most, _ in rows)


def main(count: int) -> int:
    for name in ("VALETKEY_RPC_URL", "VALETKEY_DATABASE_URL"):
        environ.pop(name, None)
    with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
        sandbox = start_sandbox(stack, Path(home), "local-starknet")
        sandbox.owner.fund("100000 USDC")
        sandbox.owner.grant("bot", caps=["100000 USDC/24h"], to=["alice", "bob"], expires="7d")
        sandbox.owner.close()
        return 0 if asyncio.run(compare(sandbox, count)) else 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 30))
