"""The JSON-RPC client, against small servers on loopback. tests/faults has it before real nodes."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest
from aiohttp import web

from valetkey import Code, ValetkeyError
from valetkey.chains import rpc
from valetkey.chains.networks import shipped_networks
from valetkey.chains.rpc import Rpc, RpcError

NETWORK = shipped_networks()["local"]
SECRET = "s3cret-api-key"


class Node:
    """`echo` gives its parameter back. `script` holds functions that rewrite the next replies."""

    def __init__(self):
        self.requests, self.script, self.chain_id = [], [], NETWORK.chain_id

    async def serve(self, request):
        body = await request.json()
        calls = body if isinstance(body, list) else [body]
        self.requests.append([call["method"] for call in calls])
        entries = [{"id": call["id"], "result": (call["params"] or [hex(self.chain_id)])[0]} for call in calls]
        reply = self.script.pop(0)(entries) if self.script else entries
        reply = await reply if asyncio.iscoroutine(reply) else reply
        if isinstance(reply, web.Response):
            return reply
        return web.json_response(reply[0] if isinstance(reply, list) and not isinstance(body, list) else reply)


@pytest.fixture
async def connect(monkeypatch):
    """Gives a client that has checked its first node, and the nodes."""
    monkeypatch.setattr(rpc, "BACKOFF_SECONDS", (0.001,) * len(rpc.BACKOFF_SECONDS))
    async with AsyncExitStack() as stack:

        async def start(count=1):
            nodes, urls = [Node() for _ in range(count)], []
            for node in nodes:
                app = web.Application()
                app.router.add_post(f"/v2/{SECRET}", node.serve)
                runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
                await runner.setup()
                stack.push_async_callback(runner.cleanup)
                await web.TCPSite(runner, "127.0.0.1", 0).start()
                urls.append(f"http://127.0.0.1:{runner.addresses[0][1]}/v2/{SECRET}")
            client = Rpc(NETWORK.replace(rpc_urls=tuple(urls)), "eth_chainId")
            stack.push_async_callback(client.close)
            await client.check_chain_id()
            nodes[0].requests.clear()
            return client, *nodes

        yield start


def echoes(client, count):
    return asyncio.gather(*(client.call("echo", number) for number in range(count)))


def erring(code, message, **more):
    return lambda entries: [{"id": e["id"], "error": {"code": code, "message": message, **more}} for e in entries]


def status(number, text=""):
    return lambda _: web.Response(status=number, text=text)


async def test_calls_of_one_turn_share_a_request_and_equal_ones_an_answer(connect):
    client, node = await connect()
    assert await asyncio.gather(echoes(client, 3), echoes(client, 2)) == [[0, 1, 2], [0, 1]]
    assert node.requests == [["echo"] * 3]


async def test_a_large_batch_is_split(connect):
    client, node = await connect()
    assert await echoes(client, 250) == list(range(250))
    assert sorted(map(len, node.requests)) == [50, 100, 100]


async def test_answers_are_matched_by_id_in_any_order_or_type(connect):
    client, node = await connect()
    node.script = [lambda entries: [{**entry, "id": str(entry["id"])} for entry in reversed(entries)]]
    assert (await echoes(client, 5), len(node.requests)) == ([0, 1, 2, 3, 4], 1)


async def test_only_what_a_reply_left_out_is_asked_again(connect):
    client, node = await connect()
    node.script = [lambda entries: [*entries[:3], *erring(429, "slow down")(entries[3:4])]]
    assert (await echoes(client, 5), list(map(len, node.requests))) == ([0, 1, 2, 3, 4], [5, 2])


@pytest.mark.parametrize(
    "refusal",
    [
        status(413),
        lambda _: {"id": None, "error": {"code": -32600, "message": "invalid request"}},
        lambda _: [{"id": None, "error": {"code": -32600, "message": "batch too large"}}],
        erring(-32014, "Maximum 10 calls in 1 batch"),
    ],
)
async def test_a_refused_batch_is_sent_in_parts_from_then_on(connect, refusal):
    client, node = await connect()
    node.script = [refusal]
    assert await echoes(client, 20) == await echoes(client, 20) == list(range(20))
    assert list(map(len, node.requests)) == [20, 10, 10, 10, 10]


OUTAGES = [
    status(429),
    status(503, "<html>down</html>"),
    status(200, "not JSON"),
    status(200, "[" * 100_000),
    status(200, "null"),
    lambda _: web.Response(status=307, headers={"Location": "/elsewhere"}),
    erring(-32005, "limit exceeded"),
    erring(-32000, "header not found"),
    lambda entries: [{"id": entry["id"], "error": "Too Many Requests"} for entry in entries],
    lambda entries: [{**entry, "result": None} for entry in entries],
]


@pytest.mark.parametrize("outage", OUTAGES)
async def test_an_outage_is_retried_and_then_called_unavailable(connect, outage):
    client, node = await connect()
    node.script = [outage] * 2
    assert await client.call("eth_getBalance", "0x5") == "0x5"
    node.script = [outage] * 99
    with pytest.raises(ValetkeyError, match="is unavailable") as caught:
        await client.call("eth_getBalance", "0x5")
    assert (caught.value.code, isinstance(caught.value, RpcError)) == (Code.NETWORK_ERROR, False)


async def test_a_node_that_hangs_is_left_for_the_next_which_is_checked_and_kept(connect, monkeypatch):
    monkeypatch.setattr(rpc, "TIMEOUT_SECONDS", 1)
    client, first, second = await connect(2)
    first.script = [lambda _: asyncio.sleep(5)]
    assert [await client.call("echo", number) for number in range(2)] == [0, 1]
    assert (first.requests, second.requests) == ([["echo"]], [["eth_chainId", "echo"], ["echo"]])


async def test_no_answer_is_taken_from_a_spare_node_on_another_chain(connect):
    client, first, second = await connect(2)
    first.script, second.chain_id = [status(503)], 1
    with pytest.raises(ValetkeyError) as caught:
        await client.call("echo", 1)
    assert caught.value.code is Code.WRONG_CHAIN
    assert await client.call("echo", 2) == 2


@pytest.mark.parametrize(
    ("method", "code", "message"),
    [
        ("eth_call", 3, "execution reverted: rate limit reached"),
        ("eth_call", -32015, "Reverted: try again later"),
        ("eth_sendRawTransactionSync", -32601, "this method is unavailable"),
        ("eth_getLogs", -32005, "query returned more than 10000 results"),
    ],
)
async def test_a_real_answer_that_sounds_like_an_outage_is_passed_on(connect, method, code, message):
    client, node = await connect()
    node.script = [erring(code, message, data="0x1234")]
    with pytest.raises(RpcError) as caught:
        await client.call(method, 1)
    assert (caught.value.reason, caught.value.data, len(node.requests)) == (message, "0x1234", 1)


async def test_null_is_an_answer_where_something_may_be_missing(connect):
    client, node = await connect()
    assert (await client.call("eth_getTransactionReceipt", None), len(node.requests)) == (None, 1)


async def test_a_reply_that_is_too_large_is_refused(connect, monkeypatch):
    client, _ = await connect()
    monkeypatch.setattr(rpc, "MAX_REPLY_BYTES", 1000)
    with pytest.raises(ValetkeyError, match="reply is over"):
        await client.call("echo", "x" * 2000)


async def test_a_caller_that_gives_up_does_not_take_the_answer_from_another(connect):
    client, _ = await connect()
    gone, kept = client.call("echo", 1), client.call("echo", 1)
    gone.cancel()
    assert await kept == 1


@pytest.mark.parametrize("message", [f"key {SECRET} is not valid", f"rate limit for /v2/{SECRET}"])
async def test_a_key_that_the_node_repeats_is_taken_out(connect, message):
    client, node = await connect()
    node.script = [erring(-32000, message, data={"trace": [f"at /v2/{SECRET}"]})] * 99
    with pytest.raises(ValetkeyError) as caught:
        await client.call("echo", 1)
    assert SECRET not in json.dumps([repr(caught.value), vars(caught.value), repr(vars(client)["_endpoints"])])
