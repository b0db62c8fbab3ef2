"""Short runs of the seeded fault test. `python -m tests.faults.storm` makes the long one."""

import pytest

from tests.faults.storm import Storm, run
from tests.faults.worker import Point


@pytest.mark.parametrize("storm", [Storm(100, 15), Storm(15, 4, network="local-starknet")], ids=lambda s: s.network)
def test_each_payment_is_made_once_or_not_at_all_and_the_journal_agrees(storm, tmp_path):
    report = run(storm, tmp_path)
    assert report.verdict.faults == []
    assert report.verdict.counts["paid once"] >= 0.8 * storm.payments
    assert report.events["kills"] == storm.kills


@pytest.mark.parametrize("broadcasts_first", [False, True], ids=["as it is", "broadcasting before the commit"])
def test_it_catches_a_wallet_that_broadcasts_before_it_commits(broadcasts_first, tmp_path):
    storm = Storm(20, 5, kinds=("neither",), points=(Point.SIGNED,), broadcasts_first=broadcasts_first)
    verdict = run(storm, tmp_path).verdict
    assert (verdict.counts["paid more than once"] > 0, verdict.faults != []) == (broadcasts_first,) * 2, verdict
