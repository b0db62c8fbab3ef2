"""The key's runs, and how it went with those that were put to the owner."""

from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import Field

from valetkey.agent.tools.runs import Status, status_of
from valetkey.core.record import Record
from valetkey.core.runs import Run
from valetkey.server.api.paying import MAX_WAIT_SECONDS
from valetkey.server.envelope import Ok, ok, ok_across
from valetkey.server.routing import Networks, bearer_router
from valetkey.server.service import caller_of
from valetkey.wallet.activity import MAX_PAGE
from valetkey.wallet.guest import GuestWallet
from valetkey.wallet.reports import Runs

router = bearer_router("Runs")
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
Before = Annotated[str | None, Query(description="`next` of the page before.")]


class RunPage(Runs):
    next: str | None = Field(description="Give it as `before` for the next page, which may be empty.")


class Approval(Record):
    status: Status
    run: Run


@router.get("/runs", response_model=Ok[RunPage])
async def list_runs(
    request: Request,
    limit: Limit = 20,
    before: Before = None,
    network: Networks = None,
    refresh: Annotated[bool, Query(description="First read from the chain what was spent elsewhere.")] = False,
) -> Response:
    """Newest first."""
    return await _page(caller_of(request).wallet.on(network), limit, before, waiting=False, refresh=refresh)


@router.get("/runs/{run_id}", response_model=Ok[Run])
async def show_run(
    request: Request,
    run_id: str,
    wait: Annotated[float, Query(ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait while it is open.")] = 0,
) -> Response:
    """The run in whatever state it is. It has paid if `state` is `DONE`."""
    return ok(await caller_of(request).wallet.follow(run_id, wait))


@router.post("/runs/{run_id}/cancel", response_model=Ok[Run])
async def cancel_run(request: Request, run_id: str) -> Response:
    """Race an open run with an empty transaction. The run is then `FAILED`, or `DONE` if the payment won."""
    return ok(await caller_of(request).wallet.cancel(run_id))


@router.get("/approvals", response_model=Ok[RunPage])
async def list_approvals(request: Request, limit: Limit = 20, before: Before = None) -> Response:
    """Denied runs that wait for the owner. No token can approve one."""
    return await _page(caller_of(request).wallet, limit, before, waiting=True, refresh=False)


@router.get("/approvals/{run_id}", response_model=Ok[Approval])
async def show_approval(request: Request, run_id: str) -> Response:
    """Whether the owner has paid a denied run, has rejected it, or has yet to decide."""
    run = await caller_of(request).wallet.follow(run_id)
    return ok(Approval(status=status_of(run), run=run))


async def _page(wallet: GuestWallet, limit: int, before: str | None, waiting: bool, refresh: bool) -> Response:
    # Another key's run is no place to start from.
    start = (await wallet.follow(before)).run_id if before else None
    found = await wallet.activity(limit, start, waiting, refresh)
    return ok_across(RunPage(**dict(found), next=found.runs[-1].run_id if len(found.runs) == limit else None))
