"""The network between a process and the database, which can lose a commit or its reply, or go silent."""

import socket
import threading
from contextlib import suppress

from sqlalchemy import make_url


class Relay:
    def __init__(self, url):
        self._upstream = make_url(url)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self.url = self._upstream.set(port=self._listener.getsockname()[1]).render_as_string(hide_password=False)
        self.loses = None
        """Of the next commit: "request" or "reply"."""
        self.on_loss = lambda: None
        self.refuses = self.is_silent = False

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        for each in self._sockets:
            _cut(each)
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                self._sockets.append(near)
                if self.refuses:
                    _cut(near)
                    continue
                far = socket.create_connection((self._upstream.host, self._upstream.port))
                self._sockets.append(far)
                doomed = threading.Event()
                for ends in ((near, far, doomed, True), (far, near, doomed, False)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target, doomed, is_request):
        with suppress(OSError):
            while data := source.recv(65536):
                loses = self.loses if is_request and b"; COMMIT" in data else None
                if loses:
                    self.loses = None
                    doomed.set()
                if loses == "request" or (doomed.is_set() and not is_request):
                    self.on_loss()
                    break
                if not self.is_silent:
                    target.sendall(data)
        _cut(source)
        _cut(target)


def _cut(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
