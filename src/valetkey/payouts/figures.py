"""Amounts as spreadsheets write them, in any locale."""

import re
import unicodedata
from collections.abc import Iterable

from valetkey.core.amounts import parse_number
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.text import quoted

SCIENTIFIC = re.compile(r"[0-9](?:[.,][0-9]+)?[eE][+-][0-9]+")
_WITH_SYMBOL = re.compile(r"(.*[0-9])\s+([^\W\d][\w.]{0,19})")
_SPACED = re.compile(r"[1-9][0-9]{0,2}(?:[ '’][0-9]{3})+(?:[.,][0-9]+)?")
_DOT_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:(?:\.[0-9]{3})+,[0-9]+|(?:\.[0-9]{3}){2,})")
_ONE_COMMA = re.compile(r"[0-9]+,[0-9]+")
_TWO_WAYS = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")
_DECIMAL_MARK = re.compile(r"([.,])(?:[0-9]{1,2}|[0-9]{4,})$|^0([.,])|[.,][0-9]{3}([.,])[0-9]{3}$")
_LONGEST = 200


def split_symbol(cell: str) -> tuple[str, str | None]:
    """The figure and the token of a cell like "5 USDC"."""
    both = _WITH_SYMBOL.fullmatch(cell) if len(cell) <= _LONGEST else None
    return (both[1], both[2]) if both else (cell, None)


def dot_may_group(cells: Iterable[str], delimiter: str) -> bool:
    """Whether "1.500" could be fifteen hundred. Spreadsheets that write a decimal comma separate with semicolons."""
    marks = set()
    for cell in cells:
        figure = split_symbol(cell)[0][:_LONGEST]
        if _DOT_GROUPED.fullmatch(figure):
            return True
        if (found := _DECIMAL_MARK.search(figure)) and not found[3]:
            marks.add(found[1] or found[2])
    return "," in marks or (delimiter == ";" and not marks)


def read_figure(cell: str, dot_groups: bool) -> str:
    """In the one spelling of `parse_number`."""
    figure = cell.replace("\xa0", " ").replace("\u202f", " ").removeprefix("+")
    if not figure:
        raise _refusal("It has no amount.")
    if SCIENTIFIC.fullmatch(figure):
        raise _refusal(f"{quoted(cell)} is in scientific notation, which may have rounded it. Write every digit.")
    if figure[0] in "-−(" or figure[-1] == "-":
        raise _refusal(f"{quoted(cell)} is not above zero.")
    if any(unicodedata.category(end) == "Sc" for end in (figure[0], figure[-1])):
        raise _refusal(f"{quoted(cell)} is in a currency. Write the number of tokens, with no sign.")
    if (mark := _TWO_WAYS.fullmatch(figure)) and (mark[1] == "," or dot_groups):
        whole, decimal = figure.replace(mark[1], ""), parse_number(figure.replace(",", "."))
        clear = decimal + "0" if dot_groups and _TWO_WAYS.fullmatch(decimal) else decimal
        raise _refusal(f"Does {quoted(cell)} mean {whole} or {decimal}? Write {whole} or {clear}.")
    if _SPACED.fullmatch(figure):
        figure = re.sub(r"[ '’]", "", figure).replace(",", ".")
    elif _DOT_GROUPED.fullmatch(figure) or _ONE_COMMA.fullmatch(figure):
        figure = figure.replace(".", "").replace(",", ".")
    if (number := parse_number(figure)) == "0":
        raise _refusal("Its amount is zero. Remove the row.")
    return number


def _refusal(message: str) -> ValetkeyError:
    return ValetkeyError(Code.INVALID_INPUT, message)
