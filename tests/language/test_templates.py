import json
from pathlib import Path

import pytest

from tests.language.labels import ADDRESS, reading
from valetkey.core.errors import Code, ValetkeyError
from valetkey.language import load_templates

FILE = Path(__file__).with_name("templates.json")
TREAT, STACK = json.loads(FILE.read_bytes())["templates"]


def saved(tmp_path, *templates):
    path = tmp_path / "templates.json"
    path.write_text(json.dumps({"templates": templates}))
    return path


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("treat bob to 5 dai", "send 5 DAI bob memo=café"),
        ("  TREAT Bob   to 1.5k BUCKS!", "send 1500 USDC bob memo=café"),
        ("treat the boss to 5usdc", "send 5 USDC alice memo=café"),
        (f"coffee for {ADDRESS}", f"send 2.01 USDC {ADDRESS} memo=café"),
        ("请小王喝三十五刀的咖啡", "send 35 USDC 小王 memo=café"),
        ("请 bob 喝 ５ ＤＡＩ 的咖啡。", "send 5 DAI bob memo=café"),
        ("stack 50 on base within 1%", "swap 50 USDC ETH slip=1 #base"),
        ("stack half", "swap 50% USDC ETH slip=0.3"),
        ("send 5 usdc to bob", "send 5 USDC bob"),
        ("don't treat bob to 5 dai", "refuse"),
        ("treat bob to 5 dai tomorrow", "refuse"),
        ("treat bob to 5 dai?", "refuse"),
        ("coffee for nobody", "refuse"),
        ("coffee forever", "refuse"),
        ("treat bob to 1,500 dai", "refuse"),
        ("treat bob to 0 dai", "refuse"),
        ("treat bob to 5 dollars", "refuse"),
        ("stack 50 on basse within 1%", "refuse"),
    ],
)
def test_a_template_matches_the_whole_request(text, expected):
    assert reading(text, None, load_templates(FILE)) == expected


def test_slots_with_no_space_between_them_never_cut_a_name_or_a_number(tmp_path):
    templates = load_templates(saved(tmp_path, {**TREAT, "patterns": ["yeet {who} {n} {coin}"]}))
    assert reading("yeet bob2 5dai", None, templates) == "send 5 DAI bob2 memo=café"
    assert reading("yeet bob25 dai", None, templates) == "refuse"


def test_the_more_confident_template_wins_and_a_tie_is_a_question(tmp_path):
    other = {**STACK, "id": "other", "defaults": {}}
    assert reading("stack 5", None, load_templates(saved(tmp_path, STACK, other))) == "refuse"
    templates = load_templates(saved(tmp_path, {**STACK, "confidence": 0.5}, other))
    assert reading("stack 5", None, templates) == "swap 5 USDC ETH"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(tmp_path, encoding):
    path = tmp_path / "templates.json"
    path.write_text(FILE.read_text("utf-8"), encoding, newline="\r\n")
    assert load_templates(path) == load_templates(FILE)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"patterns": ["stack {m}"]}, '"m" is not listed'),
        ({"patterns": ["stack {n} {n}"]}, "twice"),
        ({"patterns": []}, "patterns"),
        ({"mapping": {"amount": "5"}}, "would be lost"),
        ({"mapping": {**STACK["mapping"], "amout": "5"}}, '"amout" is not a field'),
        ({"slots": {"n": {"type": "number"}}}, "slots.n.type"),
        ({"intent_type": None}, "intent_type"),
        ({"id": "treat"}, "two templates"),
        ({"pattern": "x"}, "pattern"),
    ],
)
def test_a_faulty_template_is_named(tmp_path, change, said):
    with pytest.raises(ValetkeyError, match=said) as caught:
        load_templates(saved(tmp_path, TREAT, {**STACK, **change}))
    assert caught.value.code == Code.INVALID_INPUT


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "cannot be read"),
        ("", "line 1"),
        ('{"templates": [],\n}', "line"),
        ('{"templates": [], "templates": []}', "given twice"),
        ("[" * 100_000, "not a template file"),
        (" " * 1_000_001, "larger than"),
    ],
    ids=["missing", "empty", "comma", "repeat", "deep", "large"],
)
def test_a_faulty_file_is_named(tmp_path, content, said):
    path = tmp_path / "phrases.json"
    if content is not None:
        path.write_text(content)
    with pytest.raises(ValetkeyError, match=f"phrases.json.*{said}"):
        load_templates(path)
