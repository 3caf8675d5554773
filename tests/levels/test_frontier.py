"""The frontier families. BABAISAI_FULL=1 runs 100 seeds of each; add -s to see the figures."""

import random
import re
from collections import Counter

import pytest

from babaisai import check, generate, solve
from babaisai.game.words import COLOURS, CORE_PROPERTIES
from babaisai.levels import load_family
from babaisai.plans import guess_plan, plan_of
from tests.levels.samples import sample
from tests.plans.wrong_plans import one_step_off
from tests.support import FULL

DEPTHS = range(2, 9)


def groups(family):
    seeds = 100 if FULL or family == "depth-4" else 3
    return [sample(family, seed) for seed in range(seeds)]


def shape(plan):
    """The plan with its nouns numbered in order of appearance, and all colours alike."""
    fixed = {word: word for word in ("break", "make", "goto", "is", *CORE_PROPERTIES)}
    fixed |= dict.fromkeys(COLOURS, "colour")
    return re.sub(r"\w+", lambda word: fixed.setdefault(word[0], str(len(fixed))), str(plan))


@pytest.mark.parametrize("depth", DEPTHS)
def test_the_shortest_plan_has_that_many_steps(depth):
    family = load_family(f"depth-{depth}")
    for (level,) in groups(family.name):
        assert len(level.plan.steps) == depth and level.minimal
        assert plan_of(level.board, level.moves) == level.plan
        assert (level.board.width, level.board.height) == family.size
        assert len({(p.x, p.y) for p in level.board.pieces}) == len(level.board.pieces)
    for (level,) in groups(family.name)[: None if FULL else 3]:
        solution = solve(level.board)
        assert (solution.verdict, solution.plan.length) == ("solved", depth - 1)
        assert solution.plan == level.plan or not level.unique


@pytest.mark.parametrize("depth", DEPTHS[2:] if FULL else [4])
def test_plans_are_varied_and_cannot_be_guessed(depth):
    levels = [level for (level,) in groups(f"depth-{depth}")]
    shapes = Counter(shape(level.plan) for level in levels)
    guessed = sum(check(x.board, guess_plan(x.board)).verdict == "valid" for x in levels)
    print(f"depth-{depth}: {len(shapes)} shapes, commonest {max(shapes.values())},", end=" ")
    print(f"unique {sum(level.unique for level in levels)}, guessed {guessed}")
    assert len(shapes) >= 20 and max(shapes.values()) <= 15 and guessed < 25


def test_twins_differ_in_one_tile_and_need_different_plans():
    for a, b in groups("twins"):
        gone, come = (
            set(a.board.pieces) - set(b.board.pieces),
            set(b.board.pieces) - set(a.board.pieces),
        )
        assert len(gone) == len(come) == 1 and a.board.blocks == b.board.blocks
        assert [(p.name, p.word) for p in gone] == [(p.name, True) for p in come]
        assert plan_of(a.board, a.moves) == a.plan and plan_of(b.board, b.moves) == b.plan
        assert check(a.board, b.plan).verdict == check(b.board, a.plan).verdict == "invalid"


def test_each_impossible_board_has_a_winnable_look_alike():
    for pair in groups("impossible"):
        lost, won = sorted(pair, key=lambda level: len(level.moves))
        assert str(lost.plan) == "none" and solve(lost.board).verdict == "unwinnable"
        assert plan_of(won.board, won.moves) == won.plan
        assert guess_plan(lost.board) == guess_plan(won.board)
        assert check(won.board, lost.plan).kind == "winnable"


def test_renamed_has_the_boards_of_depth_4_and_one_legend_a_seed():
    for (level,) in groups("renamed"):
        assert level.board == sample("depth-4", level.seed)[0].board
        assert sorted(level.renaming) == sorted(CORE_PROPERTIES)
        assert len(set(level.renaming.values())) == 5
        assert all(real != shown for real, shown in level.renaming.items())
    assert generate("renamed", 1, 3, split="example").renaming == generate("renamed", 1).renaming


def test_altered_plans_are_decided():
    rng = random.Random(0)
    levels = [level for depth in DEPTHS for (level,) in groups(f"depth-{depth}")]
    verdicts = Counter(
        check(x.board, one_step_off(x, rng)).verdict
        for x in levels
        for _ in range(5 if FULL else 2)
    )
    print(verdicts)
    assert verdicts["undecided"] <= 0.02 * verdicts.total() < verdicts["invalid"]
