"""Each token and spender that the account is known to have approved, whether or not the allowance still stands."""

from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, insert, select

from valetkey.engine.journal.schema import approvals

_ALL = select(approvals.c.token, approvals.c.spender).where(approvals.c.network == bindparam("network"))


def known(connection: Connection, network: str) -> set[tuple[str, str]]:
    return {(token, spender) for token, spender in connection.execute(_ALL, {"network": network})}


def add(connection: Connection, network: str, pairs: Iterable[tuple[str, str]]) -> None:
    if new := (given := set(pairs)) and given - known(connection, network):
        connection.execute(insert(approvals), [{"network": network, "token": t, "spender": s} for t, s in new])
