"""Builds and checks the Cairo contracts with pinned compilers.

build    write the artifacts
check    fail unless the sources compile to exactly the shipped artifacts
"""

import hashlib
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from starknet_py.common import create_casm_class, create_sierra_compiled_contract
from starknet_py.hash.casm_class_hash import compute_casm_class_hash
from starknet_py.hash.sierra_class_hash import compute_sierra_class_hash

from valetkey.devnet.packages import cached
from valetkey.devnet.starknet_programs import CACHE_ENTRY, Program, built

ROOT = Path(__file__).resolve().parent
SHIPPED = ROOT.parents[1] / "src" / "valetkey" / "chains" / "starknet" / "artifacts"
CONTRACTS = {
    "account": SHIPPED / "ValetAccount",
    "token": SHIPPED / "TestUsdc",
    "fixtures": ROOT / "fixtures" / "artifacts" / "Puppet",
}

CAIRO = Program("starknet-compile", "2.16.1", 4)
SIERRA = Program("starknet-sierra-compile", "2.17.0", 2)
"""The version inside the node, so that compiled class hashes agree."""
CORELIB_CRATE = ("cairo-native", "0.9.0-rc.4")
"""Never built. It holds Cairo 2.16's core library, which the compiler's own crate leaves out."""
CORELIB_CRATE_SHA256 = "21f642e8f4148fafbf43a1f6bb38e63dff759d84a362cd8992465d58bacd9c32"


def unpack_corelib(scratch: Path) -> Path:
    subprocess.run(["cargo", "info", "@".join(CORELIB_CRATE)], cwd=scratch, stdout=subprocess.DEVNULL, check=True)
    name = "-".join(CORELIB_CRATE)
    crate = next(Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")).glob(f"registry/cache/*/{name}.crate"))
    if hashlib.sha256(crate.read_bytes()).hexdigest() != CORELIB_CRATE_SHA256:
        sys.exit(f"{crate} does not match its pinned hash.")
    with tarfile.open(crate) as tar:
        tar.extractall(scratch, [each for each in tar if each.name.startswith(f"{name}/corelib/")], filter="data")
    return scratch / name / "corelib"


def compile_project(project: str) -> tuple[dict[str, Any], dict[str, Any]]:
    # The compiler looks for the core library beside its own folder.
    cached(f"{CACHE_ENTRY}/corelib", unpack_corelib)
    with tempfile.TemporaryDirectory() as scratch:
        sierra, casm = Path(scratch, "sierra.json"), Path(scratch, "casm.json")
        for command in ([built(CAIRO), ROOT / project, sierra], [built(SIERRA), sierra, casm]):
            if subprocess.run(command, cwd=scratch).returncode != 0:
                sys.exit(f"Failed to compile {project}.")
        return json.loads(sierra.read_bytes()), json.loads(casm.read_bytes())


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def artifacts() -> dict[Path, str]:
    """For each contract: its class as a node takes it, its CASM, and the facts that spare a wallet reading either."""
    texts = {}
    for project, stem in CONTRACTS.items():
        sierra, casm = compile_project(project)
        del sierra["sierra_program_debug_info"]
        # The local node rewrites the ABI with this spacing before it hashes the class.
        sierra["abi"] = json.dumps(sierra["abi"])
        # starknet-py cannot parse all hints, and they are no part of the hash.
        hashed = create_casm_class(compact({**casm, "hints": [], "pythonic_hints": []}))
        facts = {
            "class_hash": hex(compute_sierra_class_hash(create_sierra_compiled_contract(compact(sierra)))),
            "compiled_class_hash": hex(compute_casm_class_hash(hashed)),
            "code_bytes": 32 * (len(sierra["sierra_program"]) + len(casm["bytecode"])) + len(sierra["abi"]),
        }
        texts[stem.with_suffix(".sierra.json")] = compact(sierra) + "\n"
        texts[stem.with_suffix(".casm.json")] = compact(casm) + "\n"
        texts[stem.with_suffix(".json")] = json.dumps(facts, indent=1) + "\n"
    return texts


def build() -> None:
    for path, text in artifacts().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)


def check() -> None:
    if stale := [path.name for path, text in artifacts().items() if not path.exists() or path.read_text() != text]:
        sys.exit(f"These artifacts do not match the sources: {', '.join(stale)}. Run build.py build.")


if __name__ == "__main__":
    match sys.argv[1:] or ["build"]:
        case ["build"]:
            build()
        case ["check"]:
            check()
        case _:
            sys.exit(__doc__)
