"""Passkeys' orders. Each is the account's own transaction, whose assertion holds at any nonce and price."""

import asyncio
import json
import time
from dataclasses import replace
from itertools import islice

from poseidon_py.poseidon_hash import poseidon_hash_many  # type: ignore[import-untyped]

from valetkey.chains.protocol import (
    ORDER_SECONDS,
    OVERTAKEN,
    Assertion,
    Order,
    Passkey,
    Request,
    Signed,
    Simulation,
    Unsigned,
)
from valetkey.chains.starknet.account import StarknetAccount
from valetkey.chains.starknet.calldata import calls_in, message
from valetkey.chains.starknet.fees import MOST_L2_GAS, Bounds
from valetkey.chains.starknet.felts import from_hex, invoke, join, short_string, split, to_bytes, to_hex
from valetkey.chains.starknet.node import Node
from valetkey.chains.starknet.simulation import Simulator
from valetkey.chains.starknet.transactions import StarkKey, for_node, grind, transaction_hash
from valetkey.core.addresses import starknet_address
from valetkey.core.calls import Invoke, Transfer
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.limits import Refusal

_TAG = int.from_bytes(b"valetkey.order.1")
_ASSERTION_GAS = 75_000_000
"""Two SHA-256 and a P-256 check take about 54 million, and more for a browser that pads its client data."""
_COUNTER_DATA_GAS = 256
_CLIENT_DATA_START = b'{"type":"webauthn.get","challenge":"'
_CHALLENGE_CHARACTERS = 43
_BUMP_ROOM = 3
_WORD_BYTES = 31


class Courier:
    """Signs nothing: it puts the passkey's assertion where the signature goes."""

    def __init__(self, secret: bytes) -> None:
        self.actor = StarkKey(grind(secret), is_owner=True).actor

    def sign(self, unsigned: Unsigned, nonce: int) -> Signed:
        if "assertion" not in unsigned:
            raise ValetkeyError(Code.OWNER_REQUIRED, "No passkey has signed this transaction.")
        fields = {name: value for name, value in unsigned.items() if name not in ("order", "assertion")}
        raw = json.dumps(for_node(fields, nonce, from_hex(unsigned["assertion"])), separators=(",", ":"))
        return Signed(starknet_address(transaction_hash(unsigned, nonce)), raw.encode())


class StarknetPasskeys:
    def __init__(self, node: Node, address: str, account: StarknetAccount, simulator: Simulator) -> None:
        self._node, self._address = node, address
        self._account, self._simulator = account, simulator

    async def listed(self) -> list[Passkey]:
        felts = iter(await self._account.listing("passkeys"))
        return [Passkey(short_string(name), join(*islice(felts, 2)), join(*islice(felts, 2))) for name in felts]

    def add(self, passkey: Passkey) -> Invoke:
        name = int.from_bytes(passkey.name.encode())
        return invoke(self._address, "add_passkey", name, *split(passkey.x), *split(passkey.y))

    def remove(self, x: int) -> Invoke:
        return invoke(self._address, "remove_passkey", *split(x))

    def courier(self, secret: bytes) -> Courier:
        return Courier(secret)

    async def courier_float(self) -> int:
        return 0

    def order(self, unsigned: Unsigned) -> Order:
        ids = from_hex([unsigned["chain_id"], unsigned["sender_address"], *unsigned["order"]])
        header, body = [_TAG, *ids, *Bounds.of(unsigned).amounts], from_hex(unsigned["calldata"])
        return Order("starknet", to_bytes(header), to_bytes(body), poseidon_hash_many([*header, *body]).to_bytes(32))

    def endorse(self, unsigned: Unsigned, assertion: Assertion) -> Unsigned:
        if not assertion.client_data.startswith(_CLIENT_DATA_START):
            raise ValetkeyError(Code.NOT_SUPPORTED, "This browser does not write client data as WebAuthn requires.")
        rest = assertion.client_data[len(_CLIENT_DATA_START) + _CHALLENGE_CHARACTERS + 1 :]
        numbers = [half for number in (assertion.x, assertion.r, assertion.s) for half in split(number)]
        felts = [*numbers, _most_fee(unsigned), *_byte_array(assertion.authenticator_data), *_byte_array(rest)]
        return {**unsigned, "assertion": to_hex(felts)}

    async def simulate(self, request: Request) -> Simulation:
        """As the owner's own transaction, with the gas for checking an assertion added."""
        endorsed, coin = request.endorsed, (self._node.network.fee_token.address, self._address)
        head, (counter,), going = await asyncio.gather(
            self._node.head(), self._node.call(message(self._address, "passkey_counter")), self._node.prices()
        )
        deadline = max(head.timestamp, int(time.time())) + ORDER_SECONDS
        own = replace(request, deadline=min(request.deadline or deadline, deadline), sweep=False)
        if endorsed:
            calldata = from_hex(endorsed["calldata"])
            # The label comes first, and its first argument is the deadline.
            own = replace(own, calls=calls_in(self._address, calldata), deadline=calldata[4])
        seen = await self._simulator.simulate(own)

        amounts, refusal = Bounds.of(endorsed or seen.unsigned).amounts, seen.refusal
        if endorsed is None:
            l2 = min(amounts.l2 + _ASSERTION_GAS, MOST_L2_GAS)
            amounts = amounts._replace(l2=l2, data=amounts.data + _COUNTER_DATA_GAS)
        bounds, first = Bounds.at(amounts, going), own.calls[0]
        if request.sweep and not endorsed and isinstance(first, Transfer) and first.token == coin[0]:
            units = min(first.units, max(seen.before[coin] - 2 * bounds.most_fee, 1))
            return await self.simulate(replace(request, calls=[first.replace(units=units)], sweep=False))
        tip = going.l2 if request.urgent else 0
        wanted = max(bounds.most_fee, min(_BUMP_ROOM * replace(bounds, tip=tip).most_fee, seen.fee_funds))
        max_fee = _most_fee(endorsed) if endorsed else wanted
        # A thief leaves only the reserve, which the tip must not put out of reach.
        spare = max(min(max_fee, seen.fee_funds) - bounds.most_fee, 0)
        bounds = replace(bounds, tip=min(tip, spare // amounts.l2))
        unsigned = {**(endorsed or {**seen.unsigned, "order": to_hex([counter, max_fee])}), **bounds.fields()}
        if counter != int(unsigned["order"][0], 16):
            refusal = OVERTAKEN
        elif bounds.most_fee > max_fee:
            refusal = refusal or Refusal("fees have risen above the most that the passkey signed")
        return replace(seen, unsigned=unsigned, refusal=refusal, gas=amounts.l2, fee=bounds.most_fee, fee_limit=max_fee)


def _most_fee(unsigned: Unsigned) -> int:
    return int(unsigned["order"][1], 16)


def _byte_array(data: bytes) -> list[int]:
    """Cairo's: whole words of 31 bytes, then the rest and its length."""
    whole = len(data) - len(data) % _WORD_BYTES
    words = [int.from_bytes(data[start : start + _WORD_BYTES]) for start in range(0, whole, _WORD_BYTES)]
    return [len(words), *words, int.from_bytes(data[whole:]), len(data) - whole]
