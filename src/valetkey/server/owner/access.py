"""Pairing a device, and signing in."""

from secrets import token_bytes, token_urlsafe
from typing import Any, Literal

from fastapi import Request, Response
from pydantic import Field

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record
from valetkey.keys.passkeys import server_order
from valetkey.server.envelope import Ok, ok
from valetkey.server.owner.desk import Desk, Session, app_router, desk_of, signed_out
from valetkey.server.owner.orders import OrderBytes, Signature
from valetkey.server.routing import Body
from valetkey.wallet.by_passkey import standing_passkeys
from valetkey.wallet.pairing import code_of

router = app_router("access")
Stage = Literal["no_wallet", "onboarding", "interrupted", "no_passkey", "pairing", "signed_out", "signed_in"]


class AppState(Record):
    stage: Stage
    origin: str
    """The only one at which the app works."""
    passkey: str | None
    """The name of the one that signed in."""


class PairingToken(Body):
    token: str = Field(max_length=100)


class PasskeyName(Body):
    name: str = "phone"


class CreationOptions(Record):
    options: dict[str, Any]


class PairingState(Record):
    status: Literal["register", "confirm", "paired", "ended"]
    code: str | None = None


class SignInOrder(Record):
    order_id: str
    order: OrderBytes
    options: dict[str, Any]


class SignIn(Signature):
    order_id: str


def state_of(desk: Desk, session: Session) -> AppState:
    founding, passkeys = desk.founding, desk.home.settings().passkeys
    passkey = session.passkey if session.passkey in passkeys else None
    stage: Stage
    if passkey:
        stage = "signed_in"
    elif desk.is_onboarding(session):
        stage = "onboarding"
    elif not founding.has_wallet:
        stage = "no_wallet"
    elif session.invitation and (desk.pairing.current(session.invitation) or session.candidate in passkeys):
        stage = "pairing"
    elif founding.is_unfinished:
        stage = "interrupted"
    else:
        stage = "signed_out" if any(entry.domain == desk.party.domain for entry in passkeys) else "no_passkey"
    return AppState(stage=stage, origin=desk.party.origin, passkey=passkey.name if passkey else None)


def enter(request: Request, session: Session) -> Response:
    desk = desk_of(request)
    return desk.begin_session(request, ok(state_of(desk, session)), session)


@router.get("/state", response_model=Ok[AppState])
async def state(request: Request) -> Response:
    desk = desk_of(request)
    return ok(state_of(desk, desk.session(request)))


@router.post("/pairing", response_model=Ok[AppState])
async def open_link(request: Request, body: PairingToken) -> Response:
    desk = _for_stranger(request)
    if (invitation := desk.pairing.open(body.token)) is None:
        again = (
            "`valetkey passkey add` makes a new one" if desk.founding.has_wallet else "The server has printed a new one"
        )
        raise signed_out(f"That link was used already, or has expired. {again}.")
    if desk.founding.has_wallet:
        return enter(request, Session(invitation=invitation.digest))
    return enter(request, Session(is_founder=True))


@router.post("/pairing/options", response_model=Ok[CreationOptions])
async def passkey_options(request: Request, body: PasskeyName) -> Response:
    desk, session = _registering(request)
    invitation = desk.pairing.current(session.invitation) if session.invitation else None
    name = await desk.wallet.free_passkey_name((invitation and invitation.name) or body.name)
    session.creating = name, token_bytes(32)
    return ok(CreationOptions(options=desk.party.creation_options(*session.creating)))


@router.post("/pairing/passkey", response_model=Ok[PairingState])
async def offer_passkey(request: Request, body: Signature) -> Response:
    """In onboarding it is added at once. Otherwise it waits for the owner to confirm its code."""
    desk, session = _registering(request)
    if session.creating is None:
        raise ValetkeyError(Code.INVALID_INPUT, "Ask for the passkey's options first.")
    name, challenge = session.creating
    session.candidate = desk.party.register(name, body.credential, challenge)
    if session.is_founder:
        await desk.founding.finish(session.candidate)
    elif invitation := desk.pairing.current(session.invitation):
        desk.pairing.store(invitation.replace(candidate=session.candidate))
    return await pairing(request)


@router.get("/pairing", response_model=Ok[PairingState])
async def pairing(request: Request) -> Response:
    desk = desk_of(request)
    session, passkeys = desk.session(request), desk.home.settings().passkeys
    if session.candidate in passkeys:
        return desk.begin_session(request, ok(PairingState(status="paired")), Session(passkey=session.candidate))
    if session.passkey in passkeys:
        return ok(PairingState(status="paired"))
    if not (session.invitation and desk.pairing.current(session.invitation)):
        return ok(PairingState(status="ended"))
    if session.candidate:
        return ok(PairingState(status="confirm", code=code_of(session.candidate)))
    return ok(PairingState(status="register"))


@router.post("/session/order", response_model=Ok[SignInOrder])
async def sign_in_order(request: Request) -> Response:
    desk = _for_stranger(request)
    order_id, order = token_urlsafe(16), server_order(b'{"type": "sign_in"}')
    desk.sign_ins.put(order_id, order)
    options = desk.party.request_options(desk.home.settings().passkeys)
    return ok(SignInOrder(order_id=order_id, order=OrderBytes.of(order), options=options))


@router.post("/session", response_model=Ok[AppState])
async def sign_in(request: Request, body: SignIn) -> Response:
    desk = _for_stranger(request)
    if (order := desk.sign_ins.pop(body.order_id)) is None:
        raise signed_out("That sign-in was used already, or took too long. Try again.")
    passkey, _ = desk.party.verify(body.credential, order, desk.home.settings().passkeys)
    if passkey not in await standing_passkeys(desk.wallet):
        raise signed_out(f"The passkey {passkey.name} was removed from the account.")
    return enter(request, Session(passkey=passkey))


@router.delete("/session", response_model=Ok[AppState])
async def sign_out(request: Request) -> Response:
    desk = desk_of(request)
    return desk.end_session(request, ok(state_of(desk, Session())))


def _for_stranger(request: Request) -> Desk:
    desk = desk_of(request)
    desk.strangers.take(request.client.host if request.client else "")
    return desk


def _registering(request: Request) -> tuple[Desk, Session]:
    desk = desk_of(request)
    session = desk.session(request)
    invitation = desk.pairing.current(session.invitation) if session.invitation else None
    if not desk.founding.is_unlocked_by(session) and (invitation is None or invitation.candidate):
        raise signed_out("Open a new pairing link: `valetkey passkey add` prints one.")
    return desk, session
