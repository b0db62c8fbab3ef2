"""Starknet's node and compilers. No package registry has builds of them, so cargo makes each one once."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from valetkey.core.errors import Code, ValetkeyError
from valetkey.devnet.process import last_words

CACHE_ENTRY = "starknet-build"
_WAIT_SECONDS = 2 * 3600
_QUICK_BUILD = {
    "CARGO_PROFILE_RELEASE_OPT_LEVEL": "1",
    "CARGO_PROFILE_RELEASE_LTO": "off",
    "CARGO_PROFILE_RELEASE_STRIP": "true",
}


@dataclass(frozen=True)
class Program:
    name: str
    version: str
    build_minutes: int
    """On two cores."""


NODE = Program("starknet-devnet", "0.8.2", 10)


def node() -> Path:
    """The one on PATH if it is our version or a later patch of it."""
    if (found := shutil.which(NODE.name)) and (version := _version(found)):
        wanted = tuple(map(int, NODE.version.split(".")))
        if version[:2] == wanted[:2] and version >= wanted:
            return Path(found).absolute()
    return built(NODE)


def built(program: Program) -> Path:
    root = user_cache_path("valetkey") / CACHE_ENTRY
    if not _is_installed(program, root):
        try:
            root.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{root}.lock", timeout=_WAIT_SECONDS):
                if not _is_installed(program, root):
                    _install(program, root)
        except Timeout as error:
            raise ValetkeyError(Code.BUSY, f"Another process is still building in {root}.") from error
        except OSError as error:
            raise ValetkeyError(Code.TOOL_ERROR, f"Could not build {program.name} in {root}: {error}.") from error
    return _path(program, root)


def _path(program: Program, root: Path) -> Path:
    return root / "bin" / (program.name + (".exe" if sys.platform == "win32" else ""))


def _is_installed(program: Program, root: Path) -> bool:
    """cargo records a program only once it is whole."""
    record = root / ".crates.toml"
    is_recorded = record.exists() and f'"{program.name} {program.version} ' in record.read_text()
    return is_recorded and _path(program, root).exists()


def _install(program: Program, root: Path) -> None:
    if not (cargo := shutil.which("cargo")):
        raise ValetkeyError(
            Code.TOOL_ERROR,
            f"{program.name} {program.version} is needed, and cargo is not there to build it.",
            "Install Rust with `curl -sSf https://sh.rustup.rs | sh`. It also needs a C compiler, make and perl.",
            missing_program="cargo",
        )
    log, target = root / "build.log", root / "build"
    print(
        f"Building {program.name} {program.version} with cargo. This happens once, and takes about "
        f"{program.build_minutes} minutes on two cores. Progress is in {log}.",
        file=sys.stderr,
    )
    with log.open("wb") as output:
        result = subprocess.run(
            [cargo, "install", "--locked", "--force", "--root", root, f"{program.name}@{program.version}"],
            env=os.environ | _QUICK_BUILD | {"CARGO_TARGET_DIR": str(target)},
            cwd=root,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    if result.returncode != 0:
        raise ValetkeyError(
            Code.TOOL_ERROR,
            f"cargo could not build {program.name}: {last_words(log)}",
            "It needs a recent Rust, a C compiler, make and perl. Another try goes on from where this one stopped.",
        )
    # Gigabytes that nothing needs again.
    shutil.rmtree(target, ignore_errors=True)


def _version(program: str) -> tuple[int, ...] | None:
    try:
        said = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(r"(\d+)\.(\d+)\.(\d+)", said)
    return tuple(map(int, found.groups())) if found else None
