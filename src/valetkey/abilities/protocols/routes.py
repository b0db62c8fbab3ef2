"""Finding the best way through Uniswap v3's pools: one round trip for the pools, and one for the quotes."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise, product
from math import prod

from valetkey.abilities.protocols import contracts_of
from valetkey.abilities.protocols.weth import wrapped_coin
from valetkey.abilities.reader import Reader
from valetkey.chains.evm.abi import Function, to_address, unhex
from valetkey.core.addresses import keccak

FEE_TIERS = (100, 500, 3000, 10_000)
"""In millionths."""
_HUBS = ("WETH", "USDC", "USDT")
_POOL_CODE_HASH = bytes.fromhex("e34f199b19b2b4f47f68442619d555527d244f78a3297ea89325f843f87b8b54")
_ROOT_PRICE = Function("slot0()", "(uint160)")
_LIQUIDITY = Function("liquidity()", "(uint128)")
_QUOTE_INPUT = Function("quoteExactInput(bytes,uint256)", "(uint256)")
_QUOTE_OUTPUT = Function("quoteExactOutput(bytes,uint256)", "(uint256)")


@dataclass(frozen=True)
class Path:
    tokens: tuple[str, ...]
    fees: tuple[int, ...]
    price: Fraction
    """Units out for each unit in, before fees and before the trade moves it."""


@dataclass(frozen=True)
class Quote:
    path: Path
    units_in: int
    units_out: int

    @property
    def impact(self) -> Fraction:
        """In percent: how much less arrives than the pools' prices and fees alone would give."""
        after_fees = prod(1 - Fraction(fee, 10**6) for fee in self.path.fees)
        return max(100 - 100 * self.units_out / (self.units_in * self.path.price * after_fees), Fraction(0))


def encode_path(tokens: Sequence[str], fees: Sequence[int], exact_out: bool) -> bytes:
    """For an exact output, Uniswap reads the path from its end."""
    if exact_out:
        tokens, fees = tokens[::-1], fees[::-1]
    return unhex(tokens[0]) + b"".join(fee.to_bytes(3) + unhex(to) for fee, to in zip(fees, tokens[1:], strict=True))


async def paths_between(chain: Reader, token_in: str, token_out: str) -> list[Path]:
    """Direct ones first, then those through one of the tokens that most pools hold."""
    network = chain.network
    factory = contracts_of(network, "uniswap")["factory"]
    hubs = dict.fromkeys(hub.address for hub in (wrapped_coin(network), *map(network.find_token, _HUBS)) if hub)
    ways = [(token_in, token_out), *((token_in, hub, token_out) for hub in hubs if hub not in (token_in, token_out))]
    pools = [(*leg, fee) for way in ways for leg in pairwise(way) for fee in FEE_TIERS]
    views = (_ROOT_PRICE, _LIQUIDITY)
    found = await asyncio.gather(*(chain.peek(view, _pool_address(factory, *pool)) for pool in pools for view in views))
    prices = {
        pool: Fraction(root[0] ** 2, 2**192) ** (1 if int(pool[0], 16) < int(pool[1], 16) else -1)
        for pool, root, liquidity in zip(pools, found[::2], found[1::2], strict=True)
        if root and root[0] and liquidity and liquidity[0]
    }
    paths = []
    for way in ways:
        for fees in product(FEE_TIERS, repeat=len(way) - 1):
            hops = [(*leg, fee) for leg, fee in zip(pairwise(way), fees, strict=True)]
            if all(hop in prices for hop in hops):
                paths.append(Path(way, fees, Fraction(prod(prices[hop] for hop in hops))))
    return paths


async def best_quote(chain: Reader, paths: Sequence[Path], units: int, exact_out: bool) -> Quote | None:
    """None if no path can carry that much, or that little."""
    quoter, view = contracts_of(chain.network, "uniswap")["quoter"], _QUOTE_OUTPUT if exact_out else _QUOTE_INPUT
    answers = await asyncio.gather(
        *(chain.peek(view, quoter, encode_path(path.tokens, path.fees, exact_out), units) for path in paths)
    )
    quotes = (
        Quote(path, answer[0], units) if exact_out else Quote(path, units, answer[0])
        for path, answer in zip(paths, answers, strict=True)
        if answer and answer[0]
    )
    return max(quotes, key=lambda quote: (quote.units_out, -quote.units_in), default=None)


@lru_cache(maxsize=1024)
def _pool_address(factory: str, first: str, second: str, fee: int) -> str:
    """By CREATE2, as the router finds it."""
    key = (*sorted((int(first, 16), int(second, 16))), fee)
    salt = keccak(b"".join(word.to_bytes(32) for word in key))
    return to_address(keccak(b"\xff" + unhex(factory) + salt + _POOL_CODE_HASH)[12:])
