import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from valetkey.core.errors import Code, ValetkeyError
from valetkey.devnet import packages, sources


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(packages, "user_cache_path", lambda name: tmp_path / name)
    return tmp_path / "valetkey"


def kept(cache):
    return [path for path in cache.rglob("*") if path.is_file() and path.suffix != ".lock"]


def test_a_package_is_downloaded_once_and_needs_no_node_on_the_path(cache, monkeypatch):
    monkeypatch.setenv("PATH", "")
    folder = packages.fetch(sources.WETH)
    assert json.loads((folder / "package.json").read_text())["version"] == sources.WETH.version

    monkeypatch.setattr(packages, "DOWNLOAD_TIMEOUT_SECONDS", 0)
    assert packages.fetch(sources.WETH) == folder


def test_a_download_with_another_hash_is_not_unpacked(cache):
    with pytest.raises(ValetkeyError, match="does not match its pinned hash") as refusal:
        packages.fetch(replace(sources.WETH, integrity=sources.ENS.integrity))
    assert refusal.value.code == Code.TOOL_ERROR
    assert kept(cache) == []


def test_a_failed_download_names_the_package_and_the_cause(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_cache", str(tmp_path / "empty"))
    with pytest.raises(ValetkeyError, match=r"canonical-weth@1\.4\.0: npm failed with ENOTCACHED"):
        packages.fetch(sources.WETH)


def test_a_download_has_a_time_limit(cache, monkeypatch):
    monkeypatch.setattr(packages, "DOWNLOAD_TIMEOUT_SECONDS", 0)
    with pytest.raises(ValetkeyError, match="within 0 seconds"):
        packages.fetch(sources.WETH)


def test_an_entry_is_built_once_however_many_ask(cache):
    builds = []

    def build(scratch):
        builds.append(scratch)
        (scratch / "tool").write_text("whole")
        return scratch / "tool"

    with ThreadPoolExecutor(8) as pool:
        texts = list(pool.map(lambda _: packages.cached("tool", build).read_text(), range(8)))
    assert (texts, len(builds)) == (["whole"] * 8, 1)


def test_a_build_that_fails_leaves_nothing(cache):
    def build(scratch):
        (scratch / "tool").write_text("half")
        raise OSError("No space left on device")

    with pytest.raises(ValetkeyError, match="No space left"):
        packages.cached("tool", build)
    assert kept(cache) == []


def test_a_machine_without_a_build_is_told_so(monkeypatch):
    monkeypatch.setattr(packages.platform, "machine", lambda: "riscv64")
    with pytest.raises(ValetkeyError, match=r"no build of anvil .* riscv64"):
        packages.foundry("anvil")


def test_the_programs_run():
    assert packages.FOUNDRY_VERSION in subprocess.check_output([packages.foundry("anvil"), "--version"], text=True)
    assert subprocess.check_output([packages.node(), "--print", "6 * 7"], text=True) == "42\n"
