"""A level: a board with its reference plan, and what is proven of them."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal, NamedTuple

from babaisai.game import Board, Piece
from babaisai.game.pieces import READING_ORDER, Cell
from babaisai.levels.randomness import SeededRandom
from babaisai.plans import Plan

STEP_LIMIT = 100  # the moves in an episode of the paper
MOVES_ALLOWED = 4  # for each move of the reference, where moves are limited in proportion

Split = Literal["example", "test", "train"]
SPLITS: tuple[Split, ...] = ("example", "test", "train")
_SHARES = (*SPLITS[:1] * 2, *SPLITS[1:2] * 3, *SPLITS[2:] * 5)  # tenths


@dataclass(frozen=True)
class Choice:
    """A step of the reference plan that has a look-alike, after which no win is left."""

    kind: str
    step: int  # counted from 1
    wrong: str  # the look-alike
    decided: int  # the first step that then cannot be done, if all others are as in the reference

    def renamed(self, names: Mapping[str, str]) -> "Choice":
        wrong = re.sub(r"\w+(?=[ \]])", lambda word: names.get(word[0], word[0]), self.wrong)
        return replace(self, wrong=wrong)


class Proven(NamedTuple):
    """A board with a plan, and what is proven of that."""

    board: Board
    plan: Plan
    moves: str
    unique: bool
    minimal: bool = True
    choices: tuple[Choice, ...] = ()
    rung: int | None = None
    pushes: int | None = None


@dataclass(frozen=True)
class Level:
    family: str
    version: int | str  # for a file of knots, a hash of them
    seed: int
    board: Board
    plan: Plan  # in reference form; `none` if the board is proven unwinnable
    moves: str  # they carry out the plan, but need not be the fewest that do
    minimal: bool  # proven: no plan has fewer rule changes
    unique: bool  # proven: no other plan has as few
    renaming: dict[str, str] = field(default_factory=dict, hash=False)  # real word: shown word
    choices: tuple[Choice, ...] = ()  # of a ladder level
    rung: int | None = None  # of a knot
    pushes: int | None = None  # the fewest that win a knot

    @property
    def fingerprint(self) -> str:
        """A hash of what a model is shown and what it should answer."""
        return fingerprint_of(self.board, str(self.plan), self.renaming)


def new_board(size: tuple[int, int], pieces: Iterable[Piece], blocks: frozenset[Cell]) -> Board:
    """In every family, rules read only from left to right."""
    return Board(*size, tuple(sorted(pieces, key=READING_ORDER)), blocks, horizontal=True)


def fingerprint_of(board: Board, plan: str, renaming: Mapping[str, str]) -> str:
    text = f"{_layout(board)}\n{plan}\n{sorted(renaming.items())}"
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def split_of(board: Board) -> Split:
    """It depends on the board alone, so no family, seed or salt puts one in two splits."""
    digest = hashlib.sha256(_layout(board).encode()).digest()
    return _SHARES[int.from_bytes(digest[:4]) % len(_SHARES)]


def into_split(
    boards: Sequence[Board], split: str, nouns: Sequence[str], rng: SeededRandom, tries: int
) -> tuple[list[Board], dict[str, str]] | None:
    """Shuffle the nouns until all boards fall in the split: the boards, and each new name."""
    for _ in range(tries):
        names = dict(zip(nouns, rng.shuffled(nouns), strict=True))
        candidates = [renamed(board, names) for board in boards]
        if all(split_of(board) == split for board in candidates):
            return candidates, names
    return None


def renamed(board: Board, names: Mapping[str, str]) -> Board:
    pieces = [piece._replace(name=names.get(piece.name, piece.name)) for piece in board.pieces]
    return replace(board, pieces=tuple(pieces))


def _layout(board: Board) -> str:
    pieces = sorted(map(_spelled, board.pieces))
    blocks = sorted(f"{x},{y}" for x, y in board.blocks)
    return " ".join((f"{board.width}x{board.height}", *pieces, *blocks))


@lru_cache(maxsize=16_384)
def _spelled(piece: Piece) -> str:
    return f"{piece.x},{piece.y},{piece.name},{piece.word:d},{piece.colour or ''}"
