"""Version 1 of the run format: what each file of a run folder holds. See docs/run-format.md.

Later releases may add fields with defaults. Anything else needs a new FORMAT.
"""

import hashlib
import json
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from babaisai.game import Board, parse_board
from babaisai.models import Price, Usage

FORMAT = 1

# A message as text and pictures. A number stands for the picture of that board, counted from 0.
Parts = tuple[str | int, ...]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class LevelRecord(_Record):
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


class LessonRecord(_Record):
    """A line of lessons.jsonl: the first message, which all trials of a suite and seed share."""

    id: str
    suite: str
    seed: int
    parts: Parts
    examples: tuple[LevelRecord, ...]


class _Placed(_Record):
    id: str
    suite: str
    family: str
    seed: int
    level: int

    @property
    def place(self) -> tuple[str, str, int, int]:
        return self.suite, self.family, self.seed, self.level


class QuestionRecord(_Placed):
    """A line of questions.jsonl: a test level, and the message that poses it."""

    lesson: str
    pair: int | None = None
    parts: Parts
    test: LevelRecord


class Answer(_Record):
    """What came back for one request."""

    status: Literal["answered", "truncated", "refused", "error"]
    text: str = ""
    finish_reason: str | None = None
    usage: Usage | None = None
    model_version: str | None = None
    error: str | None = None
    time: str


class StudyRecord(Answer):
    """A line of studies.jsonl."""

    id: str
    lesson: str
    suite: str
    seed: int


class ReplyRecord(Answer, _Placed):
    """A line of replies.jsonl: a trial, or one turn of an episode. A later line replaces it."""

    generation: int
    turn: int = 0
    question: str


class EpisodeRecord(_Record):
    """A line of episodes.jsonl: what the replies of an interactive trial led to."""

    question: str
    generation: int
    won: bool
    ending: str
    moves: str  # from the first board to the last, without those taken back
    moves_made: int
    events: tuple[str, ...]  # one for each turn


class FamilyRecord(_Record):
    version: int | str
    boards: int  # for each level asked for: two where levels come in pairs
    sizes: tuple[tuple[int, int, int], ...]  # seeds, levels and generations of each command

    def generations(self, seed: int, level: int) -> int:
        return max((g for seeds, n, g in self.sizes if seed < seeds and level < n), default=0)

    @property
    def trials(self) -> int:
        """How many trials all the commands asked for together."""
        seeds = sorted({0, *(size[0] for size in self.sizes)})
        levels = sorted({0, *(size[1] for size in self.sizes)})
        return self.boards * sum(
            (seed_end - seed) * (level_end - level) * self.generations(seed, level)
            for seed, seed_end in pairwise(seeds)
            for level, level_end in pairwise(levels)
        )


class SuiteRecord(_Record):
    description: str
    headline: str
    paired: bool
    options: dict[str, bool]
    examples: dict[str, int | str]  # family and version
    tests: dict[str, FamilyRecord]


class SaltCheck(_Record):
    nonce: str
    scrypt: str


class RunRecord(_Record):
    """run.json."""

    format: int
    created: str
    settings: dict[str, Any]
    salt_check: SaltCheck | None = None
    price: Price | None = None
    versions: dict[str, str]
    levels_fingerprint: str | None = None
    suites: dict[str, SuiteRecord]


def digest(*values: object) -> str:
    """A short hash of JSON values, the same on every machine."""
    text = json.dumps(values, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:20]


@lru_cache(maxsize=1024)
def board_of(text: str) -> Board:
    return parse_board(text, warn=False)  # an odd word was reported when its file was read
