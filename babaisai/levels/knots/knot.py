"""A knot as a line of a file, and what its moves do in the game."""

import hashlib
from functools import cached_property
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from babaisai.game import Board, parse_board
from babaisai.game.pieces import READING_ORDER, STEPS, Cell
from babaisai.game.words import is_noun
from babaisai.levels.level import renamed

LOWEST_RUNG, HIGHEST_RUNG = 4, 256


class Knot(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid")

    rung: int = Field(ge=LOWEST_RUNG, le=HIGHEST_RUNG)
    pushes: int  # the fewest that win
    text: str = Field(max_length=5_000)  # the board, in the level format
    moves: str = Field(pattern="^[udlrw]+$", max_length=10_000)
    seed: int
    salt_check: str  # a hash of the salt that it was mined with, if any
    run: int = Field(ge=0)  # of the miner, under that seed and salt
    checksum: str = ""

    @cached_property
    def board(self) -> Board:
        return parse_board(self.text, warn=False)

    @cached_property
    def shape(self) -> str:
        return shape_of(self.board)

    def signed(self) -> "Knot":
        fields = self.model_dump_json(exclude={"checksum"}).encode()
        return self.model_copy(update={"checksum": hashlib.sha256(fields).hexdigest()[:12]})


class Push(NamedTuple):
    cells: frozenset[Cell]  # where YOU stood
    move: str
    joint: bool


def pushes_in(board: Board, moves: str) -> list[Push]:
    """The moves that are more than a step of a lone YOU, which leaves all else as it was."""
    pushes = []
    for move in moves:
        before, board, yous = board, board.play(move), board.having("you")
        joint = len(yous) != 1 or _layout(before.play("w")) != _layout(before)
        if joint or board.won or _layout(board) != _after_a_walk(before, move):
            pushes.append(Push(frozenset((you.x, you.y) for you in yous), move, joint))
    return pushes


def count_fresh(pushes: list[Push] | list[int]) -> int:
    """A push is fresh unless it ends a run of three that was made before."""
    return min(len(pushes), 2) + len(set(zip(pushes, pushes[1:], pushes[2:], strict=False)))


def shape_of(board: Board) -> str:
    """The same for two boards that differ only by the names of their nouns, or by transposing."""
    return min(str(_numbered(each)) for each in (board, transposed(board)))


def transposed(board: Board) -> Board:
    pieces = sorted(
        (piece._replace(x=piece.y, y=piece.x) for piece in board.pieces), key=READING_ORDER
    )
    blocks = frozenset((y, x) for x, y in board.blocks)
    return Board(board.height, board.width, tuple(pieces), blocks)


def _numbered(board: Board) -> Board:
    nouns = dict.fromkeys(piece.name for piece in board.pieces if is_noun(piece.name))
    return renamed(board, {noun: f"n{number}" for number, noun in enumerate(nouns)})


def _layout(board: Board) -> set[tuple[object, ...]]:
    return {piece[:4] for piece in board.pieces}


def _after_a_walk(board: Board, move: str) -> set[tuple[object, ...]]:
    (name, x, y, *_), (dx, dy) = board.having("you")[0], STEPS.get(move, (0, 0))
    return _layout(board) - {(name, x, y, False)} | {(name, x + dx, y + dy, False)}
