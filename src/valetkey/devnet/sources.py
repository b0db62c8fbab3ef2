"""Where the local chain's bytecode comes from. Much of it is GPL or BUSL, so it is fetched and never shipped."""

from pathlib import Path

from valetkey.devnet.packages import NpmPackage

SHIPPED = Path(__file__).parent.parent / "chains" / "evm" / "artifacts"
SHIPPED_CONTRACTS = ("TestToken", "TetherLikeToken", "Vault", "StETH", "WithdrawalQueue")

WETH = NpmPackage(
    "canonical-weth",
    "1.4.0",
    "sha512-9rkLfAFndWALLhxd5lpyTX4RkV36WmVBZ92NYtYr1kWdAUmclRp7I5KkK4wvogzDcCI++yw53TLwx/GCPcocMg==",
)
UNISWAP_CORE = NpmPackage(
    "@uniswap/v3-core",
    "1.0.1",
    "sha512-7pVk4hEm00j9tc71Y9+ssYpO6ytkeI0y7WE9P6UcmNzhxPePwyAxImuhVsTqWK9YFvzgtvzJHi64pBl4jUzKMQ==",
)
UNISWAP_PERIPHERY = NpmPackage(
    "@uniswap/v3-periphery",
    "1.4.4",
    "sha512-S4+m+wh8HbWSO3DKk4LwUCPZJTpCugIsHrWR86m/OrUyvSqGDTXKFfc2sMuGXCZrD1ZqO3rhQsKgdWg3Hbb2Kw==",
)
UNISWAP_ROUTER = NpmPackage(
    "@uniswap/swap-router-contracts",
    "1.3.1",
    "sha512-mh/YNbwKb7Mut96VuEtL+Z5bRe0xVIbjjiryn+iMMrK2sFKhR4duk/86mEz0UO5gSx4pQIw9G5276P5heY/7Rg==",
)
STAKING = NpmPackage(
    "@uniswap/liquidity-staker",
    "1.0.2",
    "sha512-Rdj+QqapWO3sY1SJdLUQ8dhf26yXg9DC3XU3cpNoh5jrJ0UhAnKqciZss1F6oxBLbNWXzekuigLgSVbVb1BFcw==",
)
AAVE = NpmPackage(
    "@aave/core-v3",
    "1.19.3",
    "sha512-Xr7+VcoU5b4mPwM4IUCnskw3lciwrnL4Xloyad8GOddYeixnri2lZYobNmErm1LwE50vqjI0O+9QGNKY2TDkeQ==",
)
ENS = NpmPackage(
    "@ensdomains/ens",
    "0.6.2",
    "sha512-F3ALgp60HZq3rKqNig7H/rAlBB0zuz4C9q2weCoiPjSW91uvjetXhCGBU2YJCD1tyuKnO/KqTDzUN5Dc8HLlaQ==",
)
ENS_RESOLVER = NpmPackage(
    "@ensdomains/resolver",
    "0.3.1",
    "sha512-cXY7nomODddJ59pvkwkxp7StgKcv8Xb0OhQE/pCe80448T8tELPGEghf2thtjz4+4f+c7mt8XJQ04Y0Guc0lnA==",
)
PACKAGES = (WETH, UNISWAP_CORE, UNISWAP_PERIPHERY, UNISWAP_ROUTER, STAKING, AAVE, ENS, ENS_RESOLVER)
