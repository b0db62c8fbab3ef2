"""Any pool with the interface of Synthetix's StakingRewards. Each of its functions pays only its caller."""

import asyncio

from valetkey.abilities.builder import Builder
from valetkey.abilities.protocols.rules import rule
from valetkey.abilities.protocols.venue import Position, Venue, receipt_token, risk_of_calling, token_named_by
from valetkey.abilities.reader import Reader
from valetkey.chains.evm.abi import BALANCE_OF, Function
from valetkey.core.limits import Rule
from valetkey.core.tokens import Amount, Token

STAKE = Function("stake(uint256)")
WITHDRAW = Function("withdraw(uint256)")
GET_REWARD = Function("getReward()")
_STAKING_TOKEN = Function("stakingToken()", "(address)")
_REWARDS_TOKEN = Function("rewardsToken()", "(address)")
_EARNED = Function("earned(address)", "(uint256)")


class StakingPool(Venue):
    is_staking = True

    def __init__(self, name: str, address: str) -> None:
        super().__init__(name, f"the staking pool {address}")
        self.address = address

    async def asset(self, chain: Reader) -> Token | None:
        return await token_named_by(chain, self.address, _STAKING_TOKEN)

    async def worth(self, chain: Reader, token: Token) -> int:
        return await chain.balance(self._stake(chain, token))

    async def put(self, chain: Builder, token: Token, units: int) -> None:
        chain.approve(token, self.address, units)
        chain.call(STAKE.call(self.address, units), risk_of_calling(chain))
        chain.expect(self._stake(chain, token), units)

    async def take(self, chain: Builder, token: Token, units: int, is_all: bool) -> int:
        chain.redeem(self._stake(chain, token), units)
        chain.call(WITHDRAW.call(self.address, units), risk_of_calling(chain))
        chain.expect(token, units)
        return units

    async def claim(self, chain: Builder) -> list[Amount]:
        earned = await self._earned(chain)
        if not (earned and earned.units):
            return []
        chain.call(GET_REWARD.call(self.address), risk_of_calling(chain))
        chain.expect(earned.token, earned.units)
        chain.describe(f"Claim at least {earned} in rewards from {self.title}")
        return [earned]

    async def positions(self, chain: Reader) -> list[Position]:
        asset, staked, earned = await asyncio.gather(
            self.asset(chain), chain.peek(BALANCE_OF, self.address, chain.account), self._earned(chain)
        )
        rewards = self._positions(chain, rewards=earned) if earned else []
        return self._positions(chain, stake=asset.amount(staked[0])) + rewards if asset and staked else rewards

    def rules(self, account: str, capped: list[str]) -> list[Rule]:
        return [rule(self.address, function) for function in (STAKE, WITHDRAW, GET_REWARD)]

    def _stake(self, chain: Reader, token: Token) -> Token:
        """No token, but the pool gives its balance as a token does, and so a preview can show it."""
        return receipt_token(chain, self.address, f"staked {token.symbol}", token.decimals)

    async def _earned(self, chain: Reader) -> Amount | None:
        token, earned = await asyncio.gather(
            token_named_by(chain, self.address, _REWARDS_TOKEN), chain.peek(_EARNED, self.address, chain.account)
        )
        return token.amount(earned[0]) if token and earned else None
