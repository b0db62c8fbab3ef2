"""The phone app's files. A wheel holds them; a checkout builds them when they are first needed."""

import asyncio
import gzip
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse

from valetkey.core.errors import Code, ValetkeyError
from valetkey.server import bundle
from valetkey.server.routing import no_route
from valetkey.server.service import Service

SOURCES = Path(__file__).parents[3] / "web"
_PACKAGED = Path(__file__).parent / "app_files"
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "font", "connect", "manifest", "worker")),
    *(f"{directive} 'none'" for directive in ("base-uri", "form-action", "frame-ancestors")),
    "require-trusted-types-for 'script'",
    "trusted-types worker",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Vary": "Accept-Encoding",
}
# The system's own table differs from machine to machine, and a script with the wrong type does not run.
_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".webmanifest": "application/manifest+json",
    ".woff2": "font/woff2",
}
_gzipped = cache(gzip.compress)


class _Files:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._lock = asyncio.Lock()
        self._contents: dict[str, bytes] = {}

    async def load(self) -> dict[str, bytes]:
        async with self._lock:
            self._contents = self._contents or await asyncio.to_thread(self._read)
        return self._contents

    async def serve(self, request: Request) -> Response:
        name = request.path_params.get("name") or "index.html"
        if (suffix := Path(name).suffix) not in _TYPES or (content := (await self.load()).get(name)) is None:
            raise no_route()
        # An asset's name holds its hash.
        lasts = "max-age=31536000, immutable" if name.startswith("assets/") else "no-cache"
        headers = {**_HEADERS, "Cache-Control": lasts}
        if _TYPES[suffix].startswith("text/") and "gzip" in request.headers.get("accept-encoding", ""):
            content, headers["Content-Encoding"] = _gzipped(content), "gzip"
        return Response(content, headers=headers, media_type=_TYPES[suffix])

    def _read(self) -> dict[str, bytes]:
        folder = _PACKAGED if _PACKAGED.is_dir() else self._build()
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    def _build(self) -> Path:
        if not bundle.is_built(SOURCES):
            self._service.report("Building the phone app from this checkout. The first time can take a minute.")
        try:
            return bundle.build(SOURCES)
        except (bundle.BuildError, OSError) as error:
            for line in f"The phone app could not be built. {error}".splitlines():
                self._service.report(line)
            hint = "The server's log says why. Reload to try again."
            raise ValetkeyError(Code.TOOL_ERROR, "The phone app could not be built.", hint) from None


@asynccontextmanager
async def serve_app(app: FastAPI, service: Service) -> AsyncIterator[None]:
    files = _Files(service)
    if not _PACKAGED.is_dir() and not (SOURCES / "dist").is_dir():
        # The API works without the app, so a failure is reported and stops nothing.
        await asyncio.gather(files.load(), return_exceptions=True)
    for path in ("/", "/app"):
        app.add_route(path, _to_app, include_in_schema=False)
    app.add_route("/app/{name:path}", files.serve, name="app_file", include_in_schema=False)
    yield


async def _to_app(_: Request) -> Response:
    return RedirectResponse("/app/")
