"""All that takes a fresh assertion. Each is one of the wallet's own operations."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.options import OPTIONS, option_name
from valetkey.core.record import Record
from valetkey.engine.grants import Terms
from valetkey.wallet import AsyncWallet
from valetkey.wallet.pairing import Pairing, code_of

Result = dict[str, Any]
"""Fields of `ActionState`."""


class _OnNetwork(Record):
    network: str | None = Field(default=None, description="The default network, unless given.")


class _WithTerms(_OnNetwork):
    name: str
    terms: Terms

    @field_validator("terms")
    @classmethod
    def _no_file(cls, terms: Terms) -> Terms:
        if terms.app:
            raise ValueError("`app` names a file, so it is for the command line")
        return terms


class GrantAction(_WithTerms):
    type: Literal["grant"]

    async def perform(self, wallet: AsyncWallet) -> Result:
        return {"key": await wallet.grant(self.name, **dict(self.terms))}


class AdjustAction(_WithTerms):
    type: Literal["adjust"]

    async def perform(self, wallet: AsyncWallet) -> Result:
        return {"key": await wallet.adjust(self.name, **dict(self.terms))}


class ResetAction(_OnNetwork):
    type: Literal["reset"]
    name: str

    async def perform(self, wallet: AsyncWallet) -> Result:
        return {"key": await wallet.reset(self.name)}


class RevokeAction(_OnNetwork):
    type: Literal["revoke"]
    name: str

    async def perform(self, wallet: AsyncWallet) -> Result:
        return {"revocations": {"revoked": [await wallet.revoke(self.name)]}}


class RevokeAllAction(Record):
    type: Literal["revoke_all"]
    network: str | None = Field(default=None, description="Every network, unless given.")

    async def perform(self, wallet: AsyncWallet) -> Result:
        revocations = await wallet.revoke_all()
        if not revocations.revoked:
            raise ValetkeyError(**next(iter(revocations.unreachable.values())))
        return {"revocations": revocations}


class ApproveAction(Record):
    type: Literal["approve"]
    run_id: str

    async def perform(self, wallet: AsyncWallet) -> Result:
        return {"run": await wallet.approve(self.run_id)}


class SetDeniedAction(_OnNetwork):
    type: Literal["set_denied"]
    who: str
    denied: bool

    async def perform(self, wallet: AsyncWallet) -> Result:
        return {"run": await wallet.set_denied(self.who, self.denied)}


class AddPasskeyAction(Record):
    type: Literal["add_passkey"]
    code: str = Field(description="The candidate's, as both screens show it.")

    async def perform(self, wallet: AsyncWallet) -> Result:
        pairing = Pairing(wallet.home.vault)
        invitation = pairing.current()
        if not (
            invitation
            and invitation.candidate
            and "".join(self.code.split()) == code_of(invitation.candidate).replace(" ", "")
        ):
            raise ValetkeyError(Code.NOT_FOUND, "No device waits to be paired with that code.")
        passkeys = await wallet.add_passkey(invitation.candidate)
        pairing.end(invitation.digest)
        return {"passkeys": passkeys}


class RemovePasskeyAction(Record):
    type: Literal["remove_passkey"]
    name: str

    async def perform(self, wallet: AsyncWallet) -> Result:
        return {"passkeys": await wallet.remove_passkey(self.name)}


class ResumeKeyAction(_OnNetwork):
    type: Literal["resume_key"]
    name: str

    async def perform(self, wallet: AsyncWallet) -> None:
        await wallet.resume(self.name)


class AddContactAction(Record):
    type: Literal["add_contact"]
    name: str
    address: str

    async def perform(self, wallet: AsyncWallet) -> None:
        await wallet.add_contact(self.name, self.address)


class RemoveContactAction(Record):
    type: Literal["remove_contact"]
    name: str

    async def perform(self, wallet: AsyncWallet) -> None:
        await wallet.remove_contact(self.name)


class AddTokenAction(_OnNetwork):
    type: Literal["add_token"]
    address: str
    symbol: str | None = None

    async def perform(self, wallet: AsyncWallet) -> None:
        await wallet.add_token(self.address, self.symbol)


class SetRpcUrlsAction(Record):
    type: Literal["set_rpc_urls"]
    network: str
    urls: tuple[str, ...] = Field(max_length=20, description="None at all restores the shipped ones.")

    async def perform(self, wallet: AsyncWallet) -> None:
        await wallet.set_network(self.network, self.urls)


class UseNetworkAction(Record):
    type: Literal["use_network"]
    network: str

    async def perform(self, wallet: AsyncWallet) -> None:
        await wallet.use_network(self.network)


class SetConfigAction(Record):
    type: Literal["set_config"]
    values: dict[str, str] = Field(description="By the names of `/settings`. An empty value restores the default.")

    async def perform(self, wallet: AsyncWallet) -> None:
        # A model's key must not be left paired with the old URL because the new one was mistyped.
        for name, value in self.values.items():
            if (option := OPTIONS[option_name(name)]) and value.strip():
                option.parse(value)
        for name, value in self.values.items():
            await wallet.set_config(name, value)


class AddAlertAction(Record):
    type: Literal["add_alert"]
    url: str

    async def perform(self, wallet: AsyncWallet) -> Result:
        return {"alert": await wallet.add_alert_target(self.url)}


class RemoveAlertAction(Record):
    type: Literal["remove_alert"]
    number: int

    async def perform(self, wallet: AsyncWallet) -> None:
        await wallet.remove_alert_target(self.number)


OwnerAction = Annotated[
    GrantAction
    | AdjustAction
    | ResetAction
    | RevokeAction
    | RevokeAllAction
    | ApproveAction
    | SetDeniedAction
    | AddPasskeyAction
    | RemovePasskeyAction
    | ResumeKeyAction
    | AddContactAction
    | RemoveContactAction
    | AddTokenAction
    | SetRpcUrlsAction
    | UseNetworkAction
    | SetConfigAction
    | AddAlertAction
    | RemoveAlertAction,
    Field(discriminator="type"),
]
