"""No allowance without a bound."""

from valetkey.abilities import Reader
from valetkey.chains.methods import calls_method, methods_named
from valetkey.core.calls import Approve, Invoke
from valetkey.policies.base import Allow, Config, Deny, Policy, Proposal, Store

_UNLIMITED = 2**96 - 1
"""The least that any well-known token takes for "no limit"."""
_OTHER_APPROVALS = ("approve", "increaseAllowance", "permit", "setApprovalForAll")


class NoUnlimitedApproval(Policy[Config]):
    """Deny an allowance that has no real bound, even for the length of one transaction."""

    name = "no-unlimited-approval"

    async def precheck(self, config: Config, proposal: Proposal, store: Store, chain: Reader) -> Allow | Deny:
        opaque = [method for name in _OTHER_APPROVALS for method in methods_named(chain.network, name)]
        for call in proposal.calls:
            # Of a token with a huge supply, the account may really hold that much.
            if isinstance(call, Approve) and call.units >= max(_UNLIMITED, proposal.balances.get(call.token, 0) + 1):
                return Deny(message=f"This gives {call.spender} an unlimited allowance. Approve only what is needed.")
            if isinstance(call, Invoke) and any(calls_method(chain.network, call, method) for method in opaque):
                return Deny(message=f"This gives an allowance through {call.to}, and its bound cannot be checked.")
        return Allow()

    def describe(self, config: Config) -> str:
        return "In this home it may give no unlimited allowance."
