"""Levels, lessons and questions as plain data, in the form in which a run folder holds them."""

import hashlib
import json
from collections.abc import Sequence
from functools import lru_cache

from pydantic import BaseModel, ConfigDict

from babaisai.game import Board, parse_board
from babaisai.levels.level import MOVES_ALLOWED, Choice
from babaisai.plans import Plan, parse_plan

# A message as text and pictures. A number stands for the picture of that board, counted from 0.
Parts = tuple[str | int, ...]

_MOST_UNGUIDED = 2_000  # moves, on a board that has no reference


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class LevelRecord(Record):
    """A level, with all that scoring needs. A level from a file may have no plan and no moves."""

    family: str
    version: int | str
    fingerprint: str
    board: str
    plan: str | None = None
    moves: str | None = None
    minimal: bool = False
    unique: bool = False
    renaming: dict[str, str] = {}
    pixels: str | None = None  # a hash of the picture that was sent
    choices: tuple[Choice, ...] = ()
    rung: int | None = None  # of a knot
    pushes: int | None = None  # the fewest that win a knot
    stated_limit: int | None = None  # on moves, where the board's own would tell that it is lost

    @property
    def reference(self) -> Plan | None:
        return plan_in(self.plan)

    @property
    def is_public_knot(self) -> bool:
        """One of the bank's, which no salt makes private. A mined file's version is a hash."""
        return self.rung is not None and self.version == 1

    @property
    def move_limit(self) -> int:
        """The moves that are played in all, in one reply or many, so that flailing cannot pay."""
        if self.stated_limit:
            return self.stated_limit
        if self.moves:
            return MOVES_ALLOWED * len(self.moves)
        board = board_of(self.board)
        return min(MOVES_ALLOWED * board.width * board.height, _MOST_UNGUIDED)


class LessonRecord(Record):
    """A line of lessons.jsonl: the first message, which all trials of a suite and seed share."""

    id: str
    suite: str
    seed: int
    parts: Parts
    examples: tuple[LevelRecord, ...]


class QuestionRecord(Record):
    """A line of questions.jsonl: a test level, and the message that poses it."""

    id: str
    suite: str
    family: str
    seed: int
    level: int
    lesson: str
    pair: int | None = None
    parts: Parts
    test: LevelRecord

    @property
    def place(self) -> tuple[str, str, int, int]:
        return self.suite, self.family, self.seed, self.level


def digest(*values: object) -> str:
    """A short hash of JSON values, the same on every machine."""
    text = json.dumps(values, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def lesson_id(suite: str, seed: int, parts: Parts, examples: Sequence[LevelRecord]) -> str:
    return digest(suite, seed, parts, [(each.board, each.pixels) for each in examples])


def question_id(lesson: str, number: int, parts: Parts, level: LevelRecord) -> str:
    return digest(lesson, level.family, number, parts, level.board, level.pixels)


@lru_cache(maxsize=1024)
def board_of(text: str) -> Board:
    return parse_board(text, warn=False)  # an odd word was reported when its file was read


plan_in = lru_cache(maxsize=1024)(parse_plan)
