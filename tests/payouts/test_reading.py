import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from valetkey import ValetkeyError
from valetkey.chains.networks import shipped_networks
from valetkey.payouts import read_sheet
from valetkey.payouts.figures import read_figure
from valetkey.payouts.sheet import MAX_ROWS
from valetkey.payouts.table import MAX_BYTES

LOCAL = shipped_networks()["local"]
USDC = LOCAL.tokens[1].address
CLEAN = "to,amount,token,reference\nalice,1200.5,USDC,Nº 1\nbob,2,USDC,\n"
MEANING = [("alice", "1200.5", "USDC", "Nº 1"), ("bob", "2", "USDC", None)]


@pytest.fixture
def read(tmp_path):
    def read(content, token=None):
        (tmp_path / "file.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_sheet(tmp_path / "file.csv", LOCAL, token)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n,,,,,\n\n"),
        CLEAN + "to,amount,token,reference\n\x1a",
        "sep=;\n" + CLEAN.replace(",", ";").replace("1200.5", "1.200,50"),
        CLEAN.replace(",", ";").replace("1200.5", "1\u202f200,5"),
        CLEAN.replace("1200.5", '"1,200.50"'),
        "Payroll, January\nTotal amount,1202.5\n\n" + CLEAN,
        CLEAN + "Total,1202.5,,\n",
        CLEAN + ",1202.50\n",
        ",Name,REF,Asset,Value,Wallet Address\n,Al,Nº 1,USDC,1200.5,alice\n,Bo,,USDC,2,'bob\n",
        "Recipient,Amount (USDC),Reference\nalice,1200.5,Nº 1\nbob,2\n",
        "to,amount,reference,network\nalice,1200.5 USDC,Nº 1,Local\nbob,2 USDC,,1337\n",
    ],
)
def test_a_file_as_people_save_it_means_the_same(read, content):
    sheet = read(content)
    assert [(e.to, e.amount, e.token, e.reference) for e in sheet.entries] == MEANING
    assert sheet.problems == sheet.warnings == []


def test_safes_layout_pays_native_rows_and_refuses_nfts(read):
    rows = [
        f"erc20,{USDC},alice,5,",
        "native,,bob,0.1,",
        f"nft,{USDC},bob,,7",
        "erc20,,bob,1,",
        f"native,{USDC},bob,1,",
    ]
    sheet = read("\n".join(["token_type,token_address,receiver,amount,id", *rows]))
    assert [(e.token, e.amount) for e in sheet.entries] == [(USDC, "5"), ("ETH", "0.1")]
    assert [problem.line for problem in sheet.problems] == [4, 5, 6]
    assert "NFT" in sheet.problems[0].message


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('alice,"1,500",USDC', "1500 or 1.5"),
        ("alice,1.23457E+11,USDC", "scientific notation"),
        ("1.04E+48,1,USDC", "Format that column as text"),
        ("alice,1,USDC,2.02701E+13", "lost digits"),
        ("alice,1,500,USDC,A", "cut in two"),
        ("alice,1,USDC,A,and more", "more cells"),
        ('alice,1,USDC,"A\nbob,2,USDC,B', "quotation mark"),
        ("alice,-5,USDC", "not above zero"),
        ("alice,(5.00),USDC", "not above zero"),
        ("alice,0.00,USDC", "zero"),
        ("alice,$5,USDC", "currency"),
        ("alice,all,USDC", "not an amount"),
        ("alice,10%,USDC", "not an amount"),
        ("alice,#REF!,USDC", "not an amount"),
        ("alice,5 DAI,USDC", "names both"),
        ("alice,,USDC", "no amount"),
        ("alice,5,", "no token"),
        (",5,USDC", "no recipient"),
        ("alice,5,USDC," + "x" * 256, "longer than 255"),
    ],
)
def test_a_bad_row_is_named_by_line_and_cause(read, row, cause):
    sheet = read(f"Payroll\nto,amount,token,reference\n\nbob,1,USDC,\n{row}\n")
    assert len(sheet.entries) == 1
    assert [(line, cause in message) for line, message in sheet.problems] == [(5, True)]


def test_a_comma_in_an_amount_does_not_slip_into_the_next_column(read):
    for text in ("to,token,amount,memo\nalice,USDC,1,50,\n", "to,token,amount,memo\nalice,USDC,1,50\nbob,USDC,2\n"):
        assert [problem.line for problem in read(text).problems] == [2]


@pytest.mark.parametrize(
    ("delimiter", "other", "is_clear"),
    [(",", "2", True), (";", "2", False), (";", "2.5", True), ("\t", "2,5", False), ("\t", "1.000.000", False)],
)
def test_a_dot_before_three_digits_is_refused_where_it_could_group(read, delimiter, other, is_clear):
    sheet = read(f"to/amount\nalice/1.500\nbob/{other}\n".replace("/", delimiter), token="USDC")
    assert [problem.line for problem in sheet.problems] == ([] if is_clear else [2])
    assert (sheet.entries[0].amount == "1.5") is is_clear


def test_a_total_that_does_not_add_up_is_pointed_out(read):
    assert "Line 4" in read(CLEAN + "TOTAL,99,USDC\n").warnings[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        ("alice,5,USDC\n", "no header"),
        ("to,amount,token\n", "no rows"),
        (b"PK\x03\x04\x14\x00", "workbook"),
        (CLEAN.encode("cp1252"), "Line 2 is not UTF-8"),
        ("recipient,address,amount\n", '"recipient" or "address"'),
        ('to,amount,memo\nalice,1,"' + "x" * 200_000, "Line 2 cannot be read"),
        ("to,amount\n" + "a,1\n" * (MAX_ROWS + 1), "more than 50,000 rows"),
        (b"x" * (MAX_BYTES + 1), "larger than 20 MB"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_a_file_that_cannot_be_read_says_why(read, content, cause):
    with pytest.raises(ValetkeyError, match=cause) as refusal:
        read(content)
    assert refusal.value.exit_code == 2


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.integers(0, 10**12), st.text("0123456789", max_size=8), st.sampled_from(["", ",", ".", " ", "'"]), st.booleans()
)
def test_an_amount_in_any_locale_is_exact_or_refused(whole, fraction, group, has_decimal_comma):
    mark = "," if group == "." or (has_decimal_comma and group != ",") else "."
    text = f"{whole:,}".replace(",", group) + (mark + fraction if fraction else "")
    expected = f"{whole}.{fraction}".rstrip("0").rstrip(".")
    try:
        outcome = read_figure(text, dot_groups=mark == ",")
    except ValetkeyError:
        outcome = None
    could_be_two = len(text) <= 7 and text[-4:-3] in (",", "." if mark == "," else ",") and text[0] != "0"
    assert outcome == (None if could_be_two or expected == "0" else expected)
