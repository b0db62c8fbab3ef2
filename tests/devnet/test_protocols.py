"""Each protocol is used at the address that the network data gives for it."""

import pytest
from ens.utils import raw_name_to_hash

from valetkey.chains.networks import shipped_networks
from valetkey.core.errors import ValetkeyError
from valetkey.devnet import open_devnet, scenes
from valetkey.devnet.contracts import ZERO

LOCAL = shipped_networks()["local"]
USDC, DAI, USDT, WETH = (LOCAL.find_token(symbol).address for symbol in ("USDC", "DAI", "USDT", "WETH"))
UNISWAP, LIDO = LOCAL.protocols["uniswap"], LOCAL.protocols["lido"]
ALICE = "0x" + "12" * 20
DAY = 86_400


@pytest.fixture
def chain(anvil):
    return anvil.contracts


def held(chain, token, holder=ALICE):
    return chain.read(token, "balanceOf(address)", holder)


def offer(chain, token, spender, units):
    chain.mint(token, ALICE, units)
    chain.send(token, "approve(address,uint256)", spender, units, sender=ALICE)


def route(*hops):
    return b"".join(hop.to_bytes(3) if isinstance(hop, int) else bytes.fromhex(hop[2:]) for hop in hops)


def quote(chain, path, units):
    return chain.read(UNISWAP["quoter"], "quoteExactInput(bytes,uint256)", path, units)


def test_the_listed_tokens_are_there(chain):
    for token in LOCAL.tokens[1:]:
        assert chain.read(token.address, "symbol()", returns="string") == token.symbol
        assert chain.read(token.address, "decimals()") == token.decimals
    assert LOCAL.protocols["weth"]["token"] == WETH


@pytest.mark.parametrize(("fee", "usdc"), [(500, 1998), (3000, 1993)])
def test_an_ether_is_worth_2000_usdc_less_the_fee(chain, fee, usdc):
    assert quote(chain, route(WETH, fee, USDC), 10**18) // 10**6 == usdc


def test_usdt_reaches_dai_only_in_two_hops(chain):
    for fee in (100, 500, 3000, 10000):
        assert chain.read(UNISWAP["factory"], "getPool(address,address,uint24)", USDT, DAI, fee) == 0
    path = route(USDT, 100, USDC, 100, DAI)
    quoted = quote(chain, path, 100 * 10**6)
    offer(chain, USDT, UNISWAP["router"], 100 * 10**6)
    chain.send(
        UNISWAP["router"], "exactInput((bytes,address,uint256,uint256))", (path, ALICE, 100 * 10**6, 1), sender=ALICE
    )
    assert 99.9 * 10**18 < held(chain, DAI) == quoted


def test_a_new_pool_holds_what_it_was_given(chain):
    token = scenes.deploy_token(chain, "THIN", 8)
    pool = scenes.create_pool(chain, {USDC: 50 * 10**6, token: 5 * 10**8}, fee=10000)
    assert (held(chain, USDC, pool), held(chain, token, pool)) == pytest.approx((50 * 10**6, 5 * 10**8), abs=20)
    assert 3.9 * 10**8 < quote(chain, route(USDC, 10000, token), 200 * 10**6) < 4 * 10**8


@pytest.mark.parametrize("token", [USDC, DAI, WETH])
def test_aave_gives_back_exactly_what_went_in(chain, token):
    pool = LOCAL.protocols["aave"]["pool"]
    offer(chain, token, pool, 40_000_000)
    chain.send(pool, "supply(address,uint256,address,uint16)", token, 40_000_000, ALICE, 0, sender=ALICE)
    assert held(chain, token) == 0
    chain.send(pool, "withdraw(address,uint256,address)", token, 2**256 - 1, ALICE, sender=ALICE)
    assert held(chain, token) == 40_000_000


def test_aave_pays_interest_once_someone_borrows(anvil, chain):
    pool = LOCAL.protocols["aave"]["pool"]
    scenes.borrow_from_aave(chain, pool)
    offer(chain, USDC, pool, 100 * 10**6)
    chain.send(pool, "supply(address,uint256,address,uint16)", USDC, 100 * 10**6, ALICE, 0, sender=ALICE)
    anvil.advance_time(365 * DAY)
    chain.send(pool, "withdraw(address,uint256,address)", USDC, 2**256 - 1, ALICE, sender=ALICE)
    assert held(chain, USDC) // 10**6 == 101


def test_a_vault_share_is_worth_more_than_an_asset(chain):
    vault = LOCAL.protocols["vault"]["vault"]
    offer(chain, USDC, vault, 105 * 10**6)
    chain.send(vault, "deposit(uint256,address)", 105 * 10**6, ALICE, sender=ALICE)
    assert held(chain, vault) == 100 * 10**6
    chain.send(vault, "redeem(uint256,address,address)", 100 * 10**6, ALICE, ALICE, sender=ALICE)
    assert held(chain, USDC) == pytest.approx(105 * 10**6, abs=1)


def test_the_staking_pool_pays_however_old_the_cached_state_is(anvil, chain):
    pool = LOCAL.protocols["staking"]["pool"]
    anvil.advance_time(3650 * DAY)
    offer(chain, WETH, pool, 10**18)
    chain.send(pool, "stake(uint256)", 10**18, sender=ALICE)
    anvil.advance_time(DAY)
    chain.send(pool, "exit()", sender=ALICE)
    assert held(chain, WETH) == 10**18
    assert held(chain, DAI) == pytest.approx(864 * 10**18, rel=0.01)


def test_steth_rounds_down_and_comes_back_through_the_queue(anvil, chain):
    steth, queue = LIDO["steth"], LIDO["withdrawal_queue"]
    chain.send(steth, "submit(address)", ZERO, value=10**18, sender=ALICE)
    staked = held(chain, steth)
    assert 10**18 - 2 <= staked < 10**18
    chain.send(steth, "approve(address,uint256)", queue, staked, sender=ALICE)
    chain.send(queue, "requestWithdrawals(uint256[],address)", [staked], ALICE, sender=ALICE)
    assert held(chain, steth) <= 2
    assert chain.read(queue, "getWithdrawalRequests(address)", ALICE, returns="uint256[]") == (1,)

    with pytest.raises(ValetkeyError, match="revert"):
        chain.send(queue, "claimWithdrawal(uint256)", 1, sender=ALICE)
    anvil.advance_time(DAY)
    with pytest.raises(ValetkeyError, match="revert"):
        chain.send(queue, "claimWithdrawal(uint256)", 1)
    payee = "0x" + "34" * 20
    chain.send(queue, "claimWithdrawalsTo(uint256[],uint256[],address)", [1], [1], payee, sender=ALICE)
    assert int(chain.rpc("eth_getBalance", payee, "latest"), 16) == staked
    assert chain.read(queue, "getWithdrawalRequests(address)", ALICE, returns="uint256[]") == ()
    with pytest.raises(ValetkeyError, match="revert"):
        chain.send(queue, "claimWithdrawal(uint256)", 1, sender=ALICE)


def test_ens_names_resolve(chain):
    names = {"pay.alice.eth": "0x" + "34" * 20, "alice.eth": ALICE}
    for name, address in names.items():
        scenes.register_ens_name(chain, name, address)
    for name, address in names.items():
        node = raw_name_to_hash(name)
        resolver = chain.read(LOCAL.protocols["ens"]["registry"], "resolver(bytes32)", node, returns="address")
        assert resolver == LOCAL.protocols["ens"]["resolver"].lower()
        assert chain.read(resolver, "addr(bytes32)", node, returns="address") == address


def test_it_can_pose_as_base_with_the_real_usdc(tmp_path):
    base = shipped_networks()["base"]
    usdc = base.find_token("USDC")
    devnet = open_devnet(base.replace(rpc_urls=(), local=True), tmp_path)
    try:
        devnet.start()
        chain = devnet.contracts
        scenes.place_usdc(chain, usdc.address)
        devnet.fund(ALICE, usdc, 5)
        chain.send(usdc.address, "transfer(address,uint256)", "0x" + "34" * 20, 2, sender=ALICE)
        assert int(devnet.rpc("eth_chainId"), 16) == 8453
        assert (held(chain, usdc.address), chain.read(usdc.address, "version()", returns="string")) == (3, "2")
    finally:
        devnet.stop()
