"""Whether a key's limits leave room for a schedule, said before it is made."""

from collections.abc import Sequence

from valetkey.core.amounts import is_share
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import IntentSpec
from valetkey.core.limits import Limit, Limits, Rate
from valetkey.core.times import DAY, format_duration
from valetkey.core.tokens import Token
from valetkey.engine.denials import sends_in
from valetkey.engine.drafts import Draft
from valetkey.engine.schedules.clock import Clock
from valetkey.engine.schedules.records import Schedule

_MAY_PASS = {Limit.CAP, Limit.SEND_COUNT, Limit.GAS, Limit.NOT_STARTED, "policy"}
_PASSING_CODES = {Code.INSUFFICIENT_BALANCE, Code.SLIPPAGE_TOO_HIGH, Code.REVERT}
_LONGEST_HOLD = 1.25
"""In windows. The account frees spends that were close together all at once, a window after the last of them."""


def check(schedule: Schedule, rehearsal: Draft, limits: Limits | None, others: Sequence[Schedule]) -> list[str]:
    """Raises where it cannot work with the key as it is. Gives warnings where it may not."""
    refusal, warnings = rehearsal.refusal, []
    if refusal and not (refusal.code in _PASSING_CODES or refusal.details.get("limit") in _MAY_PASS):
        raise refusal
    if limits is None:
        raise _denial(Limit.KEY, f"The key {schedule.key} is not granted on {schedule.network}, or has been revoked.")
    # A simulation names only the first limit that it meets, and that one may pass.
    for payment in rehearsal.sketch.payments if limits.recipients else ():
        if payment.to.address not in limits.recipients:
            raise _denial(Limit.RECIPIENT, f"{payment.to} is not on the list of the key {schedule.key}.", "--to WHO")
    assert schedule.next_at and rehearsal.simulation
    clock, first = Clock(schedule.when), int(schedule.next_at.timestamp())
    warnings += _validity(schedule.key, clock, first, limits, rehearsal.simulation.timestamp)

    for address, units in schedule.spends.items():
        token, cap = rehearsal.sketch.tokens[address], limits.caps.get(address)
        if cap is None or not cap.amount:
            wanted = f'--cap "{token.amount(units * clock.most_within(DAY, first))}/24h"'
            raise _denial(Limit.NO_CAP, f"The key {schedule.key} may not spend {token.symbol}.", wanted)
        try:
            warnings += _room(schedule.key, clock, first, units, cap, token)
        except ValetkeyError as error:
            if not (clock.repeats and _varies(schedule.intent) and units <= cap.amount):
                raise
            warnings.append(f"At today's amounts it does not fit. {error.message}")
        sharing = [other for other in others if address in other.spends and other.status == "active"]
        if sharing and clock.repeats and _together([schedule, *sharing], address, cap.window, first) > cap.amount:
            warnings.append(
                f"With the key's other schedules it may need more than the cap of {token.amount(cap.amount)}."
            )
    if limits.sends:
        warnings += _room(schedule.key, clock, first, sends_in(rehearsal.sketch.calls), limits.sends, None)
    fee_token = rehearsal.sketch.network.fee_token
    if rehearsal.simulation.fee * clock.most_within(limits.gas.window, first) > limits.gas.amount:
        budget = f"{fee_token.amount(limits.gas.amount)} per {format_duration(limits.gas.window)}"
        warnings.append(f"At today's fees it may use up the key's gas budget of {budget}.")
    return [*warnings, f"If it ran now, it would not go through. {refusal.message}"] if refusal else warnings


def _validity(key: str, clock: Clock, first: int, limits: Limits, now: int) -> list[str]:
    expiry = clock.local(limits.valid_until)
    if first >= limits.valid_until:
        message = f"The key {key} expires on {expiry}, before the schedule's first time, {clock.local(first)}."
        raise _denial(Limit.EXPIRED, message, f"--expires {max(first - now, 0) // DAY + 2}d")
    warnings = []
    if first < limits.valid_from:
        message = f"The key {key} does not start until {clock.local(limits.valid_from)}."
        if not clock.repeats:
            raise _denial(Limit.NOT_STARTED, message, "--starts now")
        warnings.append(message)
    if clock.repeats:
        renewal = f"valetkey key adjust {key} --expires WHEN"
        warnings.append(f"It outlives the key {key}, which expires on {expiry}. The owner renews it with `{renewal}`.")
    return warnings


def _room(key: str, clock: Clock, first: int, each: int, rate: Rate, token: Token | None) -> list[str]:
    def shown(units: int) -> str:
        return str(token.amount(units)) if token else f"{units} send{'' if units == 1 else 's'}"

    window, needed = format_duration(rate.window), each * clock.most_within(rate.window, first)
    is_dense = clock.most_within(max(rate.window // 4, 1), first) > 1
    ample = each * clock.most_within(int(rate.window * _LONGEST_HOLD), first) if is_dense else needed
    if needed > rate.amount:
        message = f"The schedule needs {shown(needed)} per {window}, and the key {key} has {shown(rate.amount)}."
        change = f'--cap "{shown(ample)}/{window}"' if token else f'--max-sends "{ample}/{window}"'
        raise _denial(Limit.CAP if token else Limit.SEND_COUNT, message, change)
    if ample > rate.amount:
        return [f"It only just fits, so some ticks may be late or fail. {shown(ample)} per {window} is always enough."]
    return []


def _together(schedules: Sequence[Schedule], token: str, window: int, first: int) -> int:
    return sum(each.spends[token] * Clock(each.when).most_within(window, first) for each in schedules)


def _varies(intent: IntentSpec) -> bool:
    is_relative = intent.amount is not None and is_share(intent.amount)
    return is_relative or intent.exact_out or bool(intent.targets) or any(map(_varies, intent.steps))


def _denial(limit: Limit, message: str, adjust: str | None = None) -> ValetkeyError:
    return ValetkeyError(Code.POLICY_DENIED, message, limit=limit.value, adjust=adjust)
