"""The rows of a payout's file, and all that is wrong with them as text."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.networks import Network
from valetkey.core.text import quoted
from valetkey.payouts.figures import SCIENTIFIC, dot_may_group, read_figure, split_symbol
from valetkey.payouts.table import Table, read_table

MAX_ROWS = 50_000
_LONGEST = {"to": 255, "amount": 200, "token": 255, "reference": 255, "memo": 1000}
_TOTAL = re.compile(r"(?:(?:grand|sub)[ -]?)?(?:totals?|sum|summe|gesamt|合计|总计)(?:[ :].*)?", re.IGNORECASE)
_LINES_IN_MESSAGE = 100


class Problem(NamedTuple):
    line: int
    message: str


@dataclass(frozen=True, slots=True)
class Entry:
    line: int
    to: str
    amount: str
    token: str
    reference: str | None = None
    memo: str | None = None


@dataclass
class Sheet:
    entries: list[Entry] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_sheet(path: Path, network: Network, token: str | None = None) -> Sheet:
    """`token` is for rows that name none."""
    table = read_table(path)
    lines = [line for line in islice(table.lines, MAX_ROWS + 1) if line[1] != table.headings]
    if len(lines) > MAX_ROWS or next(table.lines, None):
        raise ValetkeyError(Code.INVALID_INPUT, f"The file has more than {MAX_ROWS:,} rows.", "Split it.")
    reading = _Reading(table, network, token, [cells for _, cells in lines])
    sheet, totals = Sheet(), []
    for number, cells in lines:
        if reading.is_total(cells, is_last=number == lines[-1][0], entries=sheet.entries):
            totals.append((number, cells))
            continue
        try:
            sheet.entries.append(reading.entry(number, cells))
        except ValetkeyError as error:
            sheet.problems.append(Problem(number, error.message))
    if not (sheet.entries or sheet.problems):
        raise ValetkeyError(Code.INVALID_INPUT, f"The file has no rows below its header on line {table.header_line}.")
    sums = _sums(sheet.entries) if totals else set()
    for number, cells in totals:
        if reading.figure_or_none(cells) in sums:
            sheet.notes.append(f"Line {number} is a total, and is not paid.")
        else:
            sheet.warnings.append(f"Line {number} is taken for a total and is not paid, but is not the rows' sum.")
    if unused := [h for place, h in enumerate(table.headings) if h and place not in table.columns.values()]:
        sheet.notes.append(f"Columns that are not read: {', '.join(map(quoted, unused))}.")
    return sheet


def bad_rows(problems: Sequence[Problem], code: Code = Code.INVALID_INPUT, **details: Any) -> ValetkeyError:
    """Lines with the same fault share a sentence. `problems` in the details has every one."""
    ordered = sorted(problems)
    by_message = defaultdict(list)
    for line, message in ordered:
        by_message[message].append(line)
    shown = [f"{lines_named(lines).capitalize()}: {message}" for message, lines in by_message.items()]
    if len(shown) > _LINES_IN_MESSAGE:
        shown[_LINES_IN_MESSAGE:] = [f"And {len(shown) - _LINES_IN_MESSAGE} more, which --json lists."]
    count = len({problem.line for problem in problems})
    opening = f"{count} row{'' if count == 1 else 's'} cannot be paid, so nothing was sent."
    return ValetkeyError(code, "\n".join([opening, *shown]), problems=[p._asdict() for p in ordered], **details)


def lines_named(lines: Sequence[int], most: int = 20) -> str:
    more = f" and {len(lines) - most} more" if len(lines) > most else ""
    return f"line{'' if len(lines) == 1 else 's'} {', '.join(map(str, lines[:most]))}{more}"


class _Reading:
    def __init__(self, table: Table, network: Network, token: str | None, rows: Sequence[list[str]]) -> None:
        self._table, self._network, self._token = table, network, token
        self._dot_groups = dot_may_group((self._cell(cells, "amount") for cells in rows), table.delimiter)
        self._usual_width = min([len(table.headings), *(len(cells) for cells in rows if len(cells) > 1)])

    def is_total(self, cells: list[str], is_last: bool, entries: Sequence[Entry]) -> bool:
        if to := self._cell(cells, "to"):
            return bool(_TOTAL.fullmatch(to))
        return any(map(_TOTAL.fullmatch, cells)) or (is_last and self.figure_or_none(cells) in _sums(entries))

    def figure_or_none(self, cells: list[str]) -> Fraction | None:
        with suppress(ValetkeyError):
            return Fraction(read_figure(split_symbol(self._cell(cells, "amount"))[0], self._dot_groups))
        return None

    def entry(self, line: int, cells: list[str]) -> Entry:
        self._check_shape(cells)
        texts = {role: self._cell(cells, role) for role in _LONGEST}
        for role, text in texts.items():
            if len(text) > _LONGEST[role]:
                raise _fault(f"Its `{role}` is longer than {_LONGEST[role]} characters.")
            if role in ("to", "token", "reference") and SCIENTIFIC.fullmatch(text):
                raise _fault(
                    f"A spreadsheet has turned its `{role}` into the number {text}, and lost digits. "
                    "Format that column as text, and enter it again."
                )
        if not texts["to"]:
            raise _fault("It has no recipient.")
        network, named = self._network, self._cell(cells, "network")
        if named.lower().replace(" ", "-") not in ("", network.name, str(network.chain_id)):
            raise _fault(f"It is for the network {quoted(named)}, and this payout is on {network.name}.")
        figure, symbol = split_symbol(texts["amount"])
        implied = self._token_of_type(cells, texts["token"])
        amount = read_figure(figure, self._dot_groups)
        token = self._one_token([implied or texts["token"], symbol, self._table.unit])
        # A leading apostrophe is how people tell a spreadsheet that an address is text.
        to = texts["to"].removeprefix("'")
        return Entry(line, to, amount, token, texts["reference"] or None, texts["memo"] or None)

    def _cell(self, cells: list[str], role: str) -> str:
        place = self._table.columns.get(role, len(cells))
        return cells[place] if place < len(cells) else ""

    def _check_shape(self, cells: list[str]) -> None:
        table = self._table
        place = table.columns["amount"]
        if table.delimiter == "," and len(cells) > self._usual_width:
            joined = ",".join(cells[place : place + 2])
            if re.fullmatch(r"[0-9]+,[0-9]{1,3}(?:\.[0-9]+)?", joined):
                raise _fault(f"Its amount may be {joined}, cut in two by the comma. Write it with a decimal point.")
        if any(cells[len(table.headings) :]) or (
            table.headings[place + 1 : place + 2] == [""] and _splits(cells, place)
        ):
            raise _fault(f"It has more cells than the header. Put text with {table.delimiter!r} in quotation marks.")
        # An open quotation mark makes one cell of the rows that follow, and they would go unpaid.
        least = max(table.columns["to"], place)
        for cell in cells:
            if "\n" in cell and any(part.count(table.delimiter) >= least for part in _with_digits(cell)):
                raise _fault("A quotation mark here takes in the rows below. Close it, or remove it.")

    def _token_of_type(self, cells: list[str], token: str) -> str | None:
        """Safe's layout has no token address for the native coin."""
        kind, native = self._cell(cells, "token_type").lower().replace("-", ""), self._network.fee_token
        if kind in ("nft", "erc721", "erc1155"):
            raise _fault("It sends an NFT, and payouts send only tokens and the native coin.")
        if kind not in ("", "erc20", "native"):
            raise _fault(f"Its token_type is {quoted(kind)}, not erc20 or native.")
        if kind == "native" and token and self._network.find_token(token) != native:
            raise _fault(f"Its token_type is native, and its token is not {native.symbol}.")
        return native.symbol if kind == "native" else None

    def _one_token(self, given: Sequence[str | None]) -> str:
        first, *others = [name for name in given if name] or [self._token or ""]
        if not first:
            raise _fault("It names no token. Give one in a `token` column, or with --token.")
        for other in others:
            if (self._network.find_token(first) or first.lower()) != (self._network.find_token(other) or other.lower()):
                raise _fault(f"Is it in {quoted(first)} or in {quoted(other)}? It names both.")
        return first


def _splits(cells: list[str], amount_place: int) -> bool:
    return "".join(cells[amount_place + 1 : amount_place + 2])[:1].isdigit()


def _with_digits(cell: str) -> list[str]:
    return [part for part in cell.split("\n")[1:] if any(map(str.isdigit, part))]


def _sums(entries: Sequence[Entry]) -> set[Fraction]:
    """Of each token, and of the whole column."""
    by_token: dict[str, Fraction] = defaultdict(Fraction)
    for entry in entries:
        by_token[entry.token.lower()] += Fraction(entry.amount)
    return {*by_token.values(), sum(by_token.values(), Fraction())}


def _fault(message: str) -> ValetkeyError:
    return ValetkeyError(Code.INVALID_INPUT, message)
