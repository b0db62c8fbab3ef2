"""What the account holds, and what the key may still spend of it."""

from fastapi import Request, Response

from valetkey.core.record import Record
from valetkey.server.envelope import Ok, ok, ok_across
from valetkey.server.routing import Networks, bearer_router
from valetkey.server.service import caller_of
from valetkey.wallet.reports import Balances, Keys

router = bearer_router("Account")


class Paused(Record):
    name: str
    networks: list[str]


@router.get("/balances", response_model=Ok[Balances])
async def list_balances(request: Request, network: Networks = None) -> Response:
    """The account's tokens and positions."""
    return ok_across(await caller_of(request).wallet.on(network).balances())


@router.get("/keys", response_model=Ok[Keys])
async def list_keys(request: Request, network: Networks = None) -> Response:
    """The token's key on each network, with its limits and what is left of them, as the chain has it."""
    return ok_across(await caller_of(request).wallet.on(network).keys())


@router.post("/keys/pause", response_model=Ok[Paused])
async def pause_key(request: Request) -> Response:
    """Stop the token's key in this home at once. Only the owner can resume it."""
    wallet = caller_of(request).wallet
    return ok(Paused(name=wallet.key, networks=await wallet.pause(wallet.key)))
