"""What a policy declares, what it is shown, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from valetkey.abilities import Reader
from valetkey.core.calls import Call
from valetkey.core.limits import Limits, Standing
from valetkey.core.networks import Network
from valetkey.core.plugins import description_of, type_argument
from valetkey.core.previews import Preview
from valetkey.core.record import Record


class Config(Record):
    """The parameters that the owner sets for each key."""


class Inputs(Record):
    """What a policy needs from an ability's parameters."""


class Allow(Record):
    """Subclass it to answer with fields."""

    keep: dict[str, int] = {}
    """From `precheck`: by token address, units that must stay in the account. A run waits while others that are in
    flight, of any key, could take the balance below that, and is then judged again."""


class Deny(Record):
    """Subclass it to add fields, which become the error's details."""

    message: str


@dataclass(frozen=True)
class Proposal:
    run_id: str
    key: str
    network: Network
    calls: Sequence[Call]
    preview: Preview
    inputs: Sequence[Any]
    """One of the policy's `inputs` model for each ability in the run. A batch has several."""
    spends: Mapping[str, int]
    """By token address, the units that count as spent."""
    balances: Mapping[str, int]
    """By token address, what the account held before: the native coin, and each token that the calls touch."""
    standing: Standing | None
    """What the chain says is left of the key's limits."""


class Store(Protocol):
    """One policy's memory for one key. A hook's changes are saved with the run's, or not at all."""

    def get(self, name: str, default: Any = None) -> Any: ...

    def set(self, name: str, value: Any) -> None:
        """In `commit` only. `value` is JSON."""

    def reserve(self, name: str, amount: int) -> None:
        """In `evaluate` only. Held until this run's `commit`, and released if the run fails."""

    def reserved(self, name: str) -> int:
        """What runs in flight hold. In `commit`, what this run held."""


C = TypeVar("C", bound=Config)


class Policy(Generic[C]):
    """The docstring of a subclass is its description. An exception in `precheck` or `evaluate` is a denial."""

    name: ClassVar[str]
    config: type[C] = Config  # type: ignore[assignment]
    """Taken from `Policy[MyConfig]`."""
    inputs: ClassVar[type[Inputs] | None] = None
    """What it needs from an ability's parameters. It then denies any ability that does not map them."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "config" not in vars(cls) and (config := type_argument(cls, Config)):
            cls.config = config

    async def precheck(self, config: C, proposal: Proposal, store: Store, chain: Reader) -> Allow | Deny:
        """After each simulation, so a preview shows a denial. `evaluate` is then rehearsed, with nothing saved."""
        return Allow()

    def evaluate(self, config: C, proposal: Proposal, store: Store) -> Allow | Deny:
        """Just before signing, inside the journal's transaction: no other run can come between."""
        return Allow()

    def commit(self, config: C, inputs: Sequence[Any], store: Store) -> None:
        """Once, in the transaction that records the receipt."""

    async def on_grant(self, config: C, limits: Limits, chain: Reader) -> tuple[C, Limits]:
        """Checks the owner's parameters, may resolve names in them, and may tighten the limits on chain."""
        return config, limits

    def describe(self, config: C) -> str:
        """For the owner who is asked to grant it."""
        settings = ", ".join(f"{name}={value}" for name, value in config.to_json().items())
        return f"The policy {self.name} applies" + (f", with {settings}." if settings else ".")

    def manifest(self) -> dict[str, Any]:
        """All that it declares, with its models as JSON Schema."""
        return {
            "name": self.name,
            "description": description_of(self),
            "config": self.config.model_json_schema(),
            "inputs": self.inputs and self.inputs.model_json_schema(),
        }
