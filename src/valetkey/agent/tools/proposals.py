"""What only the owner may do. A model can word a proposal, and no tool can confirm one."""

import shlex
from typing import Literal

from pydantic import Field

from valetkey.agent.tools.base import NoArguments, read_only
from valetkey.core.intents import Name
from valetkey.core.record import Record
from valetkey.core.text import parse_name
from valetkey.engine.grants import Terms
from valetkey.wallet import AsyncWallet

_MOST_OF_EACH = 20


class Proposal(Record):
    action: Literal["grant", "adjust", "revoke", "revoke_all"]
    network: str | None = Field(default=None, description="None for every network.")
    key: str | None = None
    terms: Terms | None = None
    summary: str
    limits: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    command: str = Field(description="What the owner runs to confirm it, with the passphrase.")
    next_step: str = "Nothing has changed. Show the owner the summary and the command."


REVOKE_ALL = Proposal(
    action="revoke_all", summary="Revoke all keys on every network", command="valetkey key revoke --all"
)


class KeyName(Record):
    name: Name = Field(description="The session key's name.")


class GrantRequest(KeyName):
    caps: tuple[Name, ...] = Field(default=(), max_length=_MOST_OF_EACH, description='Each like "100 USDC/24h".')
    to: tuple[Name, ...] = Field(default=(), max_length=_MOST_OF_EACH, description="The only recipients it may pay.")
    allow: tuple[Name, ...] = Field(default=(), max_length=_MOST_OF_EACH, description='Protocols, like "uniswap".')
    max_sends: Name | None = Field(default=None, description='Like "10/1h".')
    expires: Name | None = Field(default=None, description='Like "7d".')


@read_only
async def propose_grant(wallet: AsyncWallet, given: GrantRequest) -> Proposal:
    """Propose a new session key, or new limits for one that exists. Only the owner can confirm it."""
    terms = given.model_dump(exclude={"name"})
    draft = await wallet.draft_grant(given.name, **terms)
    flags = [
        *(("--cap", cap) for cap in given.caps),
        *(("--to", who) for who in given.to),
        *(("--allow", protocol) for protocol in given.allow),
        ("--max-sends", given.max_sends),
        ("--expires", given.expires),
        ("--network", draft.network),
    ]
    action: Literal["grant", "adjust"] = "adjust" if draft.exists else "grant"
    # A line break between a cap's words is valid, and must not reach a command that is copied into a shell.
    words = (" ".join(word.split()) for flag, value in flags if value for word in (flag, value))
    return Proposal(
        action=action,
        network=draft.network,
        key=draft.key,
        terms=Terms.parse(terms),
        summary=f"{'Change' if draft.exists else 'Grant'} the key {draft.key} on {draft.network}",
        limits=draft.limits,
        warnings=draft.warnings,
        command=shlex.join(["valetkey", "key", action, draft.key, *words]),
    )


@read_only
async def propose_revoke(wallet: AsyncWallet, given: KeyName) -> Proposal:
    """Propose to revoke one session key. Only the owner can confirm it."""
    name, network = parse_name(given.name, "key"), await wallet.network_name()
    return Proposal(
        action="revoke",
        network=network,
        key=name,
        summary=f"Revoke the key {name} on {network}",
        command=shlex.join(["valetkey", "key", "revoke", name, "--network", network]),
    )


@read_only
async def propose_revoke_all(wallet: AsyncWallet, given: NoArguments) -> Proposal:
    """Propose to revoke every session key on every network. Only the owner can confirm it."""
    return REVOKE_ALL


PROPOSING = (propose_grant, propose_revoke, propose_revoke_all)
