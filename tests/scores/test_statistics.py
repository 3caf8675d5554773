"""The statistics on known inputs, and their error rates in a seeded simulation.

`BABAISAI_FULL=1 pytest -s tests/scores/test_statistics.py` prints the figures of the docs.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import special, stats

from babaisai.scores.power import detectable_gap
from babaisai.scores.statistics import estimate, gap, holm, pass_at_k, sample
from tests.support import FULL

REPEATS = 2000 if FULL else 150
# The short simulation is noisy itself, so it is allowed two of its standard errors.
SLACK = 0 if FULL else 2 * math.sqrt(0.05 * 0.95 / REPEATS)
ACCURACIES = (0.05, 0.2, 0.5, 0.8, 0.95) if FULL else (0.2, 0.5, 0.95)
# The shares of a latent normal variance that lie with the seed and with the level. The rest lies
# with the generation; where nothing is left, a model gives one answer five times.
CORRELATIONS = [(0, 0), (0.1, 0.5), (0.3, 0.7)]
if FULL:
    CORRELATIONS += [(0, 0.5), (0, 1), (0.1, 0), (0.1, 0.9), (0.3, 0), (0.3, 0.4)]


@dataclass(frozen=True)
class Design:
    families: int
    seeds: int
    levels: int
    generations: int = 5

    @property
    def shape(self):
        return self.families, self.seeds, self.levels, self.generations

    def latent(self, rng, by_seed, by_level):
        return (
            math.sqrt(by_seed) * rng.normal(size=(1, self.seeds, 1, 1))
            + math.sqrt(by_level) * rng.normal(size=(*self.shape[:3], 1))
            + math.sqrt(max(0, 1 - by_seed - by_level)) * rng.normal(size=self.shape)
        )

    def scores(self, rng, accuracy, correlation):
        return 1.0 * (self.latent(rng, *correlation) < special.ndtri(accuracy))

    def differences(self, rng, accuracies, correlation, shared):
        """Two models, which have a `shared` part of what makes a seed or level hard in common."""
        common = math.sqrt(shared) * self.latent(rng, *correlation)
        first, second = (
            common + math.sqrt(1 - shared) * self.latent(rng, *correlation) < special.ndtri(p)
            for p in accuracies
        )
        return 1.0 * first - second


def sample_of(scores):
    family, seed, level, _ = np.indices(scores.shape).reshape(4, -1)
    return sample(scores.ravel(), family, seed, level)


def corrected(differences):
    """The p-values of `compare` for one suite: of each family, and last of the whole."""
    rows = [differences[[family]] for family in range(len(differences))]
    rows += [differences] * (len(differences) > 1)
    return holm([gap(sample_of(row)).p for row in rows], [len(row) for row in rows])[0]


@pytest.mark.parametrize("design", [Design(1, 5, 1), Design(5, 5, 1), Design(1, 20, 5)], ids=str)
def test_intervals_cover_the_truth_and_are_not_much_wider_than_needed(design):
    rng, coverages, widths = np.random.default_rng(0), [], []
    for accuracy, correlation in itertools.product(ACCURACIES, CORRELATIONS):
        found = [
            estimate(sample_of(design.scores(rng, accuracy, correlation))) for _ in range(REPEATS)
        ]
        coverages.append(np.mean([each.low <= accuracy <= each.high for each in found]))
        needed = 2 * 1.96 * np.std([each.mean for each in found])
        widths.append(np.mean([each.high - each.low for each in found]) / needed)
    print(f"\n{design}: coverage {min(coverages):.1%} to {max(coverages):.1%},", end=" ")
    print(f"width {min(widths):.2f} to {max(widths):.2f}")
    assert min(coverages) >= 0.93 - SLACK
    assert design.seeds < 20 or max(widths) <= 1.5 + 4 * SLACK


def test_gaps_between_families_do_not_widen_a_suites_interval():
    rng, design, coverages, widths = np.random.default_rng(3), Design(5, 20, 5), [], []
    accuracies = np.array([0.95, 0.9, 0.5, 0.1, 0.05]).reshape(5, 1, 1, 1)
    for correlation in CORRELATIONS:
        runs = (design.scores(rng, accuracies, correlation) for _ in range(REPEATS))
        found = [estimate(sample_of(run)) for run in runs]
        coverages.append(np.mean([each.low <= 0.5 <= each.high for each in found]))
        needed = 2 * 1.96 * np.std([each.mean for each in found])
        widths.append(np.mean([each.high - each.low for each in found]) / needed)
    print(f"\n{design}: coverage {min(coverages):.1%} to {max(coverages):.1%},", end=" ")
    print(f"width {min(widths):.2f} to {max(widths):.2f}")
    assert min(coverages) >= 0.93 - SLACK and max(widths) <= 1.5


@pytest.mark.parametrize("design", [Design(1, 5, 1), Design(3, 5, 1), Design(1, 20, 5)], ids=str)
def test_equal_models_are_rarely_called_different(design):
    rng, rates = np.random.default_rng(1), []
    for p, correlation, shared in itertools.product(ACCURACIES, CORRELATIONS, (0, 0.5)[: 1 + FULL]):
        runs = (design.differences(rng, (p, p), correlation, shared) for _ in range(REPEATS))
        rates.append(np.mean([min(corrected(run)) < 0.05 for run in runs]))
    print(f"\n{design}: false alarms {min(rates):.1%} to {max(rates):.1%}")
    assert max(rates) <= 0.07 + SLACK


def beside_a_ladder(scores, rungs):
    """Two suites in one sample. In the second, each level is a cluster."""
    family, seed, level, _ = np.indices(scores.shape).reshape(4, -1)
    rung, _, board, _ = np.indices(rungs.shape).reshape(4, -1)
    first = [scores.ravel(), family, seed, level, seed, 0 * seed]
    second = [rungs.ravel(), -1 - rung, 0 * rung, board, -1 - np.arange(rung.size), 0 * rung + 1]
    return sample(*map(np.concatenate, zip(first, second, strict=True)))


@pytest.mark.parametrize("design", [Design(3, 5, 1), Design(14, 5, 1)][: 1 + FULL], ids=str)
def test_the_ladders_many_levels_do_not_hide_how_few_seeds_another_suite_has(design):
    rng, ladder, coverages, alarms = np.random.default_rng(4), Design(7, 1, 30, 1), [], []
    for p, correlation in itertools.product(ACCURACIES, CORRELATIONS[-1 * (not FULL) :]):
        truth = np.average([p, 0.8], weights=[design.families, 7])
        covered = alarmed = 0
        for _ in range(REPEATS):
            one, other = (
                (design.scores(rng, p, correlation), ladder.scores(rng, 0.8, (0, 0))) for _ in "ab"
            )
            found = estimate(beside_a_ladder(*one))
            covered += found.low <= truth <= found.high
            alarmed += gap(beside_a_ladder(one[0] - other[0], one[1] - other[1])).p < 0.05
        coverages.append(covered / REPEATS)
        alarms.append(alarmed / REPEATS)
    print(
        f"\n{design} and a ladder: coverage {min(coverages):.1%} to {max(coverages):.1%},", end=""
    )
    print(f" false alarms {min(alarms):.1%} to {max(alarms):.1%}")
    assert min(coverages) >= 0.93 - SLACK and max(alarms) <= 0.07 + SLACK


def test_fifteen_perfect_levels_leave_their_doubt_in_the_overall_score():
    perfect = np.ones((3, 5, 1, 1))
    both = estimate(beside_a_ladder(perfect, 1.0 * (np.arange(210) % 5 > 0).reshape(7, 1, 30, 1)))
    assert both.mean == pytest.approx(0.86)
    assert both.mean - both.low > 0.3 * (1 - estimate(sample_of(perfect)).low)


@pytest.mark.parametrize("design", [Design(1, 20, 5), Design(5, 5, 1), Design(3, 20, 5)], ids=str)
def test_the_detectable_gap_is_found(design):
    rng, rates, repeats = np.random.default_rng(2), [], REPEATS // 3
    size = detectable_gap(design.seeds, design.levels, [design.families])
    for lower, correlation in itertools.product((0.02, (1 - size) / 2), CORRELATIONS):
        pair = (lower + size, lower)
        runs = (design.differences(rng, pair, correlation, 0) for _ in range(repeats))
        rates.append(np.mean([corrected(run)[-1] < 0.05 for run in runs]))
    print(f"\n{design}: a gap of {size:.0%} is found {min(rates):.1%} to {max(rates):.1%}")
    assert min(rates) >= 0.75 - 2 * SLACK


def test_five_perfect_levels_count_as_five_trials_and_not_as_25():
    exact = stats.binomtest(5, 5).proportion_ci()
    perfect = estimate(sample_of(np.ones((1, 5, 1, 5))))
    hopeless = estimate(sample_of(np.zeros((1, 5, 1, 5))))
    assert (perfect.low, perfect.high) == pytest.approx((exact.low, 1))
    assert (hopeless.low, hopeless.high) == pytest.approx((0, 1 - exact.low))


def test_one_seed_settles_nothing_however_many_trials_it_has():
    scores = np.ones((1, 1, 200, 5))
    found = estimate(sample_of(scores))
    assert found.low < 0.05 and math.isnan(found.std)
    assert math.isnan(gap(sample_of(scores)).p)
    assert detectable_gap(1, 200) is None


def test_a_seed_that_has_barely_begun_does_not_narrow_the_interval():
    found = estimate(sample([1, 1, 1, 1, 1, 0], list("abcdea"), [0] * 5 + [1], [0] * 6))
    assert found.high - found.low > 0.9


@pytest.mark.parametrize(
    ("plain", "weights", "expected", "levels"),
    [
        ([0.01, 0.04, 0.03], [1, 1, 1], [0.03, 0.06, 0.06], [0.05 / 3, 0.025, 0.025]),
        ([0.02, 0.5, 0.5], [2, 1, 1], [0.04, 1, 1], [0.025] * 3),
        ([0.02, math.nan], [1, 1], [0.02, math.nan], [0.05] * 2),
    ],
)
def test_holm(plain, weights, expected, levels):
    assert holm(plain, weights) == (pytest.approx(expected, nan_ok=True), pytest.approx(levels))


def test_pass_at_k_is_the_share_of_draws_with_a_right_answer():
    draws = list(itertools.combinations([1, 1, 0, 0, 0], 2))
    assert pass_at_k(5, 2, 2) == pytest.approx(np.mean([any(draw) for draw in draws]))
    assert (pass_at_k(5, 0, 5), pass_at_k(5, 1, 5)) == (0, 1)


def test_larger_runs_detect_smaller_gaps():
    assert detectable_gap(80, 5) < detectable_gap(20, 5) < detectable_gap(20, 1)
    assert detectable_gap(20, 5, [5, 5]) < detectable_gap(20, 5, [5, 5], within=1)
