"""The local EVM chain."""

from __future__ import annotations

import re
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from valetkey.core.errors import Code, ValetkeyError
from valetkey.devnet import keeper, process
from valetkey.devnet.base import Devnet, write_atomically
from valetkey.devnet.genesis import genesis
from valetkey.devnet.packages import foundry
from valetkey.devnet.rpc import request

if TYPE_CHECKING:
    from valetkey.core.tokens import Token
    from valetkey.devnet.contracts import Contracts

BASE_FEE_WEI = 10_000_000
BLOCK_GAS_LIMIT = 300_000_000
KEPT_STATES = 128

_BLOCK_HASH_HISTORY = "0x0000F90827F1C53a10cb7A02335B175320002935"
_FINALITY_BLOCKS = 64
_EXIT_DUMP = "exit.json"
_END_OF_DUMP = b'"historical_states":null}'


class AnvilDevnet(Devnet):
    @property
    def contracts(self) -> Contracts:
        """For setting a scene: deploys and calls contracts as any sender."""
        from valetkey.devnet.contracts import Contracts

        return Contracts(self.rpc_url)

    def _fund(self, address: str, token: Token, units: int) -> None:
        chain = self.contracts
        if token != self.network.fee_token and chain.rpc("eth_getCode", token.address, "latest") == "0x":
            raise ValetkeyError(Code.NOT_FOUND, f"The local chain has no {token.symbol} contract at {token.address}.")
        # Fundings share the faucet's nonce.
        with self._locked():
            try:
                chain.mint(token.address, address, units)
            except ValetkeyError as error:
                if error.code != Code.REVERT:
                    raise
                raise ValetkeyError(
                    Code.REVERT,
                    f"Could not give {token.amount(units)} to {address}: the transaction reverted.",
                    "The faucet has ETH, WETH and tokens that anyone may mint. A contract can refuse ETH.",
                ) from error

    def _advance_time(self, seconds: int) -> None:
        self.rpc("evm_increaseTime", [seconds])
        self.rpc("evm_mine")

    def _command(self, port: int, block_time: float | None) -> list[str]:
        self._adopt_exit_dump()
        saved = self.folder / keeper.STATE_FILE
        options = {
            "--host": process.LOOPBACK,
            "--port": port,
            "--chain-id": self.network.chain_id,
            "--accounts": 11,
            # anvil would take the clock back to before a jump.
            "--timestamp": max(int(time.time()), _last_block_time(saved)),
            "--base-fee": BASE_FEE_WEI,
            "--gas-limit": BLOCK_GAS_LIMIT,
            # Otherwise anvil writes a copy of the whole state to disk for each old block.
            "--prune-history": KEPT_STATES,
            "--load-state": saved if saved.exists() else genesis(),
            "--dump-state": self.folder / _EXIT_DUMP,
            # Only on exit: the keeper saves in between.
            "--state-interval": 10**9,
        }
        if block_time is not None:
            options["--block-time"] = block_time
        flags = ["--no-cors", "--quiet"]
        return [str(foundry("anvil")), *(str(word) for option in options.items() for word in option), *flags]

    def _block_number(self) -> int:
        return int(request(self.rpc_url, "eth_blockNumber", timeout=15), 16)

    def _after_start(self) -> None:
        # EIP-2935 stores each block's hash, and anvil hashes all storage for each block: sends would slow as it grew.
        self.rpc("anvil_setCode", [_BLOCK_HASH_HISTORY, "0x"])
        # A dump has no old states, so after a restart the finalized block must be a new one for reads there to work.
        restarted = (self.folder / keeper.STATE_FILE).exists()
        self.rpc("anvil_mine", [hex(_FINALITY_BLOCKS if restarted else 1)])
        self._start_keeper(keeper.__name__, self._block_number())

    def _before_stop(self) -> None:
        if sys.platform == "win32":
            # Windows ends a process with no warning, so anvil makes no dump on exit.
            write_atomically(self.folder / keeper.STATE_FILE, keeper.dump_state(self.rpc_url))

    def _adopt_exit_dump(self) -> None:
        """What anvil wrote on its way out is the newest state, unless it was cut short."""
        dump = self.folder / _EXIT_DUMP
        if dump.exists() and dump.read_bytes().endswith(_END_OF_DUMP):
            dump.replace(self.folder / keeper.STATE_FILE)
        dump.unlink(missing_ok=True)


def _last_block_time(dump: Path) -> int:
    """A dump begins with its last block, and the rest can be hundreds of megabytes."""
    with suppress(FileNotFoundError), dump.open("rb") as file:
        if found := re.search(rb'"timestamp":"(0x[0-9a-f]+)"', file.read(1000)):
            return int(found[1], 16)
    return 0
