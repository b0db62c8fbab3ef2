"""A JSON-RPC proxy on loopback that misbehaves on request, in front of a local node.

    with Proxy(node_url) as proxy:          # on a thread of its own
        proxy.inject(Fault.DROP_REPLY, on=SENDS)
        ...                                 # use proxy.url, then read proxy.round_trips

As a process, `python -m tests.faults.proxy NODE_URL --latency 0.05` prints its URL. A GET of that URL gives the counts,
and a DELETE gives them and starts them again.
"""

import argparse
import asyncio
import json
import random
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto

import aiohttp
from aiohttp import web

SENDS = ("eth_sendRawTransaction", "eth_sendRawTransactionSync", "starknet_addInvokeTransaction")
ALWAYS = float("inf")
_TIPS = ("latest", "pending", "pre_confirmed")
_HEIGHTS = ("eth_blockNumber", "starknet_blockNumber")
_LOOKUPS = ("eth_getTransactionReceipt", "eth_getTransactionByHash", "starknet_getTransactionReceipt")


class Fault(Enum):
    """What happens to one HTTP request."""

    NONE = auto()
    """For a rule that only has hooks."""
    DROP_REQUEST = auto()
    DROP_REPLY = auto()
    """The node acts on it, and the connection is cut."""
    DELAY = auto()
    HTTP_429 = auto()
    LIMIT_IN_200 = auto()
    """Each call is answered with a rate-limit error."""
    ONE_ERROR = auto()
    """One rate-limit error answers the whole batch."""
    HTTP_502 = auto()
    STALE = auto()
    """Reads are answered as by a node that is `blocks_behind`."""
    REORDER = auto()
    """A batch is worked through, and answered, backwards."""
    SWALLOW = auto()
    """Transactions are said to be accepted, and never reach the node."""


@dataclass
class Rule:
    fault: Fault
    on: tuple[str, ...]
    times: float
    skip: int
    before: Callable[[], object] | None
    after: Callable[[], object] | None


class Proxy:
    """Its attributes may be changed at any time, from any thread."""

    def __init__(self, upstream, latency=0.0, seed=0):
        self.upstream = upstream
        self.latency = latency
        """Seconds added to each round trip."""
        self.delay = 0.2
        self.blocks_behind = 1
        self.max_batch = None
        """A larger batch gets one error object. 0 refuses them all."""
        self.hidden = set()
        """Methods that the node is said to lack."""
        self.answer = lambda call: None
        """May answer a call in the node's place, with a `result` or an `error` in a dict."""
        self.odds = {}
        """The chance of each `Fault` for a request that no rule takes."""
        self.requests = []
        """The methods in each round trip."""
        self.injected = Counter()
        self._rules = []
        self._hooks = asyncio.Lock()
        self._random = random.Random(seed)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="proxy", daemon=True)

    @property
    def round_trips(self):
        return len(self.requests)

    @property
    def calls(self):
        return Counter(method for methods in list(self.requests) for method in methods)

    def inject(self, fault=Fault.NONE, on=(), times=1, skip=0, before=None, after=None):
        """For requests with one of the methods `on`, or any. The hooks run around the node's part, off the loop."""
        self._rules.append(Rule(fault, (on,) if isinstance(on, str) else tuple(on), times, skip, before, after))

    def reject(self, is_chosen, message="transaction rejected by the sequencer"):
        """Refuses each transaction whose parameters `is_chosen` picks."""
        error = {"error": {"code": -32000, "message": message}}
        self.answer = lambda call: error if call["method"] in SENDS and is_chosen(call["params"]) else None

    def heal(self):
        self._rules, self.odds, self.hidden, self.max_batch, self.answer = [], {}, set(), None, lambda call: None

    def __enter__(self):
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        self._session = aiohttp.ClientSession(
            headers={"Content-Type": "application/json"}, connector=aiohttp.TCPConnector(limit=0)
        )
        app = web.Application(client_max_size=2**26)
        app.add_routes([web.post("/{path:.*}", self._serve), web.get("/", self._counts), web.delete("/", self._counts)])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _stop(self):
        await self._runner.cleanup()
        await self._session.close()

    async def _counts(self, request):
        counts = {"round_trips": self.round_trips, "calls": self.calls}
        if request.method == "DELETE":
            self.requests.clear()
        return web.json_response(counts)

    async def _serve(self, request):
        try:
            raw = await request.read()
            reply = await self._reply(raw)
        except (aiohttp.ClientError, ConnectionError):
            reply = web.Response(status=502)
        if reply is None and request.transport:
            request.transport.abort()
        return web.Response() if reply is None else reply

    async def _reply(self, raw):
        body = json.loads(raw)
        is_batch = isinstance(body, list)
        calls = body if is_batch else [body]
        methods = [call["method"] for call in calls]
        self.requests.append(methods)
        rule = self._rule_for(methods)
        fault = rule.fault if rule else self._draw()
        self.injected[fault] += 1
        if rule and rule.before:
            async with self._hooks:
                await asyncio.to_thread(rule.before)
        elif self._hooks.locked():
            # A resend must not overtake the request that a hook holds back.
            async with self._hooks:
                await asyncio.sleep(0.01)
        if pause := self.latency + (self.delay if fault is Fault.DELAY else 0):
            await asyncio.sleep(pause)

        if fault is Fault.DROP_REQUEST:
            return None
        if fault in (Fault.HTTP_429, Fault.HTTP_502):
            return web.Response(status=int(fault.name[-3:]), text="<html>Not now</html>")
        if fault is Fault.ONE_ERROR:
            return web.json_response(_entry({}, _error(-32005, "rate limit exceeded")))
        if is_batch and self.max_batch is not None and len(calls) > self.max_batch:
            return web.json_response(_entry({}, _error(-32600, "invalid request")))
        own = {index: answer for index, call in enumerate(calls) if (answer := self._own_answer(call, fault))}
        if own or fault in (Fault.STALE, Fault.REORDER):
            entries = await self._mix(calls, own, fault)
            content = json.dumps(entries if is_batch else entries[0]).encode()
        else:
            content = await self._post(raw)
        if rule and rule.after:
            await asyncio.to_thread(rule.after)
        return None if fault is Fault.DROP_REPLY else web.Response(body=content, content_type="application/json")

    def _rule_for(self, methods):
        for rule in self._rules:
            if rule.times and (not rule.on or any(method in rule.on for method in methods)):
                rule.skip -= 1
                if rule.skip < 0:
                    rule.times -= 1
                    return rule
        return None

    def _draw(self):
        odds = dict(self.odds)
        return self._random.choices([Fault.NONE, *odds], [1 - sum(odds.values()), *odds.values()])[0]

    def _own_answer(self, call, fault):
        if fault is Fault.LIMIT_IN_200:
            return _error(-32005, "rate limit exceeded")
        if call["method"] in self.hidden:
            return _error(-32601, f"the method {call['method']} does not exist/is not available")
        if fault is Fault.SWALLOW and call["method"] in SENDS:
            return {"result": {"transaction_hash": "0x1"} if call["method"].startswith("starknet") else None}
        return self.answer(call)

    async def _mix(self, calls, own, fault):
        passed = [call for index, call in enumerate(calls) if index not in own]
        if fault is Fault.REORDER:
            passed.reverse()
        entries = [_entry(calls[index], answer) for index, answer in own.items()]
        if passed:
            entries += await (self._ask_stale(passed) if fault is Fault.STALE else self._ask(passed))
        return entries

    async def _ask_stale(self, calls):
        is_starknet = calls[0]["method"].startswith("starknet")
        (height,) = await self._ask([{"jsonrpc": "2.0", "id": 0, "method": _HEIGHTS[is_starknet], "params": []}])
        tip = max(_number(height["result"]) - self.blocks_behind, 0)
        block = {"block_number": tip} if is_starknet else hex(tip)
        by_id = {call["id"]: call["method"] for call in calls}
        entries = await self._ask([_as_of(call, block) for call in calls])
        for entry in entries:
            method, result = by_id[entry["id"]], entry.get("result")
            if method in _HEIGHTS:
                entry["result"] = tip if is_starknet else hex(tip)
            elif method == "eth_getLogs" and result:
                entry["result"] = [log for log in result if _number(log["blockNumber"]) <= tip]
            elif method == "eth_getBlockByNumber" and result and _number(result["number"]) > tip:
                entry["result"] = None
            elif method in _LOOKUPS and result and _number(result.get("blockNumber", result.get("block_number"))) > tip:
                del entry["result"]
                entry.update(_error(29, "Transaction hash not found") if is_starknet else {"result": None})
        return entries

    async def _ask(self, calls):
        return json.loads(await self._post(json.dumps(calls)))

    async def _post(self, content):
        async with self._session.post(self.upstream, data=content) as response:
            return await response.read()


def _as_of(call, block):
    params = call.get("params", [])
    if isinstance(params, dict):
        return {**call, "params": {name: block if value in _TIPS else value for name, value in params.items()}}
    if call["method"] == "eth_estimateGas" and len(params) == 1:
        params = [*params, "latest"]
    return {**call, "params": [block if value in _TIPS else value for value in params]}


def _number(value):
    return int(value, 16) if isinstance(value, str) else value or 0


def _error(code, message):
    return {"error": {"code": code, "message": message}}


def _entry(call, answer):
    return {"jsonrpc": "2.0", "id": call.get("id"), **answer}


def main():
    parser = argparse.ArgumentParser(description="Prints its URL, and serves until it is ended.")
    parser.add_argument("upstream")
    parser.add_argument("--latency", type=float, default=0.0, help="seconds added to each round trip")
    parser.add_argument("--hide", action="append", default=[], metavar="METHOD")
    parser.add_argument("--odds", action="append", default=[], metavar="FAULT=CHANCE")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with Proxy(options.upstream, options.latency, options.seed) as proxy, suppress(KeyboardInterrupt):
        proxy.hidden = set(options.hide)
        proxy.odds = {Fault[name.upper()]: float(chance) for name, chance in (o.split("=") for o in options.odds)}
        print(proxy.url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
