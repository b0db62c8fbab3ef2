"""An order and its signature, as they travel."""

from typing import Any, Literal, Self

from pydantic import Field

from valetkey.chains.protocol import Order
from valetkey.core.record import Record
from valetkey.server.routing import Body


class OrderBytes(Record):
    """All that the challenge is hashed from. The page decodes it, and works the challenge out itself."""

    format: Literal["evm", "starknet", "server"]
    header: str = Field(description="Hexadecimal, after 0x.")
    body: str = Field(description="Hexadecimal, after 0x.")

    @classmethod
    def of(cls, order: Order) -> Self:
        return cls(format=order.format, header="0x" + order.header.hex(), body="0x" + order.body.hex())


class Signature(Body):
    credential: dict[str, Any] = Field(description="What `PublicKeyCredential.toJSON()` gives.")
