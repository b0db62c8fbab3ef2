"""Each framework's agent, with a scripted model that asks for too much, reads the refusal and then pays."""

import json
import runpy
from pathlib import Path

from tests.mcp.clients import transfer
from tests.server.serving import serving
from valetkey.agent.tools import INSTRUCTIONS

EXAMPLES = Path(__file__).parents[2] / "examples"
CALLS = [transfer("500"), transfer("2", reference="17")]


async def test_pydantic_ai(sandbox):
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    sandbox.grant()
    calls, heard = list(CALLS), []

    def reply(messages, info):
        assert INSTRUCTIONS in info.instructions
        heard.append(messages[-1].parts[-1].content)
        return ModelResponse([ToolCallPart("erc20_transfer", calls.pop(0)) if calls else TextPart("Paid.")])

    ask = runpy.run_path(EXAMPLES / "pydantic_ai_agent.py")["ask"]
    assert await ask("bot", FunctionModel(reply), "Pay alice") == "Paid."
    assert json.loads(heard[1])["waiting_for_owner"]
    assert heard[2]["status"] == "done"
    assert sandbox.balance(sandbox.alice) == "2"


async def test_langchain(sandbox, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING_V2", "false")
    from langchain_core.language_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    sandbox.grant()
    monkeypatch.setenv("TOKEN", sandbox.owner.create_access("agent", "bot").token)
    heard = []

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            return self

        def _generate(self, messages, *arguments, **keywords):
            assert messages[0].text == INSTRUCTIONS
            heard.append(messages[-1].text)
            return super()._generate(messages, *arguments, **keywords)

    calls = ({"name": "erc20_transfer", "args": arguments, "id": arguments["amount"]} for arguments in CALLS)
    model = Scripted(messages=iter([*(AIMessage("", tool_calls=[call]) for call in calls), "Paid."]))
    ask = runpy.run_path(EXAMPLES / "langchain_agent.py")["ask"]
    with serving(sandbox.home) as server:
        assert await ask(f"{server.url}/mcp", model, "Pay alice") == "Paid."
    assert json.loads(heard[1])["waiting_for_owner"]
    assert json.loads(heard[2])["status"] == "done"
    assert sandbox.balance(sandbox.alice) == "2"
