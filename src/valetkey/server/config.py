"""Where the server listens, and whom it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Self

from pydantic import HttpUrl, ValidationError

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.text import quoted

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


@dataclass(frozen=True)
class Config:
    host: str
    port: int
    public_url: str | None
    """An origin, as a browser writes it."""
    hosts: frozenset[str]
    """The names that a Host header may give."""
    origins: frozenset[str]
    """Those that CORS lets in."""
    rate: int

    @classmethod
    def read(
        cls, host: str, port: int, public_url: str | None, hosts: Sequence[str], origins: Sequence[str], rate: int
    ) -> Self:
        public = _origin(public_url, "--public-url") if public_url is not None else None
        host = host.strip().strip("[]").lower()
        own = _origin(f"http://{_in_url(host)}", "--host")
        others = [_origin(name if "://" in name else f"http://{name}", "--allow-host") for name in hosts]
        names = (host_name(origin.partition("://")[2]) for origin in (own, public, *others) if origin)
        allowed = frozenset(_origin(origin, "--allow-origin") for origin in origins)
        return cls(host, port, public, frozenset([*_LOOPBACK_NAMES, *names]), allowed, rate)

    @property
    def url(self) -> str:
        return f"http://{_in_url(self.host)}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        return self.host == "localhost" or (_is_address(self.host) and ip_address(self.host).is_loopback)

    def answers_to(self, host_header: str) -> bool:
        """DNS rebinding needs a name, so a server that was opened to a network answers to its bare addresses."""
        name = host_name(host_header)
        return name in self.hosts or (not self.is_loopback and _is_address(name.strip("[]")))


def host_name(authority: str) -> str:
    name, colon, port = authority.lower().rpartition(":")
    return name if colon and port.isdigit() else authority.lower()


def _origin(text: str, option: str) -> str:
    try:
        url = HttpUrl(text)
        if url.path == "/" and not (url.username or url.password or url.query or url.fragment or "*" in text):
            return str(url).removesuffix("/")
    except ValidationError:
        pass
    shown = quoted(text.rpartition("@")[2])
    hint = 'A URL is like "https://wallet.example", with no path and no wildcard.' if "host" not in option else None
    raise ValetkeyError(Code.INVALID_INPUT, f"{option} cannot be {shown}.", hint)


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _is_address(text: str) -> bool:
    try:
        ip_address(text)
    except ValueError:
        return False
    return True
