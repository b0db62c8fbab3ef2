"""Real Chromium at a phone's size, with a virtual authenticator, and the taps that tests and screenshots share."""

import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from valetkey import ValetkeyError
from valetkey.chains.networks import shipped_networks
from valetkey.core.errors import Code
from valetkey.devnet import open_devnet
from valetkey.server import bundle
from valetkey.server.static import SOURCES
from valetkey.testing import PASSPHRASE

AXE = SOURCES / "node_modules/axe-core/axe.min.js"
NO_KEYRING = {"PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring"}
PATIENCE_MS = 60_000
_QUIET = [
    "--no-proxy-server",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_AUTHENTICATOR = {
    "protocol": "ctap2",
    "transport": "internal",
    "hasResidentKey": True,
    "hasUserVerification": True,
    "isUserVerified": True,
}
expect.set_options(timeout=PATIENCE_MS)


def chromium_path():
    if path := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None):
        return path
    hint = "Install it with `sudo apt-get install chromium`."
    raise ValetkeyError(Code.TOOL_ERROR, "The app's tests need Chromium on PATH.", hint, missing_program="chromium")


def install_chromium():
    try:
        chromium_path()
    except ValetkeyError:
        if not (shutil.which("apt-get") and os.geteuid() == 0):
            raise
        environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        for command in (["update"], ["install", "--yes", "--no-install-recommends", "chromium"]):
            subprocess.run(["apt-get", "-qq", *command], env=environment, check=True)


def build_app():
    if not AXE.is_file():
        bundle.npm(SOURCES, "ci")
    bundle.build(SOURCES)


@contextmanager
def chromium(*flags):
    path = chromium_path()
    build_app()
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=[*_QUIET, *flags]) as it,
    ):
        yield it


@contextmanager
def empty_home(folder, network):
    """With no wallet and no chain. The app starts the local chain, and this stops it."""
    try:
        yield folder / "home"
    finally:
        open_devnet(shipped_networks()[network], folder / "home" / "devnet" / network).stop()


def link_in(log):
    """The last pairing link in a file that a process is writing."""
    give_up_at = time.monotonic() + PATIENCE_MS / 1000
    while not (links := re.findall(r"\S+#pair=\S+(?=\s)", log.read_text())):
        assert time.monotonic() < give_up_at, log.read_text()
        time.sleep(0.1)
    return links[-1]


class Phone:
    """`at(name)` is called with each screen that the shared steps pass."""

    def __init__(self, browser, at=lambda phone, name: None, **options):
        phone = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
        self.context = browser.new_context(**{**phone, "reduced_motion": "reduce", **options})
        self.context.set_default_timeout(PATIENCE_MS)
        self.page = self.context.new_page()
        self.at = lambda name: at(self, name)
        self.faults, self.urls = [], []
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", self._note)
        self.page.on("request", lambda request: self.urls.append(request.url))
        self.devtools = self.context.new_cdp_session(self.page)
        self.devtools.send("WebAuthn.enable")
        self._authenticator = self.devtools.send("WebAuthn.addVirtualAuthenticator", {"options": _AUTHENTICATOR})

    def _note(self, message):
        # The browser logs each refusal of the API, and the tests provoke many.
        if message.type == "error" and "Failed to load resource" not in message.text:
            self.faults.append(message.text)

    @property
    def signatures(self):
        found = self.devtools.send("WebAuthn.getCredentials", self._authenticator)["credentials"]
        return sum(credential["signCount"] for credential in found)

    def set_verified(self, is_verified):
        self.devtools.send("WebAuthn.setUserVerified", {**self._authenticator, "isUserVerified": is_verified})

    @property
    def review(self):
        return self.page.locator("dialog.review")

    def button(self, name):
        """In the topmost sheet, if one is open."""
        sheets = self.page.locator("dialog[open]")
        named = re.compile(rf"^{re.escape(name)}(\W|$)")
        return (sheets.last if sheets.count() else self.page).get_by_role("button", name=named).last

    def tap(self, *names):
        for name in names:
            self.button(name).click()

    def fill(self, label, text):
        self.page.get_by_label(label, exact=True).fill(text)

    def sees(self, text):
        expect(self.page.get_by_text(text).last).to_be_visible()

    def go(self, screen):
        self.page.get_by_role("navigation").get_by_role("link", name=screen).click()
        expect(self.page.get_by_role("heading", level=1)).to_have_text(screen)

    def confirm(self, *decoded, at=None):
        button = self.review.get_by_role("button", name="with passkey")
        expect(button).to_be_enabled()
        for text in decoded:
            expect(self.review).to_contain_text(text)
        if at:
            self.at(at)
        button.click()
        expect(self.review).to_have_count(0)

    def say(self, text):
        self.fill("Message", text)
        self.tap("Send message")

    def onboard(self, link, network_title):
        phrase = self.create_wallet(link, network_title)
        self.finish_onboarding(network_title)
        return phrase

    def create_wallet(self, link, network_title):
        """Gives the recovery phrase."""
        self.page.goto(link)
        self.sees("Starknet Sepolia")
        self.at("network")
        self.tap("Local" if network_title.startswith("Local") else "Test")
        self.page.get_by_role("radio", name=network_title).check()
        self.tap("Continue")
        self.fill("Passphrase", PASSPHRASE)
        self.fill("Repeat it", PASSPHRASE)
        self.at("passphrase")
        self.tap("Create wallet")
        self.page.get_by_role("checkbox").check()
        phrase = self.page.get_by_role("listitem").all_inner_texts()
        self.at("phrase")
        self.tap("Continue")
        self.sees("Fund your account")
        return phrase

    def finish_onboarding(self, network_title):
        self.tap("Add 5,000 test USDC")
        self.sees(re.compile("Received.*5,000 USDC"))
        self.at("fund")
        self.tap("Continue")
        self.sees("Add a passkey")
        self.at("passkey")
        self.tap("Create passkey")
        expect(self.page.get_by_label("Cap in USDC")).to_be_visible()
        self.at("first-key")
        self.tap("Review")
        self.confirm("assistant may spend at most", "100 USDC per 24 hours", network_title, at="review-grant")
        self.sees("100 USDC left")

    def add_contact(self, name, address):
        self.go("Settings")
        self.tap("Contacts")
        self.fill("Name", name)
        self.fill("Address", address)
        self.tap("Add contact")
        self.confirm(name, address)
        self.at("contacts")
        self.tap("Close")
