"""The payment id of a payout's row: half says whom and what for, and half says in which payout.

From the ids in the chain's logs alone, a restored journal can thus tell which payouts have paid a recipient and
reference. The first half is also that of `reference_id`, which ties rows to single payments with the same reference.
"""

import re
from functools import lru_cache

from valetkey.core.calls import PAYMENT_ID_BYTES, payment_id, reference_id

STEM_LENGTH = 2 + PAYMENT_ID_BYTES
_TAG_NAME = re.compile(rf"payout-([0-9a-f]{{{PAYMENT_ID_BYTES}}})")


def name_of_tag(tag: int) -> str:
    """A name that leads to the same ids as the payout's own, which may be unknown."""
    return f"payout-{tag:0{PAYMENT_ID_BYTES}x}"


@lru_cache(maxsize=64)
def tag_of_name(batch: str) -> int:
    name = " ".join(batch.casefold().split())
    return int(spelt[1], 16) if (spelt := _TAG_NAME.fullmatch(name)) else _half(payment_id("batch", name))


def row_id(chain_id: int, batch: str, token: str, to: str, reference: str | None, copy: int = 0) -> str:
    """`copy` counts the earlier rows of the file with the same token, recipient and reference."""
    whom = payment_id("copy", str(chain_id), to, str(copy)) if copy else single_id(chain_id, to, reference or "")
    return f"{whom[:STEM_LENGTH]}{tag_of_name(batch) ^ _token_mask(token):0{PAYMENT_ID_BYTES}x}"


@lru_cache(maxsize=65_536)
def single_id(chain_id: int, to: str, reference: str) -> str:
    """Of the payment that `run --reference` would make. Each check of a row asks for it anew."""
    return reference_id(chain_id, [to], reference)


def tag_in(row: str, token: str) -> int:
    return int(row[STEM_LENGTH:], 16) ^ _token_mask(token)


@lru_cache(maxsize=64)
def _token_mask(token: str) -> int:
    return _half(payment_id("token", token))


def _half(whole_id: str) -> int:
    return int(whole_id[:STEM_LENGTH], 16)
