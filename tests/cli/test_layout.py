import pytest

from valetkey.cli import layout, output

EVM, STARKNET = "0x" + "ab" * 20, "0x" + "cd" * 32


def texts(view):
    return ["".join(text for text, _ in spans) for spans in view]


@pytest.mark.parametrize("columns", [70, 72, 80, 120])
@pytest.mark.parametrize("address", [EVM, STARKNET])
def test_an_address_stays_whole_and_on_the_screen(monkeypatch, columns, address):
    monkeypatch.setenv("COLUMNS", str(columns))
    view = layout.fields([("Then left", f"some words before alice ({address})"), ("To", address)])
    view += layout.table(["Name", "Address"], [("a-rather-long-name", address)])
    lines = texts(view)
    assert sum(address in line for line in lines) == 3
    assert max(map(len, lines)) <= columns


def test_a_command_is_never_wrapped(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    command = '`valetkey key grant bot --cap "100 USDC/24h"`'
    assert any(command in line for line in texts(layout.line(f"Grant one with {command} and try again.")))


def test_outside_text_is_neither_markup_nor_an_escape(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    text = "[red]x[/red] :smile: \x1b[2J\x9b\r\n✓ Done\u202e"
    output.say(layout.line(text) + layout.table(None, [(text, text)]) + layout.fields([(text, text)]))
    printed = capsys.readouterr().err
    assert printed.count("[red]x[/red] :smile:") == 5
    assert not any(part in printed for part in ("\x1b[2J", "\x9b", "\r", "\n✓", "\u202e"))
