"""`valetkey dataset` and `valetkey eval`."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from valetkey.cli import output, progress
from valetkey.cli.layout import BAD, BLANK, CAREFUL, FAINT, STRONG, View, done, fields, line, table
from valetkey.core.errors import Code, ValetkeyError

if TYPE_CHECKING:
    from valetkey.datasets.samples import Sample
    from valetkey.datasets.scoring import Report, Score

app = Typer(description="Check, count and cut files of labelled requests, in JSON Lines.")
File = Annotated[Path | None, Argument(metavar="[FILE]", description="By default, the set that ships.")]
Tasks = Annotated[list[str] | None, Option("--task", metavar="TASK", description="Like send. It can be repeated.")]
Levels = Annotated[list[str] | None, Option("--level", metavar="LEVEL", description="easy, medium or hard.")]
Chains = Annotated[list[int] | None, Option("--chain-id", metavar="ID", description="Like 137.")]
Outcomes = Annotated[list[str] | None, Option("--outcome", metavar="WORD", description="done, refused or unlabelled.")]
Ids = Annotated[list[str] | None, Option("--id", metavar="ID", description="One sample.")]
Limit = Annotated[int | None, Option("--limit", metavar="N", min=1, description="Only the first N that match.")]


@app.command()
def validate(file: File = None) -> None:
    """List every bad line, with its number and cause. Up to 1,000,000 lines of up to 1 MB each."""
    count = sum(1 for _ in _chosen(file))
    output.answer({"samples": count}, done(f"{count} samples, and no bad line"))


@app.command()
def stats(file: File = None) -> None:
    """Count the samples by task, level, chain and expected outcome."""
    from valetkey.datasets.files import stats_of

    found = stats_of(sample for sample, _ in _chosen(file))
    rows = [(task, *row.values(), found.by_task[task]) for task, row in found.by_task_and_level.items()]
    groups = {"Chains": found.by_chain, "Outcomes": found.by_outcome, "Languages": found.by_language}
    output.answer(
        found,
        table(["Task", *found.by_level, "all"], [*rows, ("all", *found.by_level.values(), found.samples)])
        + BLANK
        + fields([(name, ", ".join(f"{k}: {n}" for k, n in counts.items())) for name, counts in groups.items()], 0),
    )


@app.command("filter")
def filter_samples(
    file: File = None,
    task: Tasks = None,
    level: Levels = None,
    chain_id: Chains = None,
    outcome: Outcomes = None,
    id: Ids = None,
    limit: Limit = None,
    to: Annotated[Path | None, Option("--output", "-o", metavar="FILE", description="Write to a new file.")] = None,
) -> None:
    """Write the lines that match, unchanged."""
    # By way of a temporary file, so that a bad line further on leaves no half of a result.
    with TemporaryFile("w+", encoding="utf-8", newline="") as lines:
        chosen = _chosen(file, task, level, chain_id, outcome, id, limit)
        count = sum(bool(lines.write(text + "\n")) for _, text in chosen)
        lines.seek(0)
        if to is None and output.wants_json():
            return output.answer({"count": count, "samples": [json.loads(text) for text in lines]}, [])
        if to is None:
            return output.stream(lines)
        try:
            with to.open("x", encoding="utf-8", newline="") as out:
                shutil.copyfileobj(lines, out)
        except OSError as error:
            raise ValetkeyError(Code.INVALID_INPUT, f"{to} cannot be written: {error.strerror}.") from None
        return output.answer({"count": count}, done(f"Wrote {count} samples to {to}"))


def evaluate(
    file: File = None,
    task: Tasks = None,
    level: Levels = None,
    chain_id: Chains = None,
    outcome: Outcomes = None,
    id: Ids = None,
    limit: Limit = None,
    model_only: Annotated[bool, Option("--model-only", description="The model reads in place of the parser.")] = False,
    no_model: Annotated[bool, Option("--no-model", description="The parser alone, even if a model is set.")] = False,
) -> None:
    """Run labelled requests on a throwaway local chain, and score what happened there. No funds of yours move."""
    from valetkey.cli.signals import on_signals, unwind
    from valetkey.datasets import evaluation

    if model_only and no_model:
        raise ValetkeyError(Code.INVALID_INPUT, "Give --model-only or --no-model, not both.")
    chosen = _chosen(file, task, level, chain_id, outcome, id, limit)
    if not (samples := [sample for sample, _ in islice(chosen, evaluation.MAX_SAMPLES + 1)]):
        raise ValetkeyError(Code.NOT_FOUND, "No sample matches.", "`valetkey dataset stats` shows what there is.")
    if len(samples) > evaluation.MAX_SAMPLES:
        raise ValetkeyError(Code.INVALID_INPUT, f"One run takes {evaluation.MAX_SAMPLES} samples.", "Give --limit.")
    model = None if no_model else evaluation.configured_model()
    on_signals(lambda *_: _between_tasks(unwind))
    progress.begin("Starting the local chain")
    report = evaluation.evaluate(
        samples, model, model_only, lambda count: progress.begin(f"Sample {count + 1} of {len(samples)}")
    )
    output.answer(report, _report_view(report))


def _between_tasks(interrupt: Callable[[], None]) -> None:
    """An interrupt that is raised inside one of the wallet's tasks would be logged as that task's failure."""
    import asyncio

    try:
        asyncio.get_running_loop().call_soon_threadsafe(interrupt)
    except RuntimeError:
        interrupt()


def _chosen(
    file: Path | None,
    tasks: Tasks = None,
    levels: Levels = None,
    chain_ids: Chains = None,
    outcomes: Outcomes = None,
    ids: Ids = None,
    limit: Limit = None,
) -> Iterator[tuple[Sample, str]]:
    """Reads on past `limit`, so that no bad line goes unseen."""
    from valetkey.datasets.files import SHIPPED, Choice, read_lines

    def words(texts: list[str] | None) -> list[str]:
        return [word.strip().lower() for text in texts or () for word in text.split(",")]

    choice, count = Choice(words(tasks), words(levels), chain_ids or (), words(outcomes), ids or ()), 0
    try:
        for sample, text in read_lines(file or SHIPPED):
            if count != limit and choice.takes(sample):
                count += 1
                yield sample, text
    except ValetkeyError as error:
        if len(faults := error.details.get("faults", ())) > 1 and not output.wants_json():
            output.say([part for fault in faults for part in line(f"Line {fault['line']}: {fault['cause']}")])
        raise


def _report_view(report: Report) -> View:
    def shown(score: Score | None) -> str:
        return f"{score.passed}/{score.of}" if score else ""

    view = View()
    for result in report.results:
        if result.status != "passed":
            view += line(f"{result.id}: {result.query}", "", (f"{result.status} ", BAD if result.moved else CAREFUL))
            view += line(result.cause or ", ".join(result.moved) or "Nothing moved.", FAINT, indent=2)
    rows = [
        (task, *(shown(row.get(level)) for level in report.by_level), shown(report.by_task[task]))
        for task, row in report.by_task_and_level.items()
    ]
    total = ("all", *map(shown, report.by_level.values()), shown(report.score))
    reader = report.model if report.model_only else ", then ".join(filter(None, ["the parser", report.model]))
    loose = sum(result.outcome_only and result.status == "passed" for result in report.results)
    return (
        (view and view + BLANK)
        + table(["Task", *report.by_level, "all"], [*rows, total])
        + BLANK
        + fields(
            [
                ("Read by", reader),
                ("To be done", shown(report.by_expected.get("done"))),
                ("To be refused", shown(report.by_expected.get("refused"))),
                ("Same error code", shown(report.same_code) if report.same_code.of else None),
                ("Amounts unchecked", f"{loose} passes, whose labels give none" if loose else None),
            ],
            0,
        )
        + line(", ".join(f"{count} {status}" for status, count in report.counts.items() if count), STRONG)
    )
