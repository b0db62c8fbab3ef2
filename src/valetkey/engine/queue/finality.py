"""Watching mined transactions until their blocks are final, and reopening those that a reorg undid."""

import asyncio
import time
from collections.abc import Sequence
from itertools import groupby

from sqlalchemy import Connection

from valetkey.core.networks import Network
from valetkey.engine import oversight
from valetkey.engine.journal import attempts, runs
from valetkey.engine.journal.attempts import Landed, Sender
from valetkey.engine.link import Link
from valetkey.engine.queue import outcomes
from valetkey.engine.queue.rescue import stuck_seconds

_OLDEST_BLOCKS = 300
_NEWEST_BLOCKS = 20


def is_final(network: Network, block: int, since: float, final_block: int) -> bool:
    patience = network.final_after_seconds
    return block <= final_block or (patience is not None and time.time() - since > patience)


async def review(link: Link, thorough: bool) -> None:
    """One round trip, unless it finds a reorg. A `thorough` one looks at every block that is not final."""
    rows = link.database.read(attempts.landed, link.chain_id)
    if not rows:
        return None
    numbers = sorted({row.block for row in rows})
    asked = numbers if thorough else sorted({*numbers[:_OLDEST_BLOCKS], *numbers[-_NEWEST_BLOCKS:]})
    final_block, hashes = await asyncio.gather(link.chain.final_block(), _hashes(link, asked))
    # A node that lacks a new block is more likely behind than on a shorter chain.
    recent = time.time() - stuck_seconds(link.chain.network)
    seen = [row for row in rows if row.block in hashes and (hashes[row.block] or row.since < recent)]
    doubted = [row for row in seen if row.block_hash is None or row.block_hash != hashes[row.block]]
    if doubted and len(asked) < len(numbers):
        return await review(link, thorough=True)
    sound = set(seen) - set(doubted)
    final = [row for row in seen if row in sound and is_final(link.chain.network, row.block, row.since, final_block)]
    undone, promised = await _second_opinion(link, doubted)

    def write(connection: Connection) -> None:
        current = set(attempts.landed(connection, link.chain_id))
        for row in current.intersection(undone):
            outcomes.reopen(connection, Sender(link.chain_id, row.sender), row.nonce)
        for row in current.intersection(promised):
            slot = attempts.slot_at(connection, Sender(link.chain_id, row.sender), row.nonce)
            for attempt in slot:
                attempt.block_hash = promised[row]
            attempts.save(connection, slot)
        for sender, group in groupby(sorted(current.intersection(final)), key=lambda row: row.sender):
            close(connection, Sender(link.chain_id, sender), [row.nonce for row in group])

    if final or undone or promised:
        await link.database.write(write)
    return None


def close(connection: Connection, lane: Sender, nonces: Sequence[int]) -> None:
    run_ids = attempts.close(connection, lane, nonces)
    runs.mark(connection, run_ids, final=True)
    for run in runs.failed(connection, run_ids):
        oversight.forget(connection, run)


async def _hashes(link: Link, numbers: Sequence[int]) -> dict[int, str | None]:
    return dict(zip(numbers, await asyncio.gather(*map(link.chain.block_hash, numbers)), strict=True))


async def _second_opinion(link: Link, doubted: Sequence[Landed]) -> tuple[list[Landed], dict[Landed, str]]:
    """Those that are undone, and the hash for those whose block was only promised. A node may just be behind."""
    if not doubted:
        return [], {}
    link.chain.prefer_next_node()
    receipts = await asyncio.gather(*(link.chain.receipt(row.tx_hash) for row in doubted))
    undone, promised = [], {}
    for row, receipt in zip(doubted, receipts, strict=True):
        if receipt is None or receipt.block != row.block or row.block_hash not in (None, receipt.block_hash):
            undone.append(row)
        elif row.block_hash is None and receipt.block_hash:
            promised[row] = receipt.block_hash
    return undone, promised
