"""A key as the chain has it, in the owner's units and words."""

from typing import Literal

from valetkey.abilities import Reader
from valetkey.core.limits import GrantedKey, Meter, expiry_warning
from valetkey.core.previews import Payee
from valetkey.core.settings import KeyEntry, Settings
from valetkey.core.text import printable
from valetkey.core.times import format_duration, moment
from valetkey.core.tokens import Token
from valetkey.engine.grants import in_words
from valetkey.wallet.reports import Gauge, KeyInfo


def held_entry(settings: Settings, network: str, key: GrantedKey) -> tuple[str, KeyEntry | None]:
    """The key's name, and this home's entry if it has the secret."""
    held = settings.entry(network).keys.items()
    unheld = (printable(key.limits.name), None)
    return next(((name, entry) for name, entry in held if entry.public_key == key.public_key), unheld)


async def key_info(reader: Reader, settings: Settings, key: GrantedKey, now: int) -> KeyInfo:
    network, limits, standing = reader.network, key.limits, key.standing
    name, entry = held_entry(settings, network.name, key)
    delegation = entry.delegation if entry else None
    tokens = await reader.tokens_at([token for token, rate in limits.caps.items() if rate.amount])
    status: Literal["active", "paused", "expired", "not_started"] = "active"
    if limits.valid_until <= now:
        status = "expired"
    elif entry and entry.paused:
        status = "paused"
    elif limits.valid_from > now:
        status = "not_started"
    return KeyInfo(
        name=name,
        network=network.name,
        public_key=key.public_key,
        status=status,
        held_here=entry is not None,
        starts_at=moment(limits.valid_from) if limits.valid_from else None,
        expires_at=moment(limits.valid_until),
        caps=tuple(_gauge(standing.caps[address], token) for address, token in tokens.items()),
        sends=_gauge(standing.sends, None) if standing.sends else None,
        gas=_gauge(standing.gas, network.fee_token),
        recipients=tuple(Payee(address=to, name=settings.contact_names.get(to)) for to in limits.recipients),
        abilities=delegation.abilities if delegation else None,
        policies=delegation.policies if delegation else {},
        app=delegation.app if delegation else None,
        limits=tuple(in_words(network, settings, limits, delegation, tokens)),
        warnings=tuple(filter(None, [expiry_warning(name, standing, now)])),
    )


def _gauge(meter: Meter, token: Token | None) -> Gauge:
    def shown(units: int) -> str:
        return token.amount(units).amount if token else str(units)

    release = meter.next_release
    return Gauge(
        token=token.symbol if token else None,
        cap=shown(meter.limit),
        window=format_duration(meter.window),
        left=shown(meter.left),
        frees=shown(release.amount) if release else None,
        frees_at=moment(release.frees_at) if release else None,
    )
