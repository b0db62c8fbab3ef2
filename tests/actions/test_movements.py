"""Arbitrum's WETH cannot be put on the local chain, so its logs are written out here."""

from tests.actions.stage import ETH, LOCAL, ROUTER, USDC, WETH
from valetkey.chains.evm.abi import Function, to_address
from valetkey.chains.evm.events import receipt_from
from valetkey.chains.protocol import Moved

ACCOUNT = to_address("0x" + "ac" * 20)


def moved_by(emitter, event, *parties):
    topics = [Function(event).topic, *(f"0x{int(party, 16):064x}" for party in parties)]
    log = {"address": emitter, "topics": topics, "data": f"0x{7:064x}"}
    raw = {"transactionHash": "0x1", "from": ACCOUNT, "to": ACCOUNT, "logs": [log]}
    raw |= dict.fromkeys(("blockNumber", "status", "gasUsed", "effectiveGasPrice"), "0x1")
    return receipt_from(raw, ACCOUNT, LOCAL.protocols).moved


def test_a_wrapped_coin_that_burns_by_a_transfer_still_shows_the_coin_arriving():
    burn = "Transfer(address,address,uint256)"
    assert moved_by(WETH, burn, ACCOUNT, ETH) == [Moved(WETH, ACCOUNT, ETH, 7), Moved(ETH, WETH, ACCOUNT, 7)]
    assert moved_by(WETH, burn, ROUTER, ETH) == [Moved(ETH, ROUTER, ACCOUNT, 7)]


def test_no_other_contract_can_claim_to_have_paid_the_coin():
    assert moved_by(USDC, "Withdrawal(address,uint256)", ACCOUNT) == []
    assert moved_by(USDC, "WithdrawalClaimed(uint256,address,address,uint256)", "0x1", ACCOUNT, ACCOUNT) == []
    assert moved_by(WETH, "Approval(address,address,uint256)", ACCOUNT, ETH) == []
