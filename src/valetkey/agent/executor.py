"""The model that fills in one tool's arguments.

It is shown the user's own words and nothing that a tool returned, so no text from a chain can steer it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from valetkey.agent.tools import AbilityTool, Tool, failure_of
from valetkey.agent.tools.proposals import GrantRequest, Proposal
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record
from valetkey.core.runs import Run, now
from valetkey.language import Vocabulary
from valetkey.models import READ_BY_MODEL, Mentions
from valetkey.models.connection import Connection
from valetkey.models.mentions import not_said
from valetkey.models.messages import Call, Offer, Turn
from valetkey.wallet import AsyncWallet

MAX_TRIES = 2
_INSTRUCTIONS = (
    "Call the tool once, to do what the user asks. Copy each amount, token and name from the user's words, "
    "and leave out every argument that they do not give. Amounts are in whole tokens: convert nothing."
)


@dataclass(frozen=True)
class Executor:
    connection: Connection
    wallet: AsyncWallet
    texts: Sequence[str]
    """The user's messages that make up the request."""
    vocabulary: Vocabulary

    async def prepare(self, tool: Tool) -> Run | Proposal:
        """Plans or proposes, and never executes."""
        said = Mentions(self.texts, self.vocabulary)
        if isinstance(tool, AbilityTool):
            if said.objection:
                raise said.objection
            if said.has_time and "when" not in tool.params.model_fields:
                raise ValetkeyError(Code.AMBIGUOUS_INTENT, "The request names a time. Should it be done now, or then?")
            if not said.amounts and (amount := tool.params.model_fields.get("amount")) and amount.is_required():
                raise ValetkeyError(Code.AMBIGUOUS_INTENT, "How much, and of which token?")
            return await self._plan(tool, await self._arguments(tool, tool.params), said)
        arguments = await self._arguments(tool, tool.arguments)
        if isinstance(arguments, GrantRequest):
            _require_terms(said, arguments)
        proposal = await tool.function(self.wallet, arguments)
        assert isinstance(proposal, Proposal)
        return proposal

    async def _arguments(self, tool: Tool, model: type[Record]) -> Record:
        if not model.model_fields:
            return model()
        offer = Offer(tool.name, tool.description, model.model_json_schema())
        clock = f" It is now {now().astimezone():%A, %Y-%m-%dT%H:%M%z}." if "when" in model.model_fields else ""
        conversation = self.connection.converse(_INSTRUCTIONS + clock, [Turn("user", "\n".join(self.texts))], [offer])
        for _ in range(MAX_TRIES):
            await conversation.whole_reply()
            try:
                return model.parse(_only_call(conversation.calls, tool).arguments())
            except ValetkeyError as error:
                fault = error
            if not conversation.calls:
                break
            for call in conversation.calls:
                conversation.answer(call, failure_of(fault))
        raise ValetkeyError(
            Code.AMBIGUOUS_INTENT,
            f"The model could not fill in {tool.name}. {failure_of(fault).message}",
            'Say it with every detail, like "send 2 USDC to alice".',
        )

    async def _plan(self, tool: AbilityTool, params: Record, said: Mentions) -> Run:
        if len(said.networks) > 1:
            raise ValetkeyError(Code.AMBIGUOUS_INTENT, f"On {' or on '.join(sorted(said.networks))}? Both were named.")
        home = self.wallet.home
        network = home.network(next(iter(said.networks), None) or await self.wallet.network_name(), home.settings())
        # The user's words choose the network, through code.
        takes_chain = "chain_id" in tool.params.model_fields
        said.require(params.replace(chain_id=None) if takes_chain else params)
        plan = await tool.plan(self.wallet, params.replace(chain_id=network.chain_id) if takes_chain else params)
        if plan.network != network.name:
            raise not_said(plan.network)
        if plan.preview is None:
            return plan
        # A tool can imply a token that no argument names, such as the native coin.
        for payment in plan.preview.payments:
            said.require_token(payment.amount.token, payment.amount.amount)
        # A swap the wrong way round names both tokens.
        for leaving in plan.preview.leaves:
            if said.names_token(leaving.token):
                said.require_token(leaving.token, leaving.amount)
        moving = [amount.token for amount in (*plan.preview.leaves, *plan.preview.arrives)]
        if moving and said.tokens and not any(map(said.names_token, moving)):
            raise not_said(moving[0].symbol)
        return plan.replace(preview=plan.preview.replace(warnings=(READ_BY_MODEL, *plan.preview.warnings)))


def _only_call(calls: Sequence[Call], tool: Tool) -> Call:
    if [call.name for call in calls] != [tool.name]:
        raise ValetkeyError(Code.INVALID_INPUT, f"Exactly one call of {tool.name} is allowed, and no other tool.")
    return calls[0]


def _require_terms(said: Mentions, request: GrantRequest) -> None:
    """Those that say how much can go where. The owner reads the rest in the proposal."""
    caps = [word for cap in request.caps for word in re.split(r"[\s/]+", cap)[:2]]
    said.require([*caps, *request.to, *request.allow])
