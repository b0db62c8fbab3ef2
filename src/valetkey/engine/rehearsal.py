"""Taking an intent through a run's states with no wallet and no node, to try out a program that calls Valetkey."""

from collections.abc import Iterator
from secrets import token_hex

from valetkey.chains.networks import shipped_networks
from valetkey.core.addresses import family_of, looks_like_address, parse_address
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import Action, IntentSpec
from valetkey.core.networks import Network
from valetkey.core.runs import Plan, Run, State, Step, now
from valetkey.core.text import quoted, suggestion
from valetkey.core.tools import SIMULATE_TRANSFER, Rehearsal, Rehearsed
from valetkey.language import refuse_secrets

NOTICE = "This was a rehearsal: nothing was sent, and no balance or limit was checked."
_ANY_NETWORK = "mock"


def rehearse(intent: IntentSpec, network: str | None = None) -> Run:
    """Checks what can be checked offline: the network's name, addresses, and each amount's precision."""
    for step in _with_steps(intent):
        refuse_secrets(step.reference or "")
        refuse_secrets(step.memo or "")
    chosen = _network(intent, network)
    run = Run(
        network=chosen.name if chosen else _ANY_NETWORK,
        key=None,
        ability="rehearsal",
        intent_spec=intent,
        reference=intent.reference,
        memo=intent.memo,
        final=True,
        notice=NOTICE,
    )
    descriptions = [_checked_description(step, chosen) for step in _with_steps(intent) if not step.steps]
    for state in (State.PLANNED, State.APPROVED, State.EXECUTING):
        run.enter(state)
    for description in descriptions:
        SIMULATE_TRANSFER.succeed(run, Rehearsed(), SIMULATE_TRANSFER.start(run, Rehearsal(description=description)))
    run.plan = Plan(
        plan_id=f"plan_{token_hex(12)}",
        steps=tuple(Step(step_id=result.step_id, tool=SIMULATE_TRANSFER.name) for result in run.results),
        required_permissions=(SIMULATE_TRANSFER.permission,),
        calls=(),
        transaction={},
        block=0,
        created_at=now(),
    )
    run.output = {"sent": False, "rehearsed": descriptions}
    run.enter(State.CONFIRMED)
    run.enter(State.DONE)
    return run


def _network(intent: IntentSpec, given: str | None) -> Network | None:
    networks = shipped_networks()
    names = {name.strip().lower() for name in (given, *(step.chain for step in _with_steps(intent))) if name} - {"evm"}
    if len(names) > 1:
        raise ValetkeyError(Code.AMBIGUOUS_INTENT, f"On {' or on '.join(map(quoted, sorted(names)))}?")
    if unknown := names - networks.keys():
        name = unknown.pop()
        raise ValetkeyError(Code.INVALID_INTENT, f"No network {quoted(name)} ships.", suggestion(name, list(networks)))
    return networks[names.pop()] if names else None


def _with_steps(intent: IntentSpec) -> Iterator[IntentSpec]:
    yield intent
    for step in intent.steps:
        yield from _with_steps(step)


def _checked_description(intent: IntentSpec, network: Network | None) -> str:
    amount, recipient = intent.amount, intent.recipient
    counted, other = (intent.asset_out, intent.asset_in) if intent.exact_out else (intent.asset_in, intent.asset_out)
    if recipient and looks_like_address(recipient):
        recipient = parse_address(recipient, network.family if network else family_of(recipient))
    if network and amount and amount.replace(".", "").isdigit() and (token := network.find_token(counted or "")):
        token.units(amount)
    quantity = " ".join(filter(None, [amount, counted]))
    parts = [
        intent.action_type.capitalize(),
        f"{other} for {quantity}" if intent.exact_out else quantity,
        other and not intent.exact_out and f"for {other}",
        recipient and f"{'to' if intent.action_type is Action.SEND else 'for'} {recipient}",
        intent.targets and "to " + ", ".join(f"{percent:g}% {symbol}" for symbol, percent in intent.targets.items()),
        intent.target_protocol and f"on {intent.target_protocol}",
    ]
    return " ".join(str(part) for part in parts if part)
