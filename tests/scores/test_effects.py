"""Which runs are paired, what their effects are, and that the intervals cover."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import special

from babaisai import UserError, report
from babaisai.report.frames import as_units
from babaisai.report.labels import conditions_of, labelled
from babaisai.scores.effects import effects_of
from tests.scores.frames import always, frame, grid, never, trial
from tests.support import FULL

MOVES = {"mode": "moves", "shots": 0, "study": False, "headline": "won", "outcome": "won"}


def run(right=always, version="1.1.1", seeds=5, own=None, **fields):
    """`own` has the settings that are no column."""
    columns = {"settings": json.dumps(own or {}), "run": str((own, fields, version))}
    return grid(right, seeds=seeds, generations=1, suite_version=version, **columns | fields)


def in_moves(own=None, **fields):
    settings = json.dumps({"align": True, "mode_version": 2} | (own or {}))
    fields = MOVES | {"correct": True, "won": True, "move_limit": 1, "settings": settings} | fields
    return [trial(seed=n, run=str(fields), suite_version="1.2.1", **fields) for n in range(5)]


def effects(*runs):
    return report.effects(frame(row for each in runs for row in each))


def pairs(*runs):
    rows = effects(*runs).query("pairs == 1")
    return sorted(rows[["setting", "first", "second", "given"]].itertuples(index=False, name=None))


def test_an_effect_is_the_gap_that_compare_finds_from_the_other_side():
    image = run(lambda _, seed, *rest: seed < 4, seeds=20)
    text = run(lambda _, seed, *rest: seed < 15, seeds=20, view="text")
    (row,) = effects(text, image, run(model="test/b")).to_dict("records")
    (gap,) = report.compare(frame(image), frame(text)).to_dict("records")
    assert (row["first"], row["second"], row["verdict"]) == ("image", "text", "higher")
    assert (row["effect"], row["levels"]) == (pytest.approx(55), 20)
    assert (row["low"], row["high"], row["p"]) == (-gap["high"], -gap["low"], gap["p"])


def test_a_pooled_effect_is_the_mean_and_gains_nothing_from_asking_a_level_again():
    runs = [
        run(always if view == "text" else never, view=view, own={"reasoning_effort": effort})
        for view, effort in product(("image", "text"), ("high", "low"))
    ]
    rows = effects(*runs).query("setting == 'view'")
    assert list(rows["given"]) == ["", "reasoning_effort low", "reasoning_effort high"]
    assert list(rows["is_part"]) == [False, True, True] and list(rows["effect"]) == [100] * 3
    assert list(rows["low"]) == pytest.approx([rows["low"].iloc[1]] * 3)
    runs[0] = runs[0][:4]  # and runs on other levels are not pooled
    assert not effects(*runs)["is_part"].any()


def test_modes_are_paired_in_spite_of_their_defaults_and_a_valid_plan_counts():
    plans = [trial("not-minimal", seed=n, suite_version="1.1.1") for n in range(5)]
    (row,) = effects(plans, in_moves()).to_dict("records")
    assert (row["score"], row["first_mean"], row["effect"]) == ("valid against won", 100, 0)
    assert (row["first_floor"], row["second_floor"]) == (100, 0)
    assert row["following"] == "shots from 10 to 0, study from true to false"


def test_twins_are_valid_only_together():
    twins = [{"seed": n // 2, "level": n % 2, "pair": str(n // 2)} for n in range(4)]
    outcomes = "not-minimal", "exact", "exact", "blocked"
    plans = [trial(it, correct=False, **at) for it, at in zip(outcomes, twins, strict=True)]
    moves = [trial(run="m", **MOVES, correct=True, won=True, **at) for at in twins]
    (row,) = effects(plans, moves).to_dict("records")
    assert (row["score"], row["effect"]) == ("valid pairs against won pairs", 50)


def test_only_runs_that_differ_in_one_choice_are_paired():
    unshot = run(shots=0, study=False)
    assert pairs(run(), unshot, in_moves(), in_moves(shots=10)) == [
        ("mode", "plan", "moves", "shots 0"),
        ("mode", "plan", "moves", "shots 10"),
        ("shots", "0", "10", "moves"),
        ("shots", "0", "10", "plan"),
    ]
    assert pairs(*(run(own={"tile_size": n}) for n in (32, 16)), run(view="text")) == [
        ("tile_size", "16", "32", ""),
        ("view", "image", "text", "tile_size 16"),
        ("view", "image", "text", "tile_size 32"),
    ]
    assert not pairs(run(), run(view="text", own={"temperature": 1}))
    assert not pairs(run(shots=5), in_moves())
    assert not pairs(run(track="unaided"), run(view="text", track="tools"))
    many = [run(own={"top_p": n / 4}) for n in (4, 1, 2)]
    assert [it[1:3] for it in pairs(*many)] == [("0.25", "0.5"), ("0.25", "1.0"), ("0.5", "1.0")]
    assert {it[1] for it in pairs(run(), *many)} == {"default"}


def test_other_versions_are_named_and_never_paired_in_silence():
    for version in ("2.1.1", "1.2.1", "1.1.2"):
        (row,) = effects(run(), run(view="text", version=version)).to_dict("records")
        assert row["verdict"] == "other versions" and np.isnan(row["effect"])
        assert row["versions"] == f"room from 1.1.1 to {version}"
    own = run(never, version="1.abc123.1", prompt="terse", own={"prompt": "abc"})
    assert list(effects(run(), own)[["second", "effect"]].iloc[0]) == ["terse", -100]
    said = "room has version 1.1.1 against 2.1.1; the track is unaided against tools"
    with pytest.warns(UserWarning, match=said):
        report.compare(frame(run(track="unaided")), frame(run(version="2.1.1", track="tools")))


def test_a_failed_trial_makes_a_range():
    text = [*run(view="text")[:4], trial("error", seed=4, view="text", suite_version="1.1.1")]
    text[4] |= {name: text[0][name] for name in ("run", "folder", "settings")}
    (row,) = effects(run(), text).to_dict("records")
    assert [row["effect"], row["at_most"], row["unscored"]] == pytest.approx([-20, 0, 1])


def test_with_nothing_to_pair_the_frame_is_empty_and_the_chart_says_why():
    assert effects(run()).empty
    with pytest.raises(UserError, match="differ in just one setting"):
        report.effect_chart(frame(run()))


@pytest.mark.parametrize("shift", [0, 0.8])
@pytest.mark.parametrize(("seeds", "levels"), [(5, 1), (20, 5)] if FULL else [(12, 2)])
def test_the_intervals_cover_a_known_effect_and_none(shift, seeds, levels):
    """Text shifts a normal variable. The seed and the level have luck of their own in each view."""
    rows = [
        row
        for view, effort in product(("image", "text"), ("low", "high"))
        for row in grid(
            *(always, "ab", seeds, levels, 2),
            **{"view": view, "run": view + effort, "board": None},
            settings=json.dumps({"reasoning_effort": effort}),
        )
    ]
    trials = labelled(frame(rows))
    units, (conditions, _) = as_units(trials), conditions_of(trials)
    shares = {"seed": 0.1, "unit": 0.4, "seed view": 0.15, "unit view": 0.15, "unit label": 0.1}
    luck = [(units.groupby(by.split()).ngroup(), share**0.5) for by, share in shares.items()]
    truth = {"view": 100 * (special.ndtr(shift) - 0.5), "reasoning_effort": 0}
    rng, found = np.random.default_rng(0), []
    for study in range(500 if FULL else 15):
        noise = sum(size * rng.normal(size=len(units))[codes] for codes, size in luck)
        noise += 0.1**0.5 * rng.normal(size=len(units))
        won = (noise < shift * (units["view"] == "text")).astype(float)
        drawn = units.assign(correct=won, correct_at_most=won)
        for row in effects_of(drawn, pd.DataFrame(), conditions):
            true, is_clear = truth[row["pairs"][0].setting], row["p_corrected"] < 0.05
            covers = row["low"] <= true <= row["high"]
            found.append((study, len(row["pairs"]), bool(true), covers, is_clear, row["effect"]))
    found = pd.DataFrame(found, columns=["study", "pairs", "real", "covers", "clear", "effect"])
    table = found.groupby(["real", "pairs"])[["covers", "clear", "effect"]].mean()
    false = found[~found["real"]].groupby("study")["clear"].any().mean()
    print(f"\n{seeds} x {levels}, true effect {truth['view']:.1f}: false in {false:.1%}\n{table}")
    assert table["covers"].min() >= (0.93 if FULL else 0.85) and false <= 0.07
    assert not shift or table.loc[(True, 2), "effect"] == pytest.approx(truth["view"], abs=6)
