"""Builds, checks and tests the EVM contracts with pinned tools.

build [FILE ...]    write the artifacts of every source file, or of those named
check               fail unless the sources compile to exactly the shipped artifacts
test [ARG ...]      `forge test`, on the shipped artifacts
fmt                 `forge fmt --check`
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from valetkey.devnet.packages import NpmPackage, cached, fetch, foundry, node

ROOT = Path(__file__).resolve().parent
ARTIFACTS = ROOT.parents[1] / "src" / "valetkey" / "chains" / "evm" / "artifacts"

SOLC = NpmPackage(
    "solc",
    "0.8.39",
    "sha512-DZgQzDMLd0U+DhaIi9o+W1Kb1GxySJgQRVRHMhbSzfQ5sp6a8sA8ePiAc9ZbgzUxGclUJtjFGcuiGF5X0pt4YA==",
)
OPENZEPPELIN = NpmPackage(
    "@openzeppelin/contracts",
    "5.7.0",
    "sha512-IL2AZpI+7THMzt1u6Cxmc1zLwVnudtUGvrqXQ/HnbLKfQ/8dIWMMQPDwPIjRQzNrlAo4cxZaCGRB/XvwPo9ILA==",
)


def solc_launcher(scratch: Path) -> Path:
    launcher = scratch / "solc"
    launcher.write_text('#!/bin/sh\nexec "$NODE" "$SOLC_JS" "$@"\n')
    launcher.chmod(0o755)
    return launcher


def environment(profile: str = "default") -> dict[str, str]:
    return os.environ | {
        "NODE": str(node()),
        "SOLC_JS": str(ROOT / "solc.js"),
        "SOLJSON": str(fetch(SOLC) / "soljson.js"),
        "FOUNDRY_SOLC": str(cached("solc-launcher", solc_launcher)),
        "FOUNDRY_REMAPPINGS": f"@openzeppelin/contracts/={fetch(OPENZEPPELIN)}/",
        "FOUNDRY_PROFILE": profile,
    }


def forge(*arguments: str, profile: str = "default", root: Path = ROOT) -> None:
    if subprocess.run([foundry("forge"), *arguments], cwd=root, env=environment(profile)).returncode != 0:
        sys.exit(f"Failed: forge {shlex.join(arguments)}")


def compile_artifacts(sources: list[Path]) -> dict[Path, str]:
    """Each deployable contract's artifact. Each file is compiled apart, so that no other can change its bytes."""
    artifacts = {}
    for source in sources:
        with tempfile.TemporaryDirectory() as out:
            forge("build", str(source), "--quiet", "--no-cache", "--out", out)
            for output in Path(out, source.name).glob("*.json"):
                contract = json.loads(output.read_text())
                artifact = {
                    "abi": contract["abi"],
                    "bytecode": contract["bytecode"]["object"],
                    "runtime": contract["deployedBytecode"]["object"],
                }
                if artifact["bytecode"] != "0x":
                    artifacts[ARTIFACTS / output.name] = json.dumps(artifact, indent=1) + "\n"
    return artifacts


def deployable_sources() -> list[Path]:
    return [path for path in sorted((ROOT / "src").rglob("*.sol")) if "\ncontract " in path.read_text()]


def build(sources: list[Path]) -> None:
    ARTIFACTS.mkdir(parents=True, exist_ok=True)
    for path, text in compile_artifacts(sources or deployable_sources()).items():
        path.write_text(text)
        print(f"{path.name}: {len(json.loads(text)['runtime']) // 2 - 1} bytes")


def check() -> None:
    compiled = compile_artifacts(deployable_sources())
    shipped = {path: path.read_text() for path in ARTIFACTS.glob("*.json")}
    if stale := sorted(path.name for path in compiled | shipped if compiled.get(path) != shipped.get(path)):
        sys.exit(f"These artifacts do not match the sources: {', '.join(stale)}. Run build.py build.")


if __name__ == "__main__":
    match sys.argv[1:] or ["build"]:
        case ["build", *files]:
            build([Path(file).resolve() for file in files])
        case ["check"]:
            check()
        case ["test", *options]:
            forge("test", *options, profile="tests")
        case ["fmt"]:
            forge("fmt", "--check")
        case _:
            sys.exit(__doc__)
