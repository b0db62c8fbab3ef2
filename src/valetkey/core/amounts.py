"""The one conversion between what people write and a token's units. Integers only."""

import re

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.text import quoted

MAX_UNITS = 2**256 - 1
ALL = "all"
RECEIVED = "received"
"""In a batch: the least that the step before is sure to bring."""

_PLAIN = re.compile(r"([0-9]{0,80})(?:\.([0-9]{1,80}))?")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:(?:,[0-9]{3}){1,20}\.[0-9]{1,80}|(?:,[0-9]{3}){2,20})")
_ONE_COMMA = re.compile(r"([0-9]{1,80}),([0-9]{1,80})")
_PERCENT_DECIMALS = 4


def parse_number(text: str) -> str:
    """A decimal number in its shortest form: "2,450.750" gives "2450.75". Asks when a comma could mean two things."""
    number = text.strip()
    if _GROUPED.fullmatch(number):
        number = number.replace(",", "")
    elif comma := _ONE_COMMA.fullmatch(number):
        decimal = parse_number(f"{comma[1]}.{comma[2]}")
        readings = f"{int(comma[1] + comma[2])} or {decimal}" if len(comma[2]) == 3 else decimal
        raise ValetkeyError(
            Code.AMBIGUOUS_INTENT, f"Does {quoted(number)} mean {readings}?", "Write the amount with no comma."
        )
    if not number or not (plain := _PLAIN.fullmatch(number)):
        raise ValetkeyError(Code.INVALID_INTENT, f"{quoted(text)} is not an amount.", 'Write it like "2" or "0.25".')
    whole, fraction = plain[1].lstrip("0") or "0", (plain[2] or "").rstrip("0")
    return f"{whole}.{fraction}" if fraction else whole


def parse_amount(text: str) -> str:
    """An intent's amount in its one spelling: a number above zero, a percentage, "all" or "received"."""
    amount = text.strip().lower()
    if amount in (ALL, RECEIVED):
        return amount
    if amount.endswith("%"):
        percent = parse_number(amount[:-1])
        if not 0 < to_units(percent, _PERCENT_DECIMALS, "A percentage") <= 100 * 10**_PERCENT_DECIMALS:
            raise ValetkeyError(Code.INVALID_INTENT, f"{percent}% is not above 0% and at most 100%.")
        return f"{percent}%"
    return parse_number(amount)


def is_share(amount: str) -> bool:
    """Whether the amount depends on a balance."""
    return amount == ALL or amount.endswith("%")


def share_of(balance_units: int, share: str) -> int:
    """ "all" or a percentage of a balance, rounded down."""
    if share == ALL:
        return balance_units
    whole: int = 100 * 10**_PERCENT_DECIMALS
    return balance_units * to_units(share[:-1], _PERCENT_DECIMALS, "A percentage") // whole


def to_units(amount: str, decimals: int, symbol: str) -> int:
    whole, _, fraction = parse_number(amount).partition(".")
    if len(fraction) > decimals:
        raise ValetkeyError(
            Code.INVALID_INTENT,
            f"{symbol} has {decimals} decimals, and {amount} has {len(fraction)}.",
            "Amounts are never rounded: write fewer decimals.",
        )
    units = int(whole + fraction.ljust(decimals, "0"))
    if units > MAX_UNITS:
        raise ValetkeyError(Code.INVALID_INTENT, f"{quoted(amount)} is more {symbol} than can exist.")
    return units


def from_units(units: int, decimals: int) -> str:
    whole, fraction = divmod(units, 10**decimals)
    return f"{whole}.{fraction:0{decimals}d}".rstrip("0") if fraction else str(whole)


def round_up(units: int) -> int:
    """To two significant digits, for an amount that is only suggested."""
    step: int = 10 ** max(len(str(units)) - 2, 0)
    return -(-units // step) * step
