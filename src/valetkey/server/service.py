"""What all routes share: the wallet, a view of it for each key, and who a request is from."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from starlette.requests import HTTPConnection

from valetkey.agent.chat import Chat
from valetkey.core.errors import Code
from valetkey.server.config import Config
from valetkey.server.envelope import Refusal
from valetkey.server.metrics import Metrics
from valetkey.server.rates import RateLimit, too_many
from valetkey.wallet import AsyncWallet
from valetkey.wallet.access import access_for
from valetkey.wallet.guest import GuestWallet

MAX_OPEN_REQUESTS = 1000
_BURST_SECONDS = 5
_BAD_TOKENS_A_MINUTE = 60
_COSTLY_A_MINUTE = 120
_COSTLY_RULE = f"A token may ask for {_COSTLY_A_MINUTE} chat replies, exports and event streams a minute."


@dataclass(frozen=True)
class Caller:
    name: str
    """Of its token."""
    wallet: GuestWallet
    is_welcome: Callable[[], bool]
    """False once the token is revoked or the server stops. An answer that goes on for long asks again and again."""


class Service:
    def __init__(
        self, wallet: AsyncWallet, config: Config, report: Callable[[str], None], show_link: Callable[[str, str], None]
    ) -> None:
        self.wallet = wallet
        """Has no key and is not the owner, but sees every key's runs. Never for a bearer token."""
        self.config = config
        self.report = report
        """Prints a line for whoever runs the server."""
        self.show_link = show_link
        """Prints what a link is for, the link and its QR code."""
        self.metrics = Metrics()
        self.stopping = asyncio.Event()
        self.chats: dict[str, Chat] = {}
        """By key, the chat that spoke last, and that holds its card."""
        self.costly = RateLimit(_COSTLY_A_MINUTE / 60, _COSTLY_A_MINUTE, _COSTLY_RULE)
        self._guests: dict[str, GuestWallet] = {}
        self._open: Counter[str] = Counter()
        rate, bad = config.rate, _BAD_TOKENS_A_MINUTE
        self._requests = RateLimit(rate, rate * _BURST_SECONDS, f"A token may make {rate} requests a second.")
        self._bad_tokens = RateLimit(bad / 60, bad, f"An address may give {bad} wrong tokens a minute.")

    def as_key(self, key: str) -> GuestWallet:
        if key not in self._guests:
            self._guests[key] = GuestWallet(self.wallet, key)
        return self._guests[key]

    @contextmanager
    def admit(self, request: HTTPConnection) -> Iterator[Caller]:
        """Checks the bearer token and its rate, and counts the request as open for the length of the block."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        access = access_for(self.wallet.home, token) if token else None
        if access is None:
            if token:
                self._bad_tokens.take(request.client.host if request.client else "")
            opening = "That token is unknown or revoked." if token else 'Send "Authorization: Bearer TOKEN".'
            raise _unauthorized(f"{opening} The owner makes one with `valetkey access create NAME --key KEY`.")
        if not access.valid:
            raise _unauthorized(f"The key {access.key} was granted anew, and its old tokens are void.")
        self._requests.take(access.name)
        if self._open[access.name] >= MAX_OPEN_REQUESTS:
            raise too_many(f"A token may have {MAX_OPEN_REQUESTS} requests open at once.")

        def is_welcome() -> bool:
            return not self.stopping.is_set() and access_for(self.wallet.home, token) == access

        self._open[access.name] += 1
        try:
            yield Caller(access.name, self.as_key(access.key), is_welcome)
        finally:
            self._open[access.name] -= 1


def service_of(request: HTTPConnection) -> Service:
    service: Service = request.scope["valetkey.service"]
    return service


def caller_of(request: HTTPConnection) -> Caller:
    """Only behind `bearer_router` or `BearerOnly`."""
    caller: Caller = request.scope["valetkey.caller"]
    return caller


def _unauthorized(hint: str) -> Refusal:
    return Refusal(401, Code.UNAUTHORIZED, "unauthorized", hint, {"WWW-Authenticate": "Bearer"})
