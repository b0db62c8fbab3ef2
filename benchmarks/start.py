"""Commands from process start to exit, beside the peers' scripts."""

import subprocess
from statistics import median

from benchmarks.rig import PEERS, Distance, Peer, report, timed, wallet_rig
from tests.cli.binary import PROGRAM, environment


def medians(commands: dict[str, list[str]], rounds: int, **variables: object) -> dict[str, float]:
    """In milliseconds. The first round only fills caches."""
    options = {"env": environment(**variables), "capture_output": True, "check": True}
    times = [{name: timed(subprocess.run, one, **options) for name, one in commands.items()} for _ in range(rounds + 1)]
    return {name: 1000 * median(round_[name] for round_ in times[1:]) for name in commands}


def main() -> None:
    with wallet_rig() as (sandbox, stack):
        quick = {"--help": [PROGRAM, "--help"], "parse": [PROGRAM, "parse", "swap 200 USDC to ETH with slippage 0.5%"]}
        for (name, ms), most in zip(medians(quick, 9, VALETKEY_HOME=sandbox.home).items(), (150, 300), strict=True):
            report(f"valetkey {name}", f"{ms:.0f} ms", f"{most} ms", ms <= most)
        for network in ("local", "local-starknet"):
            seconds = medians({"demo": [PROGRAM, "demo", "--network", network]}, 1)["demo"] / 1000
            report(f"valetkey demo on {network}", f"{seconds:.1f} s", "under 10 s", seconds < 10)

        peers, node = {name: Peer(name, sandbox, stack) for name in PEERS}, sandbox.devnet.rpc_url
        for latency, url in ((0, node), (50, Distance(stack, node, 0.05).url)):
            commands = {name: [*peer.command, url, *peer.arguments] for name, peer in peers.items()}
            commands = {"Valetkey": [PROGRAM, "run", "send 2 USDC to alice", "--yes"], **commands}
            ms = medians(commands, 4, VALETKEY_HOME=sandbox.home, VALETKEY_RPC_URL=url)
            target, most = (
                ("faster than web3.py", ms["web3.py"]) if latency else ("a third of AgentKit's", ms["AgentKit"] / 3)
            )
            figures = ", ".join(f"{name} {value:.0f} ms" for name, value in ms.items())
            report(f"Start to receipt at {latency} ms latency", figures, target, ms["Valetkey"] <= most)
