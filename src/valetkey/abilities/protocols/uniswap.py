"""Swapping through Uniswap v3's SwapRouter02. Never by its `multicall`, whose arguments no rule could see."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import ceil, floor

from valetkey.abilities.base import Success
from valetkey.abilities.builder import Builder
from valetkey.abilities.protocols import contracts_of
from valetkey.abilities.protocols.routes import Path, best_quote, encode_path, paths_between
from valetkey.abilities.protocols.rules import argument, rule
from valetkey.abilities.protocols.weth import as_erc20, unwrap, wrap
from valetkey.abilities.reader import Reader
from valetkey.chains.evm.abi import Function, to_address
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import Pin, Rule
from valetkey.core.networks import Network
from valetkey.core.text import quoted
from valetkey.core.tokens import Amount, Token
from valetkey.core.tools import QUOTE_ROUTE, Route, Trade

EXACT_INPUT = Function("exactInput((bytes,address,uint256,uint256))")
EXACT_OUTPUT = Function("exactOutput((bytes,address,uint256,uint256))")
UNWRAP = Function("unwrapWETH9(uint256,address)")
REFUND = Function("refundETH()")
DEFAULT_DEADLINE_SECONDS = 1800

# As a recipient, the router reads these as "the caller" and "myself".
_CALLER, _ROUTER = to_address("0x1"), to_address("0x2")
_PATH_LENGTH_AT, _PATH_AT, _ADDRESS_BYTES, _HOP_BYTES = 164, 196, 20, 23
_BOUND_DIGITS = 6


class Offer(Success):
    sold: Amount
    bought: Amount
    """Both as quoted."""
    most_sold: Amount
    least_bought: Amount
    exact_out: bool
    route: Route | None = None
    """None between the native coin and its wrapped form."""


def require_uniswap(network: Network, protocol: str | None) -> None:
    if protocol and protocol.lower() not in ("uniswap", contracts_of(network, "uniswap")["router"].lower()):
        raise ValetkeyError(Code.NOT_SUPPORTED, f"Swaps go through Uniswap, and not {quoted(protocol)}.")
    contracts_of(network, "uniswap")


async def paths_for(chain: Reader, sold: Token, bought: Token) -> list[Path]:
    """Empty between the native coin and its wrapped form."""
    ends = as_erc20(chain.network, sold).address, as_erc20(chain.network, bought).address
    if ends[0] == ends[1]:
        return []
    if paths := await paths_between(chain, *ends):
        return paths
    message = (
        f"Uniswap has no pool between {sold.symbol} and {bought.symbol} on {chain.network.name}, in one or two hops."
    )
    raise ValetkeyError(Code.NOT_SUPPORTED, message)


async def offer_for(
    chain: Reader,
    paths: Sequence[Path],
    sold: Token,
    bought: Token,
    units: int,
    exact_out: bool,
    slippage: float | None,
) -> Offer:
    """Refuses a trade that moves the price too far."""
    if not paths:
        leaves, arrives = sold.amount(units), bought.amount(units)
        return Offer(sold=leaves, bought=arrives, most_sold=leaves, least_bought=arrives, exact_out=exact_out)
    asked = (bought if exact_out else sold).amount(units)

    async def find(_: Trade) -> Route:
        if (quote := await best_quote(chain, paths, units, exact_out)) is None:
            cause = "more than the pools hold" if exact_out else f"too little to buy any {bought.symbol}"
            raise ValetkeyError(Code.SLIPPAGE_TOO_HIGH, f"Uniswap gives no quote: {asked} is {cause}.")
        impact, limit = f"{float(quote.impact):.2f}", chain.setting("max_price_impact") or "0"
        if quote.impact > Fraction(limit):
            raise ValetkeyError(
                Code.SLIPPAGE_TOO_HIGH,
                f"The price impact is {impact}%, and the limit is {limit}%: {sold.amount(quote.units_in)} would bring "
                f"only {bought.amount(quote.units_out)}.",
                "Swap another amount. The owner sets the limit with `valetkey config set max_price_impact PERCENT`.",
                price_impact=impact,
            )
        return Route(
            tokens=quote.path.tokens,
            fees=quote.path.fees,
            units_in=quote.units_in,
            units_out=quote.units_out,
            price_impact_percent=impact,
        )

    trade = Trade(token_in=sold.address, token_out=bought.address, units=units, exact_out=exact_out)
    route = await chain.once(trade, lambda: chain.step(QUOTE_ROUTE, trade, find))
    slack = Fraction(chain.setting("slippage") or "0" if slippage is None else str(slippage)) / 100
    most, least = route.units_in, route.units_out
    if exact_out:
        step = _step(most)
        most = max(floor(most * (1 + slack) / step) * step, most)
    else:
        step = _step(least)
        least = min(ceil(least * (1 - slack) / step) * step, least)
    return Offer(
        sold=sold.amount(route.units_in),
        bought=bought.amount(route.units_out),
        most_sold=sold.amount(most),
        least_bought=bought.amount(least),
        exact_out=exact_out,
        route=route,
    )


def swap(chain: Builder, offer: Offer) -> None:
    sold, bought, route = offer.sold.token, offer.bought.token, offer.route
    most, least = offer.most_sold.units, offer.least_bought.units
    if route is None:
        (wrap if sold == chain.native else unwrap)(chain, most)
        chain.describe(f"{'Wrap' if sold == chain.native else 'Unwrap'} {offer.sold}")
        return
    router = contracts_of(chain.network, "uniswap")["router"]
    path = encode_path(route.tokens, route.fees, offer.exact_out)
    function, amounts = (EXACT_OUTPUT, (least, most)) if offer.exact_out else (EXACT_INPUT, (most, least))
    value = most if sold == chain.native else 0
    if not value:
        chain.approve(sold, router, most)
    chain.call(function.call(router, (path, _ROUTER if bought == chain.native else _CALLER, *amounts), value=value))
    if value:
        chain.call(REFUND.call(router))
    if bought == chain.native:
        chain.call(UNWRAP.call(router, least, chain.account))
    chain.expect(bought, least)

    leaves = f"at most {offer.most_sold}" if offer.exact_out else offer.sold
    arrives = offer.bought if offer.exact_out else f"at least {offer.least_bought}"
    chain.describe(f"Swap {leaves} for {arrives} on Uniswap")
    hub = chain.network.token_at(route.tokens[1]) if len(route.fees) > 1 else None
    fees = " and ".join(f"{fee / 10_000:g}%" for fee in route.fees)
    way = f"through {hub.symbol}, with pool fees of" if hub else "with a pool fee of"
    chain.note(
        f"The quote is {offer.sold} for {offer.bought}, {way} {fees} and a price impact of "
        f"{route.price_impact_percent}%."
    )


def rules(network: Network, account: str, sold: Iterable[str]) -> list[Rule]:
    """The token sold is pinned, or an allowance of the owner's would let a key sell one that has no cap."""
    router = contracts_of(network, "uniswap")["router"]
    # The offsets of the struct and of its path, and a recipient below 4, which no key can hold.
    frame = Pin(4, 32), Pin(36, 128), Pin(68, 0, mask=2**256 - 4)
    found = [rule(router, UNWRAP, argument(1, account)), rule(router, REFUND)]
    for token in sold:
        found.append(rule(router, EXACT_INPUT, *frame, _token_in_path(0, token)))
        for hops in (1, 2):
            length = Pin(_PATH_LENGTH_AT, _ADDRESS_BYTES + hops * _HOP_BYTES)
            found.append(rule(router, EXACT_OUTPUT, *frame, length, _token_in_path(hops, token)))
    return found


def _token_in_path(place: int, token: str) -> Pin:
    return Pin(_PATH_AT + place * _HOP_BYTES, int(token, 16) << 96, mask=(2**160 - 1) << 96)


def _step(units: int) -> int:
    """A bound is tightened to a few significant digits, so that people can read it."""
    return int(10 ** max(len(str(units)) - _BOUND_DIGITS, 0))
