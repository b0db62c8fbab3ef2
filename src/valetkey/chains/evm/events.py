"""Reading receipts and the account's logs."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from valetkey.chains.evm.abi import NATIVE, Function, artifact, to_address, unhex
from valetkey.chains.evm.calldata import unpack_rows
from valetkey.chains.protocol import Moved, Receipt, Spend

_TRANSFER = Function("Transfer(address,address,uint256)")
_ROWS_START = 64


@cache
def _spend_topics() -> dict[str, str]:
    contract = artifact("ValetAccount")
    return {contract[name].topic: name for name in ("PaidMany", "Charged", "Executed")}


def spends_in(log: dict[str, Any], account: str, timestamp: int) -> Iterator[Spend]:
    topics, data = log["topics"], unhex(log["data"])

    def spend(key: str, payment_id: str, token: str | None = None, to: str | None = None, units: int = 0) -> Spend:
        public_key = None if key == account else key
        block = int(log["blockNumber"], 16)
        return Spend(log["transactionHash"], block, timestamp, public_key, payment_id, token, to, units)

    # Paid is the account's only log with no topic.
    match _spend_topics().get(topics[0]) if topics else "Paid":
        case "Paid":
            key, token, to = (to_address(data[start : start + 20]) for start in (0, 20, 40))
            yield spend(key, "0x" + data[84:].hex(), token, to, int.from_bytes(data[60:84]))
        case "PaidMany":
            rows = data[_ROWS_START : _ROWS_START + int.from_bytes(data[32:_ROWS_START])]
            for to, units, payment_id in unpack_rows(rows):
                yield spend(to_address(topics[1]), payment_id, to_address(topics[2]), to, units)
        case "Charged":
            yield spend(to_address(topics[1]), topics[2][:26], to_address(data[:32]), None, int.from_bytes(data[32:]))
        case "Executed":
            yield spend(to_address(topics[1]), topics[2][:26])


def receipt_from(raw: dict[str, Any], account: str) -> Receipt:
    gas_used = int(raw["gasUsed"], 16)
    block_hash = raw.get("blockHash")
    return Receipt(
        tx_hash=raw["transactionHash"],
        block=int(raw["blockNumber"], 16),
        block_hash=block_hash if block_hash and int(block_hash, 16) else None,
        succeeded=int(raw["status"], 16) == 1,
        fee=gas_used * int(raw["effectiveGasPrice"], 16) + int(raw.get("l1Fee") or "0x0", 16),
        gas_used=gas_used,
        moved=[moved for log in raw["logs"] for moved in _moved_in(log, account)],
    )


def _moved_in(log: dict[str, Any], account: str) -> Iterator[Moved]:
    emitter, topics = to_address(log["address"]), log["topics"]
    if len(topics) == 3 and topics[0] == _TRANSFER.topic and len(log["data"]) == 66:
        source, to = to_address(topics[1][-40:]), to_address(topics[2][-40:])
        if account in (source, to):
            yield Moved(emitter, source, to, int(log["data"], 16))
    elif emitter == account:
        # The native coin has no events of its own, so the account's stand in.
        for spend in spends_in(log, account, 0):
            if spend.token == NATIVE and spend.to:
                yield Moved(NATIVE, account, spend.to, spend.units)
