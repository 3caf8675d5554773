"""--dry-run."""

from babaisai import evaluate
from tests.running import run


def test_a_dry_run_needs_no_key_and_writes_nothing(out, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    evaluate("openai/not-listed", out=out, dry_run=True)
    printed = capsys.readouterr().out
    assert "370, for 350 trials and 20 study turns" in printed
    assert "unknown" in printed
    assert "$" not in printed
    assert "gap" in printed
    assert not out.exists()


def test_a_dry_run_counts_only_what_is_missing(server, out, capsys):
    run(out)
    run(out, seeds=2, price=(2, 8), dry_run=True)
    printed = capsys.readouterr().out
    assert "6, for 5 trials (5 more are stored already) and 1 study turns" in printed
    assert "$0.0" in printed
    assert len(server.requests) == 6


def test_a_dry_run_of_the_largest_size_is_counted_and_not_drawn(out, capsys):
    run(out, "baseline/copy", suite="paper", seeds=10_000, levels=10_000, dry_run=True)
    assert "for 7,000,000,000 trials and 40,000 study turns" in capsys.readouterr().out
