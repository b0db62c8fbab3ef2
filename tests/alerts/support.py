"""A loopback server that keeps what it is sent, and the alerts' own work in the test's process."""

import asyncio
import json
import threading
from contextlib import asynccontextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from valetkey.engine.alerts.lookout import Lookout
from valetkey.wallet import AsyncWallet
from valetkey.wallet.alerts import run_alerts

TOKEN = "s3cr3t-t0ken"


@dataclass
class Post:
    path: str
    headers: dict
    body: bytes
    status: int | None

    @property
    def data(self):
        return json.loads(self.body)["data"]


class Receiver:
    """`statuses` are its next answers, and the last one repeats. For None it gives none."""

    def __init__(self):
        self.posts, self.statuses, self._closing = [], [200], threading.Event()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status = receiver.statuses.pop(0) if len(receiver.statuses) > 1 else receiver.statuses[0]
                receiver.posts.append(Post(self.path, dict(self.headers), body, status))
                if status is None:
                    receiver._closing.wait()
                    return
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}/{TOKEN}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def alerts(self, kind=None):
        taken = (alert for post in self.posts if post.status == 200 for alert in post.data["alerts"])
        return [alert for alert in taken if kind in (None, alert["kind"])]

    async def next(self, kind, number=1):
        await until(lambda: len(self.alerts(kind)) >= number)
        return self.alerts(kind)[number - 1]


async def until(is_so):
    async with asyncio.timeout(120):
        while not is_so():
            await asyncio.sleep(0.02)


@asynccontextmanager
async def alerting(home):
    """By its end it has looked at everything once more, and has sent what it could."""
    async with AsyncWallet.open(home=home) as wallet:
        stop = asyncio.Event()
        working = asyncio.create_task(run_alerts(wallet, stop, grace=60))
        try:
            yield wallet
            lookout = Lookout(wallet.home)
            for network in wallet._account_networks():
                await lookout.at_chain(wallet._engine(network))
            await lookout.at_schedules()
            stop.set()
            await working
        finally:
            working.cancel()
            await asyncio.wait([working])
