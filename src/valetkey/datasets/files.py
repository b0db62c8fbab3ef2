"""Reading a dataset a line at a time, choosing samples and counting them."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from valetkey.core.documents import read_json
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record
from valetkey.core.text import quoted, suggestion
from valetkey.datasets.samples import LEVELS, TASKS, Sample

SHIPPED = Path(__file__).with_name("shipped.jsonl")
MAX_LINE_BYTES = 1_000_000
MAX_LINES = 1_000_000
OUTCOMES = ("done", "refused", "unlabelled")
_ONE_A_LINE = "Each line holds one whole sample and ends in a line feed, with no list or comment around them."


def read_lines(path: Path) -> Iterator[tuple[Sample, str]]:
    """Each good sample with its text. At the end, raises one error that lists every bad line in `faults`."""
    faults: list[dict[str, object]] = []
    first_seen: dict[str, int] = {}
    try:
        with path.open("rb") as file:
            for number, line in enumerate(_lines(file), 1):
                if number > MAX_LINES:
                    raise ValetkeyError(Code.INVALID_INPUT, f"{path} has more than {MAX_LINES} lines.", "Split it.")
                try:
                    if (text := _text(line)) and (sample := _sample(text)):
                        if (first := first_seen.setdefault(sample.id, number)) != number:
                            raise _bad(f"The id {quoted(sample.id)} is on line {first} too.")
                        yield sample, text
                except ValetkeyError as error:
                    faults.append({"line": number, "cause": error.message})
    except OSError as error:
        raise ValetkeyError(Code.INVALID_INPUT, f"{path} cannot be read: {error.strerror}.") from None
    if faults:
        count = "1 bad line" if len(faults) == 1 else f"{len(faults)} bad lines"
        message = f"{path} has {count}. Line {faults[0]['line']}: {faults[0]['cause']}"
        raise ValetkeyError(Code.INVALID_INPUT, message, faults=faults, valid=len(first_seen))
    if not first_seen:
        raise ValetkeyError(Code.INVALID_INPUT, f"{path} has no samples.")


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """Of a line that is too long, only enough to tell."""
    while line := file.readline(MAX_LINE_BYTES + 1):
        yield line
        while line and not line.endswith(b"\n"):
            line = file.readline(MAX_LINE_BYTES)


def _text(line: bytes) -> str:
    if len(line) > MAX_LINE_BYTES:
        raise _bad(f"It is longer than {MAX_LINE_BYTES} bytes.")
    try:
        return line.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise _bad("It is not UTF-8 text. Save the file as UTF-8.") from None


def _sample(text: str) -> Sample:
    try:
        document = read_json(text)
    except json.JSONDecodeError as error:
        raise _bad(f"It is not JSON ({error.msg}, column {error.colno}). {_ONE_A_LINE}") from None
    except ValueError as error:
        raise _bad(f"It cannot be read: {error}.") from None
    if not isinstance(document, dict):
        raise _bad(f"It is not a JSON object. {_ONE_A_LINE}")
    return Sample.parse(document)


def _bad(cause: str) -> ValetkeyError:
    return ValetkeyError(Code.INVALID_INPUT, cause)


@dataclass(frozen=True)
class Choice:
    """A sample must have one of the values of each field that is given."""

    tasks: Sequence[str] = ()
    levels: Sequence[str] = ()
    chain_ids: Sequence[int] = ()
    outcomes: Sequence[str] = ()
    ids: Sequence[str] = ()

    def __post_init__(self) -> None:
        for given, known in ((self.tasks, TASKS), (self.levels, LEVELS), (self.outcomes, OUTCOMES)):
            for word in given:
                if word not in known:
                    message = f"There is nothing called {quoted(word)} to choose by."
                    raise ValetkeyError(Code.INVALID_INPUT, message, suggestion(word, list(known)))

    def takes(self, sample: Sample) -> bool:
        about = sample.metadata
        fields = (self.tasks, self.levels, self.chain_ids, self.outcomes, self.ids)
        values = (about.task_type, about.level, about.chain_id, sample.outcome, sample.id)
        return all(not wanted or value in wanted for wanted, value in zip(fields, values, strict=True))


class Stats(Record):
    samples: int
    by_task: dict[str, int]
    by_level: dict[str, int]
    by_chain: dict[str, int]
    by_outcome: dict[str, int]
    by_language: dict[str, int]
    by_task_and_level: dict[str, dict[str, int]]


def stats_of(samples: Iterable[Sample]) -> Stats:
    chains, outcomes, languages, cells = Counter[int](), Counter[str](), Counter[str](), Counter[tuple[str, str]]()
    for sample in samples:
        chains[sample.metadata.chain_id] += 1
        outcomes[sample.outcome] += 1
        languages["chinese" if re.search(r"[\u4e00-\u9fff]", sample.query) else "other"] += 1
        cells[sample.metadata.task_type, sample.metadata.level] += 1
    grid = {task: {level: cells[task, level] for level in LEVELS} for task in TASKS}
    grid = {task: row for task, row in grid.items() if any(row.values())}
    return Stats(
        samples=cells.total(),
        by_task={task: sum(row.values()) for task, row in grid.items()},
        by_level={level: sum(row[level] for row in grid.values()) for level in LEVELS},
        by_chain={str(chain): count for chain, count in sorted(chains.items())},
        by_outcome={outcome: outcomes[outcome] for outcome in OUTCOMES},
        by_language=dict(languages.most_common()),
        by_task_and_level=grid,
    )
