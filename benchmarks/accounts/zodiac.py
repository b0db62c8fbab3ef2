"""A Safe with Zodiac Roles 2.1, which is deployed whole to spare it a proxy's gas. A role has no expiry."""

import rlp
from eth_abi import encode

from benchmarks.accounts import CAP, DAY, Spender, deploy, last_midnight, longest_hex, signer
from valetkey.chains.evm.abi import TRANSFER, Function
from valetkey.devnet.contracts import OPERATOR, ZERO, Contracts
from valetkey.devnet.packages import NpmPackage, fetch
from valetkey.devnet.protocols import USDC, published

SAFE = NpmPackage(
    "@safe-global/safe-contracts",
    "1.4.1",
    "sha512-fP1jewywSwsIniM04NsqPyVRFKPMAuirC3ftA/TA4X3Zc5EnwQp/UCJUU2PL/37/z/jMo8UUaJ+pnFNWmMU7dQ==",
)
ZODIAC = NpmPackage(
    "@gnosis.pm/zodiac",
    "4.0.3",
    "sha512-yliHytBRlb4wNkeiYsaaAvYZC5VwiUBVfJ+HLEmjnWPG2EHB5tvAOUboDU7XvSQ4GUJAz8h2YUrph0XkH+/xfA==",
)
INTEGRITY = "0x6a6Af4b16458Bc39817e4019fB02BD3b26d41049"
PACKER = "0x61C5B1bE435391fDd7BC6703F3740C0d11728a8C"
SINGLETON_FACTORY = "0xce0042B868300000d44A59004Da54A005ffdcf9f"

EXECUTE = Function("execTransactionWithRole(address,uint256,bytes,uint8,bytes32,bool)")
ROLE, ALLOWANCE = b"bot".ljust(32, b"\0"), b"usdc".ljust(32, b"\0")
STATIC, CALLDATA = 1, 5
PASS, MATCHES, WITHIN_ALLOWANCE = 0, 5, 28
# A parent, a type, an operator and a value each: any recipient, and an amount within the allowance.
CONDITIONS = [(0, CALLDATA, MATCHES, b""), (0, STATIC, PASS, b""), (0, STATIC, WITHIN_ALLOWANCE, ALLOWANCE)]


def set_up(chain: Contracts) -> Spender:
    key = signer("Zodiac key").address
    safe = chain.deploy("SafeProxy", published(SAFE, "SafeProxy"), chain.deploy("Safe", published(SAFE, "Safe")))
    setup = "setup(address[],uint256,address,bytes,address,address,uint256,address)"
    chain.send(safe, setup, [OPERATOR], 1, ZERO, b"", ZERO, ZERO, 0, ZERO)
    # The published code ends in the three constructor arguments of the master copy.
    bytecode = longest_hex(fetch(ZODIAC) / "dist/esm/initData/RolesV2.js")[: -3 * 64]
    roles = deploy(chain, "Roles", bytecode, OPERATOR, safe, safe)
    chain.send(safe, "enableModule(address)", roles, sender=safe)

    chain.send(roles, "assignRoles(address,bytes32[],bool[])", key, [ROLE], [True])
    chain.send(roles, "scopeTarget(bytes32,address)", ROLE, USDC)
    _scope_transfer(chain, roles)
    allowance = "setAllowance(bytes32,uint128,uint128,uint128,uint64,uint64)"
    chain.send(roles, allowance, ALLOWANCE, CAP, CAP, CAP, DAY, last_midnight(chain))
    return Spender(
        safe, key, roles, lambda to, units: EXECUTE.encode(USDC, 0, TRANSFER.encode(to, units), 0, ROLE, True)
    )


def _scope_transfer(chain: Contracts, roles: str) -> None:
    """Two libraries check and pack conditions, and the package has neither. Their stand-ins are gone before a send."""
    packed = b"".join(bytes([parent, kind << 5 | operator]) for parent, kind, operator, _ in CONDITIONS) + ALLOWANCE
    answer = encode(["bytes"], [packed])
    # STOP; and ten bytes of code that return what follows them.
    stand_ins = {INTEGRITY: "0x00", PACKER: f"0x61{len(answer):04x}80600a5f395ff3{answer.hex()}"}
    for library, code in stand_ins.items():
        chain.rpc("anvil_setCode", library, code)
    # Roles stores conditions through the ERC-2470 factory, whose creation is in the package as a signed transaction.
    creation = rlp.decode(bytes.fromhex(longest_hex(fetch(ZODIAC) / "dist/esm/factory/singletonFactory.js")))[5]
    chain.rpc("anvil_setCode", SINGLETON_FACTORY, chain.rpc("eth_call", {"data": "0x" + creation.hex()}, "latest"))

    scope = "scopeFunction(bytes32,address,bytes4,(uint8,uint8,uint8,bytes)[],uint8)"
    chain.send(roles, scope, ROLE, USDC, TRANSFER.selector, CONDITIONS, 0)
    for library in stand_ins:
        chain.rpc("anvil_setCode", library, "0x")
