"""Finding whom the account has approved. No token lists its spenders, so they come from runs and from logs."""

import asyncio

from sqlalchemy import Connection

from valetkey.engine.journal import approvals, cursors
from valetkey.engine.journal.cursors import Cursor
from valetkey.engine.link import Link


async def approved(link: Link, read_logs: bool) -> set[tuple[str, str]]:
    """Tokens and their spenders. The logs add those that were approved from another home or wallet."""
    if read_logs:
        await _read_on(link)
    return link.database.read(approvals.known, link.name)


async def _read_on(link: Link) -> None:
    chain, network = link.chain, link.network
    steth = network.protocols.get("lido", {}).get("steth")
    tokens = {token.address for token in network.tokens} | {
        t for t, _ in link.database.read(approvals.known, link.name)
    }
    # A token that is added later has a past too, so each has a cursor of its own.
    names = {token: f"{link.name}/approvals/{token}" for token in (*tokens, steth) if token and int(token, 16)}
    read = [link.database.read(cursors.get, name).final_through for name in names.values()]
    head, final_block = await asyncio.gather(chain.head(), chain.final_block())
    start = await chain.account.first_block() if None in read else 0
    if start is None or not names:
        return
    first = min(start if through is None else through + 1 for through in read)

    def store(connection: Connection) -> None:
        approvals.add(connection, link.name, pairs)
        for name, through in zip(names.values(), read, strict=True):
            cursors.put(connection, name, Cursor(max(min(covered, final_block), start - 1, through or -1)))

    while first <= head.number:
        pairs, covered = await chain.account.approvals(sorted(names), first, head.number)
        await link.database.write(store)
        if covered < first:
            # The node that answered is behind the one that gave the head. The next read takes up from here.
            return
        if covered < head.number:
            link.progress(f"Reading approvals on {link.name}: block {covered} of {head.number}")
        first = covered + 1
