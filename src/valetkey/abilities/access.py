"""The call rules behind `--allow` and `--call`. The chain keeps only rules, so they are also read back into names."""

from collections.abc import Sequence
from dataclasses import replace

from valetkey.abilities.allowances import spender_named, standing_allowances
from valetkey.abilities.protocols import aave, staking, uniswap, vault, weth
from valetkey.abilities.protocols.lido import Lido
from valetkey.abilities.protocols.rules import selector_of
from valetkey.abilities.protocols.venue import Venue
from valetkey.abilities.protocols.venues import protocol_name, shipped_venues, venue_named
from valetkey.abilities.reader import Reader
from valetkey.chains.methods import method_of, methods_named, selector_for
from valetkey.core.addresses import looks_like_address
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import Limits, Rate, Rule
from valetkey.core.networks import Network
from valetkey.core.text import quoted
from valetkey.core.times import DAY

NONE = "none"
MAX_RULES = 128
_BY_CAP = {"uniswap": (uniswap.EXACT_INPUT, uniswap.EXACT_OUTPUT), "aave": (aave.SUPPLY,)}
_WORDS = {
    "uniswap": "It may swap its capped tokens on Uniswap.",
    "weth": "It may wrap and unwrap {coin}.",
    "aave": "It may deposit its capped tokens into Aave, and withdraw any deposit into the account.",
    "lido": "It may stake {coin} with Lido, unstake it, and claim it into the account.",
}


async def with_rules(
    chain: Reader, limits: Limits, allow: Sequence[str], calls: Sequence[str]
) -> tuple[Limits, list[str]]:
    """`limits` with the rules that were asked for, and a warning for each edge of the promise that they touch.

    `allow` and `calls` each replace their own kind of rule, and leave it if they are empty.
    """
    network = chain.network
    if allow:
        names = list(dict.fromkeys(protocol_name(network, text) for text in _given(allow)))
        venues = [await venue_named(chain, name) for name in names if name not in ("uniswap", "weth")]
    else:
        kept = _recognised(network, limits.rules)
        names, venues = list(kept), [venue for _, venue in kept.values() if venue]
    plain = [await _plain_rule(chain, text) for text in _given(calls)] if calls else plain_rules(network, limits.rules)
    spendable = [token for token, rate in limits.caps.items() if rate.amount]
    rules = [rule for venue in venues for rule in venue.rules(chain.account, spendable)]
    watched, warnings = [], []

    if "uniswap" in names:
        coin, wrapped = chain.native.address, weth.wrapped_coin(network).address
        rules += uniswap.rules(network, chain.account, dict.fromkeys(wrapped if t == coin else t for t in spendable))
        # To the router, the coin is its wrapped form.
        watched += [wrapped] if coin in spendable else []
        warnings.append("A key that may swap can trade its cap away to anyone, whatever its list of recipients.")
    wraps = "weth" in names
    for venue in venues:
        asset = await venue.asset(chain)
        watched += [asset.address] if asset and asset != chain.native else []
        warnings += _warnings_about(venue)
        if chain.native.address in spendable and await venue.takes(chain, wrapper := weth.wrapped_coin(network)):
            wraps = True
            if wrapper.address not in spendable:
                warnings.append(
                    f"To put {chain.native.symbol} into {venue.title} it needs a cap on {wrapper.symbol} too."
                )
    rules += weth.rules(network) if wraps else []
    _refuse_unpinning(network, rules, plain)

    caps = limits.caps | {token: Rate(0, DAY) for token in watched if token not in limits.caps}
    if allow or calls:
        unknown = [venue.name for venue in venues if looks_like_address(venue.name)]
        caps |= await _watch_allowances(chain, caps, plain, unknown)
    warnings += [
        f"A call to {method_of(network, rule.selector)} of {rule.target} does whatever that function does, such as "
        "borrow or withdraw, and for whomever the key names. Only the tokens in this grant are watched."
        for rule in plain
    ]
    if len(rules := list(dict.fromkeys(rules + plain))) > MAX_RULES:
        message = f"These protocols and caps take {len(rules)} call rules, and a key can have {MAX_RULES}."
        raise ValetkeyError(Code.INVALID_INPUT, message, "Divide them between two keys.")
    return replace(limits, caps=caps, rules=tuple(rules)), warnings


def describe_rules(network: Network, limits: Limits) -> list[str]:
    lines = []
    for name, (_, venue) in _recognised(network, limits.rules).items():
        if venue is None or name in _WORDS:
            lines.append(_WORDS[name].format(coin=network.fee_token.symbol))
        elif venue.is_staking:
            lines.append(f"It may stake with {venue.title}, and unstake and claim into the account.")
        else:
            lines.append(f"It may deposit into {venue.title}, and withdraw into the account.")
    plain = plain_rules(network, limits.rules)
    return lines + [f"It may call {method_of(network, rule.selector)} of {rule.target}." for rule in plain]


def plain_rules(network: Network, rules: Sequence[Rule]) -> list[Rule]:
    """Those that `--call` gave."""
    taken = {rule for own, _ in _recognised(network, rules).values() for rule in own}
    return [rule for rule in rules if rule not in taken]


def _recognised(network: Network, rules: Sequence[Rule]) -> dict[str, tuple[list[Rule], Venue | None]]:
    """A protocol is there only if all its rules are. `--call` cannot make them, so no adjustment widens a plain one."""
    if not (rules and network.protocols):
        return {}
    # Only a rule's pins differ between accounts, and only those of Uniswap and Aave between sets of caps.
    anyone = network.fee_token.address
    venues = {venue.name: venue for venue in shipped_venues(network)}
    for rule in rules:
        name = protocol_name(network, rule.target)
        if looks_like_address(name) and rule.selector == selector_of(vault.REDEEM):
            venues[name] = vault.Vault(name, name)
        elif looks_like_address(name) and rule.selector == selector_of(staking.GET_REWARD):
            venues[name] = staking.StakingPool(name, name)
    needs = {name: venue.rules(anyone, []) for name, venue in venues.items()}
    if "uniswap" in network.protocols:
        needs["uniswap"] = uniswap.rules(network, anyone, [])
    if "weth" in network.protocols:
        needs["weth"] = weth.rules(network)

    found = {}
    for name, needed in needs.items():
        shapes = set(map(_shape, needed))
        if shapes <= set(map(_shape, rules)):
            by_cap = {(needed[0].target, selector_of(function), True, None) for function in _BY_CAP.get(name, ())}
            found[name] = [rule for rule in rules if _shape(rule) in shapes | by_cap], venues.get(name)
    return found


def _shape(rule: Rule) -> tuple[str, int, bool, str | None]:
    return rule.target, rule.selector, bool(rule.pins), rule.position


def _given(texts: Sequence[str]) -> Sequence[str]:
    if NONE not in (text.strip().lower() for text in texts):
        return texts
    if len(texts) > 1:
        raise ValetkeyError(Code.INVALID_INPUT, f'"{NONE}" clears the rules, so it cannot stand beside others.')
    return ()


def _refuse_unpinning(network: Network, rules: Sequence[Rule], plain: Sequence[Rule]) -> None:
    """Any one rule lets a call through, so a plain one would void the pins that keep the proceeds in the account."""
    pinned = {(rule.target, rule.selector) for rule in rules if rule.pins}
    for rule in plain:
        if (rule.target, rule.selector) in pinned:
            raise ValetkeyError(
                Code.INVALID_INPUT,
                f"--allow gives {method_of(network, rule.selector)} of {rule.target} for the account alone, and --call "
                "would let it pay anyone.",
                "Leave that --call out.",
            )


def _warnings_about(venue: Venue) -> list[str]:
    warnings = [f"It can close the account's whole position in {venue.title}, whoever opened it and whatever its caps."]
    if venue.name == "aave":
        warnings.append("If the account has borrowed from Aave, withdrawing can bring on a liquidation.")
    if isinstance(venue, vault.Vault):
        warnings.append("It can leave the vault at whatever price the vault then gives.")
    if isinstance(venue, Lido):
        warnings.append("What it unstakes from Lido waits in a queue for days, and earns nothing there.")
    if looks_like_address(venue.name):
        warnings.append(f"{venue.name} is not a contract that Valetkey knows. It can keep what it is given.")
    return warnings


async def _plain_rule(chain: Reader, text: str) -> Rule:
    contract, colon, function = text.partition(":")
    if not colon:
        hint = 'Write it like "0x…:borrow(address,uint256)".'
        raise ValetkeyError(Code.INVALID_INPUT, f"{quoted(text)} does not name a contract and a function.", hint)
    token = chain.network.find_token(contract.strip())
    target = token.address if token else (await spender_named(chain, contract.strip())).address
    method, *others = methods_named(chain.network, function)
    if others and "(" in method:
        raise ValetkeyError(Code.INVALID_INPUT, f"Which function: {' or '.join([method, *others])}?")
    if target == chain.account:
        raise ValetkeyError(Code.INVALID_INPUT, "A key may not call the account itself.")
    # The account cannot tell that an unwatched contract is a token, nor what will be deployed at an empty address.
    if token or await chain.keeps_balances(target):
        raise ValetkeyError(
            Code.INVALID_INPUT,
            f"{target} is a token, or keeps balances as one does. A rule for it would be a way around every cap.",
            "Give a token a --cap, and give --allow the address of a vault or a staking pool.",
        )
    if not await chain.is_contract(target):
        raise ValetkeyError(Code.INVALID_INPUT, f"There is no contract at {target} on {chain.network.name}.")
    return Rule(target, selector_for(chain.network, method))


async def _watch_allowances(
    chain: Reader, caps: dict[str, Rate], plain: Sequence[Rule], unknown: Sequence[str]
) -> dict[str, Rate]:
    """Caps of zero for what an unknown vault or pool could pull on an allowance. A plain rule that could is refused."""
    called = [rule.target for rule in plain]
    standing = await standing_allowances(chain, called + list(unknown)) if called or unknown else []
    uncapped = [allowance for allowance in standing if allowance.amount.token.address not in caps]
    for allowance in uncapped:
        if allowance.spender.address in called:
            symbol = allowance.amount.token.symbol
            raise ValetkeyError(
                Code.INVALID_INPUT,
                f"{allowance.spender} holds an allowance of {allowance.amount}, and the key has no cap on {symbol}.",
                f'Revoke the allowance, or have the token watched with --cap "0 {symbol}/24h".',
            )
    return {allowance.amount.token.address: Rate(0, DAY) for allowance in uncapped}
