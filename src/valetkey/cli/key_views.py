"""A key and a revocation, for people."""

from __future__ import annotations

from typing import TYPE_CHECKING

from valetkey.cli.layout import CAREFUL, GOOD, STRONG, View, bullets, done, fields, table, warnings
from valetkey.core.times import format_moment

if TYPE_CHECKING:
    from valetkey.wallet.reports import Gauge, KeyInfo, Revocation


def key_view(key: KeyInfo, outcome: str | None = None) -> View:
    status = (key.status.replace("_", " "), GOOD if key.status == "active" else CAREFUL)
    heading = done(outcome) if outcome else table(None, [((key.name, STRONG), key.network, status)])
    rows = [
        ("Left", [gauge_words(gauge) for gauge in (*key.caps, key.sends) if gauge]),
        ("Gas left", gauge_words(key.gas)),
        ("Status", status[0] if outcome and key.status != "active" else None),
        ("App", key.app),
        ("Public key", key.public_key),
        ("Held", "in this home" if key.held_here else "in another home"),
    ]
    return heading + bullets(key.limits) + fields(rows) + warnings(key.warnings, indent=2)


def gauge_words(gauge: Gauge) -> str:
    more = f"; {gauge.frees} frees up at {format_moment(gauge.frees_at)}" if gauge.frees_at else ""
    return f"{gauge.left} of {gauge.cap} {gauge.token or 'sends'}{more}"


def revocation_view(revoked: Revocation) -> View:
    names = ", ".join(revoked.keys)
    returned = revoked.gas_returned if revoked.gas_returned.units else None
    return (
        done(f"Revoked {names} on {revoked.network}" if names else f"No key is left on {revoked.network}")
        + fields([("Gas back", returned), ("Hash", revoked.tx_hash)])
        + warnings(revoked.warnings, indent=2)
    )
