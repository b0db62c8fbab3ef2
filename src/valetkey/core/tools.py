"""The tools that a plan's steps are made of. Each takes one record and gives another, and both go in the audit log."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from pydantic import Field

from valetkey.core.calls import Call, Invoke
from valetkey.core.errors import ValetkeyError
from valetkey.core.record import Record, Units
from valetkey.core.runs import Run, StepResult

In = TypeVar("In", bound=Record)
Out = TypeVar("Out", bound=Record)

TOOLS: dict[str, "Tool[Any, Any]"] = {}


@dataclass(frozen=True)
class Tool(Generic[In, Out]):
    name: str
    permission: str
    takes: type[In]
    gives: type[Out]

    def __post_init__(self) -> None:
        TOOLS[self.name] = self

    async def use(self, run: Run, given: In, work: Callable[[In], Awaitable[Out]]) -> Out:
        step_id = self.start(run, given)
        try:
            result = await work(given)
        except ValetkeyError as error:
            self.fail(run, error, step_id)
            raise
        self.succeed(run, result, step_id)
        return result

    # The steps from signing on can outlive a process, so one may start them and another end them.

    def start(self, run: Run, given: In) -> str:
        count = sum(tool_of(result.step_id) == self.name for result in run.results)
        step_id = f"{self.name}#{count + 1}" if count else self.name
        run.results.append(StepResult(step_id=step_id, status="running"))
        run.log("step_start", step_id, input=given.to_json())
        return step_id

    def succeed(self, run: Run, result: Out, step_id: str | None = None) -> None:
        self._end(run, step_id, "success", output=result.to_json())

    def fail(self, run: Run, error: ValetkeyError, step_id: str | None = None) -> None:
        self._end(run, step_id, "failed", code=error.code.value, message=error.message)

    def _end(self, run: Run, step_id: str | None, status: Literal["success", "failed"], **detail: Any) -> None:
        for index, result in enumerate(run.results):
            if (
                result.status == "running"
                and tool_of(result.step_id) == self.name
                and step_id in (None, result.step_id)
            ):
                run.results[index] = StepResult(step_id=result.step_id, status=status)
                run.log(f"step_{status}", result.step_id, **detail)
                return


def tool_of(step_id: str) -> str:
    return step_id.partition("#")[0]


class Reads(Record):
    holdings: tuple[tuple[str, str], ...] = ()
    """Tokens and their holders."""
    views: tuple[Invoke, ...] = ()


class Readings(Record):
    balances: tuple[Units, ...] = ()
    answers: tuple[str, ...] = ()


class Trade(Record):
    token_in: str
    token_out: str
    units: Units
    exact_out: bool


class Route(Record):
    tokens: tuple[str, ...]
    fees: tuple[int, ...]
    units_in: Units
    units_out: Units
    price_impact_percent: str


class Order(Record):
    ability: str
    params: dict[str, Any] = Field(exclude=True)
    """The run holds these, and the plan its calls, so the audit log does not repeat them."""


class Built(Record):
    calls: tuple[Call, ...] = Field(exclude=True)


class Simulated(Record):
    block: int
    gas: int
    would_succeed: bool


class ToSign(Record):
    sender: str
    nonce: int
    purpose: str


class Transaction(Record):
    tx_hash: str


class Sent(Record):
    accepted: bool


class Mined(Record):
    block: int
    gas_used: int


class Rehearsal(Record):
    description: str


class Rehearsed(Record):
    sent: Literal[False] = False


CHAIN_READ = Tool("chain_read", "read", Reads, Readings)
QUOTE_ROUTE = Tool("quote_route", "read", Trade, Route)
BUILD_TX = Tool("build_tx", "read", Order, Built)
SIMULATE_TX = Tool("simulate_tx", "simulate", Built, Simulated)
SIGN_TX = Tool("sign_tx", "sign", ToSign, Transaction)
SEND_TX = Tool("send_tx", "send", Transaction, Sent)
WAIT_CONFIRM = Tool("wait_confirm", "read", Transaction, Mined)
SIMULATE_TRANSFER = Tool("simulate_transfer", "simulate", Rehearsal, Rehearsed)
