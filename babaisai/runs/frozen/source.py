"""Find the run that `--suite` names, and read its levels."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from babaisai.errors import UserError
from babaisai.files import expand_home
from babaisai.game.board import MOVES
from babaisai.levels.level import fingerprint_of
from babaisai.runs.contents import Contents
from babaisai.runs.format import FILES, RunRecord, read_run_record
from babaisai.runs.run import run_folders
from babaisai.tasks.records import (
    LessonRecord,
    LevelRecord,
    QuestionRecord,
    board_of,
    lesson_id,
    question_id,
)
from babaisai.tasks.suites import is_shipped

_LEVEL_FILES = FILES[LessonRecord], FILES[QuestionRecord]


@dataclass(frozen=True)
class Source:
    """What a run folder holds of its levels."""

    folder: Path
    record: RunRecord
    lessons: dict[tuple[str, int], LessonRecord]  # by suite and seed
    questions: dict[tuple[str, str, int, int], QuestionRecord]  # by place
    damaged: tuple[str, ...]  # lines that could not be read
    modes: tuple[str, ...]  # its own, and those of the runs that were given with it

    @classmethod
    def read(cls, folder: Path) -> Self:
        contents, record = Contents.read(folder), read_run_record(folder)
        damaged = tuple(line for line in contents.damaged if line.endswith(_LEVEL_FILES))
        modes = (record.settings["mode"],)
        return cls(folder, record, contents.lessons, contents.questions, damaged, modes)

    @property
    def shots(self) -> int:
        return min((len(lesson.examples) for lesson in self.lessons.values()), default=0)

    @property
    def has_knots(self) -> bool:
        return any(question.test.rung for question in self.questions.values())

    def whole_seeds(self, suite: str, levels: int) -> int:
        """How many seeds in a row have their examples, and that many levels of each family."""
        seed = 0
        while (suite, seed) in self.lessons and all(
            (suite, family, seed, number) in self.questions
            for family, test in self.record.suites[suite].tests.items()
            for number in range(test.boards * levels)
        ):
            seed += 1
        return seed

    def is_whole(self, suite: str) -> bool:
        """Whether every level that was asked for is there."""
        return all(
            (suite, seed) in self.lessons and (suite, family, seed, number) in self.questions
            for family, test in self.record.suites[suite].tests.items()
            for seeds, levels, _ in test.sizes
            for seed in range(seeds)
            for number in range(test.boards * levels)
        )

    def holds_all_of(self, other: "Source") -> bool:
        for place, lesson in other.lessons.items():
            own = self.lessons.get(place)
            pairs = zip(own.examples, lesson.examples, strict=False) if own else ()
            if any(mine.board != theirs.board for mine, theirs in pairs):
                return False
        return all(
            place in self.questions and self.questions[place].test.board == question.test.board
            for place, question in other.questions.items()
        )

    def check_unchanged(self) -> None:
        """Ids and fingerprints are hashes of what they name, so they show an edit."""
        for lesson in self.lessons.values():
            if lesson.id != lesson_id(lesson.suite, lesson.seed, lesson.parts, lesson.examples):
                raise self.damage(
                    f"the examples of {lesson.suite}, seed {lesson.seed}, were edited"
                )
        for question in self.questions.values():
            if not self._is_unchanged(question):
                raise self.damage(f"a level of {question.family}, seed {question.seed}, was edited")

    def damage(self, what: str) -> UserError:
        return UserError(f"{self.folder} is damaged: {what}. Get a new copy of the folder.")

    def _is_unchanged(self, question: QuestionRecord) -> bool:
        level = question.test
        if question.id != question_id(question.lesson, question.level, question.parts, level):
            return False
        if level.rung and not _is_knot(level):
            return False
        if level.fingerprint == level.version:  # a level file's, which covers only its board
            return True
        return level.fingerprint == fingerprint_of(
            board_of(level.board), str(level.plan), level.renaming
        )


def _is_knot(level: LevelRecord) -> bool:
    """No hash covers a knot's rung, or the moves that set its limit."""
    moves = level.moves or ""
    is_won = MOVES.issuperset(moves) and board_of(level.board).play(moves).won
    return is_won and level.family == f"knot-{level.rung}"


def find_source(suite: Any) -> Source | None:
    """None if `--suite` names no folder. Of several runs, the first that holds all their levels."""
    names = suite if isinstance(suite, list | tuple) else [suite]
    folders = [folder for folder in map(_as_folder, names) if folder]
    if not folders:
        return None
    if len(folders) < len(names):
        raise UserError(
            f"The run folder {folders[0]} cannot go with another --suite. Run a command for each."
        )
    fullest, *others = sorted(map(Source.read, _runs_in(folders)), key=_rank)
    for other in others:
        if not fullest.holds_all_of(other):
            raise UserError(
                f"{fullest.folder} and {other.folder} hold different levels. "
                "Give --suite the folder of one run."
            )
    fullest.check_unchanged()
    modes = dict.fromkeys(mode for run in (fullest, *others) for mode in run.modes)
    return replace(fullest, modes=tuple(modes))


def _as_folder(name: object) -> Path | None:
    """One of our names stays that, although `--out ladder` makes a folder of the same name."""
    if not name or not isinstance(name, str | os.PathLike):
        return None
    if isinstance(name, str) and is_shipped(name):
        return None
    path = expand_home(name)
    # Path's own `is_dir` raises on a name that is too long.
    return path if os.path.isdir(path) or path.name == "run.json" else None  # noqa: PTH112


def _runs_in(folders: list[Path]) -> list[Path]:
    runs = []
    for folder in folders:
        found = list(run_folders(folder))
        if not found:
            raise UserError(
                f"{folder} holds no run: that takes run.json, lessons.jsonl and questions.jsonl. "
                "For a folder of level files, use --levels-from."
            )
        runs += found
    return runs


def _rank(run: Source) -> tuple[int, int, str, float]:
    """The oldest of the fullest, so that a new run beside them does not change the choice."""
    lessons = run.folder / FILES[LessonRecord]
    written = lessons.stat().st_mtime if lessons.exists() else 0
    return -len(run.questions), -run.shots, run.record.created, written
