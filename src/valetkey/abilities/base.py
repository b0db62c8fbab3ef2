"""What an ability declares, and what its hooks answer."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, get_args, get_type_hints

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import IntentSpec
from valetkey.core.plugins import description_of, type_argument
from valetkey.core.record import Record

if TYPE_CHECKING:
    from valetkey.abilities.builder import Builder
    from valetkey.abilities.reader import Reader


class Params(Record):
    """An ability's parameters. Their schema is also its CLI and its tool for models."""


class Success(Record):
    """Subclass it to answer with fields."""


class Failure(Record):
    """Subclass it to add fields, which become the error's details."""

    message: str
    hint: str | None = None
    code: Code = Code.ABILITY_FAILED


P = TypeVar("P", bound=Params)


class Ability(ABC, Generic[P]):
    """The docstring of a subclass is the description that people and models read."""

    name: ClassVar[str]
    params: type[P] = Params  # type: ignore[assignment]
    """Taken from `Ability[MyParams]`. The four models below are taken from what the hooks say that they return."""
    precheck_success: ClassVar[type[Success]] = Success
    precheck_failure: ClassVar[type[Failure]] = Failure
    execute_success: ClassVar[type[Success]] = Success
    execute_failure: ClassVar[type[Failure]] = Failure
    policies: ClassVar[Mapping[str, Mapping[str, str]]] = {}
    """For each policy that takes inputs: the name of each input, and of the parameter that supplies it."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "params" not in vars(cls) and (params := type_argument(cls, Params)):
            cls.params = params
        for hook in {"precheck", "execute"} & vars(cls).keys():
            for field, base in ((f"{hook}_success", Success), (f"{hook}_failure", Failure)):
                if field not in vars(cls):
                    setattr(cls, field, _answer_model(vars(cls)[hook], base))

    async def precheck(self, params: P, chain: Reader) -> Success | Failure:
        """Runs before `execute`, and can only read."""
        return Success()

    @abstractmethod
    async def execute(self, params: P, chain: Builder) -> Success | Failure:
        """Asks for calls. The wallet then simulates, previews, signs and sends them as one transaction."""

    async def essence(self, params: P, chain: Reader) -> object:
        """JSON that is equal for two requests that mean the same, whatever the balances are by then."""
        return params.model_dump(mode="json", exclude={"memo", "deadline"})

    def from_intent(self, intent: IntentSpec) -> dict[str, Any]:
        """The parameters for an intent whose `action_type` this ability serves."""
        raise ValetkeyError(Code.NOT_SUPPORTED, f"{self.name} takes parameters, and no intent.")

    def manifest(self) -> dict[str, Any]:
        """All that it declares, with its models as JSON Schema."""
        answers = ("precheck_success", "precheck_failure", "execute_success", "execute_failure")
        return {
            "name": self.name,
            "description": description_of(self),
            "params": self.params.model_json_schema(),
            **{answer: getattr(self, answer).model_json_schema(mode="serialization") for answer in answers},
            "policies": {name: dict(mapping) for name, mapping in self.policies.items()},
        }


def _answer_model(hook: Callable[..., Any], base: type) -> type:
    try:
        returned = get_type_hints(hook).get("return")
    except NameError:
        return base
    models = [each for each in get_args(returned) or [returned] if isinstance(each, type) and issubclass(each, base)]
    return models[0] if len(models) == 1 else base
