"""The two ways out: a signed webhook, and Apprise. No error or log repeats a URL, which may hold a secret."""

import asyncio
import logging
from base64 import b64encode
from ipaddress import ip_address
from secrets import token_bytes
from typing import TYPE_CHECKING

from pydantic import HttpUrl, ValidationError
from pydantic_core import to_json

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.runs import now
from valetkey.engine.alerts.records import Destination, Kind, Message

if TYPE_CHECKING:
    from apprise import NotifyBase

MAX_URL_LENGTH = 4096
TIMEOUT_SECONDS = 10
_IN_WORDS = 5
_INERT = str.maketrans("@[]|", "＠［］｜")
_SERVICE_HOSTS = ("hooks.slack.com", "discord.com", "discordapp.com", "ntfy.sh")
"""Their own https:// URLs are what people paste, and they would refuse a webhook's body."""
_EXAMPLES = "Give an https:// webhook, or an Apprise URL like slack://..., tgram://..., ntfy://... or mailtos://..."


async def read_url(text: str) -> tuple[Destination, str]:
    """With as much of it as may be shown."""
    url = text.strip()
    scheme, found, _ = url.lower().partition("://")
    if not found or len(url) > MAX_URL_LENGTH or not url.isprintable():
        message = f"That is not a URL of one line and at most {MAX_URL_LENGTH} characters."
        raise ValetkeyError(Code.INVALID_INPUT, message, _EXAMPLES)
    if scheme in ("http", "https"):
        try:
            address = HttpUrl(url)
        except ValidationError as error:
            raise ValetkeyError(Code.INVALID_INPUT, f"{error.errors()[0]['msg']}.", _EXAMPLES) from None
        if address.host not in _SERVICE_HOSTS:
            secret = "whsec_" + b64encode(token_bytes(32)).decode()
            return Destination(url=str(address), secret=secret), f"{scheme}://{_domain(address.host or '')}/…"
    if (service := await asyncio.to_thread(_service, url)) is None:
        raise ValetkeyError(Code.INVALID_INPUT, "Apprise knows no such service, or the URL lacks a part.", _EXAMPLES)
    return Destination(url=url), f"{service.service_name} ({scheme}://…)"


async def send(destination: Destination, message: Message) -> str | None:
    """Gives what went wrong, in words."""
    try:
        if destination.secret:
            return await _post(destination.url, destination.secret, message)
        return await asyncio.to_thread(_notify, destination.url, message)
    except TimeoutError:
        return f"It did not answer in {TIMEOUT_SECONDS} s."
    except Exception as error:  # noqa: BLE001 - a client's own words hold the URL
        return f"It could not be reached ({type(error).__name__})."


def in_words(message: Message) -> tuple[str, str]:
    """A title and a body."""
    first, total = message.alerts[0], sum(message.counts.values())
    if total == 1:
        return f"Valetkey: {first.title}", first.text
    parts = [alert.text for alert in message.alerts[:_IN_WORDS]]
    if total > len(parts):
        tally = ", ".join(f"{count} {kind.replace('_', ' ')}" for kind, count in message.counts.items())
        parts.append(f"In all: {tally}. `valetkey activity` lists the runs.")
    return f"Valetkey: {first.title} (and {total - 1} more)", "\n\n".join(parts)


async def _post(url: str, secret: str, message: Message) -> str | None:
    import aiohttp
    from standardwebhooks.webhooks import Webhook

    title, text = in_words(message)
    data = {"title": title, "text": text, "counts": message.counts, "alerts": message.alerts}
    body, sent_at = to_json({"type": "wallet.alerts", "timestamp": message.alerts[0].created_at, "data": data}), now()
    headers = {
        "content-type": "application/json",
        "webhook-id": message.id,
        "webhook-timestamp": str(int(sent_at.timestamp())),
        "webhook-signature": Webhook(secret).sign(message.id, sent_at, body),
    }
    async with (
        asyncio.timeout(TIMEOUT_SECONDS),
        aiohttp.ClientSession(trust_env=True) as session,
        session.post(url, data=body, headers=headers, allow_redirects=False) as response,
    ):
        if 300 <= response.status < 400:
            return f"It answered {response.status}, and redirects are not followed."
        return None if 200 <= response.status < 300 else f"It answered {response.status}."


def _notify(url: str, message: Message) -> str | None:
    from apprise import Apprise, NotifyFormat, NotifyType

    if (service := _service(url)) is None:
        return "Apprise no longer accepts its URL."
    # Apprise escapes declared text for each service's markup, but Discord reads mentions and links even there.
    title, body = (part.translate(_INERT) for part in in_words(message))
    tone = NotifyType.FAILURE if Kind.UNKNOWN_SPEND in message.counts else NotifyType.WARNING
    result = Apprise(service).notify(body, title, tone, NotifyFormat.TEXT, timeout=3 * TIMEOUT_SECONDS)
    return None if result else "The service refused it, or could not be reached."


def _service(url: str) -> "NotifyBase | None":
    from apprise import Apprise, AppriseAsset

    logging.getLogger("apprise").disabled = True  # Its lines name topics, channels and hosts.
    # With no image, no service is told to fetch one from elsewhere.
    asset = AppriseAsset(
        app_id="Valetkey", app_desc="Valetkey", http_redirects=False, image_url_mask="", image_url_logo=""
    )
    return Apprise.instantiate(url, asset)


def _domain(host: str) -> str:
    """Some services put the secret in a subdomain."""
    try:
        ip_address(host.strip("[]"))
    except ValueError:
        labels = host.split(".")
        return host if len(labels) <= 2 else "…" + ".".join(labels[-2:])
    return host
