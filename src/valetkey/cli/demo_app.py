"""The app on the demo's wallet. Its money is not real, so whoever opens the link is paired with no question."""

import asyncio
import webbrowser
from contextlib import suppress

from valetkey import AsyncWallet, Wallet
from valetkey.cli.layout import BLANK, COMMAND, FAINT, done, failed, line
from valetkey.cli.output import say
from valetkey.cli.prompts import has_terminal
from valetkey.core.errors import ValetkeyError
from valetkey.server.config import Config
from valetkey.server.running import run_server
from valetkey.wallet.pairing import Pairing

_REQUESTS_A_SECOND = 1000


async def serve_demo(owner: Wallet, home: str, port: int) -> None:
    config = Config.read("127.0.0.1", port, None, (), (), _REQUESTS_A_SECOND)
    async with AsyncWallet.open(home=home) as wallet:
        pairing = asyncio.create_task(_pair(owner, Pairing(wallet.home.vault)))
        try:
            await run_server(wallet, config, lambda text: say(line(text, FAINT)), lambda *_: None)
        finally:
            pairing.cancel()
            with suppress(asyncio.CancelledError):
                await pairing


async def _pair(owner: Wallet, pairing: Pairing) -> None:
    while (origin := pairing.origin) is None:
        await asyncio.sleep(0.05)
    may_open = has_terminal()
    while True:
        link, invitation = pairing.invite(origin)
        say(BLANK + line("Open this link, and add a passkey. Ctrl-C ends the demo.") + line(link, COMMAND))
        if may_open:
            may_open = False
            await asyncio.to_thread(webbrowser.open, link)
        try:
            await asyncio.to_thread(owner.add_passkey, await pairing.candidate_of(invitation))
        except ValetkeyError as error:
            say(failed(error.message))
        else:
            pairing.end(invitation.digest)
            return say(done('The passkey is paired. In the chat, try "send 2 USDC to alice", and then 2000.'))
