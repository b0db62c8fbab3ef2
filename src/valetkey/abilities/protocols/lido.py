"""Lido's stETH and its withdrawal queue."""

import asyncio

from valetkey.abilities.builder import Builder
from valetkey.abilities.protocols.rules import argument, rule
from valetkey.abilities.protocols.venue import ROUNDING_UNITS, Position, Venue
from valetkey.abilities.reader import Reader
from valetkey.chains.evm.abi import BALANCE_OF, NATIVE, Function
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import Rule
from valetkey.core.tokens import Amount, Token

SUBMIT = Function("submit(address)")
REQUEST = Function("requestWithdrawals(uint256[],address)")
CLAIM = Function("claimWithdrawal(uint256)")
_REQUESTS = Function("getWithdrawalRequests(address)", "(uint256[])")
_STATUS = Function("getWithdrawalStatus(uint256[])", "((uint256,uint256,address,uint256,bool,bool)[])")
_LAST_CHECKPOINT = Function("getLastCheckpointIndex()", "(uint256)")
_HINTS = Function("findCheckpointHints(uint256[],uint256,uint256)", "(uint256[])")
_CLAIMABLE = Function("getClaimableEther(uint256[],uint256[])", "(uint256[])")
_LEAST_REQUEST, _MOST_REQUEST = 100, 1000 * 10**18
MAX_REQUESTS = 50
"""Made or claimed in one transaction."""


class Lido(Venue):
    is_staking = True

    def __init__(self, steth: str, queue: str) -> None:
        super().__init__("lido", "Lido")
        self.steth = steth
        self.queue = queue

    async def asset(self, chain: Reader) -> Token:
        return chain.native

    async def worth(self, chain: Reader, token: Token) -> int:
        held = await chain.balance(await chain.token(self.steth))
        return held if held >= _LEAST_REQUEST else 0

    async def put(self, chain: Builder, token: Token, units: int) -> None:
        chain.call(SUBMIT.call(self.steth, NATIVE, value=units))
        chain.expect(await chain.token(self.steth), max(units - ROUNDING_UNITS, 0))

    async def take(self, chain: Builder, token: Token, units: int, is_all: bool) -> int:
        steth, count = await chain.token(self.steth), -(-units // _MOST_REQUEST)
        if units < _LEAST_REQUEST or count > MAX_REQUESTS:
            least, most = steth.amount(_LEAST_REQUEST), steth.amount(MAX_REQUESTS * _MOST_REQUEST)
            raise ValetkeyError(Code.INVALID_INTENT, f"One transaction can unstake from {least} to {most}.")
        parts = [(units + place) // count for place in range(count)]
        chain.redeem(steth, units, self.queue)
        chain.call(REQUEST.call(self.queue, parts, chain.account))
        chain.note(
            f"No {token.symbol} arrives yet: Lido's queue takes days. `valetkey balance` shows when it is ready, and "
            "`valetkey ability execute claim` collects it."
        )
        return 0

    async def claim(self, chain: Builder) -> list[Amount]:
        ready = dict(list((await self._requests(chain))[1].items())[:MAX_REQUESTS])
        for request in ready:
            chain.call(CLAIM.call(self.queue, request))
        if not ready:
            return []
        claimed = chain.native.amount(sum(ready.values()))
        chain.expect(chain.native, claimed.units)
        chain.describe(f"Claim {claimed} from Lido's withdrawal queue")
        return [claimed]

    async def positions(self, chain: Reader) -> list[Position]:
        held, (pending, ready) = await asyncio.gather(
            chain.peek(BALANCE_OF, self.steth, chain.account), self._requests(chain)
        )
        return self._positions(
            chain,
            stake=(await chain.token(self.steth)).amount(held[0] if held and held[0] >= _LEAST_REQUEST else 0),
            withdrawal_pending=chain.native.amount(pending),
            withdrawal_ready=chain.native.amount(sum(ready.values())),
        )

    def rules(self, account: str, capped: list[str]) -> list[Rule]:
        request = rule(self.queue, REQUEST, argument(1, account), position=self.steth)
        return [request, rule(self.queue, CLAIM), rule(self.steth, SUBMIT)]

    async def _requests(self, chain: Reader) -> tuple[int, dict[int, int]]:
        """The units that still wait, and what each finished request pays, by its id."""
        found = await chain.peek(_REQUESTS, self.queue, chain.account)
        if not (ids := sorted(found[0]) if found else []):
            return 0, {}
        (statuses,), (last,) = await asyncio.gather(
            chain.view(_STATUS, self.queue, ids), chain.view(_LAST_CHECKPOINT, self.queue)
        )
        pending = sum(units for units, *_, is_final, _ in statuses if not is_final)
        if not (finished := [request for request, status in zip(ids, statuses, strict=True) if status[4]]):
            return pending, {}
        # A request pays less than it asked for if Lido made a loss meanwhile.
        (hints,) = await chain.view(_HINTS, self.queue, finished, 1, last)
        (amounts,) = await chain.view(_CLAIMABLE, self.queue, finished, hints)
        return pending, dict(zip(finished, amounts, strict=True))
