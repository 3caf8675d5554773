"""A level as a row of training data, with or without the chat that poses it, and back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from babaisai.errors import UserError
from babaisai.evaluation.experiment import Experiment
from babaisai.levels import Level
from babaisai.models import Message, to_chat
from babaisai.tasks.draws import level_record
from babaisai.tasks.lessons import Lesson, Question
from babaisai.tasks.modes.mode import Mode
from babaisai.tasks.records import LevelRecord
from babaisai.tasks.suites import Suite
from babaisai.tasks.task import Task

Row = dict[str, Any]

EPISODE_SETTINGS = ("view", "tile_size", "max_turns")  # columns, which the later turns need


def level_columns(level: Level) -> Row:
    return {
        "text": str(level.board),
        "plan": str(level.plan),
        "moves": level.moves,
        "family": level.family,
        "version": level.version,
        "seed": level.seed,
        "fingerprint": level.fingerprint,
        "unique": level.unique,
        "renaming": json.dumps(level.renaming, sort_keys=True),
    }


def level_in(row: Mapping[str, Any], mode: Mode) -> LevelRecord:
    """What scoring needs of a row. Its `moves` set the limit on moves, unless it states one."""
    needed = "text", "plan", "renaming", *(["moves"] if mode.takes_moves else [])
    if missing := [name for name in needed if row.get(name) is None]:
        raise UserError(
            f"The column `{missing[0]}` is missing. Keep the columns of `babaisai generate --chat`."
        )
    return LevelRecord(
        family=row.get("family", "row"),
        version=1,
        fingerprint="",
        board=row["text"],
        plan=row["plan"],
        moves=row.get("moves"),
        renaming=json.loads(row["renaming"]),
        rung=_count(row, "rung") if _count(row, "pushes") else None,  # the ladder has rungs too
        stated_limit=_count(row, "move_limit"),
    )


def _count(row: Mapping[str, Any], column: str) -> int | None:
    return int(row[column]) if (row.get(column) or 0) > 0 else None  # pandas reads a null as NaN


def task_without_examples(family: str, suite: Suite, **settings: Any) -> Task:
    """What `eval --shots 0` asks of a family in that suite. Its own levels are not used."""
    task = Experiment.from_flags(suite=family, shots=0, salt="", **settings).task
    return replace(task, suites=(suite,))


def posed_rows(levels: Sequence[Level], task: Task) -> list[Row]:
    """A pair is posed together, or its limits on moves would tell which board can be won."""
    lesson = task.pose(*map(level_record, levels))
    posed = zip(levels, lesson.questions, strict=True)
    return [_chat_row(level, lesson, question, task) for level, question in posed]


def _chat_row(level: Level, lesson: Lesson, question: Question, task: Task) -> Row:
    settings, mode, record = task.settings, task.mode, question.record.test
    messages = [*lesson.prefix(), question.message]
    pictures = [picture for message in messages for picture in message.pictures]
    if len(pictures) > 1:
        raise UserError(f"{settings.prompt} shows the board twice. A row has room for one picture.")
    # A trainer takes any row with this column for a vision model's, so text has none.
    row: Row = {"image": pictures[0].png} if pictures else {}
    row |= level_columns(level) | {
        "prompt": to_chat(messages, lambda _: {"type": "image"}),
        "completion": to_chat([Message("assistant", (mode.example_answer(record),))]),
        "mode": mode.name,
    }
    if mode.takes_moves:
        row["move_limit"] = record.move_limit
    if mode.interactive:
        row |= {name: value for name in EPISODE_SETTINGS if (value := getattr(settings, name))}
    return row
