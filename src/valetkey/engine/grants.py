"""A key's limits: from what the owner typed, and back into words."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from valetkey.abilities import Reader
from valetkey.abilities.access import describe_rules, with_rules
from valetkey.abilities.registry import ABILITIES
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import Limits, Rate
from valetkey.core.networks import Network
from valetkey.core.previews import Payee
from valetkey.core.record import Record
from valetkey.core.settings import Delegation, Settings
from valetkey.core.text import quoted
from valetkey.core.times import DAY, format_duration, format_moment, moment, parse_duration, parse_moment
from valetkey.core.tokens import Token
from valetkey.policies.registry import POLICIES

DEFAULT_LIFE = 7 * DAY
ANYONE, NONE = "anyone", "none"
_PER = r"\s*(?:/|\sper\s|\severy\s|\san?\s)\s*"
_RATE = re.compile(rf"\s*([0-9.,]{{1,99}})\s*(0x[0-9a-f]+|[^\s/]{{1,99}}){_PER}(.{{1,30}})", re.IGNORECASE)
_COUNT = re.compile(rf"\s*([0-9]{{1,9}}){_PER}(.{{1,30}})", re.IGNORECASE)


class Terms(Record):
    """What the owner asks for. In an adjustment, whatever is left out stays as it is."""

    caps: tuple[str, ...] = ()
    """Like "100 USDC/24h". Each replaces that token's cap, and a cap of zero ends its spending."""
    to: tuple[str, ...] = ()
    """The whole list of recipients, or "anyone"."""
    allow: tuple[str, ...] = ()
    calls: tuple[str, ...] = ()
    max_sends: str | None = None
    """Like "10/1h", or "none"."""
    gas: str | None = None
    starts: str | None = None
    expires: str | None = None
    abilities: tuple[str, ...] = ()
    policies: dict[str, dict[str, Any] | None] = {}
    """By name, each with its parameters. None removes one."""


@dataclass(frozen=True)
class Grant:
    limits: Limits
    delegation: Delegation
    warnings: list[str]


def first_limits(name: str, network: Network) -> Limits:
    """Before any terms: no spending, and the gas budget that suits the network."""
    return Limits(name, 0, 0, gas=Rate(network.fee_token.units(network.gas_budget), DAY))


async def apply(chain: Reader, terms: Terms, limits: Limits, delegation: Delegation, now: int) -> Grant:
    caps = [await _rate(chain, cap) for cap in terms.caps]
    if len({token.address for token, _ in caps}) < len(caps):
        raise ValetkeyError(Code.INVALID_INPUT, "A token can have only one cap.")
    limits = replace(limits, caps={**limits.caps, **{token.address: rate for token, rate in caps}})
    if terms.gas:
        token, gas = await _rate(chain, terms.gas)
        if token != chain.native:
            raise ValetkeyError(Code.INVALID_INPUT, f"Gas on {chain.network.name} is paid in {chain.native.symbol}.")
        limits = replace(limits, gas=gas)
    if terms.max_sends:
        limits = replace(limits, sends=None if terms.max_sends.lower() == NONE else parse_count(terms.max_sends))
    if terms.to:
        is_open = [who.lower() for who in terms.to] == [ANYONE]
        payees = [] if is_open else [await chain.recipient(who, chain.native) for who in terms.to]
        limits = replace(limits, recipients=tuple(dict.fromkeys(payee.address for payee in payees)))
    limits, warnings = await with_rules(chain, _with_validity(limits, terms, now), terms.allow, terms.calls)

    policies = {name: config for name, config in delegation.policies.items() if name not in terms.policies}
    for name, given in terms.policies.items():
        if given is not None:
            policy = POLICIES.get(name)
            config, limits = await policy.on_grant(policy.config.parse(given), limits, chain)
            policies[name] = config.to_json()
    abilities = tuple(ABILITIES.get(name).name for name in terms.abilities) or delegation.abilities
    return Grant(limits, delegation.replace(abilities=abilities, policies=policies), warnings)


def parse_count(text: str) -> Rate:
    if not (match := _COUNT.fullmatch(text)):
        raise ValetkeyError(Code.INVALID_INPUT, f"{quoted(text)} is not a count per time.", 'Write it like "10/1h".')
    return Rate(int(match[1]), parse_duration(match[2]))


def in_words(
    network: Network, settings: Settings, limits: Limits, delegation: Delegation | None, tokens: Mapping[str, Token]
) -> list[str]:
    """`tokens` has each capped token, by address."""

    def per(token: Token, rate: Rate) -> str:
        return f"{token.amount(rate.amount)} in any {format_duration(rate.window)}"

    caps = [per(tokens[token], rate) for token, rate in limits.caps.items() if rate.amount]
    payees = [str(Payee(address=to, name=settings.contact_names.get(to))) for to in limits.recipients]
    start = f"from {format_moment(moment(limits.valid_from))} " if limits.valid_from else ""
    lines = [
        f"It may spend at most {' and '.join(caps)}, and no other token." if caps else "It may spend no token.",
        f"It may pay only {', '.join(payees)}." if payees else "It may pay anyone.",
        *(describe_rules(network, limits) or ["It may call no contract."]),
    ]
    if limits.sends:
        lines.append(f"It may send {limits.sends.amount} times in any {format_duration(limits.sends.window)}.")
    lines.append(f"It may use {per(network.fee_token, limits.gas)} for gas.")
    lines.append(f"It works {start}until {format_moment(moment(limits.valid_until))}.")
    if delegation and delegation.abilities is not None:
        lines.append(f"In this home it may use only {', '.join(delegation.abilities)}.")
    for name, config in delegation.policies.items() if delegation else ():
        try:
            policy = POLICIES.get(name)
            lines.append(policy.describe(policy.config.parse(config)))
        except ValetkeyError:
            lines.append(f"The policy {name} cannot be loaded here, so it denies everything.")
    return lines


async def _rate(chain: Reader, text: str) -> tuple[Token, Rate]:
    if not (match := _RATE.fullmatch(text)):
        raise ValetkeyError(Code.INVALID_INPUT, f"{quoted(text)} is not a limit.", 'Write it like "100 USDC/24h".')
    token = await chain.token(match[2])
    return token, Rate(token.units(match[1]), parse_duration(match[3]))


def _with_validity(limits: Limits, terms: Terms, now: int) -> Limits:
    starts, expires = limits.valid_from, limits.valid_until
    if terms.starts:
        starts = 0 if terms.starts.strip().lower() == "now" else parse_moment(terms.starts, now)
    if terms.expires:
        expires = parse_moment(terms.expires, max(starts, now))
        if expires <= max(starts, now):
            raise ValetkeyError(
                Code.INVALID_INPUT, f"The key would expire at {format_moment(moment(expires))}: too soon."
            )
    return replace(limits, valid_from=max(starts, 0), valid_until=expires or max(starts, now) + DEFAULT_LIFE)
