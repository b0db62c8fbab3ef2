"""MetaMask's stateless EIP-7702 account, and one delegation with two caveats: an amount for each day, and an expiry."""

from eth_abi import encode
from eth_abi.packed import encode_packed

from benchmarks.accounts import CAP, DAY, WEEK, Spender, delegate, deploy, last_midnight, longest_hex, now, signer
from valetkey.chains.evm.abi import TRANSFER, Function
from valetkey.core.addresses import keccak
from valetkey.devnet.contracts import OPERATOR, Contracts
from valetkey.devnet.packages import NpmPackage, fetch
from valetkey.devnet.protocols import USDC

DELEGATION_ABIS = NpmPackage(
    "@metamask/delegation-abis",
    "2.0.0",
    "sha512-3LW1mC/wrtgceMtou4kTJWlS683IXRRWzKY/fVnW9PieN5dayrDyZhJBP+1MJy7LyO19+E2l/IP+g9TES1ua2Q==",
)
REDEEM = Function("redeemDelegations(bytes[],bytes32[],bytes[])")
DELEGATION = "(address,address,bytes32,(address,bytes,bytes)[],uint256,bytes)"
ROOT_AUTHORITY = b"\xff" * 32
SINGLE_CALL = bytes(32)


def set_up(chain: Contracts) -> Spender:
    def place(name: str, *addresses: str) -> str:
        return deploy(chain, name, longest_hex(fetch(DELEGATION_ABIS) / f"dist/bytecode/{name}.mjs"), *addresses)

    owner, key = signer("MetaMask owner"), signer("MetaMask key").address
    manager = place("DelegationManager", OPERATOR)
    delegate(chain, owner.address, place("EIP7702StatelessDeleGator", manager, place("EntryPoint")))

    period = encode_packed(["address", "uint256", "uint256", "uint256"], [USDC, CAP, DAY, last_midnight(chain)])
    validity = encode_packed(["uint128", "uint128"], [0, now(chain) + WEEK])
    caveats = [(place("ERC20PeriodTransferEnforcer"), period, b""), (place("TimestampEnforcer"), validity, b"")]
    terms = (key, owner.address, ROOT_AUTHORITY, caveats, 0)
    domain = chain.read(manager, "getDomainHash()", returns="bytes32")
    message = chain.read(manager, f"getDelegationHash({DELEGATION})", (*terms, b""), returns="bytes32")
    signature = owner.unsafe_sign_hash(keccak(b"\x19\x01" + domain + message)).signature
    permission = encode([f"{DELEGATION}[]"], [[(*terms, signature)]])

    def payment(to: str, units: int) -> bytes:
        call = encode_packed(["address", "uint256", "bytes"], [USDC, 0, TRANSFER.encode(to, units)])
        return REDEEM.encode([permission], [SINGLE_CALL], [call])

    return Spender(owner.address, key, manager, payment)
