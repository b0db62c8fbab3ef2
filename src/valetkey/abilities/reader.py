"""The helpers that every hook gets. None of them can sign."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from valetkey.abilities.sketch import Sketch
from valetkey.chains.protocol import Request
from valetkey.core.addresses import looks_like_address
from valetkey.core.amounts import RECEIVED, is_share, parse_amount, share_of
from valetkey.core.calls import Call, Invoke
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import GrantedKey
from valetkey.core.previews import Payee
from valetkey.core.text import printable, quoted, suggestion
from valetkey.core.tokens import Token, shortfall
from valetkey.core.tools import CHAIN_READ, In, Out, Readings, Reads, Tool

if TYPE_CHECKING:
    from valetkey.abilities.protocols.erc20 import Erc20
    from valetkey.chains.evm.abi import Function

T = TypeVar("T")
hook_log = logging.getLogger("valetkey.hooks")
_LASTING = {"asset", "getReserveData", "rewardsToken", "stakingToken"}
"""Views that say which tokens a protocol uses."""


class Reader:
    def __init__(self, sketch: Sketch, label: str) -> None:
        self._sketch = sketch
        self._label = label
        self.network = sketch.network
        self.account = sketch.chain.address
        self.native = sketch.network.fee_token
        self.is_owner = sketch.actor.is_owner

    @property
    def erc20(self) -> "Erc20":
        from valetkey.abilities.protocols.erc20 import Erc20

        return Erc20()

    def log(self, message: str, ok: bool = True) -> None:
        hook_log.info("[%s] %s %s", self._label, "✅" if ok else "❌", printable(message, 500))

    def setting(self, name: str) -> str | None:
        return self._sketch.settings.value(name)

    async def token(self, symbol_or_address: str) -> Token:
        """A symbol matches only the tokens that ship or that the owner added."""
        if token := self.network.find_token(symbol_or_address):
            return token
        steth = self.network.protocols.get("lido", {}).get("steth")
        if steth and symbol_or_address.strip().lower() in ("steth", steth.lower()):
            return self.network.token_at(steth) or Token(symbol="stETH", address=steth, decimals=18)
        if not looks_like_address(symbol_or_address):
            choices = suggestion(symbol_or_address, [token.symbol for token in self.network.tokens])
            raise ValetkeyError(
                Code.INVALID_INTENT,
                f"{quoted(symbol_or_address)} is not a known token on {self.network.name}.",
                f"{choices} The owner can add one with `valetkey token add ADDRESS`.",
            )
        address = self.network.parse_address(symbol_or_address)
        _, decimals = await self.once(("token", address), lambda: self._sketch.chain.describe_token(address))
        return Token.parse({"symbol": address, "address": address, "decimals": decimals}, Code.INVALID_INTENT)

    async def token_if_any(self, address: str) -> Token | None:
        return await _unless(Code.INVALID_INTENT, self.token(address))

    async def tokens_at(self, addresses: Iterable[str]) -> dict[str, Token]:
        """For showing what the chain has on record, where an address need not be a working token."""

        async def find(address: str) -> Token:
            try:
                return await self.token(address)
            except ValetkeyError as error:
                if error.code is Code.NETWORK_ERROR:
                    raise
                return Token(symbol=f"units of {address}", address=address, decimals=0)

        return {token.address: token for token in await asyncio.gather(*map(find, addresses))}

    async def tokens_in_use(self) -> list[Token]:
        """Those that can have allowances: the known ones, and any other that the account has approved."""
        steth = self.network.protocols.get("lido", {}).get("steth")
        others = sorted(token for token, _ in await self.approvals())
        addresses = dict.fromkeys([*(token.address for token in self.network.tokens), steth, *others])
        found = await asyncio.gather(*(self.token_if_any(each) for each in addresses if each and int(each, 16)))
        return list(filter(None, found))

    async def approvals(self, read_logs: bool = False) -> set[tuple[str, str]]:
        """Each token and spender that this home has approved. With `read_logs`, also those approved elsewhere."""
        return await self._sketch.approvals(read_logs) if self._sketch.approvals else set()

    async def allowance(self, token: Token, spender: str) -> int:
        """In units, before this transaction."""
        return await self._sketch.chain.allowance(token.address, spender)

    async def granted_keys(self) -> list[GrantedKey]:
        return await self.once("keys", self._sketch.chain.account.keys)

    async def is_contract(self, address: str) -> bool:
        return await self._sketch.chain.is_contract(address)

    async def keeps_balances(self, address: str) -> bool:
        """Whether the contract gives a balance or an allowance, as tokens of every kind do."""
        chain = self._sketch.chain
        views = chain.balances([(address, self.account)]), chain.allowance(address, self.account)
        return any(found is not None for found in await asyncio.gather(*(_unless(Code.REVERT, v) for v in views)))

    def contact_address(self, name: str) -> str | None:
        return self._sketch.settings.contacts.get(name, {}).get(self.network.family)

    async def payee(self, who: str) -> Payee:
        """A contact, an address or an ENS name."""
        settings, family = self._sketch.settings, self.network.family
        if looks_like_address(who) and "." not in who:
            address = self.network.parse_address(who)
            return Payee(address=address, name=settings.contact_names.get(address))
        name = who.strip().lower()
        if name not in settings.contacts and "." in name:
            from valetkey.abilities.protocols.ens import resolve

            return await resolve(self, who.strip())
        if name not in settings.contacts:
            raise ValetkeyError(
                Code.AMBIGUOUS_INTENT,
                f"Who is {quoted(who)}? There is no contact of that name.",
                f"{suggestion(name, list(settings.contacts))} Give an address, or add the contact.".strip(),
            )
        if family not in settings.contacts[name]:
            raise ValetkeyError(
                Code.AMBIGUOUS_INTENT,
                f"{name} has no address for {self.network.name}.",
                f"Add one with `valetkey contact add {name} ADDRESS`.",
            )
        return Payee(address=settings.contacts[name][family], name=name)

    async def recipient(self, who: str, token: Token) -> Payee:
        """As `payee`, and refuses an address where funds would be lost."""
        payee = await self.payee(who)
        doubt = None
        if not int(payee.address, 16):
            doubt = "it is the zero address"
        elif payee.address == token.address or self.network.token_at(payee.address):
            doubt = "it is a token's own contract"
        elif payee.address not in self._sketch.settings.contact_names:
            doubt = await self._sketch.chain.doubt_about(payee.address)
        if doubt:
            raise ValetkeyError(Code.INVALID_INTENT, f"Funds sent to {payee.address} would be lost: {doubt}.")
        return payee

    async def balance(self, token: Token, holder: str | None = None) -> int:
        """In units. The account's own is what the steps before this one are sure to leave."""
        holding = (token.address, holder or self.account)

        async def read(_: Reads) -> Readings:
            return Readings(balances=tuple(await self._sketch.chain.balances([holding])))

        readings = await self.once(holding, lambda: self.step(CHAIN_READ, Reads(holdings=(holding,)), read))
        change = self._sketch.worst_change(token.address) if holding[1] == self.account else 0
        return max(readings.balances[0] + change, 0)

    async def require_balance(self, token: Token, units: int) -> None:
        if (held := await self.balance(token)) < units:
            raise shortfall(token, units, held)

    async def units(self, token: Token, amount: str) -> int:
        """Exact, and above zero. Reads a balance only for "all" or a percentage."""
        amount, received = parse_amount(amount), self._sketch.received
        if amount == RECEIVED:
            if received is None or received.token.address != token.address or not received.units:
                raise ValetkeyError(Code.AMBIGUOUS_INTENT, f"How much? The step before brings no {token.symbol}.")
            return received.units
        if is_share(amount):
            if units := share_of(await self.balance(token), amount):
                return units
            raise ValetkeyError(Code.INSUFFICIENT_BALANCE, f"The account has no {token.symbol} to take {amount} of.")
        if units := token.units(amount):
            return units
        raise ValetkeyError(
            Code.INVALID_INTENT,
            f"An amount must be above zero. {token.symbol} has {token.decimals} decimals.",
            f"The least is {token.amount(1)}.",
        )

    async def read(self, call: Invoke) -> bytes:
        """A view, called as the account."""

        async def read(_: Reads) -> Readings:
            return Readings(answers=((await self._sketch.chain.read(call)).hex(),))

        readings = await self.once(call, lambda: self.step(CHAIN_READ, Reads(views=(call,)), read))
        return bytes.fromhex(readings.answers[0])

    async def view(self, function: "Function", to: str, *arguments: Any) -> tuple[Any, ...]:
        """As `read`, and decoded."""
        return function.results(await self.read(function.call(to, *arguments)))

    async def peek(self, function: "Function", to: str, *arguments: Any) -> tuple[Any, ...] | None:
        """As `view`, for what may not be there: None if it gives no answer. The audit log leaves it out."""
        call = function.call(to, *arguments)

        async def read() -> tuple[Any, ...]:
            return function.results(await self._sketch.chain.read(call))

        facts = self._sketch.facts if function.name in _LASTING else None
        if facts is None:
            return await self.once((function, call), lambda: _unless(Code.REVERT, read()))
        if call not in facts:
            facts[call] = await self.once((function, call), lambda: _unless(Code.REVERT, read()))
        return facts[call]

    async def now(self) -> int:
        """Unix seconds. A chain's clock can be ahead of this machine's, or stand still between blocks."""
        return max((await self.once("head", self._sketch.chain.head)).timestamp, int(time.time()))

    async def estimate_gas(self, *calls: Call) -> int:
        sketch = self._sketch
        return (await sketch.chain.simulate(Request(sketch.actor, calls, sketch.run.payment_id))).gas

    async def step(self, tool: Tool[In, Out], given: In, work: Callable[[In], Coroutine[Any, Any, Out]]) -> Out:
        """Does `work` as a step of the plan, which the audit log records."""
        return await tool.use(self._sketch.run, given, work)

    async def once(self, question: object, ask: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Asks once in a run, so that `precheck` and `execute` share an answer and its round trip."""
        answers = self._sketch.answers
        if question not in answers:
            answers[question] = asyncio.ensure_future(ask())
        answer: T = await answers[question]
        return answer


async def _unless(code: Code, work: Awaitable[T]) -> T | None:
    try:
        return await work
    except ValetkeyError as error:
        if error.code is not code:
            raise
        return None
