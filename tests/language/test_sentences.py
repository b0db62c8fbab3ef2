"""Every labelled sentence is read as its label says or is not accepted, and nearly all ordinary ones are read."""

import pytest

from tests.language.labels import FILES, cases, reading
from valetkey.language import Vocabulary

HOME = Vocabulary(contacts=["alice", "bob", "carol"], tokens=["USDC", "DAI"], protocols=["vault", "staking", "weth"])


@pytest.mark.parametrize("vocabulary", [None, HOME], ids=["no wallet", "wallet"])
@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_none_is_misread_and_most_are_read(file, vocabulary):
    results = [(text, expected, reading(text, vocabulary)) for text, expected in cases(file)]
    assert [result for result in results if result[2] not in (result[1], "refuse")] == []
    ordinary = [result for result in results if result[1] != "refuse"]
    unread = [text for text, expected, got in ordinary if got != expected]
    assert len(unread) <= 0.05 * len(ordinary), unread
