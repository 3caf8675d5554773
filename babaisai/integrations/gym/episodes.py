"""What both environments share: which level an episode gets, its actions and its reward."""

import math
from bisect import bisect
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache
from itertools import accumulate, product
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from babaisai.errors import UserError, unknown
from babaisai.game import Board
from babaisai.integrations.curriculum import families_of, supplies_of
from babaisai.integrations.gym.observation import Image, encode
from babaisai.levels import Level, load_family
from babaisai.levels.family import Family
from babaisai.levels.level import SPLITS

Families = str | Sequence[str] | Mapping[str, float]

POOL_SIZE = 256
MOVES = "wurdl"

_ALL_SEEDS = 2**31


class Action(IntEnum):
    idle = 0
    up = 1
    right = 2
    down = 3
    left = 4


def reward(steps: Any, max_steps: Any) -> Any:
    """What a win pays, for one count of steps or an array of them."""
    return 1 - 0.9 * (steps / max_steps)


@dataclass(frozen=True, eq=False)
class Start:
    """A level, its board as it is played, and the first observation."""

    level: Level
    board: Board
    image: Image
    max_steps: int


class Mix:
    """The families that an environment draws its levels from, and how often it draws each.

    Every board is padded to one `size`, which fits all the families, whatever their weights.
    """

    def __init__(self, families: Families, split: str, pool_size: int | None) -> None:
        given = [families] if isinstance(families, str | Path) else families
        self._names = list(families_of(given))
        self.tells_family = given is families or len(self._names) > 1
        self._families = [load_family(name) for name in self._names]
        if not self._families:
            raise UserError("Give one or more families, such as ['goto_win', 'make_win'].")
        if split not in SPLITS:
            raise unknown("split", str(split), SPLITS)
        if pool_size is not None and not (isinstance(pool_size, Integral) and pool_size >= 1):
            raise UserError(f"pool_size must be 1 or more, or None for no pool, not {pool_size!r}.")
        widths, heights = zip(*(family.size for family in self._families), strict=True)
        self.size: tuple[int, int] = max(widths), max(heights)
        self.max_steps = max(family.max_steps for family in self._families)
        self._given, self._split, self._pool_size = copy(families), split, pool_size
        self._pools = [_pool(family, split, self.size) for family in self._families]
        self.set_weights(given if isinstance(given, Mapping) else dict.fromkeys(given, 1))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of an environment shares the pools, and does not copy their levels."""
        state = {"_supplies": self._supplies, "_totals": self._totals}
        return Mix, (self._given, self._split, self._pool_size), state

    def set_weights(self, weights: Mapping[str, float]) -> None:
        if not isinstance(weights, Mapping):
            raise UserError("Give the weights by family, as in {'goto_win': 1, 'make_win': 3}.")
        given = {each: weight for name, weight in weights.items() for each in families_of(name)}
        for name, weight in given.items():
            if name not in self._names:
                raise unknown("family of this environment", name, self._names)
            if not (isinstance(weight, Real) and 0 <= float(weight) < math.inf):
                raise UserError(f"The weight of {name} must be 0 or more, not {weight!r}.")
        if not any(given.values()):
            raise UserError("No family has a weight above 0. Give one to at least one.")
        self._supplies = supplies_of(filter(given.get, given), self._split)
        shares = (float(given[name]) if name in self._supplies else 0 for name in self._names)
        self._totals = list(accumulate(shares))

    def start(self, seed: int | None, random: np.random.Generator) -> Start:
        """Certifying a level takes as long as an episode, so with no seed it comes from a pool."""
        # One family takes no draw, so that its levels come in the same order as under its own id.
        several = len(self._pools) > 1
        i = bisect(self._totals, random.random() * self._totals[-1]) if several else 0
        supply = self._supplies[self._names[i]]
        size = supply.knots or self._pool_size  # knots are ready made, so a rung is its own pool
        if seed is None:
            seed = int(random.random() * (size or _ALL_SEEDS))  # `integers` is slower
        if start := self._pools[i].get(seed):
            return start
        level = supply.draw(seed)[0]
        board = _pad(level.board, *self.size)
        start = Start(level, board, encode(board), self._families[i].max_steps)
        if seed < (size or 0):
            self._pools[i][seed] = start
        return start


@lru_cache(maxsize=256)
def _pool(family: Family, split: str, size: tuple[int, int]) -> dict[int, Start]:
    """Levels by seed. All environments of a process share them, until the family's file changes."""
    return {}


def _pad(board: Board, width: int, height: int) -> Board:
    """Blocks fill the rest, to the right and below. They act as the edge does."""
    if (board.width, board.height) == (width, height):
        return board
    cells = product(range(width), range(height))
    outside = {(x, y) for x, y in cells if x >= board.width or y >= board.height}
    return replace(board, width=width, height=height, blocks=board.blocks | outside)
