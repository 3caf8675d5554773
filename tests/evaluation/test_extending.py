"""A new mode is one file and one template, and a new transport is one file."""

import pytest
from typer.testing import CliRunner

from babaisai import evaluate
from babaisai.cli import app
from babaisai.tasks.modes.registry import MODES
from babaisai.views import read_picture
from tests.evaluation.toys.backwards import Backwards
from tests.evaluation.toys.count import CountMode, tiles
from tests.running import run


def counting(messages):
    return tiles(read_picture(messages[-1].pictures[-1].png))


def test_a_toy_mode_and_transport_run_resume_and_report(out, monkeypatch):
    monkeypatch.setitem(MODES, "count", CountMode())
    options = {"mode": "count", "seeds": 2, "generations": 2, "out": out, "quiet": True}
    first, second, third = Backwards(counting, most=5), Backwards(counting), Backwards(counting)
    trials = evaluate(first, "figure6", **options)
    assert (len(trials), trials.attrs["finished"]) == (5, False)
    trials = evaluate(second, "figure6", **options)
    assert (trials.correct.tolist(), trials.attrs["finished"]) == ([True] * 12, True)
    assert len({*first.answered, *second.answered}) == 5 + len(second.answered) == 12
    assert evaluate(third, "figure6", **options).equals(trials) and third.answered == []

    flags = ["--suite=figure6", "--mode=count", "--seeds=2", "--generations=2", f"--out={out}"]
    CliRunner().invoke(app, ["eval", "--model=baseline/solver", *flags], catch_exceptions=False)
    command = ["report", str(out), f"--html={out / 'page.html'}"]
    text = " ".join(CliRunner().invoke(app, command, catch_exceptions=False).stdout.split())
    assert "figure6, counting tiles counted right 95% CI" in text
    assert "toy (count) 100.00" in text and "baseline/solver (count) 100.00" in text
    assert "figure6, counting tiles" in (out / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("mode", MODES)
def test_the_same_replies_give_the_same_trials_on_any_transport(out, mode):
    def toy(messages):
        said = f"Objects: baba\nRules: none\nMoves: {'rdl'[len(messages) % 3]}"
        return f"{said}\n\nPlan: break[wall is stop]"

    options = {"mode": mode, "seeds": 2, "generations": 2, "max_turns": 3}
    live = run(out / "live", toy, concurrency=3, **options).drop(columns="folder")
    in_rounds = run(out / "rounds", Backwards(toy), **options).drop(columns="folder")
    assert len(live) == 4 and in_rounds.equals(live)


def test_the_cost_limit_holds_for_any_transport(out):
    transport = Backwards(lambda messages: "word " * 4_000)
    trials = run(out, transport, generations=50, price="10,50", max_cost=2)
    assert 0 < len(trials) < 10 and not trials.attrs["finished"]
