"""Reads slippage, a deadline or a gas limit, with the number on either side of the word."""

from valetkey.language.money import read_percent
from valetkey.language.numerals import read_number
from valetkey.language.refusals import ask
from valetkey.language.timing import read_span, seconds_in
from valetkey.language.words import Cursor, Kind, Phrase

CONSTRAINT_WORDS = frozenset((Kind.SLIPPAGE, Kind.DEADLINE, Kind.WITHIN, Kind.GAS))
_LEAST_GAS = 21_000


def read_constraint(cursor: Cursor) -> Phrase | None:
    """None, with the cursor where it was, if the next words are about something else."""
    start = cursor.at
    for read in (_read_slippage, _read_deadline, _read_gas):
        _skip_bounds(cursor)
        if phrase := read(cursor):
            return phrase
        cursor.at = start
    return None


def _skip_bounds(cursor: Cursor) -> None:
    for _ in range(3):
        if not (cursor.take(Kind.LIMIT) or cursor.take(Kind.ALL, "max") or cursor.take(Kind.OF)):
            return


def _skip_links(cursor: Cursor) -> None:
    _skip_bounds(cursor)
    cursor.skip(Kind.IS)
    cursor.take(Kind.MARKER, "to", "at", "into", "in", "on")
    cursor.take(Kind.WITHIN, "ahead")
    _skip_bounds(cursor)


def _read_slippage(cursor: Cursor) -> Phrase | None:
    if word := cursor.take(Kind.SLIPPAGE):
        _skip_links(cursor)
        percent = read_percent(cursor)
        if percent is None:
            number = cursor.take(Kind.NUMBER)
            # With no unit, 0.01 may be a fraction and 50 may be basis points.
            if not number or not 0.1 <= float(number.value) <= 5 or cursor.peek().kind in (Kind.ASSET, Kind.COUNTER):
                raise ask("How much slippage, in percent?", 'Write it like "slippage 0.5%".')
            percent = number.value
        cursor.take(Kind.WITHIN, "behind")
    else:
        cursor.take(Kind.WITHIN, "ahead")
        if (percent := read_percent(cursor)) is None:
            return None
        cursor.take(Kind.WITHIN, "behind")
        _skip_bounds(cursor)
        if not (word := cursor.take(Kind.SLIPPAGE)):
            return None
    if cursor.peek(1).kind in (Kind.END, Kind.BREAK):
        _skip_bounds(cursor)
    return Phrase(Kind.SLIPPAGE, float(percent), None, word.text)


def _read_deadline(cursor: Cursor) -> Phrase | None:
    if word := cursor.take(Kind.DEADLINE) or cursor.take(Kind.WITHIN, "ahead"):
        _skip_links(cursor)
        span = read_span(cursor)
        cursor.take(Kind.LATER, "behind")
        cursor.take(Kind.WITHIN, "behind")
    elif span := read_span(cursor):
        word = cursor.take(Kind.DEADLINE) or cursor.take(Kind.WITHIN, "behind")
    return Phrase(Kind.DEADLINE, seconds_in(span), None, word.text) if span and word else None


def _read_gas(cursor: Cursor) -> Phrase | None:
    if word := cursor.take(Kind.GAS):
        _skip_links(cursor)
    units = read_number(cursor) if cursor.peek().kind == Kind.NUMBER else ""
    if not (word := word or (cursor.take(Kind.GAS) if units else None)):
        return None
    if not units.isdigit() or int(units) < _LEAST_GAS or cursor.peek().kind == Kind.ASSET:
        raise ask("How many units of gas at most?", 'Write it like "gas limit 200000".')
    return Phrase(Kind.GAS, int(units), None, word.text)
