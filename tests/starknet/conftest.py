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
        self.loses = lambda transaction: False
        """Such a transaction is accepted, and never reaches the node."""

    async def handle(self, request):
        body = await request.json()
        calls = body if isinstance(body, list) else [body]
        self.trips.append([call["method"] for call in calls])
        async with ClientSession() as session:
            replies = [{"id": call["id"], **self.rewrite(call, await self.ask(session, call))} for call in calls]
        return web.json_response(replies if isinstance(body, list) else replies[0])

    async def ask(self, session, call):
        if call["method"] == "starknet_addInvokeTransaction" and self.loses(call["params"][0]):
            return {"result": {"transaction_hash": "0x0"}}
        async with session.post(self.stage.devnet.rpc_url, json=call) as response:
            return await response.json()

    def answer(self, method, **reply):
        self.rewrite = lambda call, real: reply if call["method"] == method else real


@pytest.fixture
async def relay(stage):
    """From here on, the stage's chain goes through it."""
    relay, app = Relay(stage), web.Application(client_max_size=2**24)
    app.router.add_post("/", relay.handle)
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    await stage.chain.close()
    relay.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    stage.chain = StarknetChain(stage.network.replace(rpc_urls=(relay.url,)), stage.address)
    stage.account = stage.chain.account
    yield relay
    await runner.cleanup()
