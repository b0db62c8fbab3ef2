"""When a schedule's ticks are. Times are Unix seconds."""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import count, takewhile
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import When
from valetkey.core.text import quoted
from valetkey.core.times import DAY, MINUTE, moment, parse_duration

_FARTHEST = 10 * 366 * DAY
_GRACE = 2 * MINUTE
"""How far in the past a start may be: "in 5 seconds" has passed by the time that it is planned."""


class Clock:
    def __init__(self, when: When) -> None:
        """`when` is one that `settle` gave."""
        assert when.at and when.timezone
        self.when, self._zone, self._start = when, ZoneInfo(when.timezone), int(when.at.timestamp())
        self.interval = parse_duration(when.every) if when.every else None
        self.repeats = bool(when.every or when.cron)
        # "1d" is the same time tomorrow, whatever daylight saving does, and "24h" is 24 hours.
        self._by_calendar = bool(when.every and when.every.lower().lstrip("0123456789 ")[0] in "dw")

    @classmethod
    def settle(cls, when: When, now: int) -> "Clock":
        """Checks `when`, and fixes its zone and its start, so that it means the same to every worker."""
        if when.timezone is None:
            from tzlocal import get_localzone_name

            when = when.replace(timezone=get_localzone_name() or "UTC")
        try:
            ZoneInfo(when.timezone or "")
        except (ZoneInfoNotFoundError, OSError, ValueError):
            raise _invalid(
                f"{quoted(when.timezone or '')} is not a time zone.", 'Write it like "Europe/Paris".'
            ) from None
        start = int(when.at.timestamp()) if when.at else now
        if abs(start - now) > _FARTHEST or (when.every and parse_duration(when.every) > _FARTHEST):
            raise _invalid("A schedule's start and its interval are within ten years.")
        try:
            if when.cron and len(when.cron.split()) != 5:
                raise CronSimError("It has five fields")
            if when.cron and next(CronSim(when.cron, moment(now)), None) is None:
                raise CronSimError("No date matches it")
        except CronSimError as error:
            hint = 'Write it like "0 9 * * 1-5": minute, hour, day, month, weekday.'
            raise _invalid(f"{quoted(when.cron or '')} is not a cron line. {error}.", hint) from None
        return cls(when.replace(at=moment(start)))

    def first(self, now: int) -> int:
        is_fresh = self._start >= now - _GRACE and not self.when.cron
        if (tick := self._start if is_fresh else self.after(now)) is None:
            raise _invalid(f"{self.local(self._start)} has passed.", "Give a later time, or send it now.")
        return tick

    def ticks(self, after: int) -> Iterator[int]:
        found: Iterator[int]
        if self.when.cron:
            after = max(after, self._start - 1)
            found = (int(tick.timestamp()) for tick in CronSim(self.when.cron, self._wall(after)))
        elif self.interval:
            found = map(self._nth, count(max((after - self._start) // self.interval - 1, 0)))
        else:
            found = iter([self._start])
        for tick in found:
            # A change of the clocks can give one moment twice, or one that has passed.
            if tick > after:
                yield (after := tick)

    def after(self, time: int) -> int | None:
        return next(self.ticks(time), None)

    def latest(self, tick: int, now: int) -> tuple[int, int]:
        """The last tick up to `now`, and how many from `tick` on it passes over."""
        if self.interval and not self._by_calendar:
            passed = max(now - tick, 0) // self.interval
            return tick + passed * self.interval, passed
        passed = 0
        for later in takewhile(lambda later: later <= now, self.ticks(tick)):
            tick, passed = later, passed + 1
        return tick, passed

    def most_within(self, span: int, first: int) -> int:
        """The most ticks that any `span` seconds hold, daylight saving aside."""
        if not self.when.cron:
            return -(-span // self.interval) if self.interval else 1
        return _most_within(self.when.cron, span, first - first % DAY)

    def local(self, time: int) -> str:
        wall = self._wall(time)
        return f"{wall:%a %Y-%m-%d %H:%M}{f':{wall:%S}' if wall.second else ''} ({self.when.timezone})"

    def in_words(self) -> str:
        if self.when.cron:
            words = CronSim(self.when.cron, moment(self._start)).explain()
            return f"{words[0].lower()}{words[1:]} ({self.when.timezone})"
        return (
            f"every {self.when.every} from {self.local(self._start)}"
            if self.repeats
            else f"on {self.local(self._start)}"
        )

    def _nth(self, number: int) -> int:
        seconds = number * (self.interval or 0)
        if self._by_calendar and number:
            return int((self._wall(self._start) + timedelta(seconds=seconds)).timestamp())
        return self._start + seconds

    def _wall(self, time: int) -> datetime:
        return datetime.fromtimestamp(time, self._zone)


@lru_cache(maxsize=1024)
def _most_within(cron: str, span: int, start: int) -> int:
    minute, hour, day, month, weekday = cron.upper().split()
    if day == month == "*" and not {"#", "L"} & set(weekday):
        horizon = DAY if weekday == "*" else 7 * DAY
        if span > horizon:
            periods, rest = divmod(span, horizon)
            return periods * _most_within(cron, horizon, start) + (rest and _most_within(cron, rest, start))
    else:
        # A line with one time of day is cheap to follow through all the months. Any other shows itself in five weeks.
        horizon = 400 * DAY if minute.isdigit() and hour.isdigit() else 35 * DAY
    times = (int(tick.timestamp()) for tick in CronSim(cron, moment(start - DAY)))
    ticks = list(takewhile(lambda tick: tick < start + DAY + span + horizon, times))
    return max((bisect_left(ticks, tick + span) - place for place, tick in enumerate(ticks)), default=1)


def _invalid(message: str, hint: str | None = None) -> ValetkeyError:
    return ValetkeyError(Code.INVALID_INTENT, message, hint)
