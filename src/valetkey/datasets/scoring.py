"""Comparing what happened on chain with a label, and adding the results up."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from math import isinf
from typing import Literal, get_args

from valetkey.abilities.allowances import protocol_spenders
from valetkey.core.intents import When
from valetkey.core.record import Record
from valetkey.core.tokens import Token
from valetkey.datasets.labels import Bounds, Label
from valetkey.datasets.samples import ACCOUNT, LEVELS, TASKS, Failure
from valetkey.datasets.scene import Scene
from valetkey.datasets.watch import Seen
from valetkey.engine.schedules.clock import Clock

Status = Literal["passed", "missed", "wrong", "error", "unsupported", "unlabelled"]
_ROUNDING_UNITS = 4
"""Positions count in shares, and round each transfer by a unit or two."""
_TICKS_COMPARED = 20
# Which ways the account's balances go, where a label says only that the task succeeds.
_TRADES = ("swap", "deposit", "withdraw", "stake", "rebalance")
_SHAPES = {"send": {-1}, "unstake": {-1}} | {task: {-1, 1} for task in _TRADES}


class Result(Record):
    id: str
    task_type: str
    level: str
    chain_id: int
    query: str
    expected: str
    status: Status
    cause: str | None = None
    outcome_only: bool = False
    """The label gives no amounts, so only the kind of movement was checked."""
    moved: tuple[str, ...] = ()
    refusal: Failure | None = None
    """The wallet's own words. They decide no pass."""
    same_code: bool | None = None
    read_by_model: bool = False


class Score(Record):
    passed: int
    of: int


class Report(Record):
    model: str | None
    model_only: bool
    score: Score
    """Of all the samples that have a label, those that could not be run too."""
    counts: dict[Status, int]
    by_task: dict[str, Score]
    by_level: dict[str, Score]
    by_task_and_level: dict[str, dict[str, Score]]
    by_chain: dict[str, Score]
    by_expected: dict[str, Score]
    same_code: Score
    """Of the right refusals whose label has an error code, those that gave it."""
    results: tuple[Result, ...]


def report_of(results: Sequence[Result], model: str | None, model_only: bool) -> Report:
    scored = [result for result in results if result.expected != "unlabelled"]
    counts, codes = Counter(r.status for r in results), [r.same_code for r in results if r.same_code is not None]
    by_task = _scores(scored, lambda r: r.task_type, TASKS)
    return Report(
        model=model,
        model_only=model_only,
        score=Score(passed=counts["passed"], of=len(scored)),
        counts={status: counts[status] for status in get_args(Status)},
        by_task=by_task,
        by_level=_scores(scored, lambda r: r.level, LEVELS),
        by_task_and_level={
            task: _scores([r for r in scored if r.task_type == task], lambda r: r.level, LEVELS) for task in by_task
        },
        by_chain=_scores(scored, lambda r: str(r.chain_id)),
        by_expected=_scores(scored, lambda r: r.expected),
        same_code=Score(passed=sum(codes), of=len(codes)),
        results=tuple(results),
    )


def _scores(results: Sequence[Result], group: Callable[[Result], str], order: Sequence[str] = ()) -> dict[str, Score]:
    totals, passes = Counter(map(group, results)), Counter(group(r) for r in results if r.status == "passed")
    return {name: Score(passed=passes[name], of=totals[name]) for name in order or totals if totals[name]}


def differences(scene: Scene, label: Label, seen: Seen) -> list[str]:
    found, changes = [], Counter[tuple[str, Token]]()
    for (holder, token), units in seen.balances.items():
        changes[holder, token if (holder, token) in label.balances else label.same_as.get(token, token)] += units
    for holder, token in dict.fromkeys([*label.balances, *changes]):
        units, bounds = changes[holder, token], label.balances.get((holder, token), (0, 0))
        slack = _ROUNDING_UNITS if token in scene.positions.values() and bounds[0] == bounds[1] != 0 else 0
        if not bounds[0] - slack <= units <= bounds[1] + slack:
            change = f"{_signed(token, units)} {token.symbol}"
            found.append(f"{_name(scene, holder)} got {change}, and the label has {_range(token, bounds)}.")
    protocols = protocol_spenders(scene.network).values()
    for (token, spender), (before, after) in seen.allowances.items():
        wanted = label.allowances.get((token, spender), before)
        # A swap or a deposit leaves its protocol's allowance at zero.
        is_cleared = not after and spender in protocols and (scene.account, token) in seen.balances
        if after != wanted and not (is_cleared and (token, spender) not in label.allowances):
            found.append(f"{_name(scene, spender)} may take {token.amount(after)}, and not {token.amount(wanted)}.")
    return found


def shape_differences(scene: Scene, seen: Seen) -> list[str]:
    task = scene.sample.metadata.task_type
    ways = {1 if units > 0 else -1 for (holder, _), units in seen.balances.items() if holder == scene.account}
    allowed = [after for before, after in seen.allowances.values() if after != before]
    if task in ("approve", "revoke"):
        fits = not ways and bool(allowed) and any(allowed) == (task == "approve")
    elif task in _SHAPES:
        fits = ways >= _SHAPES[task] and not any(allowed) and not (task == "send" and 1 in ways)
    else:
        fits = bool(ways or allowed)
    return [] if fits else [f"What moved is no {task}."]


def timing_differences(wanted: When, made: When) -> list[str]:
    """The label's rhythm is started when the schedule was, and in its zone, unless it has its own."""
    assert made.at
    start = int(made.at.timestamp())
    clocks = Clock.settle(wanted.replace(timezone=wanted.timezone or made.timezone), start), Clock(made)
    labelled, real = (list(islice(clock.ticks(0), _TICKS_COMPARED)) for clock in clocks)
    return [] if labelled == real else [f"It runs {clocks[1].in_words()}, and not {clocks[0].in_words()}."]


def movements(scene: Scene, seen: Seen) -> tuple[str, ...]:
    balances = (f"{_name(scene, who)} {_signed(t, units)} {t.symbol}" for (who, t), units in seen.balances.items())
    allowances = (
        f"{_name(scene, spender)} may take {token.amount(after)}"
        for (token, spender), (before, after) in seen.allowances.items()
        if after != before
    )
    return tuple(sorted([*balances, *allowances]))


def _name(scene: Scene, address: str) -> str:
    names = {**protocol_spenders(scene.network), **scene.contacts, ACCOUNT: scene.account}
    return next((name for name, known in names.items() if known == address), address)


def _signed(token: Token, units: float) -> str:
    return ("-" if units < 0 else "+" if units else "") + token.amount(abs(int(units))).amount


def _range(token: Token, bounds: Bounds) -> str:
    low, high = bounds
    if isinf(low) or isinf(high):
        return "a loss" if isinf(low) else "a gain"
    return _signed(token, low) if low == high else f"{_signed(token, low)} to {_signed(token, high)}"
