"""Addresses in their one spelling, which is how they are compared, stored and shown."""

import re
from functools import lru_cache
from typing import Literal

from sha3 import keccak_256

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.text import quoted

Family = Literal["evm", "starknet"]

_HEX = re.compile(r"0[xX]([0-9a-fA-F]+)")
_EVM_DIGITS = 40
_STARKNET_DIGITS = 64
# Starknet addresses are hashes, so even without their leading zeros they are far longer than an EVM address.
_STARKNET_LEAST_DIGITS = 50


def keccak(data: bytes) -> bytes:
    digest: bytes = keccak_256(data).digest()
    return digest


def looks_like_address(text: str) -> bool:
    return text[:2].lower() == "0x"


def family_of(address: str) -> Family:
    return "starknet" if len(address.strip()) >= 2 + _STARKNET_LEAST_DIGITS else "evm"


@lru_cache(maxsize=16_384)
def evm_address(number: int) -> str:
    """With its EIP-55 checksum."""
    digits = f"{number:040x}"
    return "0x" + _with_checksum(digits, keccak(digits.encode()))


def starknet_address(number: int) -> str:
    return f"0x{number:064x}"


def parse_address(text: str, family: Family) -> str:
    if not (match := _HEX.fullmatch(text.strip())):
        raise _refusal(text, "it must be 0x and then only hexadecimal digits")
    digits = match[1]
    number = int(digits[:_STARKNET_DIGITS], 16)
    if family == "evm":
        if len(digits) != _EVM_DIGITS:
            raise _refusal(text, f"it has {len(digits)} digits, and an address on this network has {_EVM_DIGITS}")
        address = evm_address(number)
        checksummed = address[2:]
    else:
        if len(digits) == _EVM_DIGITS:
            raise _refusal(text, "it is an EVM address, and this network is Starknet")
        if not _STARKNET_LEAST_DIGITS <= len(digits) <= _STARKNET_DIGITS or number >= 2**251:
            raise _refusal(text, "it is outside the range of Starknet addresses")
        address = starknet_address(number)
        digest = keccak(number.to_bytes(max(1, (number.bit_length() + 7) // 8)))
        checksummed = _with_checksum(address[2:], digest)[-len(digits) :]
    if digits not in (checksummed, digits.lower(), digits.upper()):
        raise _refusal(text, "its checksum is wrong, so a digit may be mistyped")
    return address


def silhouette(address: str) -> str:
    """The digits that people check at a glance, and that address poisoning copies."""
    digits = address[2:].lower()
    return digits[:4] + digits[-4:] if len(digits) == _EVM_DIGITS else digits.lstrip("0")[:3] + digits[-4:]


def _with_checksum(digits: str, digest: bytes) -> str:
    return "".join(digit.upper() if mark >= "8" else digit for digit, mark in zip(digits, digest.hex(), strict=False))


def _refusal(text: str, reason: str) -> ValetkeyError:
    # Sixty-four digits may be a private key that was pasted by mistake.
    shown = "That" if len(text.strip()) >= _STARKNET_DIGITS else quoted(text)
    return ValetkeyError(Code.INVALID_INTENT, f"{shown} is not a usable address: {reason}.", "Copy it again, whole.")
