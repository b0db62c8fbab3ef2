"""Contracts that a key may have nothing to do with."""

from pydantic import Field

from valetkey.abilities import Reader
from valetkey.core.calls import Approve, Call, Transfer
from valetkey.core.limits import Limits
from valetkey.policies.base import Allow, Config, Deny, Policy, Proposal, Store
from valetkey.policies.texts import Texts


class Contracts(Config):
    contracts: Texts = Field(description="Addresses, contacts, token symbols or protocols.")


class Blocked(Deny):
    contract: str


class BlockedContracts(Policy[Contracts]):
    """Deny whatever calls, pays, approves or names one of some contracts."""

    name = "blocked-contracts"

    async def on_grant(self, config: Contracts, limits: Limits, chain: Reader) -> tuple[Contracts, Limits]:
        addresses: list[str] = []
        for name in config.contracts:
            addresses += chain.network.protocols.get(name.lower(), {}).values()
            if token := chain.network.find_token(name):
                addresses.append(token.address)
            elif name.lower() not in chain.network.protocols:
                addresses.append((await chain.payee(name)).address)
        return Contracts(contracts=tuple(dict.fromkeys(addresses))), limits

    async def precheck(self, config: Contracts, proposal: Proposal, store: Store, chain: Reader) -> Allow | Blocked:
        moved = {amount.token.address for amount in (*proposal.preview.leaves, *proposal.preview.arrives)}
        touched = moved.union(*map(_parties, proposal.calls))
        arguments = " ".join(call.data.lower() for call in proposal.calls if call.kind == "invoke")
        for address in config.contracts:
            # A route or a receiver names a contract in the arguments, where any zero word would match the native coin.
            if address in touched or (int(address, 16) and address[2:].lower() in arguments):
                return Blocked(
                    message=f"The key {proposal.key} may have nothing to do with {address}.", contract=address
                )
        return Allow()

    def describe(self, config: Contracts) -> str:
        return f"In this home it may have nothing to do with {', '.join(config.contracts)}."


def _parties(call: Call) -> tuple[str, ...]:
    if isinstance(call, Transfer):
        return call.token, call.to
    if isinstance(call, Approve):
        # Taking an allowance away is how one gets rid of a contract.
        return (call.token, call.spender) if call.units else ()
    return (call.to,)
