"""A paired phone on a ready wallet: what it refuses to sign, and the screens that the story leaves out."""

import gzip
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.agent.scripted import ScriptedModel, prepare
from tests.agent.scripted import call as tool_call
from tests.app.phone import NO_KEYRING, Phone, empty_home, link_in
from tests.server.serving import serving
from valetkey import Wallet
from valetkey.core.addresses import keccak

ALICE = "0x4B20993Bc481177ec7E8f571ceCaE8A9e22C02db"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def ready(browser, tmp_path_factory):
    with ExitStack() as stack:
        home = stack.enter_context(empty_home(tmp_path_factory.mktemp("app"), "local"))
        server = stack.enter_context(serving(home, **NO_KEYRING))
        phone = Phone(browser)
        stack.callback(phone.context.close)
        phone.onboard(link_in(server.log), "Local EVM")
        phone.add_contact("alice", ALICE)
        yield SimpleNamespace(phone=phone, home=home, url=phone.page.url.partition("#")[0])


@pytest.fixture
def phone(ready):
    ready.phone.page.goto(ready.url)
    ready.phone.sees("USDC left")
    yield ready.phone
    ready.phone.page.unroute_all(behavior="ignoreErrors")
    assert ready.phone.faults == []


def as_agent(ready, work):
    def run():
        with Wallet.open("assistant", home=ready.home) as wallet:
            return work(wallet)

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(run).result()


def change_orders(phone, change):
    """Stands for a server that answers wrongly."""

    def answer(route):
        envelope = route.fetch().json()
        change(envelope["data"])
        route.fulfill(json=envelope)

    phone.page.route("**/app/api/actions", answer)


def with_body(body):
    def change(data):
        data["order"] |= {"header": data["order"]["header"][:-64] + keccak(body).hex(), "body": "0x" + body.hex()}

    return change


def call(signature, *words):
    return keccak(signature.encode())[:4] + b"".join(word.to_bytes(32) for word in words)


def as_starknet(*calldata):
    """An account at 0xacc, and a batch whose first call is its label."""
    header = [int.from_bytes(b"valetkey.order.1"), 1, 0xACC, 0, 1, 1, 1, 1]
    felts = [2, 0xACC, "label", 3, 2**40, 0, 0, *calldata]
    body = [int.from_bytes(keccak(felt.encode())) % 2**250 if isinstance(felt, str) else felt for felt in felts]
    parts = {name: "0x" + call("", *words)[4:].hex() for name, words in (("header", header), ("body", body))}
    return lambda data: data["order"].update(format="starknet", **parts)


WRONG_ORDERS = {
    "other than what you asked for": with_body(call("pay(address,address,uint256,bytes12)", 0, int(ALICE, 16), 1, 0)),
    "not what was sent to be shown": lambda data: data["order"].update(body="0x" + call("reset()").hex()),
    "the account's reset, which this app never signs": with_body(call("reset()")),
    "a function that the account does not have": with_body(call("drain()")),
    "not in the standard encoding": with_body(call("revokeAll()", 7)),
    "malformed": with_body(call("revoke(address)")),
    "a format that this app does not know": lambda data: data["order"].update(format="other"),
    "more than the page can account for": as_starknet(0xACC, "revoke_all", 1, 7),
    "on another contract than the account": as_starknet(0xBAD, "revoke_all", 0),
    "which this app does not know": as_starknet(0xACC, "upgrade", 1, 7),
    "cut short": as_starknet(0xACC, "revoke_all", 5),
}


def test_what_cannot_be_decoded_is_never_signed(phone):
    signatures = phone.signatures
    for reason, change in WRONG_ORDERS.items():
        change_orders(phone, change)
        phone.tap("Revoke all")
        expect(phone.review).to_contain_text(reason)
        expect(phone.review.get_by_role("button", name="with passkey")).to_have_count(0)
        phone.tap("Back")
    assert phone.signatures == signatures


def test_the_servers_words_and_challenge_count_for_nothing(phone):
    def mislead(data):
        data["preview"]["summary"] = "A harmless change"
        data["options"]["challenge"] = "A" * 43

    change_orders(phone, mislead)
    phone.go("Policies")
    phone.tap("Block")
    phone.fill("Address or contact", blocked := "0x" + "1" * 40)
    phone.tap("Review")
    expect(phone.review).to_contain_text(blocked)
    expect(phone.review).not_to_contain_text("harmless")
    phone.confirm("No key may pay or call")
    phone.tap("Unblock")
    phone.confirm("may again", blocked)
    phone.sees("Nobody is blocked")


def test_an_unverified_user_changes_nothing(phone):
    phone.set_verified(False)
    try:
        phone.tap("Revoke all", "Revoke with passkey")
        phone.sees("The passkey was not used")
    finally:
        phone.set_verified(True)
    phone.page.reload()
    phone.sees("USDC left")


def test_activity_is_live_and_its_text_stays_text(phone, ready):
    phone.go("Activity")
    phone.sees("Today")
    as_agent(ready, lambda wallet: wallet.execute("send 1.000001 USDC to alice", memo=MARKUP))
    phone.page.get_by_text("−1.000001 USDC").click()
    phone.sees(MARKUP)
    expect(phone.page.locator("dialog img")).to_have_count(0)


def test_a_card_can_be_narrowed_or_rejected(phone, ready):
    before = as_agent(ready, lambda wallet: wallet.balance("USDC", ALICE))
    phone.go("Chat")
    phone.say("send 3 USDC to alice")
    for most, answer in (("4", "can only be narrowed"), ("1", "outside what was approved")):
        phone.page.get_by_role("button", name=re.compile("scope", re.IGNORECASE)).click()
        phone.fill("Most USDC", most)
        phone.tap("Use this scope", "Execute")
        phone.sees(answer)
    phone.say("send 3 USDC to alice")
    phone.page.get_by_role("article").get_by_role("button", name="Reject").click()
    phone.sees("Nothing was sent")
    assert as_agent(ready, lambda wallet: wallet.balance("USDC", ALICE)) == before


def test_a_key_for_protocols_and_a_swap_that_the_owner_approves(phone):
    phone.go("Policies")
    phone.tap("New key")
    phone.fill("Name", "trader")
    phone.fill("Cap in USDC", "5")
    phone.tap("Only these", "alice")
    phone.page.get_by_text("More limits").click()
    phone.tap("Uniswap", "Aave", "Vault", "Lido", "Review")
    expect(phone.review).to_contain_text("exactInput")
    expect(phone.review).not_to_contain_text(re.compile("does not know|unknown|proceeds of"))
    phone.confirm("May pay only", ALICE, "trade its cap away", "Uniswap", "supply", "redeem")

    phone.go("Chat")
    phone.page.get_by_label("Key", exact=True).select_option("trader on Local EVM")
    phone.say("swap 20 USDC for DAI")
    phone.tap("Approve once")
    phone.confirm("Sells20 USDC", "Gets at least", "Your account")
    phone.go("Home")
    phone.sees("DAI")
    phone.tap("trader")
    phone.sees("Adjust limits")
    phone.tap("Pause", "Resume")
    phone.confirm("trader")
    phone.tap("Revoke")
    phone.confirm("Revokes for good", "trader")
    expect(phone.button("trader")).to_have_count(0)


def test_a_second_device_pairs_by_its_code(phone, browser):
    phone.go("Settings")
    phone.tap("Passkeys")
    with phone.page.expect_response("**/invitation") as invited:
        phone.tap("Pair another device")
    tablet = Phone(browser)
    tablet.page.goto(invited.value.json()["data"]["link"])
    tablet.fill("Name of this device", "tablet")
    tablet.tap("Create passkey")
    code = tablet.page.get_by_text(re.compile(r"^\d{4} \d{4}$")).inner_text()
    assert "pair=" not in tablet.page.url
    phone.tap("Review “tablet”")
    phone.confirm(code)
    tablet.sees("Ask Valetkey")

    phone.tap("Remove tablet")
    phone.confirm("Loses the owner’s authority", "tablet")
    tablet.sees("Sign in with passkey")
    tablet.context.close()


def test_a_model_talks_and_proposes_and_only_the_passkey_grants(phone):
    with ScriptedModel() as model:
        phone.go("Settings")
        phone.tap("Model", "OpenAI")
        phone.fill("Model’s name", "small")
        phone.fill("API key", "not-a-real-key-1234")
        phone.fill("Server URL", "nowhere")
        phone.tap("Review")
        phone.sees("not an http:// or https:// URL")
        phone.tap("Back")
        phone.fill("Server URL", f"{model.url}/v1")
        phone.tap("Review")
        phone.confirm("openai:small", "Ends in 1234")

        phone.go("Chat")
        model.will(f"Paid! {MARKUP}")
        phone.say("tell me a story")
        expect(phone.page.get_by_text(MARKUP)).to_contain_text("The model says")
        expect(phone.page.get_by_role("log").locator("img")).to_have_count(0)
        model.will(prepare("propose_grant"), tool_call("propose_grant", name="shopper", caps=["20 USDC/24h"]), "Done")
        phone.say("make a key shopper with 20 USDC a day")
        phone.tap("Review")
        phone.confirm("shopper may spend at most", "20 USDC per 24 hours")

        phone.go("Settings")
        phone.tap("Model", "None", "Review")
        phone.confirm()
        phone.sees("built-in phrases only")


def test_alerts_and_the_export(phone):
    phone.go("Settings")
    with socket.create_server(("127.0.0.1", 0)) as hook:
        phone.tap("Alerts")
        phone.fill("Send alerts to", url := f"http://127.0.0.1:{hook.getsockname()[1]}/hook")
        phone.tap("Add destination")
        phone.confirm(url)
        phone.sees("signing secret")
        phone.tap("Remove")
        phone.confirm()
        phone.sees("Alerts are off")
        phone.tap("Close")
    with phone.page.expect_download() as download:
        phone.tap("Export logs")
    assert "step_success" in json.dumps(json.loads(download.value.path().read_text()))


def test_it_opens_offline(phone):
    phone.page.evaluate("navigator.serviceWorker.ready.then(() => null)")
    phone.context.set_offline(True)
    try:
        phone.sees("You are offline")
        phone.sees("USDC left")
        phone.page.reload()
        phone.sees("Try again")
    finally:
        phone.context.set_offline(False)
    phone.sees("USDC left")


def test_the_first_load_is_small(phone, ready, browser):
    """All that a browser with an empty cache fetches for Home, the font included."""
    fresh = Phone(browser, service_workers="block")
    fresh.context.add_cookies(phone.context.cookies())
    files = []
    fresh.page.on("response", lambda response: "/api/" in response.url or files.append(response))
    fresh.page.goto(ready.url)
    fresh.sees("USDC left")
    fresh.page.evaluate("document.fonts.ready.then(() => null)")
    sizes = {response.url: len(gzip.compress(response.body())) for response in files}
    fresh.context.close()
    print(sum(sizes.values()), "bytes")
    assert {".js", ".css", ".woff2"} <= {url[url.rfind(".") :] for url in sizes}
    assert sum(sizes.values()) < 150_000
