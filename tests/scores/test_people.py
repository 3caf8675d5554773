"""The pooled row of a study, and its error rates in a seeded simulation.

`BABAISAI_FULL=1 pytest -s tests/scores/test_people.py` prints the figures of the docs.
"""

import itertools
import json
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import special

from babaisai import report
from babaisai.report.tables.details import generation_tables
from babaisai.scores.adaptive import DEFAULT_TRIALS_FOR_PEOPLE, next_knot
from babaisai.scores.curve import fit, jackknife_variance
from babaisai.scores.horizon import curve_of
from babaisai.scores.statistics import estimate, gap, sample
from tests.scores.frames import always, frame, grid, never
from tests.scores.test_adaptive import BANK
from tests.scores.test_horizon import STEPS, logistic, trials_of
from tests.support import FULL

REPEATS = 1000 if FULL else 100
SLACK = 0 if FULL else 2 * math.sqrt(0.05 * 0.95 / REPEATS)
ACCURACIES = (0.2, 0.5, 0.8, 0.95) if FULL else (0.8, 0.95)
# The shares of a latent normal variance that lie with the person, the seed and the level.
SPLITS = [(0.8, 0, 0.1)]
if FULL:
    SPLITS += [(0, 0, 0), (0, 0.1, 0.6), (0.1, 0, 0.3), (0.3, 0, 0.6), (0.3, 0.1, 0.3), (0.5, 0, 0)]


@dataclass(frozen=True)
class Study:
    people: int
    families: int
    seeds: int
    levels: int = 1

    def hardness(self, rng, split):
        by_seed = math.sqrt(split[1]) * rng.normal(size=(self.seeds, 1))
        return by_seed + math.sqrt(split[2]) * rng.normal(
            size=(self.families, self.seeds, self.levels)
        )

    def answers(self, rng, accuracy, split, hardness):
        skill = math.sqrt(split[0]) * rng.normal(size=(self.people, 1, 1, 1))
        luck = math.sqrt(1 - sum(split)) * rng.normal(size=(self.people, *hardness.shape))
        return 1.0 * (hardness + skill + luck < special.ndtri(accuracy))


def pooled(scores, answered=...):
    person, *place = (index[answered].ravel() for index in np.indices(scores.shape))
    return sample(scores[answered].ravel(), *place, player=person)


def runs_of(scores, study="out"):
    """A run folder for each person."""
    _, families, seeds, levels = scores.shape
    return [
        row
        for number, own in enumerate(scores, 1)
        for row in grid(
            lambda *at, own=own: own[at[:3]],
            *(range(families), seeds, levels, 1),
            model="human",
            participant=number,
            folder=f"{study}/human-study/participant-{number}",
        )
    ]


STUDIES = [Study(20, 1, 20, 5), Study(3, 14, 5)]
STUDIES += [Study(20, 3, 5), Study(20, 14, 5), Study(3, 1, 20, 5)] if FULL else []


@pytest.mark.parametrize("study", STUDIES, ids=str)
def test_the_interval_covers_the_mean_of_all_people_on_all_levels(study):
    rng, coverages, widths, alarms = np.random.default_rng(0), [], [], []
    for accuracy, split in itertools.product(ACCURACIES, SPLITS):
        found, alarmed = [], []
        for _ in range(REPEATS):
            hardness = study.hardness(rng, split)
            scores = study.answers(rng, accuracy, split, hardness)
            found.append(estimate(people := pooled(scores)))
            # A model that is as good as people are on average, and finds the same levels hard.
            luck = math.sqrt(1 - sum(split[1:])) * rng.normal(size=hardness.shape)
            model = hardness + luck < special.ndtri(accuracy)
            alarmed.append(gap(pooled(scores.mean(0, keepdims=True) - model), sides=[people]).p)
        coverages.append(np.mean([each.low <= accuracy <= each.high for each in found]))
        needed = 2 * 1.96 * np.std([each.mean for each in found])
        widths.append(np.mean([each.high - each.low for each in found]) / needed)
        alarms.append(np.mean(np.array(alarmed) < 0.05))
    print(f"\n{study}: coverage {min(coverages):.1%} to {max(coverages):.1%},", end=" ")
    print(f"width {min(widths):.2f} to {max(widths):.2f},", end=" ")
    print(f"false alarms {min(alarms):.1%} to {max(alarms):.1%}")
    assert min(coverages) >= 0.93 - SLACK and max(alarms) <= 0.07 + SLACK


def test_it_does_so_when_people_stop_early():
    rng, study, coverages = np.random.default_rng(1), Study(20, 3, 10), []
    for accuracy, split in itertools.product(ACCURACIES, SPLITS):
        covered = 0
        for _ in range(REPEATS):
            scores = study.answers(rng, accuracy, split, study.hardness(rng, split))
            found = estimate(pooled(scores, rng.random(scores.shape) < rng.random((20, 1, 1, 1))))
            covered += found.low <= accuracy <= found.high
        coverages.append(covered / REPEATS)
    print(f"\n{study}, stopping early: coverage {min(coverages):.1%} to {max(coverages):.1%}")
    assert min(coverages) >= 0.93 - SLACK


def test_the_horizons_interval_allows_for_who_took_part():
    rng, repeats, covered, narrow = np.random.default_rng(2), 500 if FULL else 6, 0, 0
    for _ in range(repeats):
        own = 6 * 2 ** rng.normal(0, 0.8, size=(20, 1))
        right = rng.random((20, len(STEPS))) < logistic(STEPS, own)
        curve = fit(STEPS, right.mean(0))
        each_left_out = [fit(STEPS, np.delete(right, n, 0).mean(0)) for n in range(20)]
        low, high = curve.widened(jackknife_variance(each_left_out)).interval()
        covered += low <= 6 <= high
        narrow += curve.interval()[0] <= 6 <= curve.interval()[1]
    print(f"\nhorizon: coverage {covered / repeats:.1%}, and {narrow / repeats:.1%} unwidened")
    assert covered / repeats >= (0.93 if FULL else 0.8)


def knots_taken(rng, horizon, hardness, shared, stops):
    """One person's units. One who `stops` does so at a knot that they would lose."""
    lapses, results, rows = 0.05, {rung: [] for rung in BANK}, []
    reach = math.log2(horizon) + 0.9 * special.ndtri(0.5 / (1 - lapses))
    patience = rng.integers(1, 12) if stops else math.inf
    while chosen := next_knot(BANK, results, DEFAULT_TRIALS_FOR_PEOPLE):
        (rung,) = chosen
        knot = rung, len(results[rung])
        extra = math.sqrt(shared) * hardness[knot] + math.sqrt(1 - shared) * rng.normal()
        won = math.log2(rung) + 0.9 * extra < reach and rng.random() > lapses
        results[rung].append(bool(won))
        is_gap = len(rows) >= patience and not won
        rows.append([str(knot), rung, won, won or is_gap])
        if is_gap:
            break
    return pd.DataFrame(rows, columns=["distinct", "depth", "score", "score_at_most"])


# People, the median horizon, its spread in doublings, the share of a knot's luck that is the same
# for all, and the share of the people who stop.
KNOT_STUDIES = [(3, 10, 0.7, 0.5, 0), (10, 10, 0.7, 0.5, 0), (10, 5, 1, 0.5, 0)]
KNOT_STUDIES += [(10, 24, 1.5, 0.5, 0), (20, 10, 0.3, 0.9, 0), (10, 10, 0.7, 0.5, 0.5)]


@pytest.mark.parametrize("study", KNOT_STUDIES if FULL else [(6, 10, 0.7, 0.5, 0.5)], ids=str)
def test_adaptive_tests_pool_to_the_median_horizon_and_stopping_gains_nothing(study):
    rng, rows = np.random.default_rng(4), []
    people, median, spread, shared, stopping = study
    for _ in range(100 if FULL else 5):
        hardness = rng.normal(size=(max(BANK) + 1, max(BANK.values())))
        horizons = median * 2 ** rng.normal(0, spread, people)
        each = [
            knots_taken(rng, own, hardness, shared, n < stopping * people).assign(player=n)
            for n, own in enumerate(horizons)
        ]
        curve = curve_of(pd.concat(each, ignore_index=True).assign(adaptive=True))
        own = curve_of(each[0])
        (low, high), (own_low, own_high) = curve.interval(), own.interval()
        rows.append(
            {
                "covers": low <= median <= high,
                "own covers": own_low <= horizons[0] <= own_high,
                "width": high / max(low, 0.25),
                "own width": own_high / max(own_low, 0.25),
                "least": curve.horizon / median,
                "most": curve.at_most / median,
            }
        )
    covers, medians = (table := pd.DataFrame(rows)).iloc[:, :2].mean(), table.iloc[:, 2:].median()
    print(f"\n{study}: {pd.concat([covers, medians]).round(3).to_dict()}")
    assert covers.min() >= (0.9 if FULL else 0.8)
    most_error = 1.15 if FULL else 1.6  # the median of five studies is rough
    assert medians["least"] < most_error and medians["most"] > 1 / most_error


@pytest.mark.parametrize("bank", [BANK, {24: 5}, {4: 1, 256: 2}])
@pytest.mark.parametrize("wins", [True, False])
def test_a_person_gets_as_many_knots_as_the_page_says_and_no_hopeless_one(bank, wins):
    results, asked = {rung: [] for rung in bank}, []
    while chosen := next_knot(bank, results, 8):
        asked += chosen
        results[asked[-1]].append(wins)
    assert len(asked) == min(8, sum(bank.values()))
    assert all(len(results[rung]) <= bank[rung] for rung in bank)
    if bank == BANK:
        assert asked[:6] == ([4, 6, 12, 24, 48, 96] if wins else [4, 6, 4, 4, 4, 4])


def test_the_report_gives_that_interval_and_lists_each_person():
    rng, study = np.random.default_rng(3), Study(20, 2, 5)
    scores = study.answers(rng, 0.7, SPLITS[0], study.hardness(rng, SPLITS[0]))
    trials, expected = frame(runs_of(scores)), estimate(pooled(scores))
    for table, name in ((report.ranking(trials), "score"), (report.scores(trials), "mean")):
        row = table.iloc[0]
        assert (row["label"], row["people"], row["trials"]) == ("human (pooled)", 20, 200)
        assert [row[name], row["low"], row["high"]] == pytest.approx(
            [100 * scores.mean(), 100 * expected.low, 100 * expected.high]
        )
    each = report.participants(trials)
    assert each["score"].tolist() == pytest.approx(100 * scores.mean(axis=(1, 2, 3)))


def test_many_levels_do_not_hide_that_three_people_differ():
    scores = np.array([1, 1, 0]).reshape(3, 1, 1, 1) * np.ones((3, 1, 20, 4))
    model = grid(always, [0], 20, 4, 2)
    rows = report.ranking(frame(runs_of(scores) + model)).set_index("label")
    assert rows.loc["human (pooled)", "low"] < 15
    assert rows.loc["test/a", "tied_with"] == ["human (pooled)"]


def test_every_person_is_paired_with_every_generation_of_a_model():
    scores = np.ones((6, 1, 20, 2))
    scores[5, :, :, 0] = 0
    trials = frame(runs_of(scores) + grid(never, [0], 20, 2, 5))
    row = report.compare(trials[trials.model == "human"], trials[trials.model != "human"]).iloc[0]
    assert row["gap"] == pytest.approx(100 * 11 / 12) and row["verdict"] == "first is better"


def test_participants_have_no_pass_at_k_and_no_vote():
    rows = report.scores(frame(runs_of(np.eye(3).reshape(3, 1, 3, 1))))
    assert list(rows.filter(like="pass@")) == ["pass@1"] and rows["majority"].isna().all()
    assert generation_tables(rows) == []


def test_a_study_lacks_only_the_levels_that_nobody_answered():
    def stopping(people):
        rows = [row for row in runs_of(np.ones((3, 1, 4, 1))) if row["seed"] < 3]
        rows += runs_of(np.ones((3, 1, 4, 1)))[4 * people + 3 :: 4]
        for row in rows[2 : 3 * people : 3]:
            row["missing"] = json.dumps(
                [["room", "0", 3, 0, 0, None, "exact", False, False, None, None]]
            )
        return list(report.ranking(frame(rows)).loc[0, ["score", "at_most"]])

    assert (stopping(2), stopping(3)) == ([100, 100], [75, 100])


def test_two_studies_are_not_pooled_with_each_other():
    scores = np.ones((2, 1, 3, 1))
    rows = report.ranking(frame(runs_of(scores, "adults") + runs_of(0 * scores, "children")))
    assert rows[["score", "people"]].to_numpy().tolist() == [[100, 2], [0, 2]]
    assert "adults" in rows["label"][0] and "children" in rows["label"][1]


def test_a_study_of_unlike_people_has_a_wider_horizon_than_one_player_with_their_answers():
    right = [horizon > STEPS for horizon in (3, 5, 13)]
    trials = frame(
        row | {"participant": number, "folder": f"out/human-study/{number}"}
        for number, own in enumerate(right, 1)
        for row in trials_of(own, "human").to_dict("records")
    )
    (row,) = report.horizons(trials).to_dict("records")
    alone = fit(STEPS, np.mean(right, axis=0))
    assert row["horizon"] == pytest.approx(alone.horizon)
    assert row["low"] < alone.interval()[0] / 1.5 and row["high"] > alone.interval()[1] * 1.5
