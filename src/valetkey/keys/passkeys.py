"""WebAuthn ceremonies. Keys are P-256, which both account contracts can check, and the user is always verified."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from secrets import token_bytes
from typing import Any
from urllib.parse import urlsplit

import webauthn
from cryptography.hazmat.primitives.asymmetric.ec import SECP256R1, EllipticCurvePublicNumbers
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature
from webauthn.helpers import (
    base64url_to_bytes,
    bytes_to_base64url,
    decode_credential_public_key,
    encode_cbor,
    options_to_json_dict,
    parse_authentication_credential_json,
)
from webauthn.helpers.cose import COSEAlgorithmIdentifier
from webauthn.helpers.decode_credential_public_key import DecodedEC2PublicKey
from webauthn.helpers.exceptions import WebAuthnException
from webauthn.helpers.structs import (
    AuthenticatorSelectionCriteria,
    PublicKeyCredentialDescriptor,
    ResidentKeyRequirement,
    UserVerificationRequirement,
)

from valetkey.chains.protocol import Assertion, Order
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.settings import PasskeyEntry
from valetkey.core.text import printable

CEREMONY_SECONDS = 300
_ES256 = [COSEAlgorithmIdentifier.ECDSA_SHA_256]
_SERVER_TAG = b"valetkey.server.1"
_MALFORMED = (WebAuthnException, ValueError, LookupError, TypeError)


def server_order(document: bytes) -> Order:
    """For what only the server checks. The page hashes it too, so it can never pass for an order to the account."""
    header = _SERVER_TAG + token_bytes(32)
    return Order("server", header, document, sha256(header + document).digest())


@dataclass(frozen=True)
class RelyingParty:
    origin: str

    @property
    def domain(self) -> str:
        return urlsplit(self.origin).hostname or ""

    def creation_options(self, name: str, challenge: bytes) -> dict[str, Any]:
        # Each gets a random user id, or an authenticator would overwrite its earlier passkey for this domain.
        options = webauthn.generate_registration_options(
            rp_id=self.domain,
            rp_name="Valetkey",
            user_name=f"Valetkey owner ({name})",
            challenge=challenge,
            timeout=CEREMONY_SECONDS * 1000,
            supported_pub_key_algs=_ES256,
            authenticator_selection=AuthenticatorSelectionCriteria(
                resident_key=ResidentKeyRequirement.PREFERRED, user_verification=UserVerificationRequirement.REQUIRED
            ),
        )
        return options_to_json_dict(options)

    def register(self, name: str, credential: Mapping[str, Any], challenge: bytes) -> PasskeyEntry:
        try:
            made = webauthn.verify_registration_response(
                credential=dict(credential),
                expected_challenge=challenge,
                expected_rp_id=self.domain,
                expected_origin=self.origin,
                require_user_verification=True,
                supported_pub_key_algs=_ES256,
            )
            key = decode_credential_public_key(made.credential_public_key)
            if not isinstance(key, DecodedEC2PublicKey):
                raise TypeError("it is not a P-256 key")
            x, y = int.from_bytes(key.x), int.from_bytes(key.y)
            EllipticCurvePublicNumbers(x, y, SECP256R1()).public_key()
        except _MALFORMED as error:
            raise _refused(str(error)) from None
        credential_id = bytes_to_base64url(made.credential_id)
        return PasskeyEntry(name=name, credential_id=credential_id, x=f"{x:064x}", y=f"{y:064x}", domain=self.domain)

    def request_options(self, passkeys: Iterable[PasskeyEntry]) -> dict[str, Any]:
        """With no challenge: the page works that out from the order."""
        options = webauthn.generate_authentication_options(
            rp_id=self.domain,
            timeout=CEREMONY_SECONDS * 1000,
            allow_credentials=[PublicKeyCredentialDescriptor(base64url_to_bytes(p.credential_id)) for p in passkeys],
            user_verification=UserVerificationRequirement.REQUIRED,
        )
        return {name: value for name, value in options_to_json_dict(options).items() if name != "challenge"}

    def verify(
        self, credential: Mapping[str, Any], order: Order, passkeys: Iterable[PasskeyEntry]
    ) -> tuple[PasskeyEntry, Assertion]:
        try:
            given = parse_authentication_credential_json(dict(credential))
            passkey = next((known for known in passkeys if known.credential_id == given.id), None)
            if passkey is None:
                raise LookupError("it is not one of this account's")
            # Each challenge serves once, so the authenticator's own count would add nothing.
            webauthn.verify_authentication_response(
                credential=given,
                expected_challenge=order.challenge,
                expected_rp_id=self.domain,
                expected_origin=self.origin,
                credential_public_key=_as_cose(passkey),
                credential_current_sign_count=0,
                require_user_verification=True,
            )
            r, s = decode_dss_signature(given.response.signature)
        except _MALFORMED as error:
            raise _refused(str(error)) from None
        answer = given.response
        return passkey, Assertion(int(passkey.x, 16), r, s, answer.authenticator_data, answer.client_data_json)


def _as_cose(passkey: PasskeyEntry) -> bytes:
    """RFC 9053: an EC2 key for ES256 on P-256."""
    return encode_cbor({1: 2, 3: -7, -1: 1, -2: bytes.fromhex(passkey.x), -3: bytes.fromhex(passkey.y)})


def _refused(cause: str) -> ValetkeyError:
    return ValetkeyError(Code.OWNER_REQUIRED, f"The passkey's answer was refused: {printable(cause).rstrip('.')}.")
