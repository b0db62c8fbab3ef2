"""Abilities by name, with their own parameters."""

from functools import cache
from typing import Any

from fastapi import Request, Response
from pydantic import Field

from valetkey.abilities.registry import ABILITIES
from valetkey.core.errors import ValetkeyError
from valetkey.core.record import Record
from valetkey.core.runs import Run
from valetkey.server.api.paying import ACCEPTED, Again, IdempotencyKey, Prefer, outcome
from valetkey.server.envelope import Ok, misshapen, ok
from valetkey.server.routing import Body, Network, bearer_router
from valetkey.server.service import caller_of
from valetkey.wallet.paying import AbilityHandle
from valetkey.wallet.reports import Precheck

router = bearer_router("Abilities", "/api/abilities")
_manifests = cache(ABILITIES.manifests)


class Abilities(Record):
    abilities: list[dict[str, Any]] = Field(description="Each with `name`, `description` and JSON Schemas.")


class PrecheckRequest(Body):
    params: dict[str, Any] = Field(default={}, description="As the ability's schema says.")


class AbilityRequest(PrecheckRequest):
    again: Again = False


@router.get("", response_model=Ok[Abilities])
async def list_abilities(request: Request, network: Network = None) -> Response:
    """Those that the token's key may use. Its limits still decide each use."""
    usable = await caller_of(request).wallet.on(network).usable_abilities()
    return ok(Abilities(abilities=[manifest for manifest in _manifests() if manifest["name"] in usable]))


@router.post("/{name}/precheck", response_model=Ok[Precheck])
async def precheck_ability(request: Request, name: str, body: PrecheckRequest, network: Network = None) -> Response:
    """Run its checks, the simulation and the policies. Nothing is signed. What would fail is an error here too."""
    checked = await _handle(request, name, body, network).precheck(body.params)
    if checked.error:
        raise ValetkeyError(**checked.error)
    return ok(checked)


@router.post("/{name}/execute", response_model=Ok[Run], responses=ACCEPTED)
async def execute_ability(
    request: Request,
    name: str,
    body: AbilityRequest,
    network: Network = None,
    idempotency_key: IdempotencyKey = None,
    prefer: Prefer = None,
) -> Response:
    """Answers as `/api/execute` does. What the ability itself answered is in the run's `output`."""
    ability = _handle(request, name, body, network)
    return await outcome(
        request,
        prefer,
        lambda wait: ability.execute(body.params, idempotency_key=idempotency_key, again=body.again, wait=wait),
    )


def _handle(request: Request, name: str, body: PrecheckRequest, network: str | None) -> AbilityHandle:
    handle = caller_of(request).wallet.on(network).ability(name)
    # Even where a plug-in has such a parameter.
    if "rpc_url" in body.params:
        raise misshapen("params: which node is asked is the owner's choice, so leave out rpc_url.")
    try:
        handle.ability.params.parse(body.params)
    except ValetkeyError as error:
        raise misshapen(f"params: {error}", error.code) from None
    return handle
