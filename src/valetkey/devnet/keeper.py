"""A small process beside anvil that saves the chain whenever it falls quiet, in case anvil is killed.

anvil's own timed dumps would stall a busy node, and a kill during one leaves half a file.
"""

import gzip
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from valetkey.core.errors import ValetkeyError
from valetkey.devnet.base import LOCK_FILE, write_atomically
from valetkey.devnet.rpc import request

STATE_FILE = "state.json"
QUIET_SECONDS = 2
_POLL_SECONDS = 0.5


def dump_state(url: str) -> bytes:
    return gzip.decompress(bytes.fromhex(request(url, "anvil_dumpState")[2:]))


class _Keeper:
    def __init__(self, folder: Path, url: str, node: psutil.Process, block_number: int) -> None:
        self._folder = folder
        self._url = url
        self._node = node
        self._seen = block_number
        self._save_at: float | None = None
        self._quiet_seconds: float = QUIET_SECONDS

    def run(self) -> None:
        with suppress(psutil.NoSuchProcess):
            while self._node.is_running() and self._node.status() != psutil.STATUS_ZOMBIE:
                # A node that is busy, or a lock that is held, is tried again.
                with suppress(ValetkeyError, Timeout):
                    if not self._changed() and self._save_at is not None and time.monotonic() >= self._save_at:
                        self._save()
                time.sleep(_POLL_SECONDS)

    def _changed(self) -> bool:
        """Whether anything but empty timed blocks was mined since the last look. That puts off the next save."""
        number = int(request(self._url, "eth_blockNumber"), 16)
        changed = number != self._seen and (
            request(self._url, "anvil_getAutomine")
            or any(
                request(self._url, "eth_getBlockTransactionCountByNumber", [hex(block)]) != "0x0"
                for block in range(number, self._seen, -1)
            )
        )
        self._seen = number
        if changed:
            self._save_at = time.monotonic() + self._quiet_seconds
        return bool(changed)

    def _save(self) -> None:
        began = time.monotonic()
        state = dump_state(self._url)
        # A long chain is slow to dump, so it waits for a longer lull.
        self._quiet_seconds = max(QUIET_SECONDS, 5 * (time.monotonic() - began))
        # A dump that overlaps a transaction can hold its effect without its block.
        if self._changed():
            return
        with FileLock(self._folder / LOCK_FILE, timeout=1):
            if self._node.is_running():
                write_atomically(self._folder / STATE_FILE, state)
        self._save_at = None


if __name__ == "__main__":
    _Keeper(Path(sys.argv[1]), sys.argv[2], psutil.Process(int(sys.argv[3])), int(sys.argv[4])).run()
