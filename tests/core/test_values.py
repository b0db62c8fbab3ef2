from decimal import Decimal, localcontext

import pytest
from eth_utils import to_checksum_address
from hypothesis import given, settings
from hypothesis import strategies as st

from valetkey import IntentSpec, ValetkeyError
from valetkey.core.addresses import parse_address
from valetkey.core.amounts import from_units, parse_number, share_of, to_units
from valetkey.core.text import printable
from valetkey.core.times import format_duration, parse_duration

quick = settings(derandomize=True, max_examples=200, deadline=None)


@quick
@given(st.integers(0, 2**256 - 1), st.integers(0, 36))
def test_units_survive_the_round_trip_and_agree_with_decimal(units, decimals):
    text = from_units(units, decimals)
    assert to_units(text, decimals, "T") == units
    with localcontext(prec=200):
        assert Decimal(text).scaleb(decimals) == units


@pytest.mark.parametrize(("text", "number"), [("2,450.75", "2450.75"), ("1,000,000", "1000000"), (".50", "0.5")])
def test_clear_numbers(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize("text", ["1,500", "1,5", "1.500,25", "1e3", "-1", "", ".", "1.2.3", "1_000", "NaN", "0x10"])
def test_unclear_numbers(text):
    with pytest.raises(ValetkeyError):
        parse_number(text)


def test_a_share_rounds_down():
    assert (share_of(1001, "50%"), share_of(1001, "all"), share_of(10**6, "0.0001%")) == (500, 1001, 1)


@quick
@given(st.binary(min_size=20, max_size=20))
def test_an_address_in_one_case_gets_the_standard_checksum(raw):
    spellings = ("0x" + raw.hex(), "0x" + raw.hex().upper(), to_checksum_address(raw))
    assert {parse_address(text, "evm") for text in spellings} == {to_checksum_address(raw)}


def test_a_pasted_private_key_is_not_echoed():
    with pytest.raises(ValetkeyError) as refusal:
        parse_address("0x" + "c0ffee12" * 8, "evm")
    assert "c0ffee" not in str(refusal.value)


@quick
@given(st.integers(1, 10**8))
def test_durations_survive_the_round_trip(seconds):
    assert parse_duration(format_duration(seconds)) == seconds


def test_text_cannot_redraw_a_terminal():
    assert printable("a\x1b[2J\nb\u202e") == "a\ufffd[2J\ufffdb\ufffd"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"action": "send", "amount": "1", "asset": "USDC"}, "To whom"),
        ({"action": "send", "amount": "1", "asset": "USDC", "to": "a", "asset_out": "ETH"}, "no meaning"),
        ({"action": "send", "amount": "1", "asset": "USDC", "to": "a", "recipient": "b"}, "both"),
        ({"action": "send", "amount": "1", "asset": "USDC", "to": "a", "amout": "2"}, "amout"),
        ({"action": "mint"}, "action_type"),
    ],
)
def test_an_intent_ignores_nothing(fields, cause):
    with pytest.raises(ValetkeyError, match=cause):
        IntentSpec.read(fields)
