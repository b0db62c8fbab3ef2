"""A warm USDC send on the local Starknet node, beside starknet-py with the node's OpenZeppelin account.

python benchmarks/starknet.py [SENDS]     exits with 1 if a target is missed
"""

import asyncio
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass
from os import environ
from pathlib import Path

from aiohttp import ClientSession, web
from starknet_py.hash.selector import get_selector_from_name
from starknet_py.net.account.account import Account
from starknet_py.net.client_models import Call
from starknet_py.net.full_node_client import FullNodeClient
from starknet_py.net.signer.key_pair import KeyPair

from valetkey import AsyncWallet
from valetkey.testing import Sandbox, start_sandbox

LATENCIES_MS = (0, 50)
WARM_UP = 2
MOST_TRIPS, MOST_TIME, MOST_GAS = 3, 0.25, 1.5

Send = Callable[[], Awaitable[str]]
"""Pays 2 USDC, waits for the receipt, and gives the transaction's hash."""


@dataclass
class Figures:
    trips: float
    ms: float
    gas: int


class Wire:
    """Both clients reach the node through it. It counts requests and delays each."""

    def __init__(self, node_url: str, session: ClientSession) -> None:
        self._node_url, self._session = node_url, session
        self.trips = self.latency_ms = 0

    async def open(self, stack: AsyncExitStack) -> str:
        app = web.Application()
        app.router.add_post("/", self._forward)
        runner = web.AppRunner(app)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{runner.addresses[0][1]}"

    async def _forward(self, request: web.Request) -> web.Response:
        self.trips += 1
        await asyncio.sleep(self.latency_ms / 1000)
        body, headers = await request.read(), {"Content-Type": "application/json"}
        async with self._session.post(self._node_url, data=body, headers=headers) as response:
            return web.Response(body=await response.read(), headers=headers)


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


async def measure(sandbox: Sandbox, wire: Wire, senders: list[Send], count: int) -> list[Figures]:
    """Medians. The senders take turns, so that a busy machine slows both alike."""
    samples: list[list[tuple[int, float, int]]] = [[] for _ in senders]
    for _ in range(WARM_UP + count):
        for send, taken in zip(senders, samples, strict=True):
            trips, start = wire.trips, time.perf_counter()
            tx_hash = await send()
            trips, ms = wire.trips - trips, 1000 * (time.perf_counter() - start)
            receipt = sandbox.devnet.rpc("starknet_getTransactionReceipt", [tx_hash])
            assert receipt["execution_status"] == "SUCCEEDED"
            taken.append((trips, ms, receipt["execution_resources"]["l2_gas"]))
    return [Figures(*map(statistics.median_low, zip(*taken[WARM_UP:], strict=True))) for taken in samples]


async def compare(sandbox: Sandbox, count: int) -> bool:
    async with AsyncExitStack() as stack:
        session = await stack.enter_async_context(ClientSession())
        wire = Wire(sandbox.devnet.rpc_url, session)
        url = environ["VALETKEY_RPC_URL"] = await wire.open(stack)
        wallet = await stack.enter_async_context(AsyncWallet.open("bot", home=sandbox.home))
        senders = [valetkey_send(wallet), starknet_py_send(sandbox, FullNodeClient(url, session=session))]
        results = {}
        for wire.latency_ms in LATENCIES_MS:
            results[wire.latency_ms] = await measure(sandbox, wire, senders, count)

    ours, theirs = results[0]
    rows = [("Round trips", ours.trips, theirs.trips, f"at most {MOST_TRIPS}", ours.trips <= MOST_TRIPS)]
    for latency, (mine, other) in results.items():
        share = mine.ms / other.ms
        rows.append(
            (
                f"ms at {latency} ms latency",
                mine.ms,
                other.ms,
                f"{share:.2f}x, at most {MOST_TIME}x",
                share <= MOST_TIME,
            )
        )
    share = ours.gas / theirs.gas
    rows.append(("L2 gas", ours.gas, theirs.gas, f"{share:.3f}x, at most {MOST_GAS}x", share <= MOST_GAS))
    print("| | Valetkey | starknet-py | Target |\n|---|--:|--:|---|")
    for name, left, right, target, is_met in rows:
        print(f"| {name} | {left:,.0f} | {right:,.0f} | {target}{'' if is_met else ': MISSED'} |")
    return all(row[-1] for row in rows)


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
