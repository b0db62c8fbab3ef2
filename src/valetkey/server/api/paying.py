"""Planning and executing."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any

from fastapi import Header, Request, Response
from pydantic import AfterValidator, ConfigDict, Field, ValidatorFunctionWrapHandler, field_validator

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.intents import IntentSpec
from valetkey.core.runs import Run, RunError
from valetkey.core.text import quoted
from valetkey.language import Template, load_templates
from valetkey.server.envelope import Ok, Refusal, failed, misshapen, ok
from valetkey.server.routing import Body, bearer_router
from valetkey.server.service import caller_of
from valetkey.wallet.guest import GuestWallet

MAX_WAIT_SECONDS = 600
router = bearer_router("Paying")
ACCEPTED: dict[int | str, dict[str, Any]] = {
    202: {"model": Ok[Run], "description": "Sent and still open. Follow it at the `Location`."}
}
# Headers arrive as Latin-1, and a key must be the same text here as in the CLI.
_UTF8 = AfterValidator(lambda text: text and text.encode("latin-1").decode())
IdempotencyKey = Annotated[
    str | None, Header(min_length=1, description="Asking again with it never pays twice."), _UTF8
]
Prefer = Annotated[
    str | None, Header(description="`respond-async` or `wait=SECONDS`: answer 202 if the run is open by then.")
]
Again = Annotated[bool, Field(description="Pay even if an identical request is open or unanswered.")]
_FILE_NAME = re.compile(r"\w[\w .-]{0,99}")


class PlanRequest(Body):
    """One of `text` and `intent`."""

    model_config = ConfigDict(validate_by_name=True, json_schema_extra={"examples": [{"text": "send 2 USDC to alice"}]})

    text: str | None = None
    template_file: str | None = Field(
        default=None, alias="templateFile", description="The name of a file in the home's `templates` folder."
    )
    intent: IntentSpec | None = Field(default=None, description="The short form is accepted too.")
    reference: str | None = Field(default=None, description="An invoice or order number, which is paid once.")
    memo: str | None = None
    again: Again = False

    @field_validator("intent", mode="wrap")
    @classmethod
    def _read_intent(cls, value: object, _: ValidatorFunctionWrapHandler) -> IntentSpec | None:
        try:
            return None if value is None else IntentSpec.read(value)
        except ValetkeyError as error:
            raise misshapen(f"intent: {error}", error.code) from None


class ExecuteRequest(PlanRequest):
    """One of `text`, `intent` and `plan_id`."""

    plan_id: str | None = Field(default=None, description="Runs exactly what was previewed, once.")


@router.post("/plan", response_model=Ok[Run])
async def plan(request: Request, body: PlanRequest | None = None, idempotency_key: IdempotencyKey = None) -> Response:
    """Simulate a request and show what it would do. Nothing is signed or sent.

    A request that would be refused gets that error's status, with `plan_id` and `preview` in the error.
    """
    wallet, body = caller_of(request).wallet, body or PlanRequest()
    run = await wallet.plan(await _wanted(wallet, body), **_options(body, idempotency_key))
    await wallet.keep_plan(run)
    if run.plan and run.preview and run.preview.refusal and not run.repeat:
        raise ValetkeyError(**run.preview.refusal, plan_id=run.plan.plan_id, preview=run.preview)
    return ok(run)


@router.post("/execute", response_model=Ok[Run], responses=ACCEPTED)
async def execute(
    request: Request, body: ExecuteRequest | None = None, idempotency_key: IdempotencyKey = None, prefer: Prefer = None
) -> Response:
    """Carry out a request, or a plan by its id. 200 means that the receipt shows it done."""
    wallet, body = caller_of(request).wallet, body or ExecuteRequest()
    if (plan_id := body.plan_id) is not None:
        if any((body.text, body.template_file, body.intent, body.reference, body.memo, body.again)):
            raise misshapen("A plan is executed as it was made, so give `plan_id` alone.")
        return await outcome(request, prefer, lambda wait: wallet.execute_plan(plan_id, idempotency_key, wait))
    wanted, options = await _wanted(wallet, body), _options(body, idempotency_key)
    return await outcome(request, prefer, lambda wait: wallet.execute(wanted, wait=wait, **options))


async def outcome(request: Request, prefer: str | None, work: Callable[[float | None], Awaitable[Run]]) -> Response:
    """`work` is given how long to wait. If the client has gone by its end, a retry will resolve to the same run."""
    wallet, wait, error = caller_of(request).wallet, _preferred_wait(prefer or ""), None
    try:
        run = await work(wait)
    except RunError as ended:
        run, error = ended.run, ended
    place = {"Location": f"/api/runs/{run.run_id}"}
    is_accepted = run.is_open and wait is not None
    if await request.is_disconnected():
        await wallet.undelivered(run)
    elif is_accepted:
        await wallet.handed_over(run)
    if is_accepted:
        return ok(run, 202, place)
    return failed(error, place) if error else ok(run)


def missing_text() -> Refusal:
    return Refusal(400, Code.INVALID_INPUT, "missing_text", 'Send JSON like {"text": "send 2 USDC to alice"}.')


def _preferred_wait(prefer: str) -> float | None:
    if seconds := re.search(r'\bwait\s*=\s*"?([0-9]{1,9})', prefer, re.IGNORECASE):
        return min(int(seconds[1]), MAX_WAIT_SECONDS)
    return 0 if "respond-async" in prefer.lower() else None


def _options(body: PlanRequest, idempotency_key: str | None) -> dict[str, Any]:
    return {"idempotency_key": idempotency_key, "reference": body.reference, "memo": body.memo, "again": body.again}


async def _wanted(wallet: GuestWallet, body: PlanRequest) -> str | IntentSpec:
    text = (body.text or "").strip()
    if body.intent:
        if text or body.template_file:
            raise misshapen("Give `intent` without `text` and `templateFile`.")
        return body.intent
    if not text:
        raise missing_text()
    if body.template_file is None:
        return text
    templates = await asyncio.to_thread(_templates, wallet.home.folder / "templates", body.template_file)
    return await wallet.understand(text, templates)


def _templates(folder: Path, name: str) -> tuple[Template, ...]:
    path = folder / name
    if not (_FILE_NAME.fullmatch(name) and len(name.encode()) < 250):
        raise ValetkeyError(Code.INVALID_INPUT, "`templateFile` is the bare name of a file in the templates folder.")
    if not path.is_file() or path.resolve().parent != folder.resolve():
        raise ValetkeyError(Code.INVALID_INPUT, f"The home's templates folder has no file {quoted(name)}.")
    return load_templates(path)
