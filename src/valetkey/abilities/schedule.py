"""What a schedule will ask for at each tick. The engine stores it, and a worker sends it."""

from typing import Any

from pydantic import Field

from valetkey.abilities.base import Ability, Params, Success
from valetkey.abilities.builder import Builder
from valetkey.abilities.reader import Reader
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import MAX_STEPS, Action, Constraints, IntentSpec, Memo, Name, When


class ScheduleParams(Params):
    steps: tuple[IntentSpec, ...] = Field(min_length=1, max_length=MAX_STEPS, description="One transaction a tick.")
    when: When
    reference: Name | None = Field(default=None, description="A repeating schedule adds each tick's time to it.")
    memo: Memo | None = None
    constraints: Constraints = Field(default_factory=Constraints, description="For steps that set none of their own.")


class Pinned(Success):
    intent: IntentSpec
    """With addresses for recipients, so that a contact or an ENS name that changes later redirects nothing."""


class ScheduleRequest(Ability[ScheduleParams]):
    """Do something later, once or repeatedly."""

    name = "schedule"

    async def precheck(self, params: ScheduleParams, chain: Reader) -> Pinned:
        steps = tuple([await _pinned(step, params.constraints, chain) for step in params.steps])
        intent = steps[0] if len(steps) == 1 else IntentSpec(action_type=Action.BATCH, steps=steps)
        if params.reference and intent.reference and params.reference.casefold() != intent.reference.casefold():
            raise ValetkeyError(Code.AMBIGUOUS_INTENT, "Which reference? Two different ones were given.")
        reference, memo = intent.reference or params.reference, intent.memo or params.memo
        return Pinned(intent=intent.replace(chain=chain.network.name, reference=reference, memo=memo))

    async def execute(self, params: ScheduleParams, chain: Builder) -> Success:
        # The engine takes a schedule over after `precheck`, so only one inside another request gets here.
        raise _nested()

    def from_intent(self, intent: IntentSpec) -> dict[str, Any]:
        return {field: getattr(intent, field) for field in ScheduleParams.model_fields}


async def _pinned(step: IntentSpec, outer: Constraints, chain: Reader) -> IntentSpec:
    if step.action_type is Action.SCHEDULE:
        raise _nested()
    if step.chain and step.chain.lower() not in (chain.network.name, chain.network.family):
        raise ValetkeyError(Code.INVALID_INTENT, f"A schedule on {chain.network.name} acts on no other network.")
    constraints = outer.replace(**step.constraints.model_dump(exclude_none=True))
    recipient = (await chain.payee(step.recipient or "")).address if step.action_type is Action.SEND else step.recipient
    steps = tuple([await _pinned(inner, constraints, chain) for inner in step.steps])
    return step.replace(recipient=recipient, constraints=constraints, steps=steps)


def _nested() -> ValetkeyError:
    return ValetkeyError(Code.INVALID_INTENT, "A schedule cannot be a step of another request.", "Ask for it alone.")
