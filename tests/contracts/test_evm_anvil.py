"""The shipped account on a real node: its gas, and its rules on the real protocols. `pytest -s` prints the figures."""

from base64 import urlsafe_b64encode
from hashlib import sha256

import eth_abi
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.hashes import SHA256
from eth_account import Account

from valetkey.chains.evm.abi import APPROVE, NATIVE, TRANSFER, Function, artifact, unhex
from valetkey.chains.evm.delegation import CREATE2_DEPLOYER, implementation_address
from valetkey.chains.evm.views import limits_struct
from valetkey.chains.networks import shipped_networks
from valetkey.core.addresses import evm_address, keccak
from valetkey.core.limits import Limits, Pin, Rate, Rule
from valetkey.devnet import open_devnet

LOCAL = shipped_networks()["local"]
USDC, DAI, USDT, WETH = (LOCAL.find_token(symbol).address for symbol in ("USDC", "DAI", "USDT", "WETH"))
ACCOUNT = artifact("ValetAccount")
DAY = 86_400
AMOUNT = 2_000_000
# Dearest case for calldata: no zero bytes.
ALICE = "0x" + "a1" * 20
PAYMENT_ID = b"\x1d" * 12
ROWS = 200


class Bench:
    """An account under a real EIP-7702 delegation, with USDC."""

    def __init__(self, devnet):
        self.devnet, self.chain = devnet, devnet.contracts
        self.chain.transact({"to": CREATE2_DEPLOYER, "data": "0x" + "00" * 32 + ACCOUNT.bytecode[2:]})
        owner = Account.from_key(keccak(b"gas owner"))
        self.account = owner.address
        authorization = {"chainId": LOCAL.chain_id, "address": implementation_address(), "nonce": 1}
        delegation = {
            "chainId": LOCAL.chain_id,
            "nonce": 0,
            "to": self.account,
            "data": ACCOUNT["reset"].encode(),
            "gas": 200_000,
            "maxFeePerGas": 10**10,
            "maxPriorityFeePerGas": 1,
            "authorizationList": [owner.sign_authorization(authorization)],
        }
        self.chain.mint(NATIVE, self.account, 100 * 10**18)
        self.chain.rpc("eth_sendRawTransactionSync", owner.sign_transaction(delegation).raw_transaction.to_0x_hex())
        for token in (USDC, USDT, WETH):
            self.chain.mint(token, self.account, 10**19)
        self.chain.mint(USDC, ALICE, 1)
        self.plain = self.gas(self.account, TRANSFER.encode(ALICE, AMOUNT), to=USDC)

    def gas(self, sender, data, to=None):
        self.chain.transact({"to": to or self.account, "data": "0x" + data.hex(), "gas": hex(2**24)}, sender)
        return int(self.chain.rpc("eth_getBlockByNumber", "latest", False)["gasUsed"], 16)

    def grant(self, name, also=(), **limits):
        key = evm_address(int.from_bytes(keccak(name.encode())[:20]))
        caps = {USDC: Rate(10_000 * 10**6, DAY)} | dict.fromkeys(also, Rate(10**19, DAY))
        granted = Limits(name, 0, 2**39, Rate(10**16, DAY), caps, **limits)
        return key, self.gas(self.account, ACCOUNT["grant"].encode(key, limits_struct(granted), 0))

    def run(self, key, *calls):
        self.gas(key, ACCOUNT["execute"].encode(calls, 0, PAYMENT_ID))

    def held(self, token):
        return self.chain.read(token, "balanceOf(address)", self.account)

    def pin(self, offset):
        return Pin(offset, int(self.account, 16))

    def refuses_arguments(self, key, *calls):
        data = "0x" + ACCOUNT["execute"].encode(calls, 0, PAYMENT_ID).hex()
        trace = self.chain.rpc("debug_traceCall", {"from": key, "to": self.account, "data": data}, "latest")
        return ACCOUNT["ArgumentsNotAllowed"].selector.hex() in trace["returnValue"]

    def overhead(self, key, data):
        """The worst of a key's first send, a repeat, and repeats as its buckets turn over."""
        costs = []
        for wait in (0, 0, DAY // 4, DAY - 60, 3 * DAY):
            self.devnet.advance_time(wait)
            costs.append(self.gas(key, data))
        return max(costs) - self.plain


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    devnet = open_devnet(LOCAL, tmp_path_factory.mktemp("chain"))
    devnet.start()
    try:
        yield Bench(devnet)
    finally:
        devnet.stop()


@pytest.mark.parametrize(
    ("name", "limits", "most"),
    [
        ("cap and expiry", {}, 16_500),
        ("recipient list", {"recipients": (ALICE,)}, 19_000),
        ("send count", {"sends": Rate(10, 3600)}, 27_000),
    ],
)
def test_a_send_costs_little_more_than_a_plain_transfer(bench, name, limits, most):
    key, granting = bench.grant(name, **limits)
    overhead = bench.overhead(key, ACCOUNT["pay"].encode(USDC, ALICE, AMOUNT, PAYMENT_ID))
    print(f"\n{name}: plain transfer {bench.plain}, overhead {overhead}, grant {granting}")
    assert overhead <= most


def test_a_denylist_that_was_emptied_costs_nothing(bench):
    key, _ = bench.grant("denylist")
    pay = ACCOUNT["pay"].encode(USDC, ALICE, AMOUNT, PAYMENT_ID)
    never_used = bench.overhead(key, pay)
    bench.gas(bench.account, ACCOUNT["setDenied"].encode(CREATE2_DEPLOYER, True))
    in_use = bench.overhead(key, pay)
    bench.gas(bench.account, ACCOUNT["setDenied"].encode(CREATE2_DEPLOYER, False))
    print(f"\ndenylist in use: overhead {in_use}")
    assert bench.overhead(key, pay) == never_used < in_use


def test_a_payout_row_costs_under_a_third_of_a_plain_transfer(bench):
    key, _ = bench.grant("payout")
    people = [keccak(index.to_bytes(2))[:20] for index in range(ROWS)]
    rows = b"".join(person + AMOUNT.to_bytes(12) + PAYMENT_ID for person in people)
    payout = ACCOUNT["payMany"].encode(USDC, rows)
    to_new_holders, to_holders = (bench.gas(key, payout) / ROWS for _ in range(2))
    print(f"\npayout row: {to_holders:.0f}, or {to_new_holders:.0f} to a new holder")
    assert to_holders < min(11_400, bench.plain / 3)


def test_a_grant_of_sixty_pinned_rules_fits_a_transaction_and_stays_usable(bench):
    router = LOCAL.protocols["uniswap"]["router"]
    pins = tuple(Pin(4 + 32 * word, int(bench.account, 16)) for word in range(3))
    rules = tuple(Rule(router, index, pins) for index in range(60))
    batch = ACCOUNT["execute"].encode([(USDC, 0, TRANSFER.encode(unhex(ALICE), AMOUNT))], 0, PAYMENT_ID)
    ruleless, _ = bench.grant("no rules")
    key, granting = bench.grant("sixty rules", rules=rules)
    least, overhead = bench.overhead(ruleless, batch), bench.overhead(key, batch)
    print(f"\nbatch of one transfer: overhead {least}, or {overhead} with 60 rules, whose grant costs {granting}")
    assert granting < 3_000_000
    assert overhead < least + 15_000


def test_a_relayer_is_repaid_about_what_a_passkeys_order_cost_it(bench):
    secret = ec.derive_private_key(0xFACE, ec.SECP256R1())
    point = secret.public_key().public_numbers()
    x, y = point.x.to_bytes(32), point.y.to_bytes(32)
    bench.gas(bench.account, ACCOUNT["addPasskey"].encode(("phone", x, y)))
    data, deadline, max_fee = ACCOUNT["pay"].encode(USDC, ALICE, AMOUNT, PAYMENT_ID), 2**39, 10**16
    scope = (keccak(b"valetkey.order.1"), LOCAL.chain_id, bench.account)
    terms = (bench.chain.read(bench.account, "passkeyCounter()"), deadline, max_fee, keccak(data))
    signed = eth_abi.encode(["bytes32", "uint256", "address", *["uint256"] * 3, "bytes32"], scope + terms)
    client = b'{"type":"webauthn.get","challenge":"%s"}' % urlsafe_b64encode(keccak(signed)).rstrip(b"=")
    authenticator = sha256(b"localhost").digest() + b"\x05" + bytes(4)
    r, s = utils.decode_dss_signature(secret.sign(authenticator + sha256(client).digest(), ec.ECDSA(SHA256())))
    assertion = (r.to_bytes(32), s.to_bytes(32), 23, 1, authenticator, client.decode())

    gas = bench.gas("0x" + "4e" * 20, ACCOUNT["relay"].encode((data, deadline, max_fee), x, assertion))
    (receipt,) = bench.chain.rpc("eth_getBlockReceipts", "latest")
    repaid = int.from_bytes(unhex(receipt["logs"][-1]["data"])[-32:]) // int(receipt["effectiveGasPrice"], 16)
    print(f"\npasskey send: overhead {gas - bench.plain}, {repaid} gas repaid of {gas}")
    assert gas <= repaid < 1.25 * gas


def rule(target, function, *pins, position=None):
    return Rule(target, int.from_bytes(function.selector), pins, position)


def call(target, function, *arguments, value=0):
    return target, value, function.encode(*arguments)


def test_a_key_swaps_on_uniswap_for_the_account_alone(bench):
    router, swap = LOCAL.protocols["uniswap"]["router"], Function("exactInput((bytes,address,uint256,uint256))")
    from_usdt = Pin(196, int(USDT, 16) << 96, mask=(2**160 - 1) << 96)
    pinned = rule(router, swap, Pin(4, 32), Pin(36, 128), bench.pin(68), from_usdt)
    key, _ = bench.grant("uniswap", also=[USDT], rules=(pinned,))
    hops = [unhex(token) for token in (USDT, USDC, DAI)]
    path, backwards = ((100).to_bytes(3).join(tokens) for tokens in (hops, hops[::-1]))
    approval = call(USDT, APPROVE, router, 2 * AMOUNT)

    bench.run(key, approval, call(router, swap, (path, bench.account, AMOUNT, 1)))
    assert bench.held(DAI) == pytest.approx(2 * 10**18, rel=0.01)
    assert bench.chain.read(USDT, "allowance(address,address)", bench.account, router) == 0
    assert bench.refuses_arguments(key, approval, call(router, swap, (path, key, AMOUNT, 1)))
    assert bench.refuses_arguments(key, call(router, swap, (backwards, bench.account, AMOUNT, 1)))


def test_a_key_supplies_to_aave_and_withdraws_for_the_account_alone(bench):
    pool = LOCAL.protocols["aave"]["pool"]
    supply, withdraw = Function("supply(address,uint256,address,uint16)"), Function("withdraw(address,uint256,address)")
    a_token = evm_address(bench.chain.read(pool, "getReserveData(address)", USDC, returns="uint256[15]")[8])
    pins = Pin(4, int(USDC, 16)), bench.pin(68)
    key, _ = bench.grant("aave", rules=(rule(pool, supply, *pins), rule(pool, withdraw, *pins, position=a_token)))

    bench.run(key, call(USDC, APPROVE, pool, AMOUNT), call(pool, supply, USDC, AMOUNT, bench.account, 0))
    assert bench.held(a_token) == AMOUNT
    assert bench.refuses_arguments(key, call(pool, withdraw, USDC, AMOUNT, key))
    bench.run(key, call(pool, withdraw, USDC, 2**256 - 1, bench.account))
    assert bench.held(a_token) == 0


def test_a_key_enters_and_leaves_a_vault_for_the_account_alone(bench):
    vault, me = LOCAL.protocols["vault"]["vault"], bench.account
    deposit, redeem = Function("deposit(uint256,address)"), Function("redeem(uint256,address,address)")
    rules = rule(vault, deposit, bench.pin(36)), rule(vault, redeem, bench.pin(36), bench.pin(68), position=vault)
    key, _ = bench.grant("vault", rules=rules)

    bench.run(key, call(USDC, APPROVE, vault, AMOUNT), call(vault, deposit, AMOUNT, me))
    shares = bench.held(vault)
    assert shares > 0
    assert bench.refuses_arguments(key, call(vault, redeem, shares, key, me))
    bench.run(key, call(vault, redeem, shares, me, me))
    assert bench.held(vault) == 0


def test_a_key_wraps_stakes_unstakes_and_unwraps_in_one_batch(bench):
    pool, before = LOCAL.protocols["staking"]["pool"], bench.held(WETH)
    wrap, stake, leave, unwrap = map(Function, ("deposit()", "stake(uint256)", "exit()", "withdraw(uint256)"))
    rules = rule(WETH, wrap), rule(WETH, unwrap, position=WETH), rule(pool, stake), rule(pool, leave)
    key, _ = bench.grant("staking", also=[NATIVE, WETH], rules=rules)

    staking = call(WETH, wrap, value=10**18), call(WETH, APPROVE, pool, 10**18), call(pool, stake, 10**18)
    bench.run(key, *staking, call(pool, leave), call(WETH, unwrap, 10**18))
    assert bench.held(WETH) == before
    for token in (NATIVE, WETH):
        assert bench.chain.read(bench.account, "meter(address,address)", key, token, returns="uint256[4]")[3] == 9e18


def test_a_key_stakes_with_lido_and_queues_withdrawals_for_the_account_alone(bench):
    steth, queue = LOCAL.protocols["lido"]["steth"], LOCAL.protocols["lido"]["withdrawal_queue"]
    submit, request = Function("submit(address)"), Function("requestWithdrawals(uint256[],address)")
    claim = Function("claimWithdrawal(uint256)")
    rules = rule(steth, submit), rule(queue, request, bench.pin(36), position=steth), rule(queue, claim)
    key, _ = bench.grant("lido", also=[NATIVE], rules=rules)

    bench.run(key, call(steth, submit, NATIVE, value=10**18))
    staked = bench.held(steth)
    approval = call(steth, APPROVE, queue, staked)
    assert bench.refuses_arguments(key, approval, call(queue, request, [staked], key))
    bench.run(key, approval, call(queue, request, [staked], bench.account))
    bench.devnet.advance_time(DAY)
    before = int(bench.chain.rpc("eth_getBalance", bench.account, "latest"), 16)
    bench.run(key, call(queue, claim, 1))
    assert int(bench.chain.rpc("eth_getBalance", bench.account, "latest"), 16) == before + staked
