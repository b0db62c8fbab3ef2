"""The tokens and protocols that a new local EVM chain begins with."""

from concurrent.futures import ThreadPoolExecutor
from math import isqrt

from valetkey.core.addresses import keccak
from valetkey.devnet import sources
from valetkey.devnet.contracts import OPERATOR, ZERO, Artifact, Contracts, address_of, deployer_of
from valetkey.devnet.packages import NpmPackage, fetch

USDC, DAI, USDT, WETH = map(address_of, ("USDC", "DAI", "USDT", "WETH"))
_DECIMALS = {USDC: 6, DAI: 18, USDT: 6, WETH: 18}
_DOLLARS = {USDC: 1, DAI: 1, USDT: 1, WETH: 2000}
_MAX_TICK = 887272
_YEAR_2100 = 4_102_444_800

# Two tokens, the fee in millionths, and the dollars on each side. DAI and USDT meet only through a third token.
_POOLS = (
    (WETH, USDC, 500, 100_000_000),
    (WETH, USDC, 3000, 200_000_000),
    (WETH, DAI, 3000, 50_000_000),
    (USDC, DAI, 100, 100_000_000),
    (USDC, DAI, 500, 100_000_000),
    (USDC, USDT, 100, 100_000_000),
)


def deploy_all(chain: Contracts) -> None:
    """Leaves the node's clock in the far future: keep its accounts, not its blocks."""
    with ThreadPoolExecutor(4) as downloads:
        list(downloads.map(fetch, sources.PACKAGES))
    _deploy_tokens(chain)
    _deploy_uniswap(chain)
    _deploy_aave(chain)
    _deploy_vault(chain)
    _deploy_lido(chain)
    _deploy_ens(chain)
    _deploy_staking(chain)


def create_pool(chain: Contracts, reserves: dict[str, int], fee: int = 3000) -> str:
    """A new Uniswap v3 pool that holds these units of two tokens over the whole price range. They set its price."""
    (token0, units0), (token1, units1) = sorted(reserves.items(), key=lambda reserve: int(reserve[0], 16))
    factory, positions = address_of("UniswapV3Factory"), address_of("NonfungiblePositionManager")
    root_price = isqrt((units1 << 192) // units0)
    chain.send(factory, "createPool(address,address,uint24)", token0, token1, fee)
    pool: str = chain.read(factory, "getPool(address,address,uint24)", token0, token1, fee, returns="address")
    chain.send(pool, "initialize(uint160)", root_price)
    for token, units in reserves.items():
        chain.provide(token, positions, units)
    edge = _MAX_TICK - _MAX_TICK % chain.read(factory, "feeAmountTickSpacing(uint24)", fee, returns="int24")
    chain.send(
        positions,
        "mint((address,address,uint24,int24,int24,uint256,uint256,uint256,uint256,address,uint256))",
        (token0, token1, fee, -edge, edge, units0, units1, 0, 0, OPERATOR, 2**64),
    )
    return pool


def shipped(name: str) -> Artifact:
    return Artifact.read(sources.SHIPPED / f"{name}.json")


def published(package: NpmPackage, name: str) -> Artifact:
    return Artifact.read(min(fetch(package).rglob(f"{name}.json")))


def _deploy(chain: Contracts, package: NpmPackage, name: str, *arguments: object) -> str:
    return chain.deploy(name, published(package, name), *arguments)


def _worth(token: str, dollars: int) -> int:
    return int(dollars * 10 ** _DECIMALS[token] // _DOLLARS[token])


def _deploy_tokens(chain: Contracts) -> None:
    chain.deploy("USDC", shipped("TestToken"), "Test USDC", "USDC", _DECIMALS[USDC])
    chain.deploy("DAI", shipped("TestToken"), "Test DAI", "DAI", _DECIMALS[DAI])
    chain.deploy("USDT", shipped("TetherLikeToken"), "Test USDT", "USDT", _DECIMALS[USDT])
    chain.deploy("WETH", published(sources.WETH, "WETH9"))


def _deploy_uniswap(chain: Contracts) -> None:
    factory = _deploy(chain, sources.UNISWAP_CORE, "UniswapV3Factory")
    chain.send(factory, "enableFeeAmount(uint24,int24)", 100, 1, sender=deployer_of("UniswapV3Factory"))
    positions = _deploy(chain, sources.UNISWAP_PERIPHERY, "NonfungiblePositionManager", factory, WETH, ZERO)
    _deploy(chain, sources.UNISWAP_PERIPHERY, "QuoterV2", factory, WETH)
    _deploy(chain, sources.UNISWAP_ROUTER, "SwapRouter02", ZERO, factory, positions, WETH)
    for first, second, fee, dollars in _POOLS:
        create_pool(chain, {first: _worth(first, dollars), second: _worth(second, dollars)}, fee)


def _deploy_aave(chain: Contracts) -> None:
    def deploy(name: str, *arguments: object) -> str:
        return _deploy(chain, sources.AAVE, name, *arguments)

    for library in ("Borrow", "Bridge", "Configurator", "EMode", "FlashLoan", "Liquidation", "Pool", "Supply"):
        deploy(f"{library}Logic")
    provider = deploy("PoolAddressesProvider", "Valetkey local", OPERATOR)
    chain.send(provider, "setACLAdmin(address)", OPERATOR)
    roles, oracle = deploy("ACLManager", provider), deploy("PriceOracle")
    chain.send(roles, "addPoolAdmin(address)", OPERATOR)
    chain.send(provider, "setACLManager(address)", roles)
    chain.send(provider, "setPriceOracle(address)", oracle)
    chain.send(provider, "setPoolImpl(address)", deploy("Pool", provider))
    chain.send(provider, "setPoolConfiguratorImpl(address)", deploy("PoolConfigurator"))
    pool = chain.read(provider, "getPool()", returns="address")
    configurator = chain.read(provider, "getPoolConfigurator()", returns="address")

    # Optimal usage, the variable rate's base and slopes, and five settings of the unused stable rate.
    rates = deploy(
        "DefaultReserveInterestRateStrategy", provider, *(n * 10**25 for n in (80, 0, 4, 75, 0, 0, 0, 0, 20))
    )
    implementations = [deploy(name, pool) for name in ("AToken", "StableDebtToken", "VariableDebtToken")]
    for symbol, token in (("USDC", USDC), ("DAI", DAI), ("WETH", WETH)):
        names = [
            text for kind in ("a", "variableDebt", "stableDebt") for text in (f"Aave {kind}{symbol}", kind + symbol)
        ]
        chain.send(
            configurator,
            f"initReserves((address,address,address,uint8,{'address,' * 4}{'string,' * 6}bytes)[])",
            [(*implementations, _DECIMALS[token], rates, token, OPERATOR, ZERO, *names, b"")],
        )
        chain.send(
            configurator, "configureReserveAsCollateral(address,uint256,uint256,uint256)", token, 7500, 8000, 10500
        )
        chain.send(configurator, "setReserveBorrowing(address,bool)", token, True)
        chain.send(oracle, "setAssetPrice(address,uint256)", token, _DOLLARS[token] * 10**8)
        units = _worth(token, 10_000_000)
        chain.provide(token, pool, units)
        chain.send(pool, "supply(address,uint256,address,uint16)", token, units, OPERATOR, 0)


def _deploy_vault(chain: Contracts) -> None:
    vault = chain.deploy("Vault", shipped("Vault"), USDC)
    chain.provide(USDC, vault, _worth(USDC, 1_000_000))
    chain.send(vault, "deposit(uint256,address)", _worth(USDC, 1_000_000), OPERATOR)
    # Past yield, so that code which takes a share for an asset goes wrong here too.
    chain.mint(USDC, vault, _worth(USDC, 50_000))


def _deploy_lido(chain: Contracts) -> None:
    steth = chain.deploy("StETH", shipped("StETH"), address_of("WithdrawalQueue"))
    chain.deploy("WithdrawalQueue", shipped("WithdrawalQueue"), steth)
    chain.send(steth, "submit(address)", ZERO, value=100_000 * 10**18)
    # An uneven share price, so that amounts round by a wei or two, as Lido's do.
    chain.send(steth, "addRewards()", value=21_734_567_890_123_456_789_013)


def _deploy_ens(chain: Contracts) -> None:
    registry = _deploy(chain, sources.ENS, "ENSRegistry")
    chain.send(registry, "setOwner(bytes32,address)", bytes(32), OPERATOR, sender=deployer_of("ENSRegistry"))
    chain.send(registry, "setSubnodeOwner(bytes32,bytes32,address)", bytes(32), keccak(b"eth"), OPERATOR)
    _deploy(chain, sources.ENS_RESOLVER, "PublicResolver", registry)


def _deploy_staking(chain: Contracts) -> None:
    pool = _deploy(chain, sources.STAKING, "StakingRewards", OPERATOR, DAI, WETH)
    chain.mint(DAI, pool, _worth(DAI, 100_000_000))
    # Rewards end 60 days after they are announced, and this state is cached for longer. Announced in 2100, they flow
    # from the first stake until then.
    chain.rpc("evm_setNextBlockTimestamp", _YEAR_2100)
    chain.send(pool, "notifyRewardAmount(uint256)", 10**16 * chain.read(pool, "rewardsDuration()"))
