"""Owner actions, and the few changes that only hold things back and so need no assertion."""

from datetime import datetime
from typing import Literal

from fastapi import Request, Response

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record
from valetkey.core.runs import Run
from valetkey.core.times import moment
from valetkey.engine.schedules.records import Schedule
from valetkey.server.envelope import Ok, ok
from valetkey.server.owner.actions import OwnerAction
from valetkey.server.owner.desk import app_router, desk_of, signed_in
from valetkey.server.owner.errands import ActionState, Errand
from valetkey.server.owner.orders import Signature
from valetkey.server.owner.views import on_network
from valetkey.server.routing import Body

router = app_router("acting", signed_in)


class ActionRequest(Body):
    action: OwnerAction


class Invited(Record):
    link: str
    expires_at: datetime


@router.post("/actions", response_model=Ok[ActionState])
async def prepare_action(request: Request, body: ActionRequest) -> Response:
    """Plans it, and gives the first order to sign. Nothing changes yet."""
    return ok(await Errand(desk_of(request), body.action).state())


@router.post("/actions/{action_id}", response_model=Ok[ActionState])
async def sign_action(request: Request, action_id: str, body: Signature) -> Response:
    errand = _errand(request, action_id)
    errand.answer(body.credential)
    return ok(await errand.state())


@router.delete("/actions/{action_id}", response_model=Ok[None])
async def decline_action(request: Request, action_id: str) -> Response:
    _errand(request, action_id).decline()
    return ok(None)


@router.post("/passkeys/invitation", response_model=Ok[Invited])
async def invite_device(request: Request) -> Response:
    desk = desk_of(request)
    link, invitation = desk.pairing.invite(desk.party.origin)
    return ok(Invited(link=link, expires_at=moment(int(invitation.expires_at))))


@router.post("/keys/{name}/pause", response_model=Ok[list[str]])
async def pause_key(request: Request, name: str, network: str | None = None) -> Response:
    """Stops the key in this home at once. Gives the networks."""
    return ok(await on_network(desk_of(request).wallet, network).pause(name))


@router.post("/runs/{run_id}/reject", response_model=Ok[Run])
async def reject_run(request: Request, run_id: str) -> Response:
    return ok(await desk_of(request).wallet.reject(run_id))


@router.post("/schedules/{schedule_id}/{change}", response_model=Ok[Schedule])
async def change_schedule(request: Request, schedule_id: str, change: Literal["pause", "resume", "cancel"]) -> Response:
    wallet = desk_of(request).wallet
    changes = {"pause": wallet.pause_schedule, "resume": wallet.resume_schedule, "cancel": wallet.cancel_schedule}
    return ok(await changes[change](schedule_id))


def _errand(request: Request, action_id: str) -> Errand:
    if (errand := desk_of(request).errands.get(action_id)) is None:
        raise ValetkeyError(Code.STALE_PLAN, "That action is too old.", "Activity shows what was sent.")
    return errand
