"""Laying out text for people. All of it is data: nothing here is read as markup, and no control character passes."""

import re
import shutil
import textwrap
from collections.abc import Iterable, Sequence

from valetkey.core.text import printable

Span = tuple[str, str]
"""Text, and its Rich style."""
Line = list[Span]
View = list[Line]
Field = tuple[str, object] | tuple[str, object, str]
"""A label, a value and perhaps a style. A list takes a line for each item, and None leaves the field out."""

GOOD, BAD, CAREFUL, STRONG, FAINT, COMMAND = "green", "red", "yellow", "bold", "dim", "cyan"
BLANK: View = [[]]
_LONGEST = 20_000
_WIDEST = 110
_RULE = 80
_QUOTED_COMMAND = re.compile(r"`[^`]*`")
_GLUE = "\N{NO-BREAK SPACE}"


def line(text: object, style: str = "", mark: Span = ("", ""), indent: int = 0) -> View:
    """Wrapped to the terminal between words, so that an address, a hash or a `command` stays in one piece."""
    lead = " " * indent + mark[0]
    if style == COMMAND:
        return [[(lead, mark[1]), (_clean(text), style)]]
    return _hang([(lead, mark[1])], len(lead), _clean(text), style)


def rule(title: str) -> View:
    width = min(_columns() or _RULE, _RULE)
    return [[("── ", FAINT), (title, STRONG), (" " + "─" * max(width - len(title) - 4, 0), FAINT)]]


def done(text: object) -> View:
    return line(text, STRONG, ("✓ ", GOOD))


def failed(text: object) -> View:
    return line(text, STRONG, ("✗ ", BAD))


def warnings(texts: Iterable[str], indent: int = 0) -> View:
    return [part for text in texts for part in line(text, CAREFUL, ("! ", CAREFUL), indent)]


def bullets(texts: Iterable[str], indent: int = 2) -> View:
    return [part for text in texts for part in line(text, "", ("· ", FAINT), indent)]


def fields(rows: Iterable[Field], indent: int = 2) -> View:
    shown = [
        (_clean(label), value if isinstance(value, list) else [value], "".join(style))
        for label, value, *style in rows
        if value not in (None, "", [])
    ]
    width = max((len(label) for label, _, _ in shown), default=0) + 2
    return [
        part
        for label, values, style in shown
        for place, value in enumerate(values)
        for part in line(value, style, (("" if place else label).ljust(width), FAINT), indent)
    ]


def table(headers: Sequence[str] | None, rows: Iterable[Sequence[object]], indent: int = 0) -> View:
    """A cell may be a `Span`. Only the last column wraps."""
    from rich.cells import cell_len

    cells = [[(header, FAINT) for header in headers]] if headers else []
    cells += ([_cell(value) for value in row] for row in rows)
    widths = [max(cell_len(text) for text, _ in column) + 2 for column in zip(*cells, strict=True)][:-1]
    margin, view = indent + sum(widths), View()
    for *leading, (last, style) in cells:
        padded = [(text + " " * (w - cell_len(text)), look) for (text, look), w in zip(leading, widths, strict=True)]
        view += _hang([(" " * indent, ""), *padded], margin, last, style)
    return view


def _cell(value: object) -> Span:
    text, style = value if isinstance(value, tuple) else (value, "")
    return _clean("" if text is None else text), style


def _clean(text: object) -> str:
    return printable(str(text), _LONGEST)


def _columns() -> int:
    """0 with no terminal, where a line stays one line for grep."""
    return shutil.get_terminal_size((0, 0)).columns


def _hang(lead: Line, margin: int, text: str, style: str) -> View:
    """`text` beside `lead`, which is `margin` wide. A piece that is too long for the room left gives up its indent."""
    if not (columns := _columns()):
        return [[*lead, (text, style)]]
    glued = _QUOTED_COMMAND.sub(lambda match: match[0].replace(" ", _GLUE), text)
    width = max(min(columns, _WIDEST) - margin, 1)
    parts = textwrap.wrap(glued, width, break_long_words=False, break_on_hyphens=False) or [""]
    view = View()
    for part in parts:
        indent = min(margin, columns - len(part)) if len(part) <= columns else margin
        view.append([(" " * indent, ""), (part.replace(_GLUE, " "), style)])
    if len(view[0][0][0]) < margin:
        return [lead, *view]
    return [[*lead, view[0][1]], *view[1:]]
