"""From no wallet to a revoked key, with nothing but taps. Balances are checked on the chain."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.app import caddy
from tests.app.phone import AXE, NO_KEYRING, Phone, empty_home, link_in
from tests.cli.binary import PROGRAM, environment, valetkey
from tests.server.serving import serving
from valetkey import Wallet
from valetkey.chains.networks import shipped_networks
from valetkey.devnet import open_devnet
from valetkey.testing import PASSPHRASE

ALICE = {"local": "0x4B20993Bc481177ec7E8f571ceCaE8A9e22C02db", "local-starknet": "0x00" + "a11ce" * 12 + "a1"}
SERIOUS_FAULTS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter(({impact}) => ["serious", "critical"].includes(impact))
    .map(({id, nodes}) => `${id}: ${nodes.map(({html, failureSummary}) => html + failureSummary)}`)"""


def check_with_axe(phone, name):
    if not phone.page.evaluate("'axe' in window"):
        phone.page.evaluate(AXE.read_text())
    phone.faults += [f"{name}: {fault}" for fault in phone.page.evaluate(SERIOUS_FAULTS)]
    assert phone.page.evaluate("document.documentElement.scrollWidth") <= 390, name


def usdc_of(holder, home, network):
    def read():
        with Wallet.open(home=home, network=network) as wallet:
            return wallet.balance("USDC", holder).amount

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(read).result()


@pytest.mark.parametrize(
    ("network", "title", "scheme"), [("local", "Local EVM", "light"), ("local-starknet", "Local Starknet", "dark")]
)
def test_the_whole_story(browser, tmp_path, network, title, scheme):
    alice = ALICE[network]
    with empty_home(tmp_path, network) as home, serving(home, **NO_KEYRING) as server:
        phone = Phone(browser, check_with_axe, color_scheme=scheme)
        phrase = phone.onboard(link_in(server.log), title)
        assert len(phrase) == 12
        assert " ".join(phrase) not in server.log.read_text()
        (home / "vault/owner.json").rename(tmp_path / "owner.json")
        phone.add_contact("alice", alice)

        phone.go("Chat")
        phone.say("send 2 USDC to alice")
        card = phone.page.get_by_role("article")
        for text in ("−2 USDC", alice, "Fee, at most", "assistant", "98 of 100 USDC"):
            expect(card).to_contain_text(text)
        phone.at("card")
        assert usdc_of(alice, home, network) == "0"
        phone.tap("Execute")
        phone.sees("Sent 2 USDC")
        assert usdc_of(alice, home, network) == "2"

        phone.say("send 2000 USDC to alice")
        expect(card).to_contain_text("has 98 USDC left")
        phone.at("denial")
        phone.tap("Adjust limit")
        phone.fill("Cap in USDC", "2500")
        phone.tap("Review")
        phone.confirm("2,500 USDC per 24 hours", at="review of an adjustment")
        phone.tap("Execute")
        phone.sees("Sent 2,000 USDC")

        phone.say("send 600 USDC to alice")
        phone.tap("Approve once")
        phone.confirm("Pays, outside any key’s limits", "600 USDC", alice, at="review of a payment")
        phone.sees("Sent 600 USDC")
        assert usdc_of(alice, home, network) == "2602"

        for screen, text in (("Home", "2,398"), ("Policies", "498 USDC left"), ("Settings", "1 contact")):
            phone.go(screen)
            phone.sees(text)
            expect(phone.button("Revoke all")).to_be_in_viewport()
            phone.at(screen)
        phone.go("Activity")
        phone.sees("−2,000 USDC")
        phone.at("activity")
        phone.tap("To alice")
        phone.page.get_by_text("Audit log").click()
        phone.sees("Sign tx done")
        phone.at("run")
        phone.tap("Close")

        phone.go("Chat")
        phone.sees("Sent 600 USDC")
        phone.tap("Revoke all")
        phone.confirm("Every key stops working", title, at="review of a revoke")
        phone.say("send 1 USDC to alice")
        phone.sees(re.compile("revoked"))
        expect(phone.button("Execute")).to_have_count(0)
        assert usdc_of(alice, home, network) == "2602"

        assert phone.faults == []
        assert {re.match(r"\w+://[^/]+", url)[0] for url in phone.urls} == {
            server.url.replace("127.0.0.1", "localhost")
        }
        phone.context.close()


def test_on_a_test_network_it_waits_for_the_deposit(browser, tmp_path):
    """A local node with Base Sepolia's chain id stands in for that network."""
    node = open_devnet(shipped_networks()["local"].replace(chain_id=84532), tmp_path / "node")
    with ExitStack() as stack:
        stack.callback(node.stop)
        node.start()
        server = stack.enter_context(serving(tmp_path / "home", VALETKEY_RPC_URL=node.rpc_url, **NO_KEYRING))
        phone = Phone(browser, check_with_axe)
        stack.callback(phone.context.close)
        phone.create_wallet(link_in(server.log), "Base Sepolia")
        expect(phone.button("Waiting for your deposit")).to_be_disabled()
        expect(phone.page.get_by_role("link", name="faucet.circle.com")).to_be_visible()
        phone.at("waiting")
        node.contracts.rpc("anvil_setBalance", phone.page.get_by_text(re.compile("^0x")).inner_text(), hex(10**18))
        phone.sees("Received")
        phone.tap("Continue", "Create passkey", "Not now")
        phone.sees("No active keys")
        assert phone.faults == []


def test_a_wallet_from_the_terminal_is_paired_and_revoked_on_both_networks(browser, tmp_path):
    (tmp_path / "passphrase").write_text(PASSPHRASE)
    with ExitStack() as stack:
        for network in ALICE:
            home = stack.enter_context(empty_home(tmp_path, network))
            variables = {"VALETKEY_HOME": home, "VALETKEY_PASSPHRASE_FILE": tmp_path / "passphrase", **NO_KEYRING}
            for command in (["init"], ["key", "grant", "bot", "--cap", "5 USDC/24h", "--yes"]):
                assert valetkey(*command, "--network", network, "--json", **variables).data
        server = stack.enter_context(serving(home, **NO_KEYRING))
        phone = Phone(browser, check_with_axe)
        stack.callback(phone.context.close)
        phone.page.goto(server.url)
        phone.sees("Pair this device")
        phone.at("unpaired")

        file = stack.enter_context((log := tmp_path / "pairing.log").open("w"))
        command = [PROGRAM, "passkey", "add", "--yes"]
        adding = stack.enter_context(subprocess.Popen(command, env=environment(**variables), stdout=file, stderr=file))
        stack.callback(adding.kill)
        phone.page.goto(link_in(log))
        phone.tap("Create passkey")
        assert adding.wait() == 0, log.read_text()
        expect(phone.page.get_by_text("5 USDC left")).to_have_count(2)

        phone.tap("Revoke all", "Revoke with passkey")
        phone.confirm("It is not finished")
        phone.sees("No active keys")
        assert valetkey("key", "list", "--json", **variables).data["keys"] == []
        assert phone.faults == []


def test_through_a_tls_proxy_with_an_interrupted_onboarding(browser, tmp_path):
    origin = caddy.free_origin()
    with (
        empty_home(tmp_path, "local") as home,
        serving(home, "--public-url", origin, **NO_KEYRING) as server,
        caddy.proxy(tmp_path, origin, server.url),
    ):
        phone = Phone(browser)
        link = link_in(server.log)
        assert link.startswith(origin)
        phone.create_wallet(link, "Local EVM")
        phone.context.clear_cookies()
        phone.page.reload()
        phone.fill("Passphrase", "not the passphrase")
        phone.tap("Continue")
        expect(phone.page.get_by_role("alert")).to_contain_text("passphrase")
        phone.fill("Passphrase", PASSPHRASE)
        phone.tap("Continue")
        phone.finish_onboarding("Local EVM")

        phone.go("Settings")
        phone.tap("Sign out", "Sign in with passkey")
        phone.go("Chat")
        phone.say(f"send 2 USDC to {ALICE['local']}")
        phone.tap("Execute")
        phone.sees("Sent 2 USDC")
        phone.tap("Revoke all")
        phone.confirm("Every key stops working")
        phone.go("Home")
        phone.sees("No active keys")

        [cookie] = phone.context.cookies()
        assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Strict")
        assert phone.faults == []
        phone.context.close()
