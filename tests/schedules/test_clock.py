from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from valetkey import ValetkeyError
from valetkey.core.intents import When
from valetkey.core.times import DAY, HOUR
from valetkey.engine.schedules.clock import Clock

PARIS = ZoneInfo("Europe/Paris")


def at(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=PARIS).timestamp())


def clock_from(start, **when):
    return Clock.settle(When(timezone="Europe/Paris", **when), at(start))


def times(start, **when):
    ticks = islice(clock_from(start, **when).ticks(at(start) - 1), 3)
    return [f"{datetime.fromtimestamp(tick, PARIS):%d %H:%M}" for tick in ticks]


@pytest.mark.parametrize(
    ("start", "when", "expected"),
    [
        ("2030-03-30 09:00", {"cron": "0 9 * * *"}, ["30 09:00", "31 09:00", "01 09:00"]),
        ("2030-03-30 09:00", {"every": "1d"}, ["30 09:00", "31 09:00", "01 09:00"]),
        ("2030-03-30 09:00", {"every": "24h"}, ["30 09:00", "31 10:00", "01 10:00"]),
        ("2030-10-20 09:00", {"every": "1 week"}, ["20 09:00", "27 09:00", "03 09:00"]),
        # 02:30 does not exist on 31 March, and comes twice on 27 October.
        ("2030-03-30 02:30", {"cron": "30 2 * * *"}, ["30 02:30", "31 03:00", "01 02:30"]),
        ("2030-03-30 02:30", {"every": "1d"}, ["30 02:30", "31 03:30", "01 02:30"]),
        ("2030-10-26 02:30", {"cron": "30 2 * * *"}, ["26 02:30", "27 02:30", "28 02:30"]),
        ("2030-10-26 02:30", {"every": "1d"}, ["26 02:30", "27 02:30", "28 02:30"]),
    ],
)
def test_wall_clock_times_stay_across_daylight_saving(start, when, expected):
    assert times(start, **when) == expected


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from([{"every": "1d"}, {"every": "7h"}, {"cron": "30 2 * * *"}, {"cron": "15,45 1-3 * * *"}]),
    st.sampled_from(["2030-03-29 02:30", "2030-10-25 02:30"]),
    st.integers(0, 4 * DAY) | st.integers(2 * DAY - 2 * HOUR, 2 * DAY + 2 * HOUR),
)
def test_the_ticks_are_the_same_from_wherever_one_looks(when, start, later):
    clock, now = clock_from(start, **when), at(start) + later
    ticks = list(islice(clock.ticks(at(start) - 1), 40))
    past = [tick for tick in ticks if tick <= now]
    assert clock.after(now) == ticks[len(past)]
    assert not past or clock.latest(ticks[0], now) == (past[-1], len(past) - 1)


@pytest.mark.parametrize(
    ("when", "span", "most"),
    [
        ({"cron": "0 9 * * *"}, DAY, 1),
        ({"cron": "0 9 * * 1-5"}, 7 * DAY, 5),
        ({"cron": "0 9 1 * *"}, 30 * DAY, 2),
        ({"cron": "*/5 * * * *"}, HOUR, 12),
        ({"cron": "* * * * *"}, 365 * DAY + HOUR, 525_660),
        ({"cron": "0 9 * * 1-5"}, 30 * DAY, 22),
        ({"every": "7h"}, DAY, 4),
    ],
)
def test_the_most_ticks_in_a_window(when, span, most):
    assert clock_from("2030-03-20 09:00", **when).most_within(span, at("2030-03-20 09:00")) == most


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        ({"cron": "61 * * * *"}, "Bad minute"),
        ({"cron": "* * * * * *"}, "five fields"),
        ({"cron": "0 0 30 2 *"}, "Bad day"),
        ({"every": "0s"}, "not a length of time"),
        ({"every": "999999999w"}, "ten years"),
        ({"every": "1d", "timezone": "../etc"}, "not a time zone"),
        ({"at": "2029-12-31T00:00Z"}, "has passed"),
        ({"at": "9999-12-31T00:00Z"}, "ten years"),
    ],
)
def test_a_bad_time_names_its_cause(when, cause):
    with pytest.raises(ValetkeyError, match=cause):
        Clock.settle(When(**when), at("2030-01-02")).first(at("2030-01-02"))
