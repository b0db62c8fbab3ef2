"""Felts, the only data that a Starknet contract takes or gives."""

from collections.abc import Iterable, Sequence
from functools import cache

from valetkey.core.addresses import keccak
from valetkey.core.calls import Invoke
from valetkey.core.errors import Code, ValetkeyError

PRIME = 2**251 + 17 * 2**192 + 1
FELT_BYTES = 32


@cache
def selector(name: str) -> int:
    """Of a function or an event."""
    return int.from_bytes(keccak(name.encode())) % 2**250


def invoke(to: str, function: str, *arguments: int) -> Invoke:
    return Invoke(to=to, data="0x" + to_bytes([selector(function), *arguments]).hex())


def to_bytes(felts: Sequence[int]) -> bytes:
    return b"".join(felt.to_bytes(FELT_BYTES) for felt in _checked(felts))


def from_bytes(data: bytes) -> list[int]:
    if not data or len(data) % FELT_BYTES:
        raise ValetkeyError(Code.INVALID_INPUT, "A Starknet call's data is a selector and felts, at 32 bytes each.")
    return [int.from_bytes(data[start : start + FELT_BYTES]) for start in range(0, len(data), FELT_BYTES)]


def to_hex(felts: Sequence[int]) -> list[str]:
    return [hex(felt) for felt in _checked(felts)]


def from_hex(texts: Iterable[str]) -> list[int]:
    return [int(text, 16) for text in texts]


def split(number: int) -> tuple[int, int]:
    """A `u256`: its low half, then its high one."""
    if not 0 <= number < 2**256:
        raise ValetkeyError(Code.INVALID_INPUT, f"{number} does not fit in 256 bits.")
    return number % 2**128, number >> 128


def join(low: int, high: int) -> int:
    return low + (high << 128)


def short_string(felt: int) -> str:
    return felt.to_bytes(FELT_BYTES).lstrip(b"\0").decode(errors="replace")


def _checked(felts: Sequence[int]) -> Sequence[int]:
    # A node may reduce a larger number, and so act on another than the one that was shown.
    if felts and not (min(felts) >= 0 and max(felts) < PRIME):
        raise ValetkeyError(Code.INVALID_INPUT, "A value in the call is outside the range of a Starknet felt.")
    return felts
