"""Running a key's policies, and holding what they reserve until the run ends."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from valetkey.abilities import Reader
from valetkey.abilities.reader import hook_log
from valetkey.abilities.sketch import Sketch
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record
from valetkey.core.runs import Run
from valetkey.core.text import printable
from valetkey.engine.journal import policy_state
from valetkey.engine.journal.database import Database
from valetkey.engine.journal.policy_state import Shelf
from valetkey.policies import Allow, Config, Deny, Policy, Proposal
from valetkey.policies.registry import POLICIES

_RESERVED = "reserved"
_LEDGER = ""
"""In place of a policy's name, on the shelf that holds each open run's reservations."""


@dataclass(frozen=True)
class Check:
    policy: Policy[Any]
    config: Config
    proposal: Proposal

    @property
    def shelf(self) -> Shelf:
        return Shelf(self.proposal.network.name, self.proposal.key, self.policy.name)


class _Store:
    def __init__(self, source: Connection | Database, shelf: Shelf, hook: str) -> None:
        self._source, self._shelf, self._hook = source, shelf, hook
        self.values: dict[str, Any] = {}
        self.holds: Counter[str] = Counter()

    def get(self, name: str, default: Any = None) -> Any:
        value = self.values[name] if name in self.values else self._load(f"value/{name}")
        return default if value is None else value

    def set(self, name: str, value: Any) -> None:
        self._only_in("commit")
        self.values[name] = json.loads(json.dumps(value))

    def reserve(self, name: str, amount: int) -> None:
        self._only_in("evaluate")
        self.holds[name] += int(amount)

    def reserved(self, name: str) -> int:
        others: dict[str, int] = {} if self._hook == "commit" else self._load(_RESERVED) or {}
        return self.holds[name] + others.get(name, 0)

    def _load(self, name: str) -> Any:
        if isinstance(self._source, Database):
            return self._source.read(policy_state.get, self._shelf, name)
        return policy_state.get(self._source, self._shelf, name)

    def _only_in(self, hook: str) -> None:
        if self._hook != hook:
            raise RuntimeError(f"only {hook} may change the store in that way")


def checks_for(sketch: Sketch, **facts: Any) -> list[Check]:
    """`facts` are the fields of a `Proposal`, but for its inputs."""
    checks = []
    for name, config in sketch.delegation.policies.items() if sketch.delegation else ():
        with _denying(name, "precheck"):
            policy = POLICIES.get(name)
            checks.append(Check(policy, policy.config.parse(config), Proposal(inputs=_inputs(policy, sketch), **facts)))
    return checks


async def precheck(database: Database, sketch: Sketch, checks: Sequence[Check]) -> None:
    """Raises the first denial."""
    for check in checks:
        policy, store = check.policy, _Store(database, check.shelf, "precheck")
        with _denying(policy.name, "precheck"):
            reader = Reader(sketch, f"{policy.name}/precheck")
            answer = await policy.precheck(check.config, check.proposal, store, reader)
        _require_allowed(policy.name, "precheck", answer)
        _evaluate(database, check)


def reserve(connection: Connection, run: Run, checks: Sequence[Check]) -> None:
    """Raises the first denial, with nothing reserved."""
    if not checks:
        return
    entries = {
        check.policy.name: {
            "holds": _evaluate(connection, check),
            "config": check.config.to_json(),
            "inputs": [given.to_json() for given in check.proposal.inputs],
        }
        for check in checks
    }
    run.policies = tuple(entries)
    _save(connection, run, {"held": False, "policies": entries})
    hold(connection, run, True)


def hold(connection: Connection, run: Run, held: bool) -> None:
    """Releases a failed run's reservations, or takes them up again when a reorg reopens it."""
    if (ledger := _load(connection, run)) is None or ledger["held"] == held:
        return
    for name, entry in ledger["policies"].items():
        if entry["holds"]:
            shelf = _shelf(run, name)
            totals = Counter(policy_state.get(connection, shelf, _RESERVED) or {})
            (totals.update if held else totals.subtract)(entry["holds"])
            policy_state.put(connection, shelf, _RESERVED, +totals or None)
    _save(connection, run, {**ledger, "held": held})


def commit(connection: Connection, run: Run) -> None:
    if (ledger := _load(connection, run)) is None:
        return
    hold(connection, run, False)
    unsettled = {}
    for name, entry in ledger["policies"].items():
        store = _Store(connection, _shelf(run, name), "commit")
        store.holds.update(entry["holds"])
        try:
            with _denying(name, "commit"):
                policy = POLICIES.get(name)
                inputs = [policy.inputs.parse(given) for given in entry["inputs"]] if policy.inputs else []
                policy.commit(policy.config.parse(entry["config"]), inputs, store)
        except ValetkeyError as error:
            # The funds have moved whatever the policy says, so what it reserved stays held.
            run.log("policy_commit_failed", policy=name, message=error.message)
            unsettled[name] = entry
            continue
        for value_name, value in store.values.items():
            policy_state.put(connection, _shelf(run, name), f"value/{value_name}", value)
        run.log("policy_committed", policy=name)
        hook_log.info("[%s/commit] ✅ settled", name)
    _save(connection, run, {"held": False, "policies": unsettled} if unsettled else None)
    hold(connection, run, True)


def forget(connection: Connection, run: Run) -> None:
    """For a run that has failed for good."""
    hold(connection, run, False)
    if run.policies:
        _save(connection, run, None)


def _inputs(policy: Policy[Any], sketch: Sketch) -> list[Record]:
    if policy.inputs is None:
        return []
    # A batch has no parameters of its own to judge: its steps do.
    acting = [(ability, params) for ability, params in sketch.used if ability.name != "batch"]
    inputs = []
    for ability, params in acting:
        if policy.name not in ability.policies:
            raise ValetkeyError(Code.POLICY_DENIED, f"it cannot judge the ability {ability.name}")
        mapping = ability.policies[policy.name]
        inputs.append(policy.inputs.parse({name: getattr(params, source) for name, source in mapping.items()}))
    return inputs


def _evaluate(source: Connection | Database, check: Check) -> dict[str, int]:
    store = _Store(source, check.shelf, "evaluate")
    with _denying(check.policy.name, "evaluate"):
        answer = check.policy.evaluate(check.config, check.proposal, store)
    _require_allowed(check.policy.name, "evaluate", answer)
    return dict(store.holds)


def _require_allowed(name: str, hook: str, answer: object) -> None:
    if isinstance(answer, Allow):
        hook_log.info("[%s/%s] ✅ allowed", name, hook)
        return
    denial = answer if isinstance(answer, Deny) else Deny(message=f"The policy {name} answered neither yes nor no.")
    hook_log.info("[%s/%s] ❌ %s", name, hook, printable(denial.message, 500))
    raise ValetkeyError(**{**denial.to_json(), "code": Code.POLICY_DENIED, "limit": "policy", "policy": name})


@contextmanager
def _denying(name: str, hook: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        hook_log.debug("[%s/%s] raised", name, hook, exc_info=True)
        cause = error.message if isinstance(error, ValetkeyError) else f"{type(error).__name__}: {error}"
        message = f"The policy {name} failed in {hook}, which counts as a denial: {printable(cause)}"
        raise ValetkeyError(Code.POLICY_DENIED, message, limit="policy", policy=name) from error


def _shelf(run: Run, policy: str) -> Shelf:
    return Shelf(run.network, run.key or "", policy)


def _load(connection: Connection, run: Run) -> Any:
    return policy_state.get(connection, _shelf(run, _LEDGER), run.run_id) if run.policies else None


def _save(connection: Connection, run: Run, ledger: dict[str, Any] | None) -> None:
    policy_state.put(connection, _shelf(run, _LEDGER), run.run_id, ledger)
