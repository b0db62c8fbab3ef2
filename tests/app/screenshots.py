"""`python -m tests.app.screenshots` regenerates docs/images and the app's icons, from a real wallet on a local chain.

With a folder as its argument, it saves every screen there instead, light and dark.
"""

import sys
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import expect

from tests.app.phone import NO_KEYRING, Phone, chromium, empty_home, link_in
from tests.server.serving import serving
from valetkey.server.static import SOURCES

IMAGES = Path(__file__).parents[2] / "docs/images"
FOR_THE_README = {"home": "light", "chat-card": "dark", "chat-denied": "light", "review-adjust": "dark"}
ALICE, BOB = "0x4b20993bc481177ec7e8f571cecae8a9e22c02db", "0x78731d3ca6b7e34ac0f824c42a7cc18a495cabab"


def tour(phone, link):
    phone.onboard(link, "Local EVM")
    phone.at("home-new")
    phone.add_contact("alice", ALICE)
    phone.add_contact("bob", BOB)
    phone.go("Activity")
    phone.go("Chat")
    phone.sees("What would you like to do?")
    phone.at("chat-empty")
    phone.say("send 24.5 USDC to bob")
    phone.tap("Execute")
    phone.sees("Sent 24.5 USDC")
    phone.say("send 2 USDC to alice")
    phone.sees("Leaves your account")
    phone.at("chat-card")
    phone.tap("Narrow scope")
    phone.at("scope")
    phone.tap("Close", "Execute")
    phone.sees("Sent 2 USDC")
    phone.say("send 2000 USDC to alice")
    phone.sees("Approve once")
    phone.at("chat-denied")
    phone.tap("Approve once")
    phone.sees("Pays, outside")
    phone.at("review-approve")
    phone.tap("Close")
    phone.say("send 5 USDC to alice every Friday at 9am")
    phone.tap("Execute")
    phone.say("how much can I still spend?")
    expect(phone.page.get_by_label("Working")).to_have_count(0)
    phone.at("chat")
    _other_screens(phone)


def _other_screens(phone):
    phone.go("Policies")
    phone.sees("assistant · next")
    phone.at("policies")
    phone.tap("assistant")
    phone.at("key")
    phone.tap("Adjust limits")
    phone.fill("Cap in USDC", "250")
    phone.at("adjust")
    phone.tap("Review")
    phone.confirm(at="review-adjust")
    phone.tap("Close")
    phone.go("Activity")
    phone.sees("Needs approval")
    phone.at("activity")
    phone.tap("To bob")
    phone.at("run")
    phone.tap("Close")
    phone.go("Settings")
    phone.at("settings")
    for name in ("Network", "RPC endpoints", "Tokens", "Model", "Passkeys", "Alerts"):
        phone.tap(name)
        phone.at(name.lower().replace(" ", "-") + "-settings")
        phone.tap("Close")
    phone.go("Home")
    phone.sees("Waiting for you")
    phone.at("home")
    with _as_desktop(phone):
        phone.at("desktop")
    phone.tap("Revoke all")
    phone.sees("Every key stops working")
    phone.at("review-revoke")
    phone.tap("Close")
    phone.context.set_offline(True)
    phone.sees("You are offline")
    phone.at("offline")
    phone.context.set_offline(False)
    _trading(phone)
    phone.go("Settings")
    phone.tap("Sign out")
    phone.sees("Sign in with passkey")
    phone.at("sign-in")


def _trading(phone):
    phone.go("Policies")
    phone.tap("New key")
    phone.fill("Name", "trader")
    phone.tap("Only these", "alice")
    phone.page.get_by_text("More limits").click()
    phone.tap("Uniswap", "Aave")
    phone.at("new-key")
    phone.tap("Review")
    phone.confirm(at="review-protocols")
    phone.go("Chat")
    phone.page.get_by_label("Key", exact=True).select_option("trader on Local EVM")
    phone.say("swap 20 USDC for DAI")
    phone.sees("Arrives")
    phone.at("chat-swap")
    with _as_desktop(phone):
        phone.at("desktop-chat")


@contextmanager
def _as_desktop(phone):
    size = phone.page.viewport_size
    phone.page.set_viewport_size({"width": 1280, "height": 800})
    yield
    phone.page.set_viewport_size(size)


def picture(phone, scheme):
    phone.page.emulate_media(color_scheme=scheme)
    expect(phone.page.get_by_label("Loading")).to_have_count(0)
    return Image.open(BytesIO(phone.page.screenshot(style=".toast { display: none }")))


def icons(browser):
    for size in (192, 512):
        page = browser.new_page(viewport={"width": size, "height": size})
        page.goto((SOURCES / "public/icon.svg").as_uri())
        Image.open(BytesIO(page.screenshot())).quantize().save(SOURCES / f"public/icon-{size}.png", optimize=True)


def main(folder=None):
    def save(phone, name):
        if folder:
            for scheme in ("dark", "light"):
                picture(phone, scheme).save(Path(folder) / f"{name}-{scheme}.png", compress_level=1)
        elif name in FOR_THE_README:
            picture(phone, FOR_THE_README[name]).save(IMAGES / f"{name}.webp", quality=85)

    with (
        TemporaryDirectory() as scratch,
        empty_home(Path(scratch), "local") as home,
        chromium("--font-render-hinting=none") as browser,
    ):
        if not folder:
            icons(browser)
        with serving(home, **NO_KEYRING) as server:
            # The style that hides toasts is inline.
            tour(Phone(browser, save, device_scale_factor=1 if folder else 2, bypass_csp=True), link_in(server.log))


if __name__ == "__main__":
    main(*sys.argv[1:])
