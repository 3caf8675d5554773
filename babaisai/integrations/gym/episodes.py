"""What both environments share: which level an episode gets, its actions and its reward."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from babaisai.errors import UserError, unknown
from babaisai.game import Board
from babaisai.integrations.gym.observation import Encoder, Image
from babaisai.levels import Level, generate, load_family
from babaisai.levels.level import SPLITS

Size = tuple[int, int]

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


class Pool:
    """The levels of the seeds below `size`, each certified when first drawn and then kept.

    Certifying a level takes as long as a whole episode, so a reset with no seed draws from here.
    """

    def __init__(self, family: str, split: str, size: int | None, padded: Size) -> None:
        if split not in SPLITS:
            raise unknown("split", str(split), SPLITS)
        if size is not None and not (isinstance(size, int | np.integer) and size >= 1):
            raise UserError(f"pool_size must be 1 or more, or None for no pool, not {size!r}.")
        self._arguments = family, split, size, padded
        self._name, self._split, self._size, self._padded = self._arguments
        self.family = load_family(family)
        self.encode = Encoder(*padded)
        self._kept: dict[int, Start] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return shared_pool, self._arguments  # a copy of an environment need not copy its levels

    def start(self, seed: int | None, random: np.random.Generator) -> Start:
        if seed is None:
            seed = int(random.random() * (self._size or _ALL_SEEDS))  # `integers` is far slower
        start = self._kept.get(seed)
        if start is None:
            level = generate(self._name, seed, split=self._split)
            board = _pad(level.board, *self._padded)
            start = Start(level, board, self.encode(board), self.family.max_steps)
            if seed < (self._size or 0):
                self._kept[seed] = start
        return start


def _pad(board: Board, width: int, height: int) -> Board:
    """Blocks fill the rest, to the right and below. They act as the edge does."""
    if (board.width, board.height) == (width, height):
        return board
    cells = product(range(width), range(height))
    outside = {(x, y) for x, y in cells if x >= board.width or y >= board.height}
    return replace(board, width=width, height=height, blocks=board.blocks | outside)


@lru_cache(maxsize=256)
def _pool(family: str, split: str, size: int | None, padded: Size, definition: str) -> Pool:
    return Pool(family, split, size, padded)


def shared_pool(family: str, split: str, size: int | None, padded: Size) -> Pool:
    """One pool for all of a process's environments, until the family's file changes."""
    return _pool(family, split, size, padded, repr(load_family(family)))
