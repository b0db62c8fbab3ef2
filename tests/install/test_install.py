"""Valetkey with no extras, installed in an empty folder. `make check-install` tries each tool, source and Python."""

import json
import os
import re
import subprocess
import sys
import urllib.request
import zipfile
from itertools import product
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from uv import find_uv_bin

from tests.cli.binary import environment
from tests.mcp.clients import answer, transfer
from valetkey import Wallet

ROOT = Path(__file__).parents[2]
PYTHONS = os.environ.get("INSTALL_PYTHONS", "").split()
WAYS = list(product(("pip", "uv tool"), ("wheel", "git"), PYTHONS)) or [("uv tool", "wheel", sys.executable)]


def run(*command, **options):
    ended = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(find_uv_bin(), "build", "--wheel", "--out-dir", folder, ROOT)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module", params=WAYS, ids="-".join)
def program(request, wheel, tmp_path_factory):
    (tool, source, python), folder = request.param, tmp_path_factory.mktemp("installed")
    package = wheel if source == "wheel" else f"git+{ROOT.as_uri()}"
    if tool == "pip":
        run(python, "-m", "venv", folder)
        run(folder / "bin/pip", "install", "--no-compile", package, cwd=folder)
    else:
        places = {"UV_TOOL_DIR": folder / "tools", "UV_TOOL_BIN_DIR": folder / "bin"}
        run(find_uv_bin(), "tool", "install", "--python", python, package, env=environment(**places), cwd=folder)
    return folder / "bin/valetkey"


def test_the_wheel_holds_the_product_alone(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.partition("/")[0] for name in names} == {"valetkey", "valetkey-0.1.0.dist-info"}
    assert {"valetkey/py.typed", "valetkey/server/app_files/index.html"} <= set(names)
    assert wheel.stat().st_size < 3_000_000


def test_the_demo(program, tmp_path):
    assert "Alice got 2 USDC" in run(program, "demo", cwd=tmp_path, env=environment())


def test_the_app(program, make_sandbox, tmp_path):
    options = {"cwd": tmp_path, "env": environment(PORT=0), "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([program, "serve"], text=True, **options) as server:
        try:
            url = next(filter(None, (re.search(r"Listening on (\S+)", line) for line in server.stdout)))[1]
            page = urllib.request.urlopen(f"{url}/app/", timeout=60).read().decode()
            (script,) = re.findall(r'<script [^>]*src="([^"]+)"', page)
            assert len(urllib.request.urlopen(url + script, timeout=60).read()) > 10_000
        finally:
            server.terminate()


async def test_mcp(program, sandbox, tmp_path):
    sandbox.grant()
    server = StdioServerParameters(command=str(program), args=["mcp", "--key", "bot"], env=environment(), cwd=tmp_path)
    async with Client(server) as client:
        assert (await answer(client, "erc20_transfer", transfer("2")))["status"] == "done"
    assert sandbox.balance("alice") == "2"


@pytest.mark.parametrize(
    ("extra", "arguments", "variables"),
    [
        ("starknet", ["join", "0x04" + "a1" * 31, "--key", "bot", "--network", "starknet"], {}),
        ("models", ["parse", "zap 5 USDC alicewards"], {"VALETKEY_MODEL": "openai:none"}),
    ],
)
def test_a_missing_extra_is_named(program, make_sandbox, extra, arguments, variables):
    with Wallet.open() as wallet:
        wallet.set_config("model_url", "http://127.0.0.1:1/v1")
    ended = subprocess.run([program, *arguments, "--json"], capture_output=True, env=environment(**variables))
    assert f"[{extra}]" in json.loads(ended.stdout)["error"]["hint"]
