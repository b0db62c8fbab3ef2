"""The account's structs, to and from the wallet's limits. A list is its length and then its items."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from valetkey.chains.starknet.felts import FELT_BYTES, join, short_string, split
from valetkey.core.addresses import starknet_address
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import GrantedKey, Hold, Limits, Meter, Pin, Rate, Rule, Standing

HOUR = 3600
_SOME = 0
"""How Cairo starts an `Option` that has a value."""


def limits_felts(limits: Limits) -> list[int]:
    name, sends = limits.name.encode(), limits.sends or Rate(0, 0)
    if len(name) >= FELT_BYTES:
        raise ValetkeyError(Code.INVALID_INPUT, "A key's name has at most 31 bytes.")
    felts = [int.from_bytes(name), limits.valid_from, limits.valid_until, len(limits.caps)]
    for token, rate in limits.caps.items():
        felts += [int(token, 16), *_rate_felts(rate)]
    felts += [*_rate_felts(sends), *_rate_felts(limits.gas), len(limits.recipients)]
    felts += [*(int(recipient, 16) for recipient in limits.recipients), len(limits.rules)]
    for rule in limits.rules:
        felts += [int(rule.target, 16), rule.selector, int(rule.position or "0", 16), len(rule.pins)]
        for pin in rule.pins:
            felts += [_argument_at(pin.offset), *split(pin.mask), *split(pin.value)]
    return felts


def granted_key(public_key: int, answer: Sequence[int]) -> GrantedKey | None:
    felts = iter(answer)
    if next(felts) != _SOME:
        return None
    limits = _limits(felts)
    return GrantedKey(starknet_address(public_key), limits, _standing(felts, list(limits.caps)))


def standing_from(answer: Sequence[int], tokens: Sequence[str]) -> Standing | None:
    felts = iter(answer)
    return _standing(felts, tokens) if next(felts) == _SOME else None


def _rate_felts(rate: Rate) -> tuple[int, int]:
    if rate.amount >= 2**128 or rate.window >= 2**32:
        raise ValetkeyError(Code.INVALID_INPUT, "A limit is larger than the account can count.")
    return rate.amount, rate.window


def _argument_at(offset: int) -> int:
    """An `Invoke`'s data starts with the selector."""
    place, rest = divmod(offset, FELT_BYTES)
    if rest or place < 1:
        raise ValetkeyError(Code.INVALID_INPUT, "On Starknet a rule can pin only whole felts of a call's arguments.")
    return place - 1


def _limits(felts: Iterator[int]) -> Limits:
    name, valid_from, valid_until = islice(felts, 3)
    caps = {starknet_address(next(felts)): Rate(*islice(felts, 2)) for _ in range(next(felts))}
    sends, gas = Rate(*islice(felts, 2)), Rate(*islice(felts, 2))
    recipients = tuple(map(starknet_address, islice(felts, next(felts))))
    rules = tuple(_rule(felts) for _ in range(next(felts)))
    return Limits(
        short_string(name), valid_from, valid_until, gas, caps, sends if sends.window else None, recipients, rules
    )


def _rule(felts: Iterator[int]) -> Rule:
    target, function, position, count = islice(felts, 4)
    pins = tuple(
        Pin(offset=(next(felts) + 1) * FELT_BYTES, mask=join(*islice(felts, 2)), value=join(*islice(felts, 2)))
        for _ in range(count)
    )
    return Rule(starknet_address(target), function, pins, starknet_address(position) if position else None)


def _standing(felts: Iterator[int], tokens: Sequence[str]) -> Standing:
    valid_from, valid_until, has_recipients = islice(felts, 3)
    sends, gas = _meter(felts), _meter(felts)
    caps = dict(zip(tokens, [_meter(felts) for _ in range(next(felts))], strict=True))
    # Validation, which charges fees, sees the time rounded down to the hour.
    gas = replace(gas, holds=tuple(Hold(hold.amount, -(-hold.frees_at // HOUR) * HOUR) for hold in gas.holds))
    capped = {token: meter for token, meter in caps.items() if meter.window}
    return Standing(valid_from, valid_until, bool(has_recipients), gas, capped, sends if sends.window else None)


def _meter(felts: Iterator[int]) -> Meter:
    limit, window, left, count = islice(felts, 4)
    holds = [Hold(*islice(felts, 2)) for _ in range(count)]
    return Meter(limit, window, left, holds=tuple(sorted(holds, key=lambda hold: hold.frees_at)))
