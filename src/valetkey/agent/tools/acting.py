"""One tool for each ability, made from the ability's own parameters."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from pydantic import Field, create_model, model_validator

from valetkey.abilities import Ability
from valetkey.agent.tools.base import Tool, read_only
from valetkey.agent.tools.runs import ActionReport, Rehearsal, action_report_of, rehearsal_of
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record
from valetkey.core.runs import Run
from valetkey.core.text import quoted, suggestion
from valetkey.language import MAX_CHARACTERS
from valetkey.wallet import AsyncWallet
from valetkey.wallet.paying import MAX_IDEMPOTENCY_KEY

# A model chooses no node, writes no calldata and converts no units.
_WITHHELD = frozenset({"rpc_url", "data", "calldata", "call_data", "token_decimals"})
# This is one transaction of a file. Alone, it would skip the file's checks for duplicates and earlier payouts.
_NOT_FOR_MODELS = frozenset({"payout"})
_MAX_NAME = 64


class _Retry(Record):
    idempotency_key: str | None = Field(
        default=None,
        min_length=1,
        max_length=MAX_IDEMPOTENCY_KEY,
        description="Names this one payment, like an order id. Calls with the same key pay once.",
    )
    again: bool = Field(default=False, description="Pay although an identical payment is still open. Never to retry.")


@dataclass(frozen=True)
class AbilityTool(Tool):
    ability: str
    params: type[Record]
    """The arguments without those for retries."""

    async def plan(self, wallet: AsyncWallet, params: Record) -> Run:
        """For a shell that shows a preview first, and then passes it to `wallet.execute`."""
        return await wallet.ability(self.ability).plan(_given(params))


@cache
def tool_for(ability: Ability[Any]) -> AbilityTool | None:
    """None for an ability that is withheld from models, or cannot do without something that is."""
    fields = ability.params.model_fields
    if ability.name in _NOT_FOR_MODELS or any(fields[name].is_required() for name in _WITHHELD & fields.keys()):
        return None
    offered: dict[str, Any] = {
        name: (field.annotation, field) for name, field in fields.items() if name not in _WITHHELD
    }
    name = re.sub(r"[^A-Za-z0-9]", "_", ability.name)[:_MAX_NAME]
    params = create_model(name, __base__=Record, **offered)

    async def execute(wallet: AsyncWallet, given: _Retry) -> ActionReport:
        handle = wallet.ability(ability.name)
        run = await handle.execute(_given(given), idempotency_key=given.idempotency_key, again=given.again)
        return action_report_of(run)

    return AbilityTool(
        name=name,
        description=" ".join((inspect.getdoc(ability) or ability.name).split()),
        arguments=create_model(name, __base__=(_Retry, params)),
        result=ActionReport,
        function=execute,
        read_only=False,
        destructive=True,
        ability=ability.name,
        params=params,
    )


def _given(arguments: Record) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in arguments.model_fields_set - _Retry.model_fields.keys()}


class Trial(Record):
    request: str | None = Field(default=None, max_length=MAX_CHARACTERS, description='Like "send 2 USDC to alice".')
    tool: str | None = Field(default=None, description="Or a tool that moves funds, with its `arguments`.")
    arguments: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.request is None) == (self.tool is None) or (self.request and self.arguments):
            raise ValueError("give either `request`, or `tool` and `arguments`")
        return self


def simulator(tools: Mapping[str, AbilityTool]) -> Tool:
    async def simulate(wallet: AsyncWallet, given: Trial) -> Rehearsal:
        """What a request would do and cost, and whether the limits allow it. Sends nothing."""
        if given.tool is None:
            return rehearsal_of(await wallet.plan(given.request or ""))
        if (tool := tools.get(given.tool)) is None:
            message = f"{quoted(given.tool)} is not a tool that moves funds."
            raise ValetkeyError(Code.NOT_FOUND, message, suggestion(given.tool, list(tools)))
        return rehearsal_of(await tool.plan(wallet, tool.arguments.parse(given.arguments)))

    return read_only(simulate)
