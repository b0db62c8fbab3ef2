"""The signer reads each transaction back, and signs only what the consent scope covers."""

from valetkey.chains.protocol import Chain, Credential, Signed, Unsigned
from valetkey.core.consent import Scope
from valetkey.core.runs import now


class Signer:
    def __init__(self, chain: Chain, credential: Credential) -> None:
        self._chain = chain
        self._credential = credential
        self.actor = self._credential.actor

    def sign(self, unsigned: Unsigned, nonce: int, scope: Scope) -> Signed:
        contents = self._chain.contents(unsigned)
        scope.check(contents.chain_id, contents.calls, contents.fee, now())
        return self._credential.sign(unsigned, nonce)
