import ast
import asyncio
import inspect
import re

import pytest

from tests.cli.binary import in_process as valetkey
from tests.manual.pages import PAGES, ROOT, blocks, commands
from valetkey import ValetkeyError


def run(source, **names):
    result = eval(compile(source, "example", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    if inspect.iscoroutine(result):
        asyncio.run(result)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_have_the_options_shown(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    for arguments in commands("\n".join(blocks(page, "sh"))):
        first = valetkey(arguments[0], "--help")
        is_group = "COMMAND" in first.out and len(arguments) > 1
        shown = valetkey(*arguments[:2], "--help") if is_group else first
        assert shown.code == 0, arguments
        if arguments[0] != "ability":
            options = {word.strip("[]").partition("=")[0] for word in arguments if word.lstrip("[").startswith("--")}
            assert [option for option in options - {"--yes", "--json"} if option not in shown.out] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


def test_the_readme_from_an_empty_home(make_sandbox, capsys):
    try:
        for arguments in commands("\n".join(blocks("README.md", "sh"))):
            assert (result := valetkey(*arguments, "--yes")).code == 0, result
        run(*blocks("README.md", "python"))
        assert capsys.readouterr().out.startswith("DONE 0x")
        assert "996" in valetkey("balance").out
    finally:
        valetkey("devnet", "stop")


@pytest.mark.parametrize(("page", "paid"), [("python.md", "2"), ("chat.md", "4")])
def test_python_examples_pay(sandbox, page, paid):
    sandbox.grant()
    for source in blocks(f"docs/{page}", "python"):
        run(source, input=lambda question: "y")
    assert sandbox.balance("alice") == paid


def test_the_example_of_asking_twice(sandbox):
    with pytest.raises(ValetkeyError, match="order-17"):
        run(*blocks("docs/exactly-once.md", "python"), wallet=sandbox.grant())
    assert sandbox.balance("alice") == "2"


def test_the_examples_that_need_no_wallet(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "phrases.json").write_text(*blocks("docs/language.md", "json"))
    run(*blocks("docs/language.md", "python"))
    run(*blocks("docs/local-chain.md", "python"))
    assert capsys.readouterr().out.startswith("http://127.0.0.1:")
