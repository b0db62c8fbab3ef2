"""Numbers in digits, English words and Chinese numerals, as exact decimal text."""

import re
from decimal import Context, Decimal

from valetkey.core.amounts import parse_number
from valetkey.language.refusals import refuse
from valetkey.language.words import Cursor, Kind, Word

_DIGITS = {
    char: value
    for value, chars in enumerate(("零〇", "一壹", "二两贰", "三叁", "四肆", "五伍", "六陆", "七柒", "八捌", "九玖"))
    for char in chars
}
_PLACES = {"十": 1, "拾": 1, "百": 2, "佰": 2, "千": 3, "仟": 3, "万": 4, "亿": 8}
_DIGIT, _PLACE = "".join(_DIGITS), "".join(_PLACES)
CHINESE_NUMERALS = _DIGIT + _PLACE
# "九点五" is 9.5, but "九点五十" and "九点五分" are times.
CHINESE_NUMBER = re.compile(
    rf"[{CHINESE_NUMERALS}]++(?:点[{_DIGIT}]++(?![十分刻])[万亿]?)?"
    rf"|[0-9]++(?:\.[0-9]++)?(?:[百千万亿]++(?!分之)[0-9]*+)++"
)
_PARTS = re.compile(r"[0-9.]+|.")
_EXACT = Context(prec=400)


def shifted(number: str, places: int) -> str:
    """The number times a power of ten."""
    return parse_number(f"{Decimal(number).scaleb(places, _EXACT):f}")


def added(first: str, second: str) -> str:
    return parse_number(f"{_EXACT.add(Decimal(first), Decimal(second)):f}")


def chinese_number(text: str) -> str:
    whole, point, fraction = text.partition("点")
    number = _chinese_whole(whole) if len(text) < 40 else None
    if number is None:
        raise refuse("vague", text)
    if point:
        decimals = "".join(str(_DIGITS[char]) for char in fraction if char in _DIGITS)
        return shifted(f"{number}.{decimals}", _PLACES.get(fraction[-1], 0))
    return number


def _chinese_whole(text: str) -> str | None:
    """None for what is no single number, such as "两三" (two or three) or "百" (a hundred or so)."""
    groups: list[tuple[str, int]] = []
    digit: str | None = None
    after_zero = False
    for part in _PARTS.findall(text):
        if part not in _PLACES:
            if digit is not None:
                return None
            if _DIGITS.get(part) == 0:
                after_zero = True
            else:
                digit = str(_DIGITS.get(part, part))
            continue
        place = _PLACES[part]
        if digit is None and place == 1:
            digit = "1"
        # 万 and 亿 multiply all the smaller groups before them.
        lower = [group for group in groups if group[1] < place] if place >= 4 else []
        groups = groups[: len(groups) - len(lower)] + [(value, power + place) for value, power in lower]
        if digit is not None:
            groups.append((digit, place))
        elif not lower:
            return None
        digit, after_zero = None, False
    if digit is not None:
        # In speech the last place is left out: "一百五" is 150, and "一百零五" is 105.
        clipped = bool(groups) and not after_zero and len(digit) == 1
        groups.append((digit, _PLACES[text[-2]] - 1 if clipped else 0))
    total, ceiling = "0", None
    for value, power in groups:
        size = shifted(value, power)
        if ceiling is not None and Decimal(size) >= 10**ceiling:
            return None
        total, ceiling = added(total, size), power
    return total


def read_number(cursor: Cursor) -> str:
    """From a number, or the "a" of "a hundred", to the last word that belongs to it."""
    first = cursor.next()
    number: str = first.value if first.kind == Kind.NUMBER else "1"
    following = cursor.peek()
    if following.kind == Kind.ASSET:
        return number
    if following.text in ("m", "M") and following.start == first.end and cursor.peek(1).kind == Kind.ASSET:
        cursor.next()
        return shifted(number, 6)
    if following.kind == Kind.SCALE:
        number = _read_scales(cursor, number)
    if cursor.take(Kind.POINT):
        decimals = ""
        while _is_spelt(cursor.peek()) and len(cursor.peek().value) == 1:
            decimals += cursor.next().value
        if not decimals or "." in number:
            raise refuse("vague", f"{number} point")
        number = parse_number(f"{number}.{decimals}")
        if scale := cursor.take(Kind.SCALE):
            number = shifted(number, scale.value)
    elif cursor.peek().value == "and" and cursor.peek(1).text.lower() == "a half" and following.kind != Kind.SCALE:
        cursor.at += 2
        number = added(number, "0.5")
    return number


def _is_spelt(word: Word) -> bool:
    return word.kind == Kind.NUMBER and word.text.isascii() and word.text[0].isalpha()


def _read_scales(cursor: Cursor, group: str) -> str:
    total, ceiling = "0", 12
    while scale := cursor.take(Kind.SCALE):
        if scale.value >= ceiling or group == "0" or (scale.value == 2 and Decimal(group) >= 100):
            raise refuse("vague", scale.text)
        group = shifted(group, scale.value)
        if scale.value > 2:
            total, group, ceiling = added(total, group), "0", scale.value
        joined = cursor.peek().value == "and"
        if _is_spelt(cursor.peek(joined)):
            cursor.at += joined
            group = added(group, cursor.next().value)
    return added(total, group)
