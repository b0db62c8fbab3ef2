"""The model that talks with the user. It can look things up, and name an action for the executor to prepare."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from valetkey.agent.events import Text, ToolUse
from valetkey.agent.executor import Executor
from valetkey.agent.tools import INSTRUCTIONS, Tool, Toolbox, failure_of
from valetkey.agent.tools.proposals import PROPOSING, Proposal
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record
from valetkey.core.runs import Run
from valetkey.core.text import quoted
from valetkey.models.connection import Connection
from valetkey.models.messages import Call, Offer, Turn

MAX_ROUNDS = 6
MAX_CALLS = 12
MAX_PREPARATIONS = 2
PREPARE = "prepare"
_ROLE = (
    "You are Valetkey, a wallet's assistant. Answer briefly, in the user's language, in plain text. "
    f"Look facts up with the tools. When the user asks for an action and has given every detail, call `{PREPARE}`: "
    "the wallet then shows a card for them to confirm. You cannot pay, so never say that you have. "
)


class _Action(Record):
    action: str


async def plan(
    connection: Connection, toolbox: Toolbox, turns: Sequence[Turn], executor: Executor
) -> AsyncGenerator[Text | ToolUse | Run | Proposal]:
    """A plan or a proposal ends it, so that no model's words come between a card and the user's answer."""
    actions = {name: tool for name, tool in toolbox.tools.items() if not tool.read_only or tool in PROPOSING}
    reads = {name: tool for name, tool in toolbox.tools.items() if name not in actions}
    offers = [Offer(tool.name, tool.description, tool.arguments.model_json_schema()) for tool in reads.values()]
    conversation = connection.converse(_ROLE + INSTRUCTIONS, turns, [*offers, _preparing(list(actions.values()))])
    calls = preparations = 0
    refusal: ValetkeyError | None = None
    for _ in range(MAX_ROUNDS):
        has_spoken = False
        async with aclosing(conversation.reply()) as reply:
            async for text in reply:
                has_spoken = has_spoken or not text.isspace()
                yield Text(by="model", text=_plain(text))
        if not conversation.calls:
            # The user hears from the wallet why there is no card, whatever the model has made of it.
            if refusal or not has_spoken:
                raise refusal or ValetkeyError(Code.MODEL_ERROR, "The model gave no answer.")
            return
        if (calls := calls + len(conversation.calls)) > MAX_CALLS:
            break
        for call in conversation.calls:
            try:
                if call.name in reads:
                    yield ToolUse(name=call.name)
                    conversation.answer(call, await toolbox.call(call.name, call.arguments()))
                    continue
                tool = _chosen(call, actions)
            except ValetkeyError as error:
                conversation.answer(call, failure_of(error))
                continue
            yield ToolUse(name=tool.name)
            try:
                prepared = await executor.prepare(tool)
            except ValetkeyError as error:
                if (preparations := preparations + 1) >= MAX_PREPARATIONS or error.code is Code.MODEL_ERROR:
                    raise
                refusal = error
                conversation.answer(call, failure_of(error))
            else:
                yield prepared
                return
    raise refusal or ValetkeyError(
        Code.MODEL_ERROR, "The model kept calling tools, and was stopped. Nothing was sent.", "Ask in other words."
    )


def _preparing(actions: Sequence[Tool]) -> Offer:
    listed = " ".join(f"{tool.name}: {tool.description}" for tool in actions)
    action = {"type": "string", "enum": [tool.name for tool in actions], "description": listed}
    schema = {"type": "object", "properties": {"action": action}, "required": ["action"]}
    return Offer(PREPARE, "Prepare what the user asked for, from their own words, for them to confirm.", schema)


def _chosen(call: Call, actions: dict[str, Tool]) -> Tool:
    name = _Action.parse(call.arguments()).action if call.name == PREPARE else call.name
    if call.name != PREPARE or name not in actions:
        hint = f"For an action, call `{PREPARE}` with one of: {', '.join(actions)}."
        raise ValetkeyError(Code.NOT_FOUND, f"{quoted(name)} is not offered.", hint)
    return actions[name]


def _plain(text: str) -> str:
    """With no character that could redraw a screen or turn the text around."""
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)
