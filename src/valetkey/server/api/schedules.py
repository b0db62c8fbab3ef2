"""The key's schedules. `/api/execute` makes one, from a request that says when."""

from typing import Annotated

from fastapi import Query, Request, Response

from valetkey.core.record import Record
from valetkey.engine.schedules.records import Schedule
from valetkey.server.envelope import Ok, ok
from valetkey.server.routing import Networks, bearer_router
from valetkey.server.service import caller_of

router = bearer_router("Schedules", "/api/schedules")


class Schedules(Record):
    schedules: list[Schedule]


@router.get("", response_model=Ok[Schedules])
async def list_schedules(
    request: Request,
    network: Networks = None,
    ended: Annotated[bool, Query(description="Also those that have ended.")] = False,
) -> Response:
    """Newest first. To make one, execute a request like "send 5 USDC to alice every Friday at 9am"."""
    return ok(Schedules(schedules=await caller_of(request).wallet.on(network).schedules(ended)))


@router.post("/{schedule_id}/pause", response_model=Ok[Schedule])
async def pause_schedule(request: Request, schedule_id: str) -> Response:
    """A tick that is being sent at this moment may still land."""
    return ok(await caller_of(request).wallet.pause_schedule(schedule_id))


@router.post("/{schedule_id}/resume", response_model=Ok[Schedule])
async def resume_schedule(request: Request, schedule_id: str) -> Response:
    """Repeats that fell in the pause are not made up."""
    return ok(await caller_of(request).wallet.resume_schedule(schedule_id))


@router.post("/{schedule_id}/cancel", response_model=Ok[Schedule])
async def cancel_schedule(request: Request, schedule_id: str) -> Response:
    """End it for good."""
    return ok(await caller_of(request).wallet.cancel_schedule(schedule_id))
