"""What every local chain has: a detached node, found again through a record in its folder."""

from __future__ import annotations

import json
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil
from filelock import FileLock, Timeout

from valetkey.core.errors import Code, ValetkeyError
from valetkey.devnet import process
from valetkey.devnet.rpc import request

if TYPE_CHECKING:
    from valetkey.core.networks import Network
    from valetkey.core.tokens import Token

LOCK_FILE = "node.lock"
BLOCK_TIME_RANGE_SECONDS = (0.01, 3600)
MOST_UNITS = 2**128
LONGEST_JUMP_SECONDS = 100 * 365 * 86_400


@dataclass(frozen=True)
class DevnetStatus:
    running: bool
    rpc_url: str | None = None
    """Where it listens, or last listened. None before the first start."""
    pid: int | None = None
    block_number: int | None = None
    block_time: float | None = None
    """Seconds between blocks. None is one block for each transaction, at once."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class _Launch:
    pid: int
    command: list[str]
    port: int
    block_time: float | None

    @property
    def rpc_url(self) -> str:
        return f"http://{process.LOOPBACK}:{self.port}"

    def find(self) -> psutil.Process | None:
        return process.find(self.pid, self.command)


class Devnet(ABC):
    """A local chain whose state lives in `folder`. Any process may start, use or stop it."""

    def __init__(self, network: Network, folder: Path) -> None:
        self.network = network
        self.folder = folder.absolute()
        self.shared_url: str | None = None
        """Set to use a node that another home runs."""
        self._record = self.folder / "node.json"
        self._keeper_record = self.folder / "keeper.json"
        self._log = self.folder / "node.log"
        self._lock = FileLock(self.folder / LOCK_FILE, timeout=900)

    @abstractmethod
    def _fund(self, address: str, token: Token, units: int) -> None: ...

    @abstractmethod
    def _advance_time(self, seconds: int) -> None: ...

    @abstractmethod
    def _command(self, port: int, block_time: float | None) -> list[str]:
        """The node's command line, with its program fetched and its files in place. It must bind loopback only."""

    @abstractmethod
    def _block_number(self) -> int: ...

    @abstractmethod
    def _after_start(self) -> None:
        """Finish setting up a node that now answers."""

    @abstractmethod
    def _before_stop(self) -> None:
        """Save whatever the node does not save by itself."""

    def start(self, port: int | None = None, block_time: float | None = None) -> DevnetStatus:
        """Start the node unless it runs. With no `port` it takes the one that it last used, or else a free one."""
        _check_options(port, block_time)
        with self._locked():
            last = self._last_launch()
            if last and last.find():
                _check_same_options(last, port, block_time)
            else:
                self._launch(port or (last.port if last else 0), block_time)
            return self.status()

    def stop(self) -> None:
        """Save the chain and end the node, if it runs."""
        with self._locked():
            if node := self._node():
                self._stop_keeper()
                self._before_stop()
                process.end(node)

    def status(self) -> DevnetStatus:
        last = self._last_launch()
        if last is None:
            return DevnetStatus(running=False)
        if not last.find():
            return DevnetStatus(running=False, rpc_url=last.rpc_url)
        return DevnetStatus(True, last.rpc_url, last.pid, self._block_number(), last.block_time)

    def fund(self, address: str, token: Token, units: int) -> None:
        """Add `units` to the balance of `address`. They are there when this returns."""
        address = self.network.parse_address(address)
        if not 0 < units < MOST_UNITS:
            raise ValetkeyError(Code.INVALID_INPUT, "The faucet gives more than zero and fewer than 2^128 base units.")
        self._fund(address, token, units)

    def advance_time(self, seconds: int) -> None:
        """Move the chain's clock forward and mine a block at the new time."""
        if not 0 <= seconds <= LONGEST_JUMP_SECONDS:
            raise ValetkeyError(Code.INVALID_INPUT, f"The clock moves forward by 0 s to 100 years, not by {seconds} s.")
        self._advance_time(seconds)

    @property
    def rpc_url(self) -> str:
        """The running node's URL. Once it has stopped, its port may be anyone's, so this refuses."""
        if self.shared_url:
            return self.shared_url
        last = self._last_launch()
        if last is None or not last.find():
            raise ValetkeyError(
                Code.NETWORK_ERROR,
                f"The local chain '{self.network.name}' is not running.",
                f"Start it with `valetkey devnet start --network {self.network.name}`.",
            )
        return last.rpc_url

    def rpc(self, method: str, params: list[Any] | dict[str, Any] | None = None) -> Any:
        """One JSON-RPC request to the running node."""
        return request(self.rpc_url, method, params)

    def _launch(self, wanted_port: int, block_time: float | None) -> None:
        try:
            port = process.free_port(wanted_port)
        except OSError as error:
            raise ValetkeyError(
                Code.INVALID_INPUT,
                f"The local chain cannot listen on port {wanted_port}: {os.strerror(error.errno or 0).lower()}.",
                "Free the port, or choose another with `valetkey devnet start --port N`.",
                port=wanted_port,
            ) from error
        command = self._command(port, block_time)
        try:
            child = process.spawn(command, self._log)
        except OSError as error:
            raise ValetkeyError(Code.TOOL_ERROR, f"Could not run the local chain's node: {error}.") from error
        try:
            write_atomically(self._record, json.dumps(asdict(_Launch(child.pid, command, port, block_time))).encode())
            if not process.comes_up(child, port):
                raise ValetkeyError(
                    Code.TOOL_ERROR,
                    f"The local chain did not start: {process.last_words(self._log)}",
                    f"Its log and saved state are in {self.folder}. Move that folder away to begin a new chain.",
                )
            self._after_start()
        except BaseException:
            # A node that is half set up would pass for a good one at the next start.
            child.kill()
            child.wait()
            raise

    def _start_keeper(self, module: str, *more: object) -> None:
        """Run `module` beside the node to save its chain, with the folder, the node's URL and pid, and `more`."""
        arguments = [self.folder, self.rpc_url, self.status().pid, *more]
        command = [sys.executable, "-P", "-m", module, *map(str, arguments)]
        child = process.spawn(command, self.folder / "keeper.log")
        write_atomically(self._keeper_record, json.dumps([child.pid, command]).encode())

    def _stop_keeper(self) -> None:
        with suppress(FileNotFoundError):
            if running := process.find(*json.loads(self._keeper_record.read_bytes())):
                process.end(running)

    def _node(self) -> psutil.Process | None:
        last = self._last_launch()
        return last.find() if last else None

    def _last_launch(self) -> _Launch | None:
        try:
            return _Launch(**json.loads(self._record.read_bytes()))
        except FileNotFoundError:
            return None
        except (OSError, ValueError, TypeError) as error:
            raise ValetkeyError(
                Code.STORAGE_ERROR,
                f"Could not read {self._record}: {error}.",
                "End the node if it runs and delete that file. The chain's state is not in it.",
            ) from error

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Take turns with other processes that change this chain. Re-entrant."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with self._lock:
                yield
        except Timeout as error:
            raise ValetkeyError(Code.BUSY, "Another command is still starting or stopping the local chain.") from error
        except OSError as error:
            raise ValetkeyError(Code.STORAGE_ERROR, f"Could not write to {self.folder}: {error}.") from error


def write_atomically(path: Path, content: bytes) -> None:
    """A crash leaves the old file or the new one. Callers take turns."""
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def _check_options(port: int | None, block_time: float | None) -> None:
    if port is not None and not 1 <= port <= 65535:
        raise ValetkeyError(Code.INVALID_INPUT, f"A port is a number from 1 to 65535, not {port}.")
    shortest, longest = BLOCK_TIME_RANGE_SECONDS
    if block_time is not None and not shortest <= block_time <= longest:
        raise ValetkeyError(
            Code.INVALID_INPUT,
            f"The block time must be from {shortest} to {longest} seconds, not {block_time:g}.",
            "Leave it out to mine each transaction at once.",
        )


def _check_same_options(running: _Launch, port: int | None, block_time: float | None) -> None:
    if port in (None, running.port) and block_time in (None, running.block_time):
        return
    pace = f"a block every {running.block_time:g} s" if running.block_time else "a block for each transaction"
    raise ValetkeyError(
        Code.INVALID_INPUT,
        f"The local chain is already running on port {running.port}, with {pace}.",
        "Run `valetkey devnet stop` first. It keeps its state.",
    )
