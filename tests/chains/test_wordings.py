"""What real nodes answer to a broadcast. `REJECTED` leads to a cancel, and `UNDERPRICED` to a bump."""

import pytest

from valetkey.chains.evm.node import answer_to
from valetkey.chains.protocol import Verdict
from valetkey.chains.rpc import RpcError

WORDINGS = {
    Verdict.ACCEPTED: ["already known", "Known transaction", "AlreadyKnown", "ALREADY_EXISTS: already known"],
    Verdict.NONCE_USED: ["nonce too low: next nonce 5, tx nonce 4", "OldNonce"],
    Verdict.NONCE_AHEAD: [
        "nonce too high",
        "gapped-nonce tx from delegated accounts",
        "in-flight transaction limit reached for delegated accounts",
        "NotCurrentNonceForDelegation",
    ],
    Verdict.UNDERPRICED: [
        "replacement transaction underpriced",
        "max fee per gas less than block base fee: address 0x1, maxFeePerGas: 1, baseFee: 7",
        "transaction gas price below minimum: gas tip cap 1, minimum needed 2",
        "Gas price below configured minimum gas price",
        "Gas price below current base fee",
        "could not replace existing tx",
        "FeeTooLow",
    ],
    Verdict.UNKNOWN: [
        "The transaction was added to the transaction pool but wasn't processed in 20s",
        "context deadline exceeded",
        "txpool is full",
    ],
    Verdict.REJECTED: [
        "insufficient funds for gas * price + value",
        "tx fee (2.00 ether) exceeds the configured cap (1.00 ether)",
        "intrinsic gas too low",
    ],
}


@pytest.mark.parametrize(("verdict", "words"), [(v, words) for v, each in WORDINGS.items() for words in each])
def test_each_wording_has_its_verdict(verdict, words):
    assert answer_to(RpcError("eth_sendRawTransaction", -32000, words)).verdict is verdict
