"""Functions that a key may not call, on any contract."""

from pydantic import Field

from valetkey.abilities import Reader
from valetkey.chains.methods import calls_method, methods_named
from valetkey.core.limits import Limits
from valetkey.policies.base import Allow, Config, Deny, Policy, Proposal, Store
from valetkey.policies.texts import Texts


class Methods(Config):
    methods: Texts = Field(description='Signatures like "borrow(address,uint256)", selectors, or common names.')


class Blocked(Deny):
    method: str


class BlockedMethods(Policy[Methods]):
    """Deny whatever calls one of some functions, on any contract."""

    name = "blocked-methods"

    async def on_grant(self, config: Methods, limits: Limits, chain: Reader) -> tuple[Methods, Limits]:
        methods = (method for text in config.methods for method in methods_named(chain.network, text))
        return Methods(methods=tuple(dict.fromkeys(methods))), limits

    async def precheck(self, config: Methods, proposal: Proposal, store: Store, chain: Reader) -> Allow | Blocked:
        for method in config.methods:
            if any(calls_method(chain.network, call, method) for call in proposal.calls):
                return Blocked(message=f"The key {proposal.key} may not call {method}.", method=method)
        return Allow()

    def describe(self, config: Methods) -> str:
        return f"In this home it may not call {', '.join(config.methods)}."
