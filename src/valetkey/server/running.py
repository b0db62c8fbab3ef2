"""Listening, until a signal says to stop."""

import asyncio
import os
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import uvicorn

from valetkey.core.errors import Code, ValetkeyError
from valetkey.server.app import running_app
from valetkey.server.config import Config
from valetkey.server.service import Service
from valetkey.wallet import AsyncWallet

_STOP_SECONDS = 5
_IDLE_SECONDS = 75
_MAX_HEADER_BYTES = 65_536


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn's own raises the signal again, which would end the process before the wallet is closed."""
        before = {stop: signal.signal(stop, self.handle_exit) for stop in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for stop, handler in before.items():
                signal.signal(stop, handler)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        config = self._service.config
        self._service.report(f"Listening on {config.url} (the API's reference is at /docs)")
        if not config.is_loopback:
            self._service.report("Other machines can reach it, and it speaks plain HTTP: put a TLS proxy in front.")

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.stopping.set()
        await super().shutdown(sockets)
        # uvicorn has cancelled the requests that were left, and they have yet to answer.
        if tasks := list(self.server_state.tasks):
            await asyncio.wait(tasks, timeout=_STOP_SECONDS)


async def run_server(
    wallet: AsyncWallet, config: Config, report: Callable[[str], None], show_link: Callable[[str, str], None]
) -> None:
    with _listen(config) as listener:
        service = Service(wallet, replace(config, port=listener.getsockname()[1]), report, show_link)
        async with running_app(service) as app:
            settings = uvicorn.Config(
                app,
                http="h11",  # httptools sets no limit on headers.
                h11_max_incomplete_event_size=_MAX_HEADER_BYTES,
                ws="none",
                lifespan="off",
                log_config=None,
                log_level="error",
                access_log=False,
                server_header=False,
                timeout_keep_alive=_IDLE_SECONDS,
                timeout_graceful_shutdown=_STOP_SECONDS,
            )
            await _Server(settings, service).serve([listener])


def _listen(config: Config) -> socket.socket:
    family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
    try:
        listener = socket.create_server((config.host, config.port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "the name is unknown"
        message = f"Cannot listen on {config.url}: {cause}."
        raise ValetkeyError(Code.INVALID_INPUT, message, "Choose another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
