"""Storing signed transactions, and the nonces that they hold."""

import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, delete, func, insert, select, union_all, update

from valetkey.chains.protocol import Actor, Signed, Unsigned
from valetkey.engine.journal.prepared import Prepared
from valetkey.engine.journal.schema import attempts, senders


class Status(StrEnum):
    PENDING = "pending"
    REFUSED = "refused"
    """Nodes take neither it nor its cancel. It could still land, but the next run may try for its nonce."""
    TAKEN = "taken"
    """Its nonce is used, by nothing that this journal signed."""
    LANDED = "landed"
    BEATEN = "beaten"
    """Another attempt at the same nonce landed."""
    CLOSED = "closed"
    """Its nonce is used in a final block."""


UNMINED = (Status.PENDING, Status.REFUSED, Status.TAKEN)


class Sender(NamedTuple):
    chain_id: str
    sender: str


@dataclass(slots=True)
class Attempt:
    nonce: int
    ordinal: int
    run_id: str | None
    """None for one that only fills a gap."""
    actor: Actor
    unsigned: Unsigned
    signed: Signed
    usage: dict[str, int] = field(default_factory=dict)
    """What it would use up, by the name of each balance and limit."""
    cancels: str | None = None
    """Why the run is given up, if this attempt does nothing but use the nonce."""
    status: Status = Status.PENDING
    since: float = field(default_factory=time.time)
    block: int | None = None
    block_hash: str | None = None


Slot = list[Attempt]
"""The attempts at one nonce, oldest first."""


class InFlight(NamedTuple):
    sender: str
    nonce: int
    status: str
    block: int | None
    usage: str


class Landed(NamedTuple):
    sender: str
    nonce: int
    tx_hash: str
    since: float
    block: int
    block_hash: str | None


_OF_CHAIN = attempts.c.chain_id == bindparam("chain_id")
_OF_SENDER = (_OF_CHAIN, attempts.c.sender == bindparam("sender"))
_INSERT = Prepared(insert(attempts))
_UPDATE = Prepared(update(attempts).where(attempts.c.tx_hash == bindparam("hash")))
_LAST_NONCE = select(func.max(attempts.c.nonce)).where(*_OF_SENDER).scalar_subquery()
_NOTICED = select(senders.c.next_nonce).filter_by(chain_id=bindparam("chain_id"), sender=bindparam("sender"))
_NONCES = Prepared(select(_LAST_NONCE, _NOTICED.scalar_subquery()))
_USAGE = select(attempts.c.sender, attempts.c.nonce, attempts.c.status, attempts.c.block, attempts.c.usage)
_IN_FLIGHT = Prepared(
    union_all(
        _USAGE.where(_OF_CHAIN, attempts.c.status == Status.PENDING.value),
        _USAGE.where(_OF_CHAIN, attempts.c.status == Status.REFUSED.value),
        *(
            _USAGE.where(_OF_CHAIN, attempts.c.status == status.value, attempts.c.block > bindparam("block"))
            for status in (Status.TAKEN, Status.LANDED, Status.CLOSED)
        ),
    )
)
_LAST_BLOCK = Prepared(select(func.max(attempts.c.block)).where(_OF_CHAIN, attempts.c.status == Status.LANDED.value))
_BETWEEN = (*_OF_SENDER, attempts.c.nonce.between(bindparam("first"), bindparam("last")))
_SLOTS = select(attempts).where(*_BETWEEN, attempts.c.status != Status.CLOSED.value)
_STATES = Prepared(_SLOTS.with_only_columns(attempts.c.tx_hash, attempts.c.nonce, attempts.c.status))
_NEXT_ORDINAL = select(func.coalesce(func.max(attempts.c.ordinal) + 1, 0)).where(*_BETWEEN)
_WITH_STATUS = attempts.c.status.in_(bindparam("statuses", expanding=True))
# Concatenation keeps the planner on the index by status: the one by sender would walk the whole history.
_BY_STATUS = select(attempts).where(_OF_CHAIN, _WITH_STATUS, attempts.c.sender + "" == bindparam("sender"))


def add(connection: Connection, lane: Sender, new: Sequence[Attempt]) -> None:
    rows = [
        {
            **lane._asdict(),
            "tx_hash": attempt.signed.tx_hash,
            "nonce": attempt.nonce,
            "ordinal": attempt.ordinal,
            "run_id": attempt.run_id,
            "public_key": attempt.actor.public_key,
            "is_owner": attempt.actor.is_owner,
            "cancels": attempt.cancels,
            "unsigned": json.dumps(attempt.unsigned),
            "raw": attempt.signed.raw,
            "usage": json.dumps(attempt.usage),
            **_standing(attempt),
        }
        for attempt in new
    ]
    _INSERT.write(connection, rows)


def with_status(slot: Slot, status: Status, block: int | None = None, block_hash: str | None = None) -> Slot:
    for attempt in slot:
        attempt.status, attempt.block, attempt.block_hash, attempt.since = status, block, block_hash, time.time()
    return slot


def save(connection: Connection, changed: Iterable[Attempt]) -> None:
    _UPDATE.write(connection, [{"hash": attempt.signed.tx_hash, **_standing(attempt)} for attempt in changed])


def unmined(connection: Connection, lane: Sender) -> list[Slot]:
    """By nonce."""
    rows = connection.execute(_BY_STATUS, {**lane._asdict(), "statuses": [status.value for status in UNMINED]})
    ordered = sorted(map(_attempt, rows), key=lambda attempt: (attempt.nonce, attempt.ordinal))
    return [list(slot) for _, slot in groupby(ordered, key=lambda attempt: attempt.nonce)]


def slot_at(connection: Connection, lane: Sender, nonce: int) -> Slot:
    rows = connection.execute(_SLOTS, {**lane._asdict(), "first": nonce, "last": nonce})
    return sorted(map(_attempt, rows), key=lambda attempt: attempt.ordinal)


def next_ordinal(connection: Connection, lane: Sender, nonce: int) -> int:
    return int(connection.execute(_NEXT_ORDINAL, {**lane._asdict(), "first": nonce, "last": nonce}).scalar_one())


def unchanged(connection: Connection, lane: Sender, seen: Sequence[Slot]) -> set[int]:
    """The nonces of those slots that no other task or process has touched since they were read."""
    nonces = [slot[0].nonce for slot in seen]
    stored: dict[int, dict[str, str]] = {}
    for tx_hash, nonce, status in _STATES.rows(connection, **lane._asdict(), first=min(nonces), last=max(nonces)):
        stored.setdefault(nonce, {})[tx_hash] = status
    return {
        slot[0].nonce
        for slot in seen
        if stored.get(slot[0].nonce) == {attempt.signed.tx_hash: attempt.status for attempt in slot}
    }


def in_flight(connection: Connection, chain_id: str, after_block: int) -> list[InFlight]:
    """Every sender's attempts that a simulation at `after_block` did not see."""
    return [InFlight(*row) for row in _IN_FLIGHT.rows(connection, chain_id=chain_id, block=after_block)]


def landed(connection: Connection, chain_id: str) -> list[Landed]:
    """Every sender's mined attempts that are not yet final, oldest first."""
    query = select(*(attempts.c[name] for name in Landed._fields)).order_by(attempts.c.block)
    rows = connection.execute(query.where(_OF_CHAIN, attempts.c.status == Status.LANDED.value), {"chain_id": chain_id})
    return [Landed(*row) for row in rows]


def close(connection: Connection, lane: Sender, nonces: Sequence[int]) -> list[str]:
    """Gives the runs that had an attempt at those nonces."""
    query = update(attempts).filter_by(**lane._asdict()).values(status=Status.CLOSED.value).returning(attempts.c.run_id)
    pages = (query.where(attempts.c.nonce.in_(nonces[start : start + 500])) for start in range(0, len(nonces), 500))
    return list({run_id for page in pages for run_id in connection.execute(page).scalars() if run_id})


def last_block(connection: Connection, chain_id: str) -> int:
    """The newest block that a receipt is known from, among those that are not yet final."""
    return _LAST_BLOCK.rows(connection, chain_id=chain_id)[0][0] or 0


def next_nonces(connection: Connection, lane: Sender) -> tuple[int, int]:
    """After the last one signed here, and after the last one that is known to have been used from outside."""
    ((last, noticed),) = _NONCES.rows(connection, **lane._asdict())
    return 0 if last is None else last + 1, noticed or 0


def notice_nonce(connection: Connection, lane: Sender, next_nonce: int) -> None:
    connection.execute(delete(senders).filter_by(**lane._asdict()))
    connection.execute(insert(senders), {**lane._asdict(), "next_nonce": next_nonce})


def forget_noticed(connection: Connection, chain_id: str) -> None:
    connection.execute(delete(senders).filter_by(chain_id=chain_id))


def unmined_senders(connection: Connection, chain_id: str) -> list[str]:
    query = select(attempts.c.sender + "").distinct().where(_OF_CHAIN, _WITH_STATUS)
    values = {"chain_id": chain_id, "statuses": [status.value for status in UNMINED]}
    return list(connection.execute(query, values).scalars())


def find(connection: Connection, tx_hash: str) -> tuple[Sender, Attempt] | None:
    row = connection.execute(select(attempts).where(attempts.c.tx_hash == tx_hash)).first()
    return (Sender(row.chain_id, row.sender), _attempt(row)) if row else None


def known(connection: Connection, tx_hashes: Sequence[str]) -> set[str]:
    query = select(attempts.c.tx_hash).where(attempts.c.tx_hash.in_(bindparam("hashes", expanding=True)))
    pages = ({"hashes": tx_hashes[start : start + 500]} for start in range(0, len(tx_hashes), 500))
    return {tx_hash for page in pages for tx_hash in connection.execute(query, page).scalars()}


def _standing(attempt: Attempt) -> dict[str, Any]:
    return {
        "status": attempt.status.value,
        "since": attempt.since,
        "block": attempt.block,
        "block_hash": attempt.block_hash,
    }


def _attempt(row: Row[Any]) -> Attempt:
    return Attempt(
        nonce=row.nonce,
        ordinal=row.ordinal,
        run_id=row.run_id,
        actor=Actor(row.public_key, row.is_owner),
        unsigned=json.loads(row.unsigned),
        signed=Signed(row.tx_hash, row.raw),
        usage=json.loads(row.usage),
        cancels=row.cancels,
        status=Status(row.status),
        since=row.since,
        block=row.block,
        block_hash=row.block_hash,
    )
