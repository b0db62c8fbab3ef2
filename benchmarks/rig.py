"""What the benchmarks share: a throwaway wallet, the peers in environments of their own, a proxy, and the report."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from secrets import token_hex

from eth_account import Account
from platformdirs import user_cache_path

from valetkey.devnet.packages import NpmPackage, fetch
from valetkey.testing import Sandbox, start_sandbox

PEERS = {
    "web3.py": ("with_web3.py", ["web3==8.0.0", "coincurve"]),
    "AgentKit": ("with_agentkit.py", ["coinbase-agentkit==0.7.4", "solana<0.37"]),
}
VIEM = NpmPackage(
    "viem", "2.37.0", "sha512-FO1G3mEmLk6hWOyjmDP9C8A5YzxG8zh6JNhtQt35QJJKdZdT19XyLnrBvNnIFPZFFWHniTWregOtfhKyG/Rx7A=="
)
MULTICALL3 = "0xcA11bde05977b3631167028862bE2a173976CA11"
missed: list[str] = []


@contextmanager
def wallet_rig(block_time: float | None = None) -> Iterator[tuple[Sandbox, ExitStack]]:
    """The key "bot" may spend all that the account holds, and alice holds USDC already."""
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
    with ExitStack() as stack:
        sandbox = start_sandbox(stack, Path(stack.enter_context(tempfile.TemporaryDirectory())) / "home")
        sandbox.owner.fund("10000000 USDC")
        sandbox.owner.grant("bot", caps=["10000000 USDC/24h"], gas="4 ETH/24h")
        sandbox.owner.execute("send 1 USDC to alice")
        _place_multicall(sandbox)
        if block_time:
            sandbox.devnet.stop()
            sandbox.devnet.start(block_time=block_time)
        sandbox.owner.close()
        yield sandbox, stack


def _place_multicall(sandbox: Sandbox) -> None:
    """AgentKit reads tokens through it."""
    source = (fetch(VIEM) / "constants" / "contracts.ts").read_text()
    (creation,) = re.findall(r"multicall3Bytecode =\s*'(0x[0-9a-f]+)'", source)
    sandbox.devnet.rpc("anvil_setCode", [MULTICALL3, sandbox.devnet.rpc("eth_call", [{"data": creation}, "latest"])])


class Peer:
    def __init__(self, name: str, sandbox: Sandbox, stack: ExitStack) -> None:
        script, requirements = PEERS[name]
        self.command = [str(_environment(script, requirements)), str(Path(__file__).parent / "peers" / script)]
        secret, usdc = "0x" + token_hex(32), sandbox.network.tokens[1]
        for token in sandbox.network.tokens[:2]:
            sandbox.devnet.fund(Account.from_key(secret).address, token, token.units("100000"))
        self.arguments = [secret, usdc.address, sandbox.alice]
        self._process = stack.enter_context(
            subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )

    def send(self, url: str, count: int, threads: int = 1) -> list[float | None]:
        order = {"connection": [url, *self.arguments], "count": count, "threads": threads}
        print(json.dumps(order), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


def _environment(script: str, requirements: list[str]) -> Path:
    folder, uv = user_cache_path("valetkey") / "peers" / Path(script).stem, os.environ.get("UV", "uv")
    subprocess.run([uv, "venv", "--quiet", "--allow-existing", "--python", sys.executable, folder], check=True)
    subprocess.run(
        [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", folder, *requirements], check=True
    )
    return folder / "bin" / "python"


class Distance:
    """A proxy in a process of its own, which adds latency and counts round trips."""

    def __init__(self, stack: ExitStack, node_url: str, latency: float = 0, hide: str | None = None) -> None:
        options = ["--latency", str(latency), *(["--hide", hide] if hide else [])]
        command = [sys.executable, "-m", "tests.faults.proxy", node_url, *options]
        process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(process.terminate)
        self.url = process.stdout.readline().strip()

    def take_trips(self) -> int:
        with urllib.request.urlopen(urllib.request.Request(self.url, method="DELETE"), timeout=10) as reply:
            return json.load(reply)["round_trips"]


def timed(work, *arguments, **keywords) -> float:
    started = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - started


def report(work: str, figures: str, target: str = "", is_met: bool = True) -> None:
    verdict = f"[{'met' if is_met else 'MISSED'}: {target}]" if target else ""
    print(f"{work:<44} {figures}  {verdict}", flush=True)
    if not is_met:
        missed.append(work)
