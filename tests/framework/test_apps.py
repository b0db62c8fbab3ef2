from pathlib import Path

import pytest

from tests.cli.binary import valetkey
from valetkey import Code, ValetkeyError
from valetkey.engine import apps

PAYROLL = Path(__file__).parents[2] / "examples" / "payroll.toml"
HEAD = 'name = "shop"\nversion = "1"\n'


def test_an_app_is_granted_in_one_step(sandbox):
    key = valetkey("key", "grant", "payroll", "--app", PAYROLL, "--to", "alice", "--yes", "--json").data
    key = sandbox.owner.keys().keys[0]
    assert (key.app.partition("#")[0], key.abilities) == ("payroll@1.0", ("erc20-transfer", "schedule"))
    assert (key.caps[0].cap, key.sends.cap, [to.name for to in key.recipients]) == ("500", "20", ["alice"])
    bot = sandbox.open("payroll")
    bot.execute("send 200 USDC to alice")
    assert bot.plan("send 201 USDC to alice").preview.refusal["policy"] == "ask-above"


def test_a_new_version_needs_the_owner_again_and_replaces_the_old_one(sandbox, tmp_path):
    file = tmp_path / "shop.toml"
    file.write_text(HEAD + 'caps = ["10 USDC/24h", "1 ETH/24h"]\nask-above = "5 USDC"\nabilities = "erc20-transfer"')
    bot = sandbox.grant(app=file, caps=[], to="alice")
    file.write_text(HEAD + 'caps = ["90 USDC/24h"]\nexpires = 2035-01-01T00:00:00Z')
    with pytest.raises(ValetkeyError, match="Give it a new version"):
        sandbox.owner.adjust("bot", app=file)

    file.write_text(file.read_text().replace('"1"', "2"))
    shown = []
    for wallet, code in ((bot, Code.OWNER_REQUIRED), (sandbox.owner, Code.CANCELLED)):
        with pytest.raises(ValetkeyError) as caught:
            wallet.adjust("bot", app=file, confirm=lambda run: shown.extend(run.preview.warnings))
        assert caught.value.code is code
    assert shown == ["The policy ask-above will no longer apply.", "This replaces the app shop@1 with shop@2."]
    assert bot.plan("send 6 USDC to alice").preview.refusal

    key = sandbox.owner.adjust("bot", app=file)
    assert ([cap.token for cap in key.caps], key.abilities, key.policies) == (["USDC"], None, {})
    assert (len(key.recipients), key.expires_at.year) == (1, 2035)
    bot.execute("send 60 USDC to alice")


def test_a_bad_app_names_its_fault(sandbox, tmp_path):
    file = tmp_path / "app.toml"
    for content, cause in [
        (b"", "name: Field required"),
        (b'name = "a"\nversion = 1.10', "put it in quotes"),
        (b"caps = [", "not TOML"),
        (HEAD.encode("utf-16"), "not UTF-8"),
        (b"a = " + b"[" * 50_000, "nested"),
        (b"#" * 300_000, "larger than"),
        (HEAD.encode(), "gives no cap"),
        (HEAD.encode() + b'cap = "1 USDC/1h"', "Did you mean caps"),
        (HEAD.encode() + b'app = "other.toml"', "not a field"),
        (HEAD.encode() + b"caps = 5", "caps"),
        (HEAD.encode() + b'[policies.no-unlimited-approval]\nto = ["alice"]', "to: Extra inputs"),
    ]:
        file.write_bytes(content)
        with pytest.raises(ValetkeyError, match=cause):
            sandbox.owner.grant("bot", app=file)
    with pytest.raises(ValetkeyError, match="No such file"):
        sandbox.owner.grant("bot", app=tmp_path / "missing.toml")
    assert sandbox.owner.keys().keys == ()


def test_an_app_reads_the_same_as_an_editor_on_windows_saves_it(tmp_path):
    text = PAYROLL.read_text().replace("ask_above", "Ask-Above").replace("\n", "\r\n")
    (tmp_path / "app.toml").write_bytes(text.encode("utf-8-sig"))
    assert apps.load(tmp_path / "app.toml").label == apps.load(PAYROLL).label
