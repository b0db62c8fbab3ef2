"""The reasons not to sign what was just simulated."""

import time
from collections.abc import Mapping

from sqlalchemy import Connection

from valetkey.abilities.send import NativeSend, Sending
from valetkey.abilities.sketch import Sketch
from valetkey.chains.protocol import Simulation
from valetkey.core.addresses import silhouette
from valetkey.core.amounts import is_share
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import Limit, Refusal
from valetkey.core.runs import Run
from valetkey.core.tokens import shortfall
from valetkey.engine.denials import cap_first, refused
from valetkey.engine.drafts import Draft
from valetkey.engine.journal import payees
from valetkey.engine.link import Link

_FEES_IN_A_REFILL = 4
_ROUNDING_UNITS = 2
"""Tokens that count in shares, such as stETH and Aave's, round each transfer by a unit or two."""


def flag_look_alikes(link: Link, sketch: Sketch) -> None:
    """A new address that copies the ends of a known one is how address poisoning works."""
    settings = sketch.settings
    strangers = dict.fromkeys(p.to.address for p in sketch.payments if p.to.address not in settings.contact_names)
    strangers.pop(link.chain.address, None)

    def find(connection: Connection) -> None:
        seen = {silhouette(link.chain.address): link.chain.address}
        for address in strangers:
            paid, outline = payees.alike(connection, address), silhouette(address)
            twin = settings.contacts_by_silhouette.get(outline) or next(iter(paid), None) or seen.get(outline)
            seen[outline] = address
            if twin and address not in paid:
                who = f"{settings.contact_names[twin]} ({twin})" if twin in settings.contact_names else twin
                warning = f"{address} starts and ends like {who}, and is another address. It may be a forgery."
                sketch.owner_only = warning
                if warning not in sketch.warnings:
                    sketch.warnings.append(warning)

    if strangers:
        link.database.read(find)


def objection(draft: Draft, simulation: Simulation, spends: Mapping[str, int]) -> ValetkeyError | None:
    sketch = draft.sketch
    if sketch.owner_only and not sketch.actor.is_owner:
        return ValetkeyError(Code.POLICY_DENIED, sketch.owner_only, limit="owner")
    if draft.job.approves and (change := _changed_since(draft.job.approves, draft.run)):
        return ValetkeyError(Code.STALE_PLAN, change, "Nothing was sent. Reject it, and pay anew with --owner.")
    can_pay_fee = simulation.fee <= simulation.fee_funds or simulation.refill is not None
    if simulation.refusal and not (draft.job.skip_preflight and can_pay_fee):
        return _reverts(draft, simulation, simulation.refusal, spends)
    # The latest block can be old, and the next one would refuse.
    if simulation.standing and simulation.standing.valid_until <= time.time() and not draft.job.skip_preflight:
        return _reverts(draft, simulation, Refusal("the key has expired", Limit.EXPIRED), spends)
    if not can_pay_fee:
        return no_gas(draft, simulation)
    return _over_constraints(draft, simulation) or (None if simulation.refusal else _falls_short(draft, simulation))


def no_gas(draft: Draft, simulation: Simulation) -> ValetkeyError:
    fee_token, standing = draft.sketch.network.fee_token, simulation.standing
    held = simulation.before[fee_token.address, draft.sketch.chain.address]
    if standing and standing.gas.left < min(_FEES_IN_A_REFILL * simulation.fee, held + 1):
        refusal = Refusal("the gas budget is spent", Limit.GAS)
        tokens = {fee_token.address: fee_token}
        return refused(draft.run, refusal, simulation.calls, standing, {"": _FEES_IN_A_REFILL * simulation.fee}, tokens)
    error = shortfall(fee_token, simulation.fee, simulation.fee_funds, "The fee")
    if standing:
        error.hint = f"{error.hint} If it has enough, `valetkey key adjust {draft.run.key}` tops up the key's gas."
    return error


def _changed_since(denied: Run, run: Run) -> str | None:
    """An approval is planned anew from the request's words, which may mean something else by now."""
    if run.fingerprint != denied.fingerprint:
        return f"A name in {denied.run_id} stands for another address than when it was denied."
    if not (denied.scope and run.scope and any(is_share(str(amount)) for amount in denied.asked("amount"))):
        return None
    for token in run.scope.tokens:
        then, now = (token.units(each.max_amount.get(token.symbol, "0")) for each in (denied.scope, run.scope))
        # "All" of the native coin leaves a fee and a reserve that depend on who signs. The output has it whole.
        if denied.ability == NativeSend.name:
            then = Sending.parse(denied.output).amount.units
        if now > then:
            return f"{denied.run_id} was denied for {token.amount(then)}, and its share is now {token.amount(now)}."
    return None


def _reverts(draft: Draft, simulation: Simulation, refusal: Refusal, spends: Mapping[str, int]) -> ValetkeyError:
    sketch, standing = draft.sketch, simulation.standing
    if refusal.limit is Limit.GAS:
        return no_gas(draft, simulation)
    refusal = cap_first(refusal, standing, spends)
    if refusal.limit is None:
        # A token's own words for this vary, and the numbers say it better.
        for token, units in spends.items():
            if units - sketch.expected[token] > (held := simulation.before[token, sketch.chain.address]):
                return shortfall(sketch.tokens[token], units - sketch.expected[token], held)
    tokens = {token.address: token for token in (*sketch.network.tokens, *sketch.tokens.values())}
    return refused(draft.run, refusal, simulation.calls, standing, spends, tokens)


def _over_constraints(draft: Draft, simulation: Simulation) -> ValetkeyError | None:
    sketch, fee_token = draft.sketch, draft.sketch.network.fee_token
    if sketch.max_gas and simulation.gas > sketch.max_gas:
        message = f"This needs up to {simulation.gas} gas, and max_gas is {sketch.max_gas}."
        return ValetkeyError(Code.OUTSIDE_CONSENT, message, limit="max_gas")
    if sketch.max_fee is not None and simulation.fee > sketch.max_fee:
        message = (
            f"The fee may be {fee_token.amount(simulation.fee)}, and max_fee is {fee_token.amount(sketch.max_fee)}."
        )
        return ValetkeyError(Code.OUTSIDE_CONSENT, message, limit="max_fee")
    return None


def _falls_short(draft: Draft, simulation: Simulation) -> ValetkeyError | None:
    sketch, account = draft.sketch, draft.sketch.chain.address
    assert draft.run.preview
    for payment in draft.run.preview.payments:
        if payment.arrives and not payment.arrives.units:
            return ValetkeyError(Code.REVERT, f"The token accepts the transfer, and nothing arrives at {payment.to}.")
    for address in sketch.expected:
        change = simulation.after[address, account] - simulation.before[address, account]
        if (missing := sketch.worst_change(address) - change) > _ROUNDING_UNITS:
            return ValetkeyError(
                Code.SLIPPAGE_TOO_HIGH,
                f"The simulation brings {sketch.tokens[address].amount(missing)} less than the least that was planned.",
                "The price has moved, or the token keeps a part of each transfer.",
            )
    return None
