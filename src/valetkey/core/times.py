"""Durations and moments, as people write and read them. Inside the wallet both are whole seconds."""

import re
from datetime import UTC, datetime

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.text import quoted

MINUTE, HOUR, DAY = 60, 3600, 86_400
_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), MINUTE),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), HOUR),
    **dict.fromkeys(("d", "day", "days"), DAY),
    **dict.fromkeys(("w", "week", "weeks"), 7 * DAY),
}
_DURATION = re.compile(r"([0-9]{0,9}) ?([a-z]+)")


def parse_duration(text: str) -> int:
    match = _DURATION.fullmatch(text.strip().lower())
    if not match or match[2] not in _SECONDS or not int(match[1] or 1):
        raise ValetkeyError(
            Code.INVALID_INPUT, f"{quoted(text)} is not a length of time.", 'Write it like "30m", "24h" or "7d".'
        )
    return int(match[1] or 1) * _SECONDS[match[2]]


def parse_moment(text: str, after: int) -> int:
    """A duration counted from `after`, or an ISO 8601 date or time, which is local unless it names a zone."""
    if _DURATION.fullmatch(text.strip().lower()):
        return after + parse_duration(text)
    try:
        return int(datetime.fromisoformat(text.strip()).timestamp())
    except (ValueError, OverflowError):
        raise ValetkeyError(
            Code.INVALID_INPUT, f"{quoted(text)} is not a time.", 'Write it like "7d" or "2030-01-31T09:00Z".'
        ) from None


def format_duration(seconds: int) -> str:
    """Exact, and in the form that `parse_duration` reads."""
    if seconds > DAY and seconds % DAY == 0:
        return f"{seconds // DAY}d"
    size, unit = next((size, unit) for size, unit in ((HOUR, "h"), (MINUTE, "m"), (1, "s")) if seconds % size == 0)
    return f"{seconds // size}{unit}"


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def format_moment(when: datetime) -> str:
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
