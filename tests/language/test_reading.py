"""What the labels of the sentence files do not show: the intent's shape, a wallet's names, and time zones."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.language.labels import ADDRESS, NOW, reading
from valetkey.core.intents import IntentSpec
from valetkey.language import Vocabulary, parse

HOME = Vocabulary(
    contacts=["max", "link", "rent", "王大成", "ops-2"],
    tokens=["FOO", "NOT", "aUSDC"],
    networks=["linea", "my-fork"],
    protocols=["treasury-vault"],
)


def test_a_send_equals_its_short_form():
    short = {"action": "send", "chain": "base", "asset": "USDC", "amount": "2.01", "to": "alice"}
    assert parse("Send 2.010 usdc to Alice on Base") == IntentSpec.read(short)


def test_several_steps_are_a_batch_on_one_network():
    batch = parse("on base, swap 5 usdc to eth and send it to bob")
    assert batch.action_type == "batch"
    assert [each.chain for each in (batch, *batch.steps)] == ["base"] * 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("send 5 foo to max", "send 5 FOO max"),
        ("deposit 5 foo and 6 dai into aave", "deposit 5 FOO @aave ; deposit 6 DAI @aave"),
        ("send 5 link to link", "send 5 LINK link"),
        ("pay rent 5 ausdc on linea", "send 5 aUSDC rent #linea"),
        ("send 5 NOT to ops-2 on my-fork", "send 5 NOT ops-2 #my-fork"),
        ("send 5 usdc not to max", "refuse"),
        ("给王大成转5 USDC", "send 5 USDC 王大成"),
        ("deposit 5 usdc into treasury-vault", "deposit 5 USDC @treasury-vault"),
        (f"send 5 of token {ADDRESS} to max", f"send 5 {ADDRESS} max"),
        (f"send 5 usdc to ops-2 at {ADDRESS}", "refuse"),
    ],
)
def test_a_wallet_s_own_names(text, expected):
    assert reading(text, HOME) == expected


def test_times_are_read_in_the_zone_of_now():
    zone = ZoneInfo("America/New_York")
    when = parse("pay bob 1 usdc tomorrow at 9am", now=datetime(2027, 3, 13, 23, tzinfo=zone)).when
    assert (when.at.isoformat(), when.timezone) == ("2027-03-14T09:00:00-04:00", zone.key)


def test_a_delay_counts_real_hours_across_a_clock_change():
    now = datetime(2027, 3, 14, 1, tzinfo=ZoneInfo("America/New_York"))
    assert parse("pay bob 1 usdc in 2 hours", now=now).when.at.timestamp() - now.timestamp() == 7200


def test_a_cron_line_is_taken_as_written():
    assert parse('pay bob 1 usdc cron "*/5 9 * * 1" utc', now=NOW).when.cron == "*/5 9 * * 1"
