"""The ladder as a suite: its design, its adversaries, and the modes and views."""

import pytest

from babaisai import evaluate, load_results, report
from babaisai.runs.run import load_runs
from babaisai.tasks.draws import example_levels
from babaisai.tasks.suites import load_suites
from tests.running import Recorder, is_study, run
from tests.support import FULL

LOW = {"suite": ["ladder-3", "ladder-6"], "levels": 1, "shots": 1}


def test_the_default_is_210_trials_after_one_study_turn(out, capsys):
    evaluate("openai/not-listed", "ladder", out=out, dry_run=True, shots=1)
    printed = capsys.readouterr().out
    assert "211, for 210 trials and 1 study turn" in printed and "More --levels" in printed


def test_each_suite_keeps_its_own_size_unless_a_flag_is_given(out, capsys):
    both = {"suite": ["composition", "ladder-3"], "out": out, "dry_run": True, "shots": 1}
    evaluate("baseline/copy", **both)
    assert "for 55 trials and 6 study turns" in capsys.readouterr().out
    evaluate("baseline/copy", **both, seeds=2, levels=3)
    assert "for 36 trials and 4 study turns" in capsys.readouterr().out


def test_all_trials_share_one_prefix_and_a_run_extends(server, out):
    run(out, suite="ladder", levels=1, shots=1)
    trials = run(out, suite="ladder", levels=2, shots=1)
    study, *tests = server.requests
    assert is_study(study) and len(trials) == len(tests) == 14
    assert len({str(request.messages[:-1]) for request in tests}) == 1


def test_the_examples_are_the_same_for_every_seed_and_salt_and_the_tests_are_not(out):
    (ladder,) = load_suites("ladder")
    assert example_levels(ladder, 0, 3) == example_levels(ladder, 4, 3, "a made-up salt")
    public = run(out / "public", "baseline/solver", **LOW)
    private = run(out / "private", "baseline/solver", **LOW, salt="a made-up salt")
    assert private["valid"].all() and not set(public["board"]) & set(private["board"])


@pytest.mark.parametrize(
    ("mode", "view"),
    [("plan", "image"), ("probe", "image"), ("play", "text"), ("replan", "both")],
)
def test_the_solver_is_right_in_every_mode(out, mode, view):
    size = {"suite": "ladder", "levels": 100 if mode == "plan" else 5} if FULL else {}
    trials = run(out, "baseline/solver", **LOW | size, mode=mode, view=view)
    assert trials["correct"].all()
    assert len(report.horizons(trials)) == (mode != "probe")


@pytest.mark.parametrize("mode", ["plan", "play"])
def test_the_adversaries_join_the_default_run_and_win_or_lose_alike_in_each_mode(out, mode):
    trials = evaluate(None, "ladder-3", out=out, levels=4, shots=1, mode=mode, quiet=True)
    won = trials.groupby("model")["correct"].sum().to_dict()
    assert len(won) == 6 and won["baseline/lookahead"] == 4 > won["baseline/wander"] > 0


def test_a_stored_level_has_its_choices_and_a_wrong_plan_its_misstep(out):
    wrong = "make[star is box], make[fence is box], make[keke is win], goto[keke]"
    run(out, Recorder(f"Plan: {wrong}"), suite="ladder-4", levels=1, shots=0)
    (stored,) = load_runs(out)[0].trials
    assert [choice.wrong for choice in stored.question.test.choices] == [
        "make[star is box]",
        "make[tree is box]",
    ]
    row = load_results(out).iloc[0]
    assert (row["verdict"], row["misstep_number"], row["dead_end"]) == ("invalid", 1, True)
    assert row["misstep"].startswith("Step 1, make[star is box], can be done")
