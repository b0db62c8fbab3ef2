"""What the tests of the actions share."""

from decimal import Decimal

import pytest

from valetkey.chains.networks import shipped_networks
from valetkey.core.errors import ValetkeyError
from valetkey.devnet import scenes

LOCAL = shipped_networks()["local"]
ETH, USDC, DAI, USDT, WETH = (token.address for token in LOCAL.tokens)
ROUTER, AAVE = LOCAL.protocols["uniswap"]["router"], LOCAL.protocols["aave"]["pool"]
VAULT, POOL = LOCAL.protocols["vault"]["vault"], LOCAL.protocols["staking"]["pool"]
STETH, QUEUE = LOCAL.protocols["lido"]["steth"], LOCAL.protocols["lido"]["withdrawal_queue"]
DAY = 86_400


def refusal(action, *arguments, **options):
    with pytest.raises(ValetkeyError) as caught:
        action(*arguments, **options)
    return caught.value


def held(sandbox, token, holder=None):
    return Decimal(sandbox.balance(holder or sandbox.account, token))


def moves(run):
    return [f"{move.direction} {move.amount}" for move in run.moved]


def allowance(sandbox, token, spender):
    return sandbox.devnet.contracts.read(token, "allowance(address,address)", sandbox.account, spender)


def positions(wallet):
    return {(each.protocol, each.kind): str(each.amount) for each in wallet.balances().positions}


def left_of_cap(sandbox, symbol):
    (key,) = sandbox.owner.keys().keys
    return next(Decimal(cap.left) for cap in key.caps if cap.token == symbol)


def listed_token(sandbox, symbol, dollars, kind="TestToken"):
    """A token that is worth a dollar in a pool with USDC. The account gets 1000."""
    chain = sandbox.devnet.contracts
    token = scenes.deploy_token(chain, symbol, 6, kind)
    chain.mint(token, sandbox.account, 1000 * 10**6)
    sandbox.owner.add_token(token)
    if dollars:
        scenes.create_pool(chain, {token: dollars * 10**6, USDC: dollars * 10**6})
    return token
