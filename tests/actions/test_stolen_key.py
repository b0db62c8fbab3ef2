"""A thief has the session key, skips the wallet, and signs its own transactions for the account contract."""

import eth_abi
import pytest
from eth_account import Account

from tests.actions.stage import (
    AAVE,
    DAI,
    DAY,
    ETH,
    POOL,
    QUEUE,
    ROUTER,
    STETH,
    USDC,
    USDT,
    VAULT,
    WETH,
    held,
    positions,
)
from valetkey.chains.evm.abi import Function, artifact, unhex
from valetkey.engine.home import Home

DOLLAR, ETHER, ALL = 10**6, 10**18, 2**256 - 1
LOOT = "0x" + "77" * 20
SWAP, BUY = (f"{name}((bytes,address,uint256,uint256))" for name in ("exactInput", "exactOutput"))
CALLER, ITSELF = (f"0x{number:040x}" for number in (1, 2))


def call(target, signature, *arguments, value=0):
    return target, value, Function(signature).encode(*arguments)


def approve(token, spender, units):
    return call(token, "approve(address,uint256)", spender, units)


def transfer(token, units):
    return call(token, "transfer(address,uint256)", LOOT, units)


def path(*parts):
    return b"".join(part.to_bytes(3) if isinstance(part, int) else unhex(part) for part in parts)


class Thief:
    def __init__(self, sandbox, **terms):
        public_key = sandbox.owner.grant("stolen", **terms).public_key
        home = Home(sandbox.home)
        self.key = Account.from_key(home.key_secret(public_key))
        home.close()
        self.sandbox, self.chain = sandbox, sandbox.devnet.contracts
        self.chain.rpc("anvil_addBalance", self.key.address, hex(10 * ETHER))

    def can(self, *calls):
        """Whether the mined transaction succeeded."""
        transaction = {
            "chainId": self.sandbox.network.chain_id,
            "nonce": int(self.chain.rpc("eth_getTransactionCount", self.key.address, "latest"), 16),
            "to": self.sandbox.account,
            "data": artifact("ValetAccount")["execute"].encode(calls, 0, bytes(12)),
            "gas": 3_000_000,
            "gasPrice": 10**9,
        }
        raw = "0x" + self.key.sign_transaction(transaction).raw_transaction.hex()
        return self.chain.rpc("eth_sendRawTransactionSync", raw)["status"] == "0x1"

    def loot(self, token):
        return held(self.sandbox, token, LOOT)


def standing_allowance(sandbox, token, spender):
    """Given after the grant, and with no check by the wallet."""
    sandbox.devnet.contracts.send(token, "approve(address,uint256)", spender, ALL, sender=sandbox.account)


def test_uniswap(sandbox):
    for amount in ("1000 DAI", "5 WETH"):
        sandbox.owner.fund(amount)
    thief = Thief(sandbox, caps=["100 USDC/24h", "1 ETH/24h"], to="alice", allow="uniswap")
    for token in (USDC, DAI, WETH):
        standing_allowance(sandbox, token, ROUTER)
    coin, sell_dai = held(sandbox, "ETH"), (path(DAI, 100, USDC), CALLER, 500 * ETHER, 0)

    assert not thief.can(call(ROUTER, SWAP, (path(USDC, 100, USDT), LOOT, DOLLAR, 0)))
    assert not thief.can(call(ROUTER, SWAP, (path(USDC, 100, USDT), ITSELF, 101 * DOLLAR, 0)))
    assert not thief.can(call(ROUTER, SWAP, sell_dai))
    assert not thief.can(call(ROUTER, SWAP, (path(WETH, 500, USDC), ITSELF, 2 * ETHER, 0)))
    assert not thief.can(call(ROUTER, SWAP, (path(WETH, 500, USDC), ITSELF, 2 * ETHER, 0), value=2 * ETHER))
    # USDC stands where a shorter path would have the token that is sold.
    assert not thief.can(call(ROUTER, BUY, (path(USDT, 100, USDC, 100, DAI), ITSELF, 500 * DOLLAR, ALL)))
    assert not thief.can(call(ROUTER, BUY, (path(WETH, 3000, DAI, 100, USDC, 100, DAI), ITSELF, ETHER // 4, ALL)))
    assert not thief.can(call(ROUTER, "multicall(bytes[])", [Function(SWAP).encode(sell_dai)]))
    assert not thief.can(call(ROUTER, "pull(address,uint256)", DAI, ETHER))
    assert not thief.can(call(ROUTER, "unwrapWETH9(uint256,address)", 0, LOOT))
    # An honest struct where the pins look, and an offset that sends the router to another.
    honest = Function(SWAP).encode((path(USDC, 100, DAI), CALLER, 1, 0))
    hidden = eth_abi.encode(["(bytes,address,uint256,uint256)"], [sell_dai])[32:]
    assert not thief.can((ROUTER, 0, honest[:4] + (len(honest) - 4).to_bytes(32) + honest[36:] + hidden))

    # The edge that the grant warns of: the cap itself can be traded away.
    assert thief.can(call(ROUTER, SWAP, (path(USDC, 100, USDT), ITSELF, 100 * DOLLAR, 0)))
    assert not thief.can(call(ROUTER, SWAP, (path(USDC, 100, USDT), ITSELF, DOLLAR, 0)))
    assert [held(sandbox, token) for token in ("USDC", "DAI", "WETH", "ETH")] == [900, 1000, 5, coin]


def test_aave(sandbox):
    sandbox.owner.fund("1000 DAI")
    (_, receipt) = sandbox.owner.execute("deposit 500 USDC into aave").moved
    thief, me = Thief(sandbox, caps="100 USDC/24h", allow="aave"), sandbox.account
    for token in (USDC, DAI):
        standing_allowance(sandbox, token, AAVE)
    supply, withdraw = "supply(address,uint256,address,uint16)", "withdraw(address,uint256,address)"

    assert not thief.can(call(AAVE, withdraw, USDC, ALL, LOOT))
    assert not thief.can(call(AAVE, supply, USDC, DOLLAR, LOOT, 0))
    assert not thief.can(call(AAVE, supply, DAI, ETHER, me, 0))
    assert not thief.can(call(AAVE, "borrow(address,uint256,uint256,uint16,address)", DAI, ETHER, 2, 0, me))
    assert not thief.can(transfer(receipt.amount.token.address, DOLLAR))
    assert not thief.can(approve(receipt.amount.token.address, LOOT, ALL))
    assert not thief.can(call(AAVE, withdraw, USDC, ALL, me), transfer(USDC, 500 * DOLLAR))
    assert not thief.can(call(AAVE, withdraw, USDC, ALL, me), call(AAVE, supply, USDC, 500 * DOLLAR, me, 0))
    assert thief.can(transfer(USDC, 100 * DOLLAR))
    assert thief.can(call(AAVE, withdraw, USDC, ALL, me))
    assert not thief.can(transfer(USDC, 1))
    assert (thief.loot("USDC"), held(sandbox, "USDC"), held(sandbox, "DAI")) == (100, 900, 1000)


def test_a_vault(sandbox):
    sandbox.owner.execute("deposit 525 USDC into the vault")
    thief, me = Thief(sandbox, caps="100 USDC/24h", allow=VAULT), sandbox.account
    standing_allowance(sandbox, USDC, VAULT)

    for way_out in ("redeem", "withdraw"):
        assert not thief.can(call(VAULT, f"{way_out}(uint256,address,address)", DOLLAR, LOOT, me))
    assert not thief.can(call(VAULT, "deposit(uint256,address)", DOLLAR, LOOT))
    assert not thief.can(call(VAULT, "mint(uint256,address)", DOLLAR, LOOT))
    assert not thief.can(call(VAULT, "deposit(uint256,address)", 101 * DOLLAR, me))
    assert not thief.can(transfer(VAULT, DOLLAR))
    assert not thief.can(approve(VAULT, LOOT, ALL))
    redeem = call(VAULT, "redeem(uint256,address,address)", 500 * DOLLAR, me, me)
    assert not thief.can(redeem, transfer(USDC, 101 * DOLLAR))
    assert thief.can(redeem, transfer(USDC, 100 * DOLLAR))
    assert (thief.loot("USDC"), thief.loot(VAULT), held(sandbox, "USDC")) == (100, 0, pytest.approx(900))


def test_weth(sandbox):
    sandbox.owner.execute("wrap 5 ETH")
    thief = Thief(sandbox, caps="1 ETH/24h", allow="weth")

    assert not thief.can(transfer(WETH, 1))
    assert not thief.can(approve(WETH, LOOT, ALL))
    assert not thief.can(
        approve(WETH, WETH, ALL), call(WETH, "transferFrom(address,address,uint256)", sandbox.account, LOOT, 1)
    )
    assert not thief.can(call(WETH, "deposit()", value=2 * ETHER))
    unwrap = call(WETH, "withdraw(uint256)", 5 * ETHER)
    assert not thief.can(unwrap, (LOOT, 2 * ETHER, b""))
    assert thief.can(unwrap, (LOOT, ETHER, b""))
    assert not thief.can((LOOT, 1, b""))
    assert (thief.loot("ETH"), thief.loot("WETH")) == (1, 0)


def test_lido(sandbox):
    sandbox.owner.execute("stake 5 ETH on lido")
    thief, me = Thief(sandbox, caps="1 ETH/24h", allow="lido"), sandbox.account
    lend, request = approve(STETH, QUEUE, 4 * ETHER), "requestWithdrawals(uint256[],address)"

    assert not thief.can(lend, call(QUEUE, request, [4 * ETHER], LOOT))
    assert not thief.can(transfer(STETH, ETHER))
    assert not thief.can(call(STETH, "transferShares(address,uint256)", LOOT, ETHER))
    assert not thief.can(approve(STETH, LOOT, ALL))
    assert not thief.can(call(STETH, "submit(address)", ETH, value=2 * ETHER))
    assert thief.can(lend, call(QUEUE, request, [4 * ETHER], me))
    sandbox.devnet.advance_time(DAY)
    assert not thief.can(call(QUEUE, "claimWithdrawalsTo(uint256[],uint256[],address)", [1], [1], LOOT))
    claim = call(QUEUE, "claimWithdrawal(uint256)", 1)
    assert not thief.can(claim, (LOOT, 4 * ETHER, b""))
    assert thief.can(claim, (LOOT, ETHER, b""))
    assert (thief.loot("ETH"), thief.loot("stETH")) == (1, 0)


def test_a_staking_pool(sandbox):
    sandbox.owner.execute("stake 5 ETH in the staking pool")
    sandbox.devnet.advance_time(DAY)
    thief = Thief(sandbox, caps="1 WETH/24h", allow=POOL)
    standing_allowance(sandbox, WETH, POOL)
    leave, reward = call(POOL, "withdraw(uint256)", 5 * ETHER), call(POOL, "getReward()")

    assert not thief.can(leave, transfer(WETH, 2 * ETHER))
    assert not thief.can(leave, call(POOL, "stake(uint256)", 2 * ETHER))
    assert not thief.can(reward, transfer(DAI, ETHER))
    assert thief.can(leave, reward, transfer(WETH, ETHER))
    assert (thief.loot("WETH"), thief.loot("DAI"), held(sandbox, "WETH"), positions(sandbox.owner)) == (1, 0, 4, {})


def test_a_token_with_no_cap_cannot_be_put_in_on_the_owners_allowance(sandbox):
    sandbox.owner.fund("1 WETH")
    thief = Thief(sandbox, caps="1 DAI/24h", allow=[VAULT, POOL])
    standing_allowance(sandbox, USDC, VAULT)
    standing_allowance(sandbox, WETH, POOL)
    assert not thief.can(call(VAULT, "deposit(uint256,address)", DOLLAR, sandbox.account))
    assert not thief.can(call(POOL, "stake(uint256)", ETHER))
