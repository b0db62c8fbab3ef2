"""The tools that models get, defined once for chat, MCP and any agent framework."""

from valetkey.agent.tools.acting import AbilityTool
from valetkey.agent.tools.base import Tool
from valetkey.agent.tools.failures import Failure, failure_of
from valetkey.agent.tools.toolbox import INSTRUCTIONS, Toolbox

__all__ = ["INSTRUCTIONS", "AbilityTool", "Failure", "Tool", "Toolbox", "failure_of"]
