"""The local Starknet chain's blocks on disk, and a small process beside the node that keeps them up to date.

The node cannot save its state, only a list of requests to replay, and it would replay them all at the present time:
keys would have expired and deadlines passed. So each block is kept with its time, and replayed at that time.
"""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from valetkey.chains.starknet.transactions import ADD_METHODS
from valetkey.core.errors import ValetkeyError
from valetkey.devnet.base import write_atomically
from valetkey.devnet.rpc import request

IDLE_BLOCK_SECONDS = 60
"""The node runs a transaction at the time of the block before, so with no blocks a spent cap would never free up."""
_POLL_SECONDS = 0.5


class History:
    """One line of JSON a block, from block 1 on."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "blocks.jsonl"
        self._hashes: list[str] = []
        self._ends = [0]
        for line in self._lines():
            self._note(json.loads(line)["hash"], len(line))

    def write_replay(self) -> Path:
        """The file of requests from which the node rebuilds the chain."""
        calls = [
            {"jsonrpc": "2.0", "id": 0, "method": method, "params": params}
            for line in self._lines()
            for method, params in _requests(json.loads(line))
        ]
        replay = self._file.with_name("replay.json")
        write_atomically(replay, json.dumps(calls).encode())
        return replay

    def catch_up(self, url: str) -> bool:
        """Saves the node's new blocks, and says whether there were any."""
        head = request(url, "starknet_blockHashAndNumber")
        if head["block_number"] == len(self._hashes) and self._hashes[-1:] == [head["block_hash"]]:
            return False
        # Blocks that were aborted, as in a reorg, are dropped.
        kept = min(len(self._hashes), head["block_number"])
        while kept and _block(url, kept)["block_hash"] != self._hashes[kept - 1]:
            kept -= 1
        del self._hashes[kept:], self._ends[kept + 1 :]
        with self._file.open("ab") as file:
            file.truncate(self._ends[-1])
            for number in range(kept + 1, head["block_number"] + 1):
                block = _block(url, number)
                transactions = [_as_sent(url, transaction) for transaction in block["transactions"]]
                entry = {"hash": block["block_hash"], "time": block["timestamp"], "transactions": transactions}
                self._note(entry["hash"], file.write(json.dumps(entry).encode() + b"\n"))
        return True

    def _note(self, block_hash: str, size: int) -> None:
        self._hashes.append(block_hash)
        self._ends.append(self._ends[-1] + size)

    def _lines(self) -> Iterator[bytes]:
        """Without a last line that a crash cut short."""
        with suppress(FileNotFoundError), self._file.open("rb") as file:
            yield from (line for line in file if line.endswith(b"\n"))


def _block(url: str, number: int) -> dict[str, Any]:
    block: dict[str, Any] = request(url, "starknet_getBlockWithTxs", {"block_id": {"block_number": number}})
    return block


def _as_sent(url: str, transaction: dict[str, Any]) -> dict[str, Any]:
    del transaction["transaction_hash"]
    if transaction["type"] == "DECLARE":
        transaction["contract_class"] = request(url, "starknet_getClass", ["latest", transaction.pop("class_hash")])
    return transaction


def _requests(block: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    yield "devnet_setTime", {"time": block["time"], "generate_block": not block["transactions"]}
    for transaction in block["transactions"]:
        yield ADD_METHODS[transaction["type"]], [transaction]


def keep(history: History, url: str, node: psutil.Process) -> None:
    changed_at = time.monotonic()
    with suppress(psutil.NoSuchProcess):
        while node.is_running() and node.status() != psutil.STATUS_ZOMBIE:
            # A node that is busy is tried again.
            with suppress(ValetkeyError):
                if history.catch_up(url):
                    changed_at = time.monotonic()
                elif time.monotonic() - changed_at > IDLE_BLOCK_SECONDS:
                    request(url, "devnet_createBlock")
            time.sleep(_POLL_SECONDS)


if __name__ == "__main__":
    keep(History(Path(sys.argv[1])), sys.argv[2], psutil.Process(int(sys.argv[3])))
