import pytest

from tests.contracts.stage import staged
from tests.contracts.stages import StarknetStage
from tests.faults.proxy import Proxy
from valetkey.chains.starknet.chain import StarknetChain


@pytest.fixture
async def stage():
    async with staged("local-starknet", StarknetStage) as ready:
        yield ready


@pytest.fixture
async def proxy(stage):
    """From here on, the stage's chain goes through it."""
    with Proxy(stage.devnet.rpc_url) as proxy:
        await stage.chain.close()
        stage.chain = StarknetChain(stage.network.replace(rpc_urls=(proxy.url,)), stage.address)
        stage.account = stage.chain.account
        yield proxy
