"""What is said of the cost, in a dry run and before a paid one."""

import os
import re
import subprocess
import sys

import pytest

from babaisai import UserError, evaluate
from tests.models.loopback import Answer, Fault
from tests.running import APIS, PROVIDERS, run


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
    """The low end, the high end, and the most."""
    run(out, model, dry_run=True, **{"generations": 1_000} | options)
    line = re.search("Cost .*", capsys.readouterr().out)[0]
    sums = [float(it.replace(",", "")) for it in re.findall(r"\$([\d,]+\.\d+)", line)]
    return sums[0], sums[-2], sums[-1]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_prefix_too_short_to_be_cached_is_priced_in_full(out, capsys, provider):
    cached, uncached, _ = estimate(capsys, out, f"{provider}/m", shots=0, price="10,0,1")
    assert cached == uncached
    cached, uncached, _ = estimate(capsys, out, f"{provider}/m", shots=10, price="10,0,1")
    assert cached < uncached / 2


@pytest.mark.parametrize("model", [*APIS, "google/gemini-4-argon"])
def test_the_range_allows_for_reasoning_and_narrows_with_stored_replies(server, out, capsys, model):
    server.reply = Answer("Plan: none", reasoning=20_000)
    flags = {"reasoning_effort": "high", "price": "2,10", "shots": 0, "generations": 32}
    low, high, most = estimate(capsys, out, model, **flags)
    half = run(out, model, **flags | {"generations": 16}).cost.sum()
    assert low < 2 * half < high < most
    low, high, _ = estimate(capsys, out, model, **flags)
    assert half / 2 < low < half < high < 2 * half


def test_the_most_is_never_passed_even_in_hops_and_episodes(server, out, capsys):
    server.reply, model = Answer("Moves: undo", reasoning=139_000), "google/gemini-4-argon"
    flags = {"mode": "play", "shots": 0, "max_turns": 3, "max_tokens": 140_000, "generations": 1}
    most = estimate(capsys, out, model, **flags)[2]
    assert most / 3 < run(out, model, **flags).cost.sum() <= most


def test_the_estimate_and_a_high_floor_come_before_the_first_request(server, out, capsys):
    said = []
    server.reply = lambda request: said.append(capsys.readouterr().err) or Fault("key")
    with pytest.raises(UserError):
        evaluate("openai/gpt-6-luna", out=out, quiet=True, concurrency=1)
    assert re.search(r"370 requests will cost about \$[\d.]+ to \$", said[0])
    assert "A blind guess scores about 85.7%" in said[0]


@pytest.mark.parametrize(("answer", "flags", "sent"), [("n", [], 0), ("y", [], 5), ("", ["99"], 5)])
def test_a_dear_run_with_no_limit_asks_first_at_a_terminal(server, out, answer, flags, sent):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "babaisai", "eval", "--model=openai/m", "--price=1,500"]
    command += ["--suite=goto_win", "--seeds=1", "--shots=0", "--quiet", f"--out={out}"]
    os.write(ours, f"{answer}\n".encode())
    limit = [f"--max-cost={each}" for each in flags]
    ran = subprocess.run([*command, *limit], stdin=theirs, stderr=theirs, stdout=subprocess.DEVNULL)
    assert (len(server.requests), ran.returncode == 0) == (sent, sent > 0)
    assert (b"Go on?" in os.read(ours, 2**16)) == bool(answer)


def test_the_estimate_is_for_the_tier_that_is_asked_for(out, capsys):
    usual, *_ = estimate(capsys, out, "openai/gpt-6-luna")
    quick, *_ = estimate(capsys, out, "openai/gpt-6-luna", extra_body={"service_tier": "priority"})
    assert quick == pytest.approx(2 * usual, abs=0.015)
