"""Knots up to rung 96: boards of 8×8, on which every cell is annealed."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from babaisai.levels.knots.annealer import Aim, Flaw
from babaisai.levels.knots.certificate import changes_needed, positions_needed
from babaisai.levels.knots.graph import Graph
from babaisai.levels.knots.kernel import BLOCK, DEFEAT, IS, NOUN, PUSH, STOP, WIN, YOU
from babaisai.levels.knots.tiles import OBJECT, Tiles
from babaisai.levels.randomness import SeededRandom

SIDE = 8


def small_aim(rung: int, rng: SeededRandom) -> Aim:
    """Each run has a few words of its own. With all of them, most changes only add clutter."""
    nouns = range(rng.pick((2, 2, 3, 3, 4)))
    bag = [0] * 30 + [BLOCK] * 22 + [IS] * 5 + [YOU, WIN]
    bag += [word for word in (STOP, PUSH, DEFEAT) if rng.below(2)]
    bag += [NOUN + noun for noun in (0, 1, *nouns)] + [OBJECT << noun for noun in nouns]
    first, flaws = partial(_first_board, bag, rng), partial(_flaws, rung)
    discount = 0.5 if rung <= 64 else 0.2
    return Aim(rung, discount, SIDE, range(SIDE**2), bag, first, flaws, changes_needed(rung))


def _first_board(bag: list[int], rng: SeededRandom) -> Tiles:
    """Random tiles, among them something that is YOU and something that is WIN."""
    tiles = np.array([rng.pick(bag) for _ in range(SIDE**2)], np.uint8)
    for line in (NOUN, IS, YOU), (NOUN + 1, IS, WIN), (OBJECT,), (2 * OBJECT,):
        cell, stride = rng.below(SIDE - 2) * SIDE + rng.below(SIDE - 2), rng.pick((1, SIDE))
        tiles[cell : cell + stride * len(line) : stride] = line
    return tiles


def _flaws(rung: int, graph: Graph) -> Iterator[Flaw]:
    lacking = max(0, changes_needed(rung) - graph.changes)
    yield Flaw(4 * lacking, not lacking)
    if needed := positions_needed(rung, graph.pushes):
        visits = graph.fewest_visits(needed)
        yield Flaw(4 * (1 - visits / needed), visits == needed)
