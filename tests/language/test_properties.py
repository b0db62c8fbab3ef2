import itertools
import sys
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.language.labels import ADDRESS, FILES, NOW, cases, reading
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import IntentSpec
from valetkey.language import parse
from valetkey.language.lexer import lexicon_of

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)
READ = [(text, label) for file in FILES for text, label in cases(file) if label != "refuse" and reading(text) == label]
requests = st.sampled_from([case for case in READ if not any(mark in case[1] for mark in ("memo=", "ref="))])
amounts = st.builds(lambda units, places: Decimal(units).scaleb(-places), st.integers(1, 10**24), st.integers(0, 18))
SENDS = ["send {n} {t} to {p}", "pay {p} {n} {t}", "to {p}, transfer {n} {t}", "给{p}转{n} {t}", "把{n}个{t}发给{p}"]
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}


@seeded
@given(
    st.sampled_from(SENDS),
    amounts,
    st.sampled_from(["USDC", "ETH", "stETH"]),
    st.sampled_from(["alice", "bob-2", "nick.eth", ADDRESS]),
)
def test_a_send_keeps_its_amount_token_and_payee(form, amount, token, payee):
    intent = parse(form.format(n=f"{amount:f}", t=token.lower(), p=f" {payee} "))
    assert (Decimal(intent.amount), intent.asset_in, intent.recipient) == (amount, token, payee)


def in_chinese(number):
    if number >= 10_000:
        high, low = divmod(number, 10_000)
        return in_chinese(high) + "万" + ("零" if 0 < low < 1000 else "") + (in_chinese(low) if low else "")
    places = zip(f"{number:04d}", ("千", "百", "十", ""), strict=True)
    text = "".join("零" if digit == "0" else "零一二三四五六七八九"[int(digit)] + place for digit, place in places)
    return text.replace("零零", "零").strip("零")


def in_english(number):
    for size, name in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if number >= size:
            high, low = divmod(number, size)
            return f"{in_english(high)} {name}" + (f" {'and ' * (low < 100)}{in_english(low)}" if low else "")
    small = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
    if number < 20:
        return f"{small} eighteen nineteen".split()[number - 1]
    tens = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")[number // 10 - 2]
    return f"{tens}-{in_english(number % 10)}" if number % 10 else tens


@seeded
@given(st.integers(1, 99_999_999))
def test_numbers_in_words(number):
    assert parse(f"给bob转{in_chinese(number)}个USDC").amount == str(number)
    assert parse(f"send {in_english(number)} usdc to bob").amount == str(number)


@seeded
@given(requests, st.sampled_from([str.upper, str.lower, lambda text: text.translate(FULL_WIDTH), " {} ".format]))
def test_case_width_and_spacing_change_nothing(request, retype):
    text, label = request
    assert reading(retype(text).replace(" ", "  ")).lower() == label.lower()


@seeded
@given(
    requests,
    st.sampled_from(["not", "never", "if", "unless", "maybe", "actually", "or", "$", "不要", "如果", "大概"]),
    st.data(),
)
def test_a_word_that_rules_a_request_out_does_so_anywhere(request, word, data):
    pieces = request[0].split(" ")
    pieces.insert(data.draw(st.integers(0, len(pieces))), word)
    # "not more than" and "if possible" are phrases of their own.
    assert reading(" ".join(pieces)) == "refuse" or any(
        f"{word} {more}" in " ".join(pieces) for more in ("more", "over", "you")
    )


@seeded
@given(requests, st.sampled_from(["zorp", "777", "777 WBTC"]), st.data())
def test_no_word_or_number_is_dropped(request, extra, data):
    pieces = request[0].split(" ")
    pieces.insert(data.draw(st.integers(0, len(pieces))), extra)
    got = reading(" ".join(pieces))
    assert got == "refuse" or extra.split()[0] in got or ADDRESS in got


known_words = st.sampled_from([*sorted(lexicon_of(None).meanings), ADDRESS])
common_words = st.sampled_from(sorted({word for text, _ in READ for word in text.split()}))


@settings(seeded, max_examples=1000)
@given(st.one_of(st.text(max_size=60), st.lists(st.one_of(known_words, common_words), max_size=9).map(" ".join)))
def test_any_text_gives_a_valid_intent_or_a_refusal(text):
    try:
        outcome = parse(text, now=NOW)
    except ValetkeyError as error:
        outcome = error.code
    assert outcome in (Code.AMBIGUOUS_INTENT, Code.INVALID_INTENT) or IntentSpec.read(outcome.to_json()) == outcome


def calls_to_read(text):
    """A count of work that, unlike a clock, is the same on every run."""
    calls = itertools.count()
    sys.setprofile(lambda *_: next(calls))
    try:
        reading(text)
    finally:
        sys.setprofile(None)
    return next(calls)


@pytest.mark.parametrize(
    "piece",
    ["1 ", "张", "一", '"', "bob, ", "the ", "max ", "take, ", "for the ", "monday, ", "ref 1 ", "eth ", "and 1 to b "],
)
def test_work_grows_no_faster_than_the_text(piece):
    short, long = (calls_to_read("send 5 usdc to bob " + piece * (size // len(piece))) for size in (1000, 4000))
    assert long < 4.5 * short
