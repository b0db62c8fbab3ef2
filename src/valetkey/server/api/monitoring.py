"""Health, which needs no token, and metrics, which do."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CollectorRegistry, Gauge, generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record
from valetkey.engine.journal.changes import count_unended
from valetkey.server.envelope import FAILURES, Failed, Ok, ok
from valetkey.server.routing import bearer_router
from valetkey.server.service import caller_of, service_of

router = bearer_router("Monitoring", "")
open_router = APIRouter(tags=["Monitoring"], responses=FAILURES)


class Health(Record):
    status: Literal["ok"]


@open_router.get("/api/health", response_model=Ok[Health], responses={503: {"model": Failed}})
@open_router.get("/health", include_in_schema=False)
async def health(request: Request) -> Response:
    """Whether the server can read its journal. It asks no node, and says nothing about the wallet."""
    try:
        service_of(request).wallet.home.settings()
    except ValetkeyError:
        raise ValetkeyError(Code.STORAGE_ERROR, "The journal cannot be read.") from None
    return ok(Health(status="ok"))


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> Response:
    """For Prometheus: this process's requests and memory, and the open and waiting runs of the token's key."""
    wallet, own = caller_of(request).wallet, CollectorRegistry()
    gauge = Gauge("valetkey_runs", "Runs that are open, or wait for the owner.", ["key", "standing"], registry=own)
    for standing, count in wallet.home.database.read(count_unended, wallet.key).items():
        gauge.labels(wallet.key, standing).set(count)
    text = generate_latest(service_of(request).metrics.registry) + generate_latest(own)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
