"""A LangChain agent that pays with one session key, through the /mcp of `valetkey serve`.

TOKEN=vk_... python examples/langchain_agent.py http://127.0.0.1:4000/mcp PROVIDER:MODEL "Pay alice 2 USDC"
"""

import asyncio
import os
import sys

from fastmcp import Client
from langchain.agents import create_agent
from langchain.chat_models import BaseChatModel
from langchain.mcp import MCPAdapter


async def ask(url: str, model: str | BaseChatModel, request: str) -> str:
    client = Client(url, auth=os.environ["TOKEN"])
    async with client, MCPAdapter(client) as adapter:
        agent = create_agent(model, await adapter.list_tools(), system_prompt=client.instructions)
        result = await agent.ainvoke({"messages": [{"role": "user", "content": request}]})
    return result["messages"][-1].text


if __name__ == "__main__":
    print(asyncio.run(ask(*sys.argv[1:])))
