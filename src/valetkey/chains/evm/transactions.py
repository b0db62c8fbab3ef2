"""EIP-1559 and EIP-7702 transactions, and the key that signs them."""

from typing import Any

import coincurve
from rlp.codec import encode_raw

from valetkey.chains.evm.abi import to_address, unhex
from valetkey.chains.evm.calldata import Message
from valetkey.chains.protocol import Actor, Signed, Unsigned
from valetkey.core.addresses import keccak

_DYNAMIC_FEE, _SET_CODE, _AUTHORIZATION = b"\x02", b"\x04", b"\x05"


def unsigned_transaction(
    chain_id: int, sender: str, message: Message, gas: int, max_price: int, tip: int, l1_fee: int
) -> Unsigned:
    # Wei are kept as text, since JSON's readers round large numbers.
    return {
        "chain_id": chain_id,
        "from": sender,
        "to": message.to,
        "value": str(message.value),
        "data": "0x" + message.data.hex(),
        "gas": gas,
        "max_price": str(max_price),
        "tip": str(tip),
        "l1_fee": str(l1_fee),
    }


def message_of(unsigned: Unsigned) -> Message:
    return Message(unsigned["to"], int(unsigned["value"]), unhex(unsigned["data"]))


def most_fee(unsigned: Unsigned) -> int:
    return int(unsigned["gas"]) * int(unsigned["max_price"]) + int(unsigned["l1_fee"])


class EvmKey:
    """Serialises with rlp and signs with libsecp256k1, as eth-account does, without its 600 ms import."""

    def __init__(self, secret: bytes, is_owner: bool) -> None:
        self._key = coincurve.PrivateKey(secret)
        address = to_address(keccak(self._key.public_key.format(compressed=False)[1:])[12:])
        self.actor = Actor(address, is_owner)

    def sign(self, unsigned: Unsigned, nonce: int) -> Signed:
        to, value, data = message_of(unsigned)
        chain_id, tip, max_price = unsigned["chain_id"], int(unsigned["tip"]), int(unsigned["max_price"])
        numbers = map(_number, (chain_id, nonce, tip, max_price, unsigned["gas"]))
        fields: list[Any] = [*numbers, unhex(to), _number(value), data, []]
        kind = _DYNAMIC_FEE
        if delegate := unsigned.get("delegate"):
            # The transaction uses up its own nonce before the authorization is read.
            fields.append([self._signed(_AUTHORIZATION, [_number(chain_id), unhex(delegate), _number(nonce + 1)])])
            kind = _SET_CODE
        raw = kind + encode_raw(self._signed(kind, fields))
        return Signed("0x" + keccak(raw).hex(), raw)

    def _signed(self, kind: bytes, fields: list[Any]) -> list[Any]:
        signature = self._key.sign_recoverable(keccak(kind + encode_raw(fields)), hasher=None)
        return [*fields, *(part.lstrip(b"\0") for part in (signature[64:], signature[:32], signature[32:64]))]


def _number(value: int) -> bytes:
    return value.to_bytes((value.bit_length() + 7) // 8)
