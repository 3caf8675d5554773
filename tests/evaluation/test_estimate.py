"""--dry-run."""

import re

import pytest

from babaisai import evaluate
from tests.running import PROVIDERS, run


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
    assert "6, for 5 trials (5 more are stored already) and 1 study turn" in printed
    assert "$0.0" in printed
    assert len(server.requests) == 6


def test_a_dry_run_of_the_largest_size_is_counted_and_not_drawn(out, capsys):
    run(out, "baseline/copy", suite="paper", seeds=10_000, levels=10_000, dry_run=True)
    assert "for 7,000,000,000 trials and 40,000 study turns" in capsys.readouterr().out


def estimate(capsys, out, model, **options):
    """The cost with the cache, and without."""
    run(out, model, dry_run=True, generations=1_000, **options)
    found = re.search(r"about \$([\d.]+), or \$([\d.]+) if", capsys.readouterr().out)
    return float(found[1]), float(found[2])


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_prefix_too_short_to_be_cached_is_priced_in_full(out, capsys, provider):
    cached, uncached = estimate(capsys, out, f"{provider}/m", shots=0, price="10,1,1")
    assert cached == uncached
    cached, uncached = estimate(capsys, out, f"{provider}/m", shots=10, price="10,1,1")
    assert cached < uncached / 2


def test_the_estimate_is_for_the_tier_that_is_asked_for(out, capsys):
    usual, _ = estimate(capsys, out, "openai/gpt-6-luna")
    quick, _ = estimate(capsys, out, "openai/gpt-6-luna", extra_body={"service_tier": "priority"})
    assert quick == pytest.approx(2 * usual, abs=0.015)
