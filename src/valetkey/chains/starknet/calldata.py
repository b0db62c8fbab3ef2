"""Calls to and from the calldata of an account's `__execute__`."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from valetkey.chains.starknet.felts import from_bytes, join, selector, split, to_bytes
from valetkey.core.addresses import starknet_address
from valetkey.core.calls import PAYMENT_ID_BYTES, Approve, Call, Invoke, Transfer
from valetkey.core.errors import Code, ValetkeyError


class Message(NamedTuple):
    to: int
    selector: int
    arguments: Sequence[int] = ()


def message(to: str, function: str, *arguments: int) -> Message:
    return Message(int(to, 16), selector(function), arguments)


def as_message(call: Call) -> Message:
    match call:
        case Transfer():
            return message(call.token, "transfer", int(call.to, 16), *split(call.units))
        case Approve():
            return message(call.token, "approve", int(call.spender, 16), *split(call.units))
        case Invoke() if call.value:
            raise ValetkeyError(Code.INVALID_INPUT, "A Starknet call carries no value.", "Transfer or approve a token.")
        case Invoke():
            function, *arguments = from_bytes(bytes.fromhex(call.data[2:]))
            return Message(int(call.to, 16), function, arguments)


def encode(messages: Sequence[Message]) -> list[int]:
    felts = [len(messages)]
    for to, function, arguments in messages:
        felts += [to, function, len(arguments), *arguments]
    return felts


def labelled(account: str, calls: Sequence[Call], payment_id: str, deadline: int | None) -> list[Message]:
    """The calls, after the label that gives the account their payment ids and their deadline."""
    messages = [as_message(call) for call in calls]
    if not deadline and all(each.to == int(account, 16) for each in messages):
        return messages
    own_ids = [int(call.payment_id, 16) if isinstance(call, Transfer) and call.payment_id else 0 for call in calls]
    row_ids = own_ids if any(own_ids) else []
    return [message(account, "label", deadline or 0, int(payment_id, 16), len(row_ids), *row_ids), *messages]


def calls_in(account: str, calldata: Sequence[int]) -> list[Call]:
    """What a transaction makes the account do."""
    felts = iter(calldata)
    messages = [Message(next(felts), next(felts), tuple(islice(felts, next(felts)))) for _ in range(next(felts))]
    row_ids: Sequence[int] = ()
    if messages and messages[0][:2] == (int(account, 16), selector("label")):
        row_ids = messages.pop(0).arguments[3:]
    return [_as_call(each, row_ids[row] if row < len(row_ids) else 0) for row, each in enumerate(messages)]


def payment_id_from(felt: int) -> str:
    return "0x" + felt.to_bytes(32)[-PAYMENT_ID_BYTES:].hex()


def _as_call(found: Message, own_id: int) -> Call:
    target, arguments = starknet_address(found.to), found.arguments
    if len(arguments) == 3 and max(arguments[1:]) < 2**128:
        party, units = starknet_address(arguments[0]), join(*arguments[1:])
        if found.selector == selector("transfer"):
            return Transfer(token=target, to=party, units=units, payment_id=payment_id_from(own_id) if own_id else None)
        if found.selector == selector("approve"):
            return Approve(token=target, spender=party, units=units)
    return Invoke(to=target, data="0x" + to_bytes([found.selector, *arguments]).hex())
