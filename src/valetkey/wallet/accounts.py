"""The account itself: setting it up, joining it, its balances and denylist, and closing it."""

import asyncio
import time
from collections.abc import Callable, Sequence
from secrets import token_bytes

from valetkey.abilities.protocols.venue import Position
from valetkey.abilities.registry import ability_for
from valetkey.chains import chain_class
from valetkey.core.amounts import ALL, round_up
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import Action, IntentSpec
from valetkey.core.networks import Network
from valetkey.core.previews import Payee
from valetkey.core.runs import Run
from valetkey.core.settings import KeyEntry, Settings
from valetkey.core.text import parse_name
from valetkey.core.tokens import Amount, Token
from valetkey.engine.drafts import Job
from valetkey.keys import phrase as phrases
from valetkey.keys.vault import check_new_passphrase
from valetkey.wallet.base import read_passphrase
from valetkey.wallet.paying import Confirm
from valetkey.wallet.positions import Positions
from valetkey.wallet.reports import AccountInfo, Balance, Balances, Closed, Joined

_LOCAL_GAS_BUDGETS = 10
_FUNDS_POLL_SECONDS = 2


class Accounts(Positions):
    async def init(
        self,
        *,
        show_phrase: Callable[[str], None] | None = None,
        phrase: str | None = None,
        adopt: bool = False,
        on_unfunded: Callable[[AccountInfo], None] | None = None,
        wait: float | None = None,
    ) -> AccountInfo:
        """Sets the account up on the wallet's network, and waits for its first gas. It can be run again.

        A new home's recovery phrase goes to `show_phrase`, once. `phrase` restores an account instead.
        """
        network = self._network()
        if network.local and not self._own_urls(network):
            self._progress("Starting the local chain")
            await asyncio.to_thread(self.home.devnet(network).start)
        await self._register(network, show_phrase, phrase, adopt)
        engine = self._engine(network)
        account, address = engine.link.chain.account, engine.link.chain.address
        started, told = time.monotonic(), False
        while (setup := await account.inspect()).missing_funds:
            if network.local and not told:
                await self.fund(
                    f"{network.fee_token.amount(_LOCAL_GAS_BUDGETS * network.fee_token.units(network.gas_budget))}"
                )
                told = True
                continue
            missing = network.fee_token.amount(round_up(setup.missing_funds))
            info = AccountInfo(
                network=network.name, address=address, ready=False, missing=missing, faucet_help=network.faucet_help
            )
            if on_unfunded and not told:
                on_unfunded(info)
            told = True
            if wait is not None and time.monotonic() - started >= wait:
                return info
            self._progress(f"Waiting for {missing} at {address}")
            await asyncio.sleep(_FUNDS_POLL_SECONDS)
        if not setup.ready:
            await account.set_up(engine.link.chain.credential(await self._unlock(), is_owner=True), self._progress)
        await engine.learn_outside_payments()
        return AccountInfo(network=network.name, address=address, ready=True)

    async def join(self, account: str, key: str) -> Joined:
        """Makes a session key for the owner to grant from another home. Needs no node, and no secret travels."""
        name, network, settings = parse_name(key, "key"), self._network(), self.home.settings()
        address, entry = network.parse_address(account), settings.entry(network.name)
        if self.home.vault.is_owned or settings.had_passkey or entry.account not in (None, address):
            raise ValetkeyError(
                Code.INVALID_INPUT, "This home has an account already.", "Give the agent its own VALETKEY_HOME."
            )
        if (held := entry.keys.get(name)) is None:
            secret = token_bytes(32)
            offline = chain_class(network)(network.replace(rpc_urls=("offline",)), address)
            held = KeyEntry(public_key=offline.credential(secret, is_owner=False).actor.public_key)
            self.home.store_key_secret(held.public_key, secret)
            await self.home.change(
                lambda now: self._with_account(now, network, address).with_key(network.name, name, held)
            )
        command = (
            f'valetkey key grant {name} --public-key {held.public_key} --network {network.name} --cap "100 USDC/24h"'
        )
        return Joined(
            network=network.name, address=address, key=name, public_key=held.public_key, grant_command=command
        )

    async def address(self) -> str:
        return self._address(self._network())

    async def balances(self) -> Balances:
        """Of the tokens that ship or that the owner added, and the positions in protocols. Any other is hidden."""
        positions: dict[str, list[Position]] = {}

        async def on(network: Network) -> list[Balance]:
            engine = self._engine(network)
            await engine.upkeep.finish_open()
            held, positions[network.name] = await asyncio.gather(
                self._holdings(network), self._positions(network, is_for_show=True)
            )
            return [
                Balance(network=network.name, symbol=a.token.symbol, amount=a.amount, token_address=a.token.address)
                for a in held
            ]

        found, unreachable = await self._across(on)
        return Balances(
            accounts={name: self._engines[name, None].link.chain.address for name in found},
            balances=tuple(balance for balances in found.values() for balance in balances),
            positions=tuple(position for name in found for position in positions[name]),
            warnings=tuple(
                f"{token.symbol} on {name} is left out: its contract gives no balance."
                for name, balances in found.items()
                for token in self._engines[name, None].link.network.tokens
                if all(balance.token_address != token.address for balance in balances)
            ),
            unreachable=unreachable,
        )

    async def balance(self, token: str, holder: str | None = None) -> Amount:
        """Of one token, by symbol or address. `holder` is a contact or an address, and by default the account."""
        reader = self._reader(self._engine(self._network()).link)
        found = await reader.token(token)
        return found.amount(await reader.balance(found, holder and (await reader.payee(holder)).address))

    async def fund(self, amount: str) -> Amount:
        """Mints test money, like "1000 USDC", to the account on a local chain."""
        network = self._network()
        number, _, symbol = amount.strip().rpartition(" ")
        if not network.local:
            raise ValetkeyError(Code.NOT_SUPPORTED, f"{network.name} is not a local chain.", network.faucet_help)
        if not number:
            raise ValetkeyError(Code.INVALID_INPUT, 'Give an amount and a token, like "1000 USDC".')
        link = self._engine(network).link
        token = await self._reader(link).token(symbol)
        devnet = self.home.devnet(network, link.chain.network.rpc_urls[0])
        await asyncio.to_thread(devnet.fund, link.chain.address, token, token.units(number))
        return token.amount(token.units(number))

    async def payee(self, who: str) -> Payee:
        """The address that a payment to `who` would go to."""
        reader = self._reader(self._engine(self._network()).link)
        return await reader.recipient(who, reader.native)

    async def denylist(self) -> list[str]:
        return await self._engine(self._network()).link.chain.account.denylist()

    async def set_denied(self, who: str, denied: bool = True, *, confirm: Confirm = None) -> Run:
        """No session key may call or pay an address on the denylist."""
        link = (await self._as_owner(self._network()))[0].link
        payee = await self._reader(link).payee(who)
        summary = f"Put {payee} on the denylist" if denied else f"Take {payee} off the denylist"
        return await self._manage(link, summary, [link.chain.account.set_denied(payee.address, denied)], confirm)

    async def close_account(self, to: str, *, leave_positions: bool = False) -> Closed:
        """Revokes every key, ends all positions, moves all known tokens to `to`, and leaves a plain address.

        It can be run again. While a position cannot end, the account and its gas stay, unless `leave_positions`.
        """
        network = self._network()
        engine, owner = await self._as_owner(network)
        link, payee = engine.link, await self.payee(to)
        if payee.address == link.chain.address:
            raise ValetkeyError(Code.INVALID_INTENT, "That is the account itself.", "Name another address.")

        async def send_all(token: Token) -> Run:
            self._progress(f"Moving the {token.symbol}")
            intent = IntentSpec(action_type=Action.SEND, asset_in=token.address, amount=ALL, recipient=payee.address)
            job = Job(owner, *ability_for(intent, network), intent, again=True)
            return await self._execute(engine, job, self.home.settings(), None, None)

        self._progress("Revoking all keys")
        await self._revoke_all_on(network)
        unwound, positions, failures = await self._unwind(network)
        freed = tuple(dict.fromkeys([*network.tokens, *(position.amount.token for position in positions)]))
        coin, *tokens = await self._holdings(network.replace(tokens=freed))
        sent = [await send_all(amount.token) for amount in tokens if amount.units]
        if (left := tuple(await self._positions(network) if positions else ())) and not leave_positions:
            stuck = f"The keys are revoked and the tokens moved, but not {', '.join(map(str, left))}."
            raise ValetkeyError(
                Code.BUSY,
                " ".join([stuck, *failures]),
                "The account and its gas stay. Close it again later, or add --leave-positions.",
                left_behind=[position.to_json() for position in left],
            )
        self._progress("Undoing the account")
        await link.chain.account.tear_down(link.chain.credential(await self._unlock(), is_owner=True))
        courier = self.home.settings().entry(network.name).courier
        if courier and (secret := self.home.key_secret(courier)):
            returned = await link.chain.account.return_float(link.chain.passkeys.courier(secret))
            coin = coin.with_units(coin.units + returned)
        try:
            sent += [await send_all(coin.token)] if coin.units else []
        except ValetkeyError as error:
            # What an earlier close left can be less than the fee for moving it.
            if error.code is not Code.INSUFFICIENT_BALANCE:
                raise
        moved = tuple(move.amount for run in sent for move in run.moved if move.counterparty == payee.address)
        runs = tuple(run.run_id for run in (*unwound, *sent))
        return Closed(network=network.name, to=payee, moved=moved, runs=runs, left_behind=left)

    async def _holdings(self, network: Network) -> list[Amount]:
        """Leaves out a token whose contract gives no balance: that is no zero, and must not hide the others."""
        chain = self._engine(network).link.chain

        async def read(tokens: Sequence[Token]) -> list[Amount]:
            try:
                found = await chain.balances([(token.address, chain.address) for token in tokens])
            except ValetkeyError as error:
                if error.code is not Code.REVERT:
                    raise
                parts = await asyncio.gather(*(read([token]) for token in tokens if len(tokens) > 1))
                return [amount for part in parts for amount in part]
            return [token.amount(units) for token, units in zip(tokens, found, strict=True)]

        return await read(network.tokens)

    async def _register(
        self, network: Network, show_phrase: Callable[[str], None] | None, phrase: str | None, adopt: bool
    ) -> None:
        vault, new_phrase, passphrase = self.home.vault, None, None
        if vault.has_owner or not self.is_owner:
            secret = await self._unlock()
            if phrase and phrases.owner_secret(phrase) != secret:
                raise ValetkeyError(Code.INVALID_INPUT, "This home has another recovery phrase.", "Use a new home.")
        elif self._account_networks():
            secret = await self._bring_owner_key_back(phrase)
        elif phrase is None and show_phrase is None:
            raise ValetkeyError(Code.INVALID_INPUT, "Give `show_phrase`: the recovery phrase is shown only once.")
        else:
            new_phrase = phrases.new_phrase() if phrase is None else None
            secret = phrases.owner_secret(new_phrase or phrase or "")
            check_new_passphrase(passphrase := read_passphrase(self._passphrase))
        if self.home.settings().entry(network.name).account:
            return
        address = chain_class(network).address_of(network, secret)
        self._with_account(self.home.settings(), network, address)
        try:
            setup = await self._engine(network, address=address).link.chain.account.inspect()
        finally:
            await self._disconnect()
        if setup.foreign and not adopt:
            raise ValetkeyError(
                Code.INVALID_INPUT,
                f"{address} looks like an existing wallet: {setup.foreign}.",
                "Valetkey should have a phrase of its own. To turn this address into the account anyway, add --adopt.",
            )
        if passphrase is not None:
            if new_phrase and show_phrase:
                show_phrase(new_phrase)
            await asyncio.to_thread(vault.store_owner, secret, passphrase)
            self._owner_secret = secret
        await self.home.change(lambda settings: self._with_account(settings, network, address))

    async def _bring_owner_key_back(self, phrase: str | None) -> bytes:
        """To a home that was left with its passkeys alone."""
        settings = self.home.settings()
        if not settings.had_passkey:
            raise ValetkeyError(Code.INVALID_INPUT, "This home has joined another's account.", "Use a new home.")
        if phrase is None:
            hint = "Put the key file back, or run `valetkey init --restore` with the recovery phrase."
            raise ValetkeyError(Code.OWNER_REQUIRED, "This home has no owner key.", hint)
        secret, network = phrases.owner_secret(phrase), self._account_networks()[0]
        if chain_class(network).address_of(network, secret) != settings.entry(network.name).account:
            raise ValetkeyError(Code.INVALID_INPUT, "This home has another recovery phrase.", "Use a new home.")
        await asyncio.to_thread(self.home.vault.store_owner, secret, read_passphrase(self._passphrase))
        self._owner_secret = secret
        return secret

    def _with_account(self, settings: Settings, network: Network, address: str) -> Settings:
        # The journal keeps nonces by chain id.
        for name, other in self.home.networks(settings).items():
            if other.chain_id == network.chain_id and name != network.name and settings.entry(name).account:
                raise ValetkeyError(Code.INVALID_INPUT, f"This home uses chain id {other.chain_id} as {name} already.")
        default = settings.default_network or network.name
        return settings.with_entry(network.name, account=address).replace(default_network=default)
