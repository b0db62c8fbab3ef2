"""A custom ability with a custom policy: an agent may tip people, and each post only so often.

valetkey init --network local && valetkey devnet fund "10 USDC"
python examples/tip_jar.py 0xRECIPIENT
"""

import sys
from collections.abc import Sequence
from getpass import getpass

from pydantic import Field

from valetkey import RunError, Wallet
from valetkey.abilities import Ability, AmountText, Builder, Failure, Name, Params, Reader, Success, register_ability
from valetkey.policies import Allow, Config, Deny, Inputs, Policy, Proposal, Store, register_policy


class TipParams(Params):
    author: Name = Field(description="A contact or an address.")
    post: Name = Field(description="What the tip is for.")
    amount: AmountText = Field(default="0.5", description="In USDC.")


class Tipped(Success):
    post: str


class OwnPost(Failure):
    message: str = "The account cannot tip itself."


@register_ability
class Tip(Ability[TipParams]):
    """Tip the author of a post in USDC."""

    name = "tip"
    policies = {"tips-per-post": {"subject": "post"}}

    async def precheck(self, params: TipParams, chain: Reader) -> Success | OwnPost:
        if (await chain.payee(params.author)).address == chain.account:
            return OwnPost()
        usdc = await chain.token("USDC")
        await chain.require_balance(usdc, await chain.units(usdc, params.amount))
        chain.log("there is enough USDC")
        return Success()

    async def execute(self, params: TipParams, chain: Builder) -> Tipped:
        usdc = await chain.token("USDC")
        author, units = await chain.recipient(params.author, usdc), await chain.units(usdc, params.amount)
        chain.transfer(usdc, author, units)
        chain.describe(f"Tip {usdc.amount(units)} to {author}")
        return Tipped(post=params.post)


class Quota(Config):
    most: int = Field(gt=0, description="Tips for one post.")


class Subject(Inputs):
    subject: str


@register_policy
class TipsPerPost(Policy[Quota]):
    """Limit how often one post is tipped."""

    name = "tips-per-post"
    inputs = Subject

    def evaluate(self, config: Quota, proposal: Proposal, store: Store) -> Allow | Deny:
        for tip in proposal.inputs:
            if store.get(tip.subject, 0) + store.reserved(tip.subject) >= config.most:
                return Deny(message=f"{tip.subject} has had all its tips.")
            store.reserve(tip.subject, 1)
        return Allow()

    def commit(self, config: Quota, inputs: Sequence[Subject], store: Store) -> None:
        for tip in inputs:
            store.set(tip.subject, store.get(tip.subject, 0) + 1)


def main(author: str) -> None:
    with Wallet.open(owner=True, passphrase=lambda: getpass("Owner's passphrase: ")) as owner:
        owner.grant("tipper", caps=["5 USDC/24h"], abilities=["tip"], policies=["tips-per-post:most=1"])
        try:
            with Wallet.open(key="tipper") as agent:
                for post in ("post-1", "post-1", "post-2"):
                    try:
                        run = agent.ability("tip").execute(author=author, post=post)
                        print(f"Done: {run.summary} for {run.output['post']}")
                    except RunError as error:
                        print(f"Refused: {error.message}")
        finally:
            owner.revoke("tipper")


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__))
