"""Finding the payments, of any payout or of none, that went to the same recipient under the same reference."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from sqlalchemy import Connection, bindparam, or_, select

from valetkey.core.row_ids import STEM_LENGTH
from valetkey.engine.journal.schema import claims

_WIDTH = 50
_CLAIMS = select(claims.c.payment_id, claims.c.run_id)
_QUERIES = {
    count: _CLAIMS.where(
        or_(*(claims.c.payment_id.between(bindparam(f"from{n}"), bindparam(f"to{n}")) for n in range(count)))
    )
    for count in (1, _WIDTH)
}


def claims_like(connection: Connection, payment_ids: Collection[str]) -> dict[str, dict[str, str]]:
    """By the first half of an id: each claimed id that starts so, with the id of its run."""
    stems = list({one[:STEM_LENGTH] for one in payment_ids})
    width = 1 if len(stems) == 1 else _WIDTH
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for start in range(0, len(stems), width):
        values = {}
        # A short page is filled up with its last stem, so that one compiled statement serves all.
        for n in range(width):
            stem = stems[min(start + n, len(stems) - 1)]
            values[f"from{n}"], values[f"to{n}"] = stem, stem + "f" * (STEM_LENGTH - 2)
        for payment_id, run_id in connection.execute(_QUERIES[width], values).all():
            found[payment_id[:STEM_LENGTH]][payment_id] = run_id
    return dict(found)


def stands_alone(claims: Mapping[str, str], single: str) -> bool:
    """Whether a single payment has that id among `claims`, and no payout has counted it as one of its rows."""
    return single in claims and sum(run_id == claims[single] for run_id in claims.values()) == 1
