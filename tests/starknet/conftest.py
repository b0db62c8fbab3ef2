import pytest
from aiohttp import ClientSession, web

from tests.contracts.stage import staged
from tests.contracts.stages import StarknetStage
from valetkey.chains.starknet.chain import StarknetChain


@pytest.fixture
async def stage():
    async with staged("local-starknet", StarknetStage) as ready:
        yield ready


class Relay:
    """Stands before the node, counts round trips, and lets a test rewrite each reply."""

    def __init__(self, stage):
        self.stage = stage
        self.trips = []
        self.rewrite = lambda call, reply: reply

    async def handle(self, request):
        body = await request.json()
        async with ClientSession() as session, session.post(self.stage.devnet.rpc_url, json=body) as response:
            replies = await response.json()
        calls, replies = (body, replies) if isinstance(body, list) else ([body], [replies])
        self.trips.append([call["method"] for call in calls])
        replies = [{"id": call["id"], **self.rewrite(call, reply)} for call, reply in zip(calls, replies, strict=True)]
        return web.json_response(replies if isinstance(body, list) else replies[0])

    def answer(self, method, **reply):
        self.rewrite = lambda call, real: reply if call["method"] == method else real


@pytest.fixture
async def relay(stage):
    """From here on, the stage's chain goes through it."""
    relay, app = Relay(stage), web.Application()
    app.router.add_post("/", relay.handle)
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    await stage.chain.close()
    network = stage.network.replace(rpc_urls=(f"http://127.0.0.1:{runner.addresses[0][1]}",))
    stage.chain = StarknetChain(network, stage.address)
    stage.account = stage.chain.account
    yield relay
    await runner.cleanup()
