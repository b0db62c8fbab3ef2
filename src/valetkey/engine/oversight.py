"""Running a key's policies, and holding what they reserve until the run ends."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile
from typing import Any

from sqlalchemy import Connection

from valetkey.abilities import Reader
from valetkey.abilities.reader import hook_log
from valetkey.abilities.sketch import Sketch
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record
from valetkey.core.runs import Run
from valetkey.core.settings import Settings
from valetkey.core.text import printable
from valetkey.engine.journal import policy_state
from valetkey.engine.journal.database import Database
from valetkey.engine.journal.policy_state import Shelf
from valetkey.policies import Allow, Config, Deny, Policy, Proposal
from valetkey.policies.registry import POLICIES

_RESERVED, _UNSETTLED = "reserved", "unsettled"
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
        if not isinstance(amount, int) or amount < 0:
            raise ValueError("only a whole number that is not negative can be reserved")
        self.holds[name] += amount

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


async def precheck(database: Database, sketch: Sketch, checks: Sequence[Check]) -> Counter[str]:
    """Raises the first denial. Gives, by token address, the units that must stay in the account."""
    keep: Counter[str] = Counter()
    for check in checks:
        policy, store = check.policy, _Store(database, check.shelf, "precheck")
        if _has_commit(policy) and database.read(policy_state.get, check.shelf, _UNSETTLED):
            await database.write(partial(_settle_late, shelf=check.shelf))
        with _denying(policy.name, "precheck"):
            reader = Reader(sketch, f"{policy.name}/precheck")
            answer = await policy.precheck(check.config, check.proposal, store, reader)
        keep |= Counter(_require_allowed(policy.name, "precheck", answer).keep)
        _evaluate(database, check, is_rehearsal=True)
    return keep


def outdated(settings: Settings, sketch: Sketch) -> ValetkeyError | None:
    """A plan that was made before the owner changed the key's abilities or policies would escape the new ones."""
    entry = settings.entry(sketch.network.name).keys.get(sketch.run.key or "")
    if sketch.delegation is None or entry is None or entry.delegation == sketch.delegation:
        return None
    return ValetkeyError(Code.STALE_PLAN, "The owner has changed what the key may use since this plan.", "Ask again.")


def reserve(connection: Connection, run: Run, checks: Sequence[Check]) -> None:
    """Raises the first denial, with nothing reserved."""
    entries = {}
    for check in checks:
        if (holds := _evaluate(connection, check)) or _has_commit(check.policy):
            inputs = [given.to_json() for given in check.proposal.inputs]
            entries[check.policy.name] = {"holds": holds, "config": check.config.to_json(), "inputs": inputs}
    run.policies = tuple(check.policy.name for check in checks)
    if entries:
        _save(connection, run, {"held": False, "policies": entries})
        hold(connection, run, True)


def hold(connection: Connection, run: Run, held: bool) -> None:
    """Releases a failed run's reservations, or takes them up again when a reorg reopens it."""
    if (ledger := _load(connection, run)) is None or ledger["held"] == held:
        return
    for name, entry in ledger["policies"].items():
        _move_holds(connection, _shelf(run, name), entry["holds"], held)
    _save(connection, run, {**ledger, "held": held})


def commit(connection: Connection, run: Run) -> None:
    if (ledger := _load(connection, run)) is None:
        return
    hold(connection, run, True)
    for name, entry in ledger["policies"].items():
        shelf = _shelf(run, name)
        if error := _settle(connection, shelf, entry):
            # The funds have moved whatever the policy says, so what it reserved stays held. This process may just lack
            # the policy, as after a crash of the script that registered it: the key's next run tries again.
            run.log("policy_commit_failed", policy=name, message=error.message)
            policy_state.put(connection, shelf, _UNSETTLED, [*_unsettled(connection, shelf), entry])
        else:
            run.log("policy_committed", policy=name)
    _save(connection, run, None)


def forget(connection: Connection, run: Run) -> None:
    """For a run that has failed for good."""
    hold(connection, run, False)
    if run.policies:
        _save(connection, run, None)


def _has_commit(policy: Policy[Any]) -> bool:
    return type(policy).commit is not Policy.commit


def _move_holds(connection: Connection, shelf: Shelf, holds: dict[str, int], held: bool) -> None:
    if holds:
        totals = Counter(policy_state.get(connection, shelf, _RESERVED) or {})
        (totals.update if held else totals.subtract)(holds)
        policy_state.put(connection, shelf, _RESERVED, +totals or None)


def _settle(connection: Connection, shelf: Shelf, entry: dict[str, Any]) -> ValetkeyError | None:
    store = _Store(connection, shelf, "commit")
    store.holds.update(entry["holds"])
    try:
        with _denying(shelf.policy, "commit"):
            policy = POLICIES.get(shelf.policy)
            inputs = [policy.inputs.parse(given) for given in entry["inputs"]] if policy.inputs else []
            policy.commit(policy.config.parse(entry["config"]), inputs, store)
    except ValetkeyError as error:
        return error
    for name, value in store.values.items():
        policy_state.put(connection, shelf, f"value/{name}", value)
    _move_holds(connection, shelf, entry["holds"], False)
    hook_log.info("[%s/commit] ✅ settled", shelf.policy)
    return None


def _unsettled(connection: Connection, shelf: Shelf) -> list[dict[str, Any]]:
    return policy_state.get(connection, shelf, _UNSETTLED) or []


def _settle_late(connection: Connection, shelf: Shelf) -> None:
    """In order, and no further than the first that fails again."""
    left = list(dropwhile(lambda entry: not _settle(connection, shelf, entry), _unsettled(connection, shelf)))
    policy_state.put(connection, shelf, _UNSETTLED, left or None)


def _inputs(policy: Policy[Any], sketch: Sketch) -> list[Record]:
    if policy.inputs is None:
        return []
    # A batch has no parameters of its own to judge: its steps do.
    acting = [(ability, params) for ability, params in sketch.used if ability.name != "batch"]
    inputs: list[Record] = []
    for ability, params in acting:
        if policy.name not in ability.policies:
            raise ValetkeyError(Code.POLICY_DENIED, f"it cannot judge the ability {ability.name}")
        mapping = ability.policies[policy.name]
        inputs.append(policy.inputs.parse({name: getattr(params, source) for name, source in mapping.items()}))
    return inputs


def _evaluate(source: Connection | Database, check: Check, is_rehearsal: bool = False) -> dict[str, int]:
    store = _Store(source, check.shelf, "evaluate")
    with _denying(check.policy.name, "evaluate"):
        answer = check.policy.evaluate(check.config, check.proposal, store)
    if not (is_rehearsal and isinstance(answer, Allow)):
        _require_allowed(check.policy.name, "evaluate", answer)
    return dict(store.holds)


def _require_allowed(name: str, hook: str, answer: object) -> Allow:
    if isinstance(answer, Allow):
        hook_log.info("[%s/%s] ✅ allowed", name, hook)
        return answer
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
        hook_log.info("[%s/%s] ❌ %s", name, hook, printable(cause))
        message = f"The policy {name} failed in {hook}, which counts as a denial: {printable(cause)}"
        raise ValetkeyError(Code.POLICY_DENIED, message, limit="policy", policy=name) from error


def _shelf(run: Run, policy: str) -> Shelf:
    return Shelf(run.network, run.key or "", policy)


def _load(connection: Connection, run: Run) -> Any:
    return policy_state.get(connection, _shelf(run, _LEDGER), run.run_id) if run.policies else None


def _save(connection: Connection, run: Run, ledger: dict[str, Any] | None) -> None:
    policy_state.put(connection, _shelf(run, _LEDGER), run.run_id, ledger)
