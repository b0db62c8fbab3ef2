"""A key's limits: from what the owner typed, and back into words."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Annotated, Any, cast

from pydantic import BeforeValidator

from valetkey.abilities import Reader
from valetkey.abilities.access import describe_rules, with_rules
from valetkey.abilities.registry import ABILITIES
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import Limits, Rate
from valetkey.core.networks import Network
from valetkey.core.previews import Payee
from valetkey.core.record import Record
from valetkey.core.settings import Delegation, Settings
from valetkey.core.text import printable, quoted
from valetkey.core.times import DAY, format_duration, format_moment, moment, parse_duration, parse_moment
from valetkey.core.tokens import Token
from valetkey.engine import apps
from valetkey.policies.registry import POLICIES
from valetkey.policies.texts import read_policies

DEFAULT_LIFE = 7 * DAY
ANYONE, NONE, DEFAULT = "anyone", "none", "default"
COUNTER, ASK_ABOVE = "send-counter-limit", "ask-above"
_OF_STEPS = ("batch", "schedule")
_PER = r"\s*(?:/|\sper\s|\severy\s|\san?\s)\s*"
_RATE = re.compile(rf"\s*([0-9.,]{{1,99}})\s*(0x[0-9a-f]+|[^\s/]{{1,99}}){_PER}(.{{1,30}})", re.IGNORECASE)
_COUNT = re.compile(rf"\s*([0-9]{{1,9}}){_PER}(.{{1,30}})", re.IGNORECASE)


def _one_or_many(value: object) -> object:
    return () if value is None else (value,) if isinstance(value, str) else value


def _policies(value: object) -> object:
    texts = _one_or_many(value)
    is_text = isinstance(texts, list | tuple) and all(isinstance(text, str) for text in texts)
    return read_policies(cast(Sequence[str], texts)) if is_text else value


Several = Annotated[tuple[str, ...], BeforeValidator(_one_or_many)]
Moment = Annotated[str, BeforeValidator(lambda value: value.isoformat() if isinstance(value, date) else value)]


class Terms(Record):
    """What the owner asks for. In an adjustment, whatever is left out stays as it is."""

    caps: Several = ()
    """Like "100 USDC/24h". Each replaces that token's cap, and a cap of zero ends its spending."""
    to: Several = ()
    """The whole list of recipients, or "anyone"."""
    allow: Several = ()
    calls: Several = ()
    max_sends: str | None = None
    """Like "10/1h", or "none"."""
    gas: str | None = None
    starts: Moment | None = None
    expires: Moment | None = None
    abilities: Several = ()
    """The whole list, or "default" for the built-in ones."""
    policies: Annotated[dict[str, dict[str, Any] | None], BeforeValidator(_policies)] = {}
    """By name, each with its parameters or None to remove it. Or texts like "NAME:PARAM=VALUE" and "NAME:none"."""
    ask_above: Several = ()
    """Like "50 USDC", one for each token. Or "none"."""
    app: Path | None = None
    """A TOML file of terms. What is given beside it outranks it."""


@dataclass(frozen=True)
class Grant:
    limits: Limits
    delegation: Delegation
    warnings: list[str]


def first_limits(name: str, network: Network) -> Limits:
    """Before any terms: no spending, and the gas budget that suits the network."""
    return Limits(name, 0, 0, gas=Rate(network.fee_token.units(network.gas_budget), DAY))


async def apply(chain: Reader, terms: Terms, limits: Limits, delegation: Delegation, now: int) -> Grant:
    terms = _with_shorthands(terms)
    if terms.app is None:
        return await _apply(chain, terms, limits, delegation, now)
    app = apps.load(terms.app)
    try:
        bundled = _with_shorthands(Terms.parse(app.terms))
    except ValetkeyError as error:
        raise apps.fault(terms.app, error.message, error.hint) from None
    version = apps.without_digest(app.label)
    if delegation.app and delegation.app != app.label and apps.without_digest(delegation.app) == version:
        raise apps.fault(terms.app, f"it differs from the {version} that was granted.", "Give it a new version.")

    # Nothing that an earlier version allowed may linger.
    caps = {token: Rate(0, rate.window) for token, rate in limits.caps.items()} | await _caps(chain, bundled.caps)
    given = {name: value for name, value in terms if value}
    policies = {name: config for name, config in bundled.policies.items() if name != COUNTER or not terms.max_sends}
    merged = bundled.replace(**{**given, "caps": terms.caps, "policies": policies | terms.policies})
    if COUNTER in terms.policies:
        merged = merged.replace(max_sends=terms.max_sends)
    grant = await _apply(chain, merged, replace(limits, caps=caps, rules=()), Delegation(app=app.label), now)
    if not (grant.limits.rules or any(rate.amount for rate in grant.limits.caps.values())):
        raise apps.fault(terms.app, "it gives no cap.", 'Add caps = ["100 USDC/24h"] to it, or give --cap.')
    dropped = [name for name in delegation.policies if name not in grant.delegation.policies and name != COUNTER]
    grant.warnings.extend(f"The policy {name} will no longer apply." for name in dropped)
    if delegation.app not in (None, app.label):
        grant.warnings.append(f"This replaces the app {apps.without_digest(delegation.app or '')} with {version}.")
    return grant


async def _apply(chain: Reader, terms: Terms, limits: Limits, delegation: Delegation, now: int) -> Grant:
    limits = replace(limits, caps=limits.caps | await _caps(chain, terms.caps))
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
    if terms.max_sends and policies.pop(COUNTER, None) and limits.sends:
        policies[COUNTER] = {"max_sends": limits.sends.amount, "window": format_duration(limits.sends.window)}
    for name, given in terms.policies.items():
        if given is not None:
            policies[name], limits = await _configure(chain, name, given, limits)
        elif name == COUNTER:
            limits = replace(limits, sends=None)
        elif name not in delegation.policies:
            POLICIES.get(name)  # A misspelt name must not pass for a removal.
    abilities = delegation.abilities
    if terms.abilities:
        names = dict.fromkeys(name.strip().lower() for name in terms.abilities)
        abilities = None if list(names) == [DEFAULT] else tuple(ABILITIES.get(name).name for name in names)
    delegation = delegation.replace(abilities=abilities, policies=policies)
    return Grant(limits, delegation, [*warnings, *_unjudged(delegation, terms)])


def _with_shorthands(terms: Terms) -> Terms:
    for option, is_given, name in (("max_sends", terms.max_sends, COUNTER), ("ask_above", terms.ask_above, ASK_ABOVE)):
        if is_given and name in terms.policies:
            raise ValetkeyError(Code.INVALID_INPUT, f"{option} and the policy {name} are the same limit: give one.")
    if not terms.ask_above:
        return terms
    is_removed = [text.strip().lower() for text in terms.ask_above] == [NONE]
    asking = None if is_removed else {"amounts": terms.ask_above}
    return terms.replace(ask_above=(), policies=terms.policies | {ASK_ABOVE: asking})


async def _configure(chain: Reader, name: str, given: dict[str, Any], limits: Limits) -> tuple[dict[str, Any], Limits]:
    policy = POLICIES.get(name)
    try:
        config, limits = await policy.on_grant(policy.config.parse(given), limits, chain)
        policy.describe(config)
        return config.to_json(), limits
    except ValetkeyError as error:
        hint = error.hint or f"Its parameters: {', '.join(policy.config.model_fields) or 'none'}."
        raise ValetkeyError(error.code, f"The policy {name}: {printable(error.message, 500)}", hint) from None
    except Exception as error:
        message = f"The policy {name} raised {type(error).__name__} while it was granted: {printable(str(error))}"
        raise ValetkeyError(Code.ABILITY_FAILED, message) from error


def _unjudged(delegation: Delegation, terms: Terms) -> list[str]:
    """A warning for each policy that needs inputs which some of the key's abilities do not give."""
    warnings = []
    for name in delegation.policies if terms.abilities or terms.policies else ():
        with suppress(ValetkeyError):
            policy = POLICIES.get(name)
            if policy.inputs is None:
                continue
            named = delegation.abilities or ABILITIES.built_in
            if denied := [each for each in named if each not in _OF_STEPS and name not in ABILITIES.get(each).policies]:
                warnings.append(f"The policy {name} cannot judge {', '.join(denied)}, and will deny any use of them.")
    return warnings


async def _caps(chain: Reader, texts: Sequence[str]) -> dict[str, Rate]:
    caps = {token.address: rate for token, rate in [await _rate(chain, text) for text in texts]}
    if len(caps) < len(texts):
        raise ValetkeyError(Code.INVALID_INPUT, "A token can have only one cap.")
    return caps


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
    if delegation and delegation.app:
        lines.append(f"It was granted the app {apps.without_digest(delegation.app)}.")
    if delegation and delegation.abilities is not None:
        lines.append(f"In this home it may use only {', '.join(delegation.abilities)}.")
    for name, config in delegation.policies.items() if delegation else ():
        try:
            policy = POLICIES.get(name)
            lines.append(printable(policy.describe(policy.config.parse(config)), 20_000))
        except Exception:  # noqa: BLE001 - a broken plug-in must not hide the key from its owner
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
