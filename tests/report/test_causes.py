"""Why trials fail: known mistakes get their causes, and the counts add up."""

import pandas as pd
import pytest

from babaisai import Reply, evaluate, load_results, report
from babaisai.errors import UserError
from babaisai.report.summary import summarise
from babaisai.report.tables.causes import ADVICE, cause_tables
from babaisai.runs.run import load_runs
from babaisai.tasks.modes.causes import Cause
from babaisai.tasks.modes.registry import MODES
from tests.released.observing import LATEST
from tests.report.mistaken import DEAD_END, NO_RULE, SHORT, SOLID, Scripts, models_for, take
from tests.running import Recorder
from tests.support import FULL

GATE = "two_room-break_stop-goto_win"
SMALL = [
    ("plan", ["two-room", GATE], {"seeds": 1}),
    ("plan", "ladder-4", {"levels": 3}),
    ("moves", "knot-8", {"levels": 2}),
    ("play", "knot-8", {"levels": 2, "max_turns": 4}),
    ("replan", "ladder-4", {"levels": 2, "max_turns": 6}),
    ("probe", "goto_win", {"seeds": 1}),
]
LARGE = [
    *((mode, "paper", {}) for mode in MODES),
    *((mode, suite, {}) for mode in ("plan", "moves") for suite in ("ladder", "twins", "renamed")),
    *((mode, "ladder", {"levels": 5}) for mode in ("play", "replan")),
    *((mode, f"knot-{n}", {"levels": 30}) for mode in ("moves", "play") for n in (8, 32)),
    *((mode, GATE, {"levels": 6}) for mode in ("plan", "replan")),
]
# To push BABA up ends BABA IS YOU. SINK is beyond the words that a search knows.
ROOM = """solution: rrrdr
. . . . . .
BABA IS YOU . . .
. baba . . . #
# # # # . flag
FLAG IS WIN . . ."""
QUIET = {"quiet": True, "view": "text", "shots": 0}


def in_room(folder, mode, *replies, room=ROOM, **flags):
    (folder / "room.txt").write_text(room)
    flags = QUIET | {"levels_from": folder / "room.txt", "generations": 1} | flags
    return evaluate(Recorder(*replies), out=folder / "runs", mode=mode, **flags).iloc[0]


@pytest.mark.parametrize(("mode", "suite", "size"), LARGE if FULL else SMALL)
def test_a_known_mistake_gets_its_cause(mode, suite, size, tmp_path):
    trials = take(tmp_path, mode, models_for(mode), suite=suite, **size)
    failed = trials[~trials["correct"].fillna(True)]
    assert trials["cause"].dropna().index.equals(failed.index)
    counts = report.failures(trials)["count"]
    failed = failed[failed["reference"] != "none"]
    right = (failed["cause"] == failed["expected"]).groupby(failed["expected"])
    print(right.agg(["sum", "size"]))
    assert right.mean().min() >= 0.95 and right.ngroups >= 4
    assert counts.sum() == trials["cause"].notna().sum()


@pytest.mark.parametrize(
    ("moves", "cause", "move"),
    [
        ("rdrdr", SOLID, 2),  # in place of a step to the right
        ("drrr", SHORT, None),
        ("ddlu", SOLID, 1),  # through the wall, and so into the rule
        ("drrlu", DEAD_END, 5),
        ("rrrr", SOLID, 4),
        ("rl" * 10, "wandering", None),
    ],
)
def test_a_bump_is_the_cause_only_if_it_does_harm(moves, cause, move, tmp_path):
    trial = in_room(tmp_path, "moves", f"Moves: {moves}")
    assert (trial["cause"], trial.replace({pd.NA: None})["cause_move"]) == (cause, move)


@pytest.mark.parametrize("word", [".", "SINK"])
@pytest.mark.parametrize(
    ("replies", "cause", "turn"),
    [
        (["Moves: up", "Moves: undo, right", "Moves: left, up", "Hm."], DEAD_END, 3),
        (["Moves: up", "Moves: restart", "Hm.", "Moves: right", "Moves: quit"], "giving up", 5),
        (["Moves: right", "Moves: right", "Moves: right", "Hm.", "Hm."], "unread answer", 4),
    ],
)
def test_a_mistake_that_an_episode_mends_is_not_its_cause(word, replies, cause, turn, tmp_path):
    trial = in_room(tmp_path, "play", *replies, room=ROOM[:-1] + word, max_turns=len(replies))
    assert (trial["cause"], trial["cause_turn"]) == (cause, turn)


def test_the_first_mistake_of_a_plan_counts_and_says_how_early_it_came(tmp_path):
    plans = [
        "make[key is box], make[tree is box], make[moon is win], goto[moon]",
        "make[moon is box], make[tree is box], make[keke is win], goto[keke]",
    ]
    model = Recorder(*(f"Plan: {plan}" for plan in plans), Reply("", "error", error="Down."))
    flags = QUIET | {"levels": 1, "generations": 3, "concurrency": 1}
    rows = report.failures(evaluate(model, "ladder-4", out=tmp_path, **flags)).set_index("cause")
    assert rows["count"].to_dict() == {NO_RULE: 1, DEAD_END: 1}
    assert list(rows.loc[DEAD_END, ["share", "dead_end_number", "dead_end_at"]]) == [0.5, 2, 0.25]
    assert (rows["low"] < 0.1).all() and (rows["high"] > 0.9).all() and rows["seen"].isna().all()


def test_a_right_twin_fails_by_the_mistake_of_the_other(tmp_path):
    met = []

    def every_other(level, rng):
        met.append(level)
        return [Reply(MODES["plan"].example_answer(level) if len(met) % 2 else "Hm.")]

    trials = evaluate(Scripts(every_other), "twins", out=tmp_path, seeds=1, generations=1, **QUIET)
    assert list(trials["cause"]) == ["unread answer"] * 2 and trials["valid"].sum() == 1


@pytest.mark.parametrize("mode", ["plan", "moves", "play"])
def test_any_try_at_an_unwinnable_board_has_one_cause(mode, tmp_path):
    model = Recorder("Plan: goto[key]" if mode == "plan" else "Moves: uurr")
    flags = QUIET | {"seeds": 1, "generations": 1, "mode": mode}
    trials = evaluate(model, "impossible", out=tmp_path, **flags)
    assert list(trials["cause"][trials["reference"] == "none"]) == [Cause.UNWINNABLE]


def test_a_probe_of_the_same_model_tells_not_seeing_from_not_planning(tmp_path):
    def sees_half(level, rng):
        seen = MODES["probe"].example_answer(level)
        return [Reply(seen if level.fingerprint < "8" else "Objects: ghost (1, 1)\nRules: none")]

    flags = QUIET | {"suite": "goto_win", "seeds": 8, "generations": 2}
    evaluate(Scripts(sees_half), out=tmp_path / "probe", mode="probe", **flags)
    for folder, name, view in [(1, "scripted", "text"), (2, "scripted", "both"), (3, "b", "text")]:
        model = Scripts(lambda level, rng: [Reply("Plan: none")], name=name)
        trials = evaluate(model, out=tmp_path / str(folder), **flags | {"view": view})
    seen = (trials["fingerprint"] < "8").sum()
    rows = report.failures(load_results(tmp_path)).dropna(subset="seen")
    assert 0 < seen < 16 and rows["label"].str.contains(r"scripted \(text view, 0-shot").all()
    assert rows[["count", "seen", "not_seen"]].to_numpy().tolist() == [[16, seen, 16 - seen]]

    (table,) = cause_tables(summarise(load_runs(tmp_path), texts=False))
    assert table.columns[-2:] == ["not seeing", "not planning"]
    assert [str(16 - seen), str(seen)] in [row.cells[-2:] for row in table.rows]
    bars = report.failure_chart(load_results(tmp_path)).axes[0].get_yticklabels()
    assert [bar.get_text() for bar in bars[-2:]] == [
        f"not seeing, n={16 - seen}",
        f"not planning, n={seen}",
    ]


def test_the_counts_of_stored_runs_add_up_to_their_failures(runs):
    trials = load_results([runs, LATEST / "runs"])
    rows = report.failures(trials)
    assert list(rows)[:4] == ["label", "cause", "count", "share"]
    assert rows["count"].sum() == (~trials["correct"]).sum() > 0
    assert list(rows.groupby("label")["share"].sum().round(9).unique()) == [1]
    assert rows["share"].between(rows["low"], rows["high"]).all() and set(ADVICE) == set(Cause)
    for none in (trials[:0], trials[trials["correct"].fillna(True)]):
        assert report.failures(none).dtypes.equals(rows.dtypes) and report.failures(none).empty
        with pytest.raises(UserError, match="No trial failed"):
            report.failure_chart(none)


def test_a_report_warns_of_two_versions_of_one_suite(tmp_path):
    (tmp_path / "own.jinja").write_text("{% block task %}Win.{% endblock %}")
    flags = QUIET | {"suite": "goto_win", "seeds": 1, "generations": 1}
    evaluate(Recorder(), out=tmp_path / "ours", **flags)
    assert "versions" not in str(summarise(load_runs(tmp_path)).warnings)
    evaluate(Recorder(), out=tmp_path / "own", prompt=tmp_path / "own.jinja", **flags)
    assert "The runs on goto_win are of the versions" in str(
        summarise(load_runs(tmp_path)).warnings
    )
