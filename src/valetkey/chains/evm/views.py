"""The account's structs, to and from the wallet's limits."""

from collections.abc import Sequence
from typing import Any

from valetkey.chains.evm.abi import NATIVE, to_address
from valetkey.core.limits import GrantedKey, Hold, Limits, Meter, Pin, Rate, Rule, Standing

METER_WORDS = 14
STANDING_WORDS = 4 + 2 * METER_WORDS


def limits_struct(limits: Limits) -> tuple[Any, ...]:
    sends = limits.sends or Rate(0, 0)
    return (
        limits.name,
        limits.valid_from,
        limits.valid_until,
        [(token, (rate.amount, rate.window)) for token, rate in limits.caps.items()],
        (sends.amount, sends.window),
        (limits.gas.amount, limits.gas.window),
        limits.recipients,
        [_rule_struct(rule) for rule in limits.rules],
    )


def granted_key(view: tuple[Any, ...]) -> GrantedKey:
    key, (name, valid_from, valid_until, caps, sends, gas, recipients, rules), cap_meters, send_meter, gas_meter = view
    limits = Limits(
        name=name,
        valid_from=valid_from,
        valid_until=valid_until,
        caps={to_address(token): Rate(*rate) for token, rate in caps},
        sends=Rate(*sends) if sends[1] else None,
        gas=Rate(*gas),
        recipients=tuple(map(to_address, recipients)),
        rules=tuple(_rule(*rule) for rule in rules),
    )
    meters = {token: _meter(_flat(meter)) for token, meter in zip(limits.caps, cap_meters, strict=True)}
    flat = [True, valid_from, valid_until, bool(recipients), *_flat(send_meter), *_flat(gas_meter)]
    return GrantedKey(to_address(key), limits, _standing(flat, meters))


def standing_from(words: Sequence[int], caps: dict[str, Sequence[int]]) -> Standing | None:
    """From the plain words of `standing` and of `meter` for each token. None unless the key is granted."""
    if len(words) != STANDING_WORDS or not words[0]:
        return None
    return _standing(words, {token: _meter(meter) for token, meter in caps.items() if meter[1]})


def _standing(words: Sequence[int], caps: dict[str, Meter]) -> Standing:
    sends, gas = _meter(words[4 : 4 + METER_WORDS]), _meter(words[4 + METER_WORDS :])
    return Standing(words[1], words[2], bool(words[3]), gas, caps, sends if sends.window else None)


def _meter(words: Sequence[int]) -> Meter:
    limit, window, unit, left, *holds = words
    held = (Hold(amount, frees_at) for amount, frees_at in zip(holds[::2], holds[1::2], strict=True) if amount)
    return Meter(limit, window, left, unit or 1, tuple(held))


def _flat(meter: tuple[Any, ...]) -> list[int]:
    return [*meter[:4], *(word for hold in meter[4] for word in hold)]


def _rule_struct(rule: Rule) -> tuple[Any, ...]:
    pins = [(pin.offset, pin.mask.to_bytes(32), pin.value.to_bytes(32)) for pin in rule.pins]
    return rule.target, rule.selector.to_bytes(4), rule.position or NATIVE, pins


def _rule(target: str, selector: bytes, position: str, pins: Sequence[tuple[int, bytes, bytes]]) -> Rule:
    pinned = tuple(Pin(offset, int.from_bytes(value), int.from_bytes(mask)) for offset, mask, value in pins)
    return Rule(
        to_address(target), int.from_bytes(selector), pinned, to_address(position) if int(position, 16) else None
    )
