"""What the wallet knows about a network."""

import re
from collections.abc import Sequence

from pydantic import Field

from valetkey.core.addresses import Family, looks_like_address, parse_address
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record
from valetkey.core.tokens import Token


class Network(Record):
    name: str
    family: Family
    chain_id: int = Field(gt=0)
    rpc_urls: tuple[str, ...] = Field(default=(), repr=False, exclude=True)
    """Tried in order. They may hold API keys, so they are left out of everything that is shown or stored."""
    tokens: tuple[Token, ...] = Field(min_length=1)
    """The first one pays fees: the native coin, or STRK."""
    gas_budget: str
    """What a new key may spend on fees in 24 hours, in whole fee tokens. A quarter of it is the key's float."""
    testnet: bool = False
    local: bool = False
    """Run by `valetkey devnet`, which supplies the URL."""
    explorer_url: str | None = None
    """With no slash at the end: `/tx/HASH` is added."""
    faucet_help: str | None = None
    block_seconds: float = Field(default=2, gt=0)
    confirmations: int = Field(default=1, ge=1)
    """Blocks, its own included, before a transaction's outcome is reported."""
    final_after_seconds: float | None = None
    """For chains that mine only on demand, where the node's finalized block would never catch up."""
    max_in_flight: int = Field(default=16, ge=1)
    """Unmined transactions from one address."""
    l1_fee_oracle: str | None = None
    """The OP Stack's GasPriceOracle, where an L1 data fee is charged on top of gas."""
    protocols: dict[str, dict[str, str]] = {}
    """Protocol, then the role of each of its contracts, then the address."""

    @property
    def fee_token(self) -> Token:
        return self.tokens[0]

    def parse_address(self, text: str) -> str:
        return parse_address(text, self.family)

    def find_token(self, symbol_or_address: str) -> Token | None:
        if looks_like_address(symbol_or_address):
            return self.token_at(self.parse_address(symbol_or_address))
        symbol = symbol_or_address.strip().lower()
        return next((token for token in self.tokens if token.symbol.lower() == symbol), None)

    def token_at(self, address: str) -> Token | None:
        return next((token for token in self.tokens if token.address == address), None)

    def transaction_url(self, tx_hash: str) -> str | None:
        return f"{self.explorer_url}/tx/{tx_hash}" if self.explorer_url else None


def parse_rpc_urls(urls: Sequence[str]) -> tuple[str, ...]:
    """No message repeats a URL, which may hold an API key."""
    for place, url in enumerate(urls, 1):
        if not re.fullmatch(r"https?://[^\s/?#]+\S*", url.strip(), re.IGNORECASE):
            raise ValetkeyError(Code.INVALID_INPUT, f"RPC URL {place} is not an http:// or https:// URL.")
    return tuple(url.strip() for url in urls)
