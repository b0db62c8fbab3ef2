"""Ithaca's account, with a secp256k1 session key. It is delegated to directly: no proxy, and no orchestrator's fee."""

from eth_abi import encode

from benchmarks.accounts import CAP, WEEK, Spender, delegate, deploy, longest_hex, now, signer
from valetkey.chains.evm.abi import TRANSFER, Function
from valetkey.devnet.contracts import Contracts
from valetkey.devnet.packages import NpmPackage, fetch
from valetkey.devnet.protocols import USDC

PORTO = NpmPackage(
    "porto", "0.2.37", "sha512-l3IOUvf5O9rM82VW7v/R5Y2X2niU1kmfXMYYPr/VLMvtKKySr7PiAO3TXWjGft5PV17800VnMCmEaRuxA+N4ug=="
)
EXECUTE = Function("execute(bytes32,bytes)")
SIGNED_BATCH = bytes.fromhex("01000000000078210001").ljust(32, b"\0")
KEY, CALLS = "(uint40,uint8,bool,bytes)", "(address,uint256,bytes)[]"
SECP256K1 = 2
DAILY = 2
NO_PREHASH = b"\0"


def set_up(chain: Contracts) -> Spender:
    folder = fetch(PORTO) / "src/core/internal/_generated/contracts"
    account, key = signer("Ithaca owner").address, signer("Ithaca key")
    orchestrator = deploy(chain, "Orchestrator", longest_hex(folder / "Orchestrator.ts"))
    delegate(chain, account, deploy(chain, "IthacaAccount", longest_hex(folder / "IthacaAccount.ts"), orchestrator))

    session = (now(chain) + WEEK, SECP256K1, False, encode(["address"], [key.address]))
    key_hash = chain.read(account, f"hash({KEY})", session, returns="bytes32")
    for call in (
        (f"authorize({KEY})", session),
        ("setCanExecute(bytes32,address,bytes4,bool)", key_hash, USDC, TRANSFER.selector, True),
        ("setSpendLimit(bytes32,address,uint8,uint256)", key_hash, USDC, DAILY, CAP),
    ):
        chain.send(account, *call, sender=account)

    def payment(to: str, units: int) -> bytes:
        calls, nonce = [(USDC, 0, TRANSFER.encode(to, units))], chain.read(account, "getNonce(uint192)", 0)
        digest = chain.read(account, f"computeDigest({CALLS},uint256)", calls, nonce, returns="bytes32")
        proof = nonce.to_bytes(32) + key.unsafe_sign_hash(digest).signature + key_hash + NO_PREHASH
        return EXECUTE.encode(SIGNED_BATCH, encode([CALLS, "bytes"], [calls, proof]))

    return Spender(account, key.address, account, payment)
