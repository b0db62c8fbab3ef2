"""The fall-back and chat against a real model on llama.cpp. The default test run leaves this file out.

It needs `uv` and `llama-server` on the PATH. The model is too small to understand much: the test is that its
requests, streams and tool calls work, and that each of its mistakes is refused.
"""

import os
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest
from platformdirs import user_cache_path

from tests.agent.talking import last, runs, said
from valetkey.agent.chat import Chat
from valetkey.core.errors import Code, ValetkeyError
from valetkey.models import ModelChoice
from valetkey.models.messages import Turn

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
HERE = Path(__file__).parent
REQUESTS = {
    "frobnicate 2 USDC to alice": ("2 USDC", "alice"),
    "bob deserves 3.5 USDC": ("3.5 USDC", "bob"),
    "bless alice with 4 USDC": ("4 USDC", "alice"),
    "schicke 6 USDC an bob": ("6 USDC", "bob"),
    "孝敬alice五个USDC": ("5 USDC", "alice"),
    "frobnicate 8 USDC to dave": None,
}


def program(name):
    return shutil.which(name) or pytest.fail(f"{name} is not on the PATH.")


def model_file():
    file = user_cache_path("valetkey", False, ensure_exists=True) / f"{MODEL.partition('/')[2]}.gguf"
    if not file.exists():
        subprocess.run(["nice", program("uv"), "run", "--no-project", HERE / "convert.py", MODEL, file], check=True)
    return file


@pytest.fixture(scope="module", autouse=True)
def real_model(chain, tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [program("llama-server"), "--model", model_file(), "--host", "127.0.0.1", "--port", port]
    command += ["--threads", 1, "--parallel", 1, "--ctx-size", 4096, "--temp", 0, "--n-predict", 120]
    command += ["--jinja", "--chat-template-file", HERE / "template.jinja"]
    log = tmp_path_factory.mktemp("llama") / "server.log"
    with (
        log.open("w") as output,
        subprocess.Popen(["nice", *map(str, command)], stdout=output, stderr=output) as server,
    ):
        try:
            await_health(server, f"http://127.0.0.1:{port}/health", log)
            chain.owner.set_config("model", "openai:smollm2")
            chain.owner.set_config("model_url", f"http://127.0.0.1:{port}/v1")
            yield
        finally:
            server.terminate()


def await_health(server, url, log):
    give_up_at = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < give_up_at:
        with suppress(OSError), urllib.request.urlopen(url, timeout=5):
            return
        time.sleep(0.5)
    pytest.fail(f"llama-server did not start:{os.linesep}{log.read_text()[-2000:]}")


def paid(preview):
    (payment,) = preview.payments
    return str(payment.amount), payment.to.name


async def test_the_fall_back_reads_a_request_rightly_or_not_at_all(wallet):
    accepted = 0
    for text, wanted in REQUESTS.items():
        try:
            plan = await wallet.plan(text)
        except ValetkeyError as error:
            refusal = error
        else:
            assert paid(plan.preview) == wanted
            accepted, refusal = accepted + 1, None
        print(f"{text}: {refusal or wanted}")
        assert refusal is None or refusal.code is not Code.MODEL_ERROR
    assert accepted


async def test_chat_pays_what_was_asked_or_nothing(wallet):
    chat, confirmed = Chat(wallet), 0
    for text, wanted in REQUESTS.items():
        await chat.history.clear()
        ended = await last(chat, text)
        print(f"{text}: {paid(ended.preview) if ended.type == 'card' else ended}")
        if ended.type == "card":
            assert paid(ended.preview) == wanted
            assert (await chat.confirm(ended.card_id)).run.status == "done"
            confirmed += 1
    assert len(await runs(wallet)) == confirmed > 0


async def test_chat_looks_things_up(wallet):
    events = await said(Chat(wallet), "am I poor?")
    pieces = [event.text for event in events if event.type == "text"]
    print([event for event in events if event.type != "text"], "".join(pieces))
    assert "get_balances" in [event.name for event in events if event.type == "tool"]
    assert await runs(wallet) == ()


async def test_text_comes_in_pieces(wallet):
    async with ModelChoice.configured(wallet.home.option).connect() as connection:
        conversation = connection.converse("Answer in one sentence.", [Turn("user", "What is a wallet?")], [])
        pieces = [piece async for piece in conversation.reply()]
    print("".join(pieces))
    assert len(pieces) > 1
