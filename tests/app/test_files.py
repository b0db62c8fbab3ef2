"""The built files: how they are served, and that a wheel holds them."""

import json
import re
from zipfile import ZipFile

from hatchling.builders.wheel import WheelBuilder

from tests.app.phone import NO_KEYRING, build_app
from tests.server.serving import serving
from valetkey.server.static import SOURCES


def test_the_page_is_served_under_a_strict_policy(tmp_path):
    build_app()
    with serving(tmp_path, **NO_KEYRING) as server, server.client() as client:
        page = client.get("/", follow_redirects=True)
        policy = page.headers["content-security-policy"]
        assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))
        assert "unsafe" not in policy
        assert not re.search(r"<style|style=|<script(?![^>]* src=)", page.text)
        assert page.headers["cache-control"] == "no-cache"

        icons = [f"/app/{icon['src']}" for icon in client.get("/app/app.webmanifest").json()["icons"]]
        for path in [*re.findall(r'(?:src|href)="([^"]+)"', page.text), *icons]:
            assert client.get(path).status_code == 200, path
        for path in ("/app/missing.js", "/app/.sources", "/app/%2e%2e/vite.config.js", "/app/api/missing"):
            assert client.get(path).json()["error"]["code"] == "NOT_FOUND", path


def test_a_wheel_holds_the_app(tmp_path):
    [wheel] = WheelBuilder(str(SOURCES.parent)).build(directory=str(tmp_path), versions=["standard"])
    with ZipFile(wheel) as archive:
        assert "valetkey/server/app_files/index.html" in archive.namelist()


def test_the_lock_file_has_hashes_and_no_download_addresses():
    packages = json.loads((SOURCES / "package-lock.json").read_text())["packages"]
    del packages[""]
    assert [name for name, entry in packages.items() if "resolved" in entry or "integrity" not in entry] == []
