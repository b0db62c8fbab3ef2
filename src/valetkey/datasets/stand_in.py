"""The real wallet, in a home where every network is the local chain and no secret is stored."""

from collections.abc import Mapping
from pathlib import Path

from valetkey.chains.networks import shipped_networks
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import Action, IntentSpec
from valetkey.core.networks import Network
from valetkey.core.runs import Run
from valetkey.core.settings import Settings
from valetkey.engine.home import Home
from valetkey.engine.link import Identity
from valetkey.engine.orchestrator import Orchestrator
from valetkey.engine.schedules import ticks
from valetkey.engine.schedules.records import Schedule
from valetkey.keys.vault import Vault
from valetkey.language import refuse_secrets
from valetkey.models import ModelChoice, read_with_model
from valetkey.wallet import AsyncWallet

KEY = "eval"


class _MemoryVault(Vault):
    """Keeps a throwaway home out of the OS keyring."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._secrets: dict[str, bytes] = {}

    def seal(self, name: str, secret: bytes) -> None:
        self._secrets[name] = secret

    def unseal(self, name: str) -> bytes | None:
        return self._secrets.get(name)


class _Home(Home):
    def __init__(self, folder: Path, network: Network, model: Mapping[str, str | None]) -> None:
        super().__init__(folder)
        self.vault, self._model = _MemoryVault(folder / "vault"), model
        # The others stay as words, so that a query that names the wrong one is refused as it would be.
        others = {name: other.replace(rpc_urls=()) for name, other in shipped_networks().items()}
        self._all = {**others, network.name: network}

    def networks(self, settings: Settings) -> dict[str, Network]:
        return self._all

    def option(self, name: str) -> str | None:
        return self._model.get(name) if name.startswith("model") else super().option(name)


class StandIn(AsyncWallet):
    """It is the owner until `hand_over`, and then the key."""

    def __init__(
        self, folder: Path, network: Network, rpc_url: str, owner_secret: bytes, model: Mapping[str, str | None]
    ) -> None:
        super().__init__(network=network.name, home=folder, owner=True)
        self.home.close()
        self.home = _Home(folder, network, model)
        self._rpc_url, self._owner_secret = rpc_url, owner_secret

    async def set_up_account(self) -> None:
        link = self._engine(self._network()).link
        await link.chain.account.set_up(link.chain.credential(await self._unlock(), is_owner=True), self._progress)

    async def adopt(self, account: str, contacts: Mapping[str, str]) -> None:
        name = self._network().name
        await self.home.change(lambda now: now.with_entry(name, account=account).replace(default_network=name))
        for contact, address in contacts.items():
            await self.add_contact(contact, address)

    def hand_over(self) -> None:
        self.key, self.is_owner = KEY, False

    async def read_by_model(self, text: str) -> IntentSpec:
        """With the checks that a fall-back reading gets, and no parser."""
        refuse_secrets(text)
        model = ModelChoice.configured(self.home.option)
        assert model
        unread = ValetkeyError(Code.INVALID_INTENT, "The model gave no reading, or may not read such a request.")
        return await read_with_model(model, text, self._words(self.home.settings()), unread)

    async def carry_out(self, intent: IntentSpec) -> Run:
        """Standing allowances are the owner's to change, so the owner does that, under the key's policies."""
        self.is_owner = any(step.action_type in (Action.APPROVE, Action.REVOKE) for step in (intent, *intent.steps))
        return await self.execute(intent)

    async def fire(self, schedule: Schedule) -> None:
        """Sends its first tick now."""
        await ticks.fire(
            self.home, lambda name: self._engine(self._network(name)), schedule.schedule_id, schedule.due_at or 0
        )

    def _own_urls(self, network: Network) -> tuple[str, ...]:
        return (self._rpc_url,)

    async def _as_caller(
        self, network: Network, settings: Settings, rpc_url: str | None = None
    ) -> tuple[Orchestrator, Identity]:
        engine, identity = await super()._as_caller(network, settings)
        if self.key and self.is_owner:
            return engine, Identity(identity.signer, KEY, settings.entry(network.name).keys[KEY].delegation)
        return engine, identity
