"""Payouts of 1,000 and 10,000 rows of USDC on the local chain, from reading the file to the last receipt.

python -m benchmarks.payouts     exits with 1 if a target is missed
"""

import random
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks import rig
from valetkey import Wallet
from valetkey.testing import Sandbox

SMALL, LARGE = 1_000, 10_000
MOST_SECONDS, MOST_GAS_SHARE, MOST_GROWTH = 5, 1 / 3, 11


@dataclass
class Figures:
    seconds: float
    wallet_cpu: float
    node_cpu: float
    transactions: int
    gas_per_row: float

    def __str__(self) -> str:
        return (
            f"{self.seconds:.2f} s (CPU: wallet {self.wallet_cpu:.2f} s, node {self.node_cpu:.2f} s), "
            f"{self.transactions} tx, {self.gas_per_row:,.0f} gas a row"
        )


def payroll(folder: Path, rows: int) -> Path:
    chance, file = random.Random(rows), folder / f"{rows}.csv"
    lines = (f"0x{chance.getrandbits(160):040x},{chance.randint(1, 9999) / 100},USDC,E-{n}\n" for n in range(rows))
    file.write_text("to,amount,token,reference\n" + "".join(lines))
    return file


def gas_of(sandbox: Sandbox, tx_hash: str | None) -> int:
    return int(sandbox.devnet.rpc("eth_getTransactionReceipt", [tx_hash])["gasUsed"], 16)


def measure(sandbox: Sandbox, wallet: Wallet, file: Path, batch: str) -> Figures:
    node = psutil.Process(sandbox.devnet.status().pid)
    started, own_cpu, node_cpu = time.perf_counter(), time.process_time(), sum(node.cpu_times()[:2])
    payout = wallet.pay(file, batch=batch)
    spent = time.perf_counter() - started, time.process_time() - own_cpu, sum(node.cpu_times()[:2]) - node_cpu
    gas = sum(gas_of(sandbox, run.tx_hash) for run in payout.runs)
    return Figures(*spent, len(payout.runs), gas / payout.counts["paid"])


def plain_transfer_gas(sandbox: Sandbox) -> int:
    """From a plain address to one that holds some already."""
    usdc, sender = sandbox.network.tokens[1], "0x" + "5e" * 20
    sandbox.devnet.fund(sender, usdc, usdc.units("100"))
    data = f"0xa9059cbb{int(sandbox.alice, 16):064x}{usdc.units('50'):064x}"
    return int(sandbox.devnet.rpc("eth_estimateGas", [{"from": sender, "to": usdc.address, "data": data}]), 16)


def main() -> None:
    with rig.wallet_rig() as (sandbox, _):
        wallet, plain = sandbox.open("bot"), plain_transfer_gas(sandbox)
        wallet.execute("send 1 USDC to alice")
        small, large = payroll(sandbox.home, SMALL), payroll(sandbox.home, LARGE)
        for holders, batch in (("new", "january"), ("existing", "february")):
            few, many = measure(sandbox, wallet, small, batch), measure(sandbox, wallet, large, batch)
            growth = many.seconds / few.seconds
            rig.report(f"{SMALL:,} {holders} holders", str(few), f"under {MOST_SECONDS} s", few.seconds < MOST_SECONDS)
            cpu_growth = (many.wallet_cpu + many.node_cpu) / (few.wallet_cpu + few.node_cpu)
            target = f"{growth:.1f} times as long ({cpu_growth:.1f} in CPU time), of at most {MOST_GROWTH}"
            rig.report(f"{LARGE:,} {holders} holders", str(many), target, growth <= MOST_GROWTH)
        share = max(few.gas_per_row, many.gas_per_row) / plain
        figures = f"{share:.1%} of a plain transfer's {plain:,}"
        rig.report("Gas for an existing holder", figures, "under a third", share < MOST_GAS_SHARE)
        again = rig.timed(wallet.pay, large, batch="february")
        rig.report(f"{LARGE:,} rows that are already paid", f"{again:.2f} s")
    sys.exit(bool(rig.missed))


if __name__ == "__main__":
    main()
