"""Reading receipts and the account's logs."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from valetkey.chains.evm.abi import NATIVE, Function, artifact, to_address, unhex
from valetkey.chains.evm.calldata import unpack_rows
from valetkey.chains.protocol import Moved, Receipt, Spend

_TRANSFER = Function("Transfer(address,address,uint256)")
APPROVAL = Function("Approval(address,address,uint256)")
_WRAPPED = Function("Deposit(address,uint256)")
_UNWRAPPED = Function("Withdrawal(address,uint256)")
_CLAIMED = Function("WithdrawalClaimed(uint256,address,address,uint256)")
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


def receipt_from(raw: dict[str, Any], account: str, protocols: dict[str, dict[str, str]]) -> Receipt:
    gas_used = int(raw["gasUsed"], 16)
    block_hash = raw.get("blockHash")
    return Receipt(
        tx_hash=raw["transactionHash"],
        block=int(raw["blockNumber"], 16),
        block_hash=block_hash if block_hash and int(block_hash, 16) else None,
        succeeded=int(raw["status"], 16) == 1,
        fee=gas_used * int(raw["effectiveGasPrice"], 16) + int(raw.get("l1Fee") or "0x0", 16),
        gas_used=gas_used,
        moved=[
            moved for log in raw["logs"] for moved in (*_moved_in(log, account), *_coin_in(log, account, protocols))
        ],
        is_ignored=raw["to"].lower() == account.lower() != raw["from"].lower()
        and all(log["address"].lower() != account.lower() for log in raw["logs"]),
    )


def _coin_in(log: dict[str, Any], account: str, protocols: dict[str, dict[str, str]]) -> Iterator[Moved]:
    """The native coin that a protocol pays or wraps, which only that protocol's own events show."""
    if len(log["data"]) != 66 or not log["topics"]:
        return
    emitter, (event, *topics), units = to_address(log["address"]), log["topics"], int(log["data"], 16)
    parties = [to_address(topic[-40:]) for topic in topics]
    if emitter == protocols.get("lido", {}).get("withdrawal_queue"):
        if event == _CLAIMED.topic and parties[2:] == [account]:
            yield Moved(NATIVE, emitter, account, units)
    elif emitter == protocols.get("weth", {}).get("token"):
        # WETH9 has events of its own for minting and burning. Arbitrum's WETH has transfers from and to nobody.
        is_transfer = event == _TRANSFER.topic
        parties = {_WRAPPED.topic: [NATIVE, *parties], _UNWRAPPED.topic: [*parties, NATIVE]}.get(event, parties)
        if not (is_transfer or event in (_WRAPPED.topic, _UNWRAPPED.topic)) or len(parties) != 2:
            return
        (source, to), router = parties, protocols.get("uniswap", {}).get("router")
        if account in parties and not is_transfer:
            yield Moved(emitter, *((emitter, account) if to == account else (account, emitter)), units)
        if to == NATIVE and source in (account, router):
            yield Moved(NATIVE, emitter if source == account else source, account, units)
        if source == NATIVE and to == router:
            yield Moved(NATIVE, to, emitter, units)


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
