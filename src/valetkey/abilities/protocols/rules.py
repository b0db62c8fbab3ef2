"""Writing call rules."""

from valetkey.chains.evm.abi import Function
from valetkey.core.limits import Pin, Rule


def rule(target: str, function: Function, *pins: Pin, position: str | None = None) -> Rule:
    return Rule(target, selector_of(function), pins, position)


def selector_of(function: Function) -> int:
    return int.from_bytes(function.selector)


def argument(place: int, address: str) -> Pin:
    """Fixes an address argument. The first one is at place 0."""
    return Pin(4 + 32 * place, int(address, 16))
