"""The alerts that come from how things stand: keys' limits, the account's gas, schedules and the node."""

import asyncio
import time
from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection

from valetkey.core.limits import GrantedKey, Meter, expiry_warning
from valetkey.core.networks import Network
from valetkey.core.text import printable
from valetkey.core.times import DAY, HOUR, format_duration, format_moment, moment
from valetkey.core.tokens import Token
from valetkey.engine.alerts.marks import FOR_EVER
from valetkey.engine.alerts.records import Alert, Kind
from valetkey.engine.link import Link
from valetkey.engine.schedules import records

NEARLY_SPENT_PERCENT = 80
_GAS_BUDGETS_IN_RESERVE = 0.25


class Condition(NamedTuple):
    mark: str
    """Names it, so that it is told once however often it is seen."""
    again_after: float
    alert: Alert


async def of_keys(link: Link) -> list[Condition]:
    """For every key of the account, whichever home holds it."""
    chain, network = link.chain, link.network
    keys, head, (funds,) = await asyncio.gather(
        chain.account.keys(), chain.head(), chain.balances([(network.fee_token.address, chain.address)])
    )
    now = max(head.timestamp, int(time.time()))
    live = [key for key in keys if key.limits.valid_until > now]
    found = [condition for key in live for condition in _of_key(network, key, now)]
    if live and funds < network.fee_token.units(network.gas_budget) * _GAS_BUDGETS_IN_RESERVE:
        left = network.fee_token.amount(funds)
        alert = Alert(
            kind=Kind.LOW_GAS,
            network=network.name,
            title="The account is low on gas",
            text=f"On {network.name}, the account has {left} left for its keys' fees. "
            f"Send {network.fee_token.symbol} to {chain.address}.",
            details={"left": str(left)},
        )
        found.append(Condition(f"funds/{network.name}", DAY, alert))
    return found


def of_schedules(connection: Connection) -> list[Condition]:
    def failure(schedule: records.Schedule) -> Alert:
        cause = f" {printable(schedule.note, 400)}" if schedule.failed_in_a_row and schedule.note else ""
        return Alert(
            kind=Kind.SCHEDULE_FAILED,
            network=schedule.network,
            key=schedule.key,
            title=f"A schedule of the key {schedule.key} failed",
            text=f"On {schedule.network}, a payment of the schedule {schedule.schedule_id} failed: "
            f"{printable(schedule.summary, 400)}.{cause} See `valetkey schedule list`.",
            details={"schedule_id": schedule.schedule_id, "failed": schedule.failed, "status": schedule.status},
        )

    failed = (schedule for schedule in records.find(connection, None, None) if schedule.failed)
    return [Condition(f"schedule/{each.schedule_id}/{each.failed}", FOR_EVER, failure(each)) for each in failed]


def unreachable(network: str, since: float) -> Condition:
    alert = Alert(
        kind=Kind.NODE_UNREACHABLE,
        network=network,
        title=f"The account on {network} is not being watched",
        text=f"The node for {network} has given no usable answer since {format_moment(moment(since))}, so a spend with "
        "a stolen key would go unreported until it does. `valetkey doctor` says more.",
    )
    return Condition(f"node/{network}", DAY, alert)


def _of_key(network: Network, key: GrantedKey, now: int) -> Iterator[Condition]:
    name, standing, own = printable(key.limits.name), key.standing, f"{network.name}/{key.public_key}"

    def spent(kind: Kind, what: str, meter: Meter, token: Token) -> Condition:
        cap, left, window = token.amount(meter.limit), token.amount(meter.left), format_duration(meter.window)
        percent, release = 100 * (meter.limit - meter.left) // meter.limit, meter.next_release
        frees = f" More frees up at {format_moment(moment(release.frees_at))}." if release else ""
        alert = Alert(
            kind=kind,
            network=network.name,
            key=name,
            title=f"The key {name} has used {percent}% of its {what}",
            text=f"On {network.name}, the key {name} has {left} left of its {what} of {cap} per {window}.{frees}",
            details={"cap": str(cap), "left": str(left), "window": window},
        )
        return Condition(f"{kind}/{own}/{token.address}/{meter.limit}", max(meter.window, HOUR), alert)

    for address, meter in standing.caps.items():
        if _is_nearly_spent(meter):
            token = network.token_at(address) or Token(symbol=f"units of {address}", address=address, decimals=0)
            yield spent(Kind.CAP_NEARLY_SPENT, "cap", meter, token)
    if _is_nearly_spent(standing.gas):
        yield spent(Kind.LOW_GAS, "gas budget", standing.gas, network.fee_token)
    if warning := expiry_warning(name, standing, now):
        alert = Alert(
            kind=Kind.KEY_EXPIRING,
            network=network.name,
            key=name,
            title=f"The key {name} expires within a day",
            text=f"On {network.name}: {warning}",
            details={"expires_at": moment(standing.valid_until)},
        )
        yield Condition(f"expiry/{own}/{standing.valid_until}", 2 * DAY, alert)


def _is_nearly_spent(meter: Meter) -> bool:
    return meter.limit > 0 and 100 * (meter.limit - meter.left) >= NEARLY_SPENT_PERCENT * meter.limit
