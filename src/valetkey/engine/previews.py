"""Wording a preview from a simulation."""

from collections import Counter
from collections.abc import Mapping

from valetkey.abilities.sketch import Sketch
from valetkey.chains.protocol import Simulation
from valetkey.core.limits import Standing, expiry_warning
from valetkey.core.previews import CapLeft, Payment, Preview
from valetkey.core.times import format_duration, moment
from valetkey.engine.denials import sends_in

_LINES_IN_SUMMARY = 5


def preview_of(sketch: Sketch, simulation: Simulation, spends: Mapping[str, int], max_fee: int) -> Preview:
    account, fee_token, standing = sketch.chain.address, sketch.network.fee_token, simulation.standing
    key = None if sketch.actor.is_owner else sketch.run.key
    changes = {
        token: sketch.worst_change(token.address)
        if simulation.refusal
        else simulation.after[token.address, account] - simulation.before[token.address, account]
        for token in sketch.tokens.values()
    }
    payments = tuple(sketch.payments if simulation.refusal else _as_they_arrive(sketch, simulation))
    warnings = [*sketch.warnings]
    warnings += [f"The token keeps a part: {p.to} gets {p.arrives} of {p.amount}." for p in payments if p.arrives][:3]
    if standing and key and (warning := expiry_warning(key, standing, simulation.timestamp)):
        warnings.append(warning)
    preview = Preview(
        summary=_summary(sketch),
        network=sketch.network.name,
        account=account,
        key=key,
        payments=payments,
        leaves=tuple(token.amount(-units) for token, units in changes.items() if units < 0),
        arrives=tuple(token.amount(units) for token, units in changes.items() if units > 0),
        max_fee=fee_token.amount(max_fee),
        l1_fee=fee_token.amount(simulation.l1_fee) if simulation.l1_fee else None,
        key_expires_at=moment(standing.valid_until) if standing else None,
        notes=tuple(sketch.notes),
        warnings=tuple(warnings),
    )
    if simulation.refusal:
        return preview
    after = tuple(token.amount(simulation.after[token.address, account]) for token in changes)
    if standing is None:
        return preview.replace(balances_after=after, allowed_because="The owner signs, and no limit binds the owner.")
    caps = tuple(
        CapLeft(
            left=sketch.tokens[token].amount(max(meter.left - meter.charge(spends[token]), 0)),
            cap=sketch.tokens[token].amount(meter.limit),
            window=format_duration(meter.window),
        )
        for token, meter in standing.caps.items()
        if spends.get(token)
    )
    return preview.replace(
        balances_after=after,
        caps_after=caps,
        sends_left=max(standing.sends.left - sends_in(simulation.calls), 0) if standing.sends else None,
        allowed_because=_why_allowed(sketch, standing, caps),
    )


def _summary(sketch: Sketch) -> str:
    first, *later = sketch.lines[:_LINES_IN_SUMMARY] or [sketch.run.ability]
    more = len(sketch.lines) - _LINES_IN_SUMMARY
    steps = [first, *(line[:1].lower() + line[1:] for line in later)]
    return ", then ".join(steps) + (f", and {more} more" if more > 0 else "")


def _as_they_arrive(sketch: Sketch, simulation: Simulation) -> list[Payment]:
    sent: Counter[tuple[str, str]] = Counter()
    for payment in sketch.payments:
        sent[payment.amount.token.address, payment.to.address] += payment.amount.units
    payments = []
    for payment in sketch.payments:
        holding = (payment.amount.token.address, payment.to.address)
        is_measured = holding in simulation.before and payment.to.address != sketch.chain.address
        gain = simulation.after[holding] - simulation.before[holding] if is_measured else sent[holding]
        if gain < sent[holding]:
            share = max(gain, 0) * payment.amount.units // sent[holding]
            payment = payment.replace(arrives=payment.amount.with_units(share))
        payments.append(payment)
    return payments


def _why_allowed(sketch: Sketch, standing: Standing, caps: tuple[CapLeft, ...]) -> str:
    reasons = [f"it is within the cap of {cap.cap} per {cap.window}" for cap in caps]
    if sketch.payments:
        reasons.append("the recipient is on the key's list" if standing.has_recipients else "the key may pay anyone")
    if len(sketch.calls) > len(sketch.payments):
        reasons.append("the key's rules allow its calls")
    sentence = ", and ".join(reasons)
    return f"{sentence[:1].upper()}{sentence[1:]}."
