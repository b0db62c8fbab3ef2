"""A pydantic-ai agent that pays with one session key, through `valetkey mcp`.

python examples/pydantic_ai_agent.py KEY PROVIDER:MODEL "Pay alice 2 USDC for invoice 17"
"""

import asyncio
import os
import sys

from fastmcp.client.transports import StdioTransport
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset


async def ask(key: str, model: str, request: str) -> str:
    # A client hands its server few variables. The passphrase's file is not one that it needs.
    variables = {name: text for name, text in os.environ.items() if name in ("VALETKEY_HOME", "VALETKEY_DATABASE_URL")}
    server = StdioTransport(sys.executable, ["-m", "valetkey", "mcp", "--key", key], env=variables, keep_alive=False)
    async with Agent(model, toolsets=[MCPToolset(server, include_instructions=True, init_timeout=60)]) as agent:
        return (await agent.run(request)).output


if __name__ == "__main__":
    print(asyncio.run(ask(*sys.argv[1:])))
