"""`python -m benchmarks [NAME ...]` runs them all, or those named, and exits with 1 if a target is missed."""

import subprocess
import sys
from importlib import import_module

from benchmarks import rig

BESIDE_PEERS = ("send", "load", "start", "wide", "gas")
STANDALONE = ("starknet", "payouts", "http", "mcp")

if __name__ == "__main__":
    for name in sys.argv[1:] or (*BESIDE_PEERS, *STANDALONE):
        print(f"\n{name}", flush=True)
        if name in BESIDE_PEERS:
            import_module(f"benchmarks.{name}").main()
        elif subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
            rig.missed.append(name)
    sys.exit(f"\nMissed: {'; '.join(rig.missed)}" if rig.missed else 0)
