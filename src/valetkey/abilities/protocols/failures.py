"""What the protocols' terse reasons for a revert mean."""

from valetkey.core.errors import Code, ValetkeyError

_PRICE_MOVED = (
    Code.SLIPPAGE_TOO_HIGH,
    "The price has moved by more than the slippage allows.",
    "Ask again for a new quote.",
)
_MEANINGS = {
    '"Too little received"': _PRICE_MOVED,
    '"Too much requested"': _PRICE_MOVED,
    '"STF"': (
        Code.SLIPPAGE_TOO_HIGH,
        "Uniswap could not take the tokens: the price has moved past the most that was approved, or the token refused.",
        "Ask again for a new quote.",
    ),
    '"IIA"': (
        Code.NOT_SUPPORTED,
        "The token keeps a part of each transfer, so the pool gets less than it asks for.",
        "Uniswap v3 cannot sell such a token.",
    ),
}


def known_failure(reason: str) -> ValetkeyError | None:
    return next((ValetkeyError(*meaning) for words, meaning in _MEANINGS.items() if reason.endswith(words)), None)
