"""The seeded fault test, with its journal in PostgreSQL."""

from tests.faults.storm import DATABASE_VARIABLE, Storm, run


def test_each_payment_is_made_once_or_not_at_all_and_the_journal_agrees(url, tmp_path, monkeypatch):
    monkeypatch.setenv(DATABASE_VARIABLE, url)
    storm = Storm(60, 10)
    report = run(storm, tmp_path)
    assert report.verdict.faults == []
    assert report.verdict.counts["paid once"] >= 0.8 * storm.payments
    assert report.events["kills"] == storm.kills
    assert not (tmp_path / "home" / "journal.sqlite").exists()
