"""Show one trial's level, and the messages that pose it, without running anything."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

from babaisai.errors import UserError
from babaisai.evaluation.experiment import Experiment
from babaisai.files import PathLike
from babaisai.levels import load_family
from babaisai.models import Message, Picture
from babaisai.tasks.draws import levels_to_test
from babaisai.tasks.records import LevelRecord
from babaisai.tasks.suites import Suite, load_suites


def trial_level(suite: PathLike, family: str, seed: int, index: int, salt: str) -> LevelRecord:
    """The level that `eval` tests in that place. `index` is the trial's `level`."""
    chosen, name = _suite_testing(load_suites(suite), family)
    _check_index(chosen, name, index)
    tests = levels_to_test(chosen, seed, index + 1, salt)
    return next(test.level for test in tests if (test.level.family, test.number) == (name, index))


def prompt_messages(
    suite: PathLike, seed: int = 0, family: str | None = None, index: int = 0, **flags: Any
) -> list[Message]:
    """The request for a test level, by default the suite's first, with a stand-in study reply."""
    experiment = Experiment.from_flags(suite=suite, **flags)
    suites = experiment.task.suites
    chosen, name = _suite_testing(suites, family or suites[0].tests[0])
    _check_index(chosen, name, index)
    lesson = experiment.task.lesson(chosen, seed, index + 1)
    question = next(q for q in lesson.questions if q.record.place[1:] == (name, seed, index))
    reply = "(The model's reply to the study turn.)" if experiment.task.settings.study else None
    return [*lesson.prefix(reply), question.message]


def _suite_testing(suites: tuple[Suite, ...], family: str) -> tuple[Suite, str]:
    """The first suite that tests a family, and the family's own name."""
    for suite in suites:
        for test in suite.tests:
            if family in (test, name := load_family(test).name):
                return suite, name
    tested = ", ".join(load_family(test).name for suite in suites for test in suite.tests)
    raise UserError(f"That suite does not test {family}. Choose from: {tested}.")


def _check_index(suite: Suite, family: str, index: int) -> None:
    for rung in suite.knots:
        if rung.family == family and index >= rung.knots:
            raise UserError(f"{family} has {rung.knots} knots. Give an index below that.")


def transcript(messages: Sequence[Message], folder: Path | None = None) -> str:
    """Markdown. With a folder, it is also saved there as `prompt.md`, beside its pictures."""
    numbers = count(1)
    files: dict[str, bytes] = {}

    def written(part: str | Picture) -> str:
        if isinstance(part, str):
            return part.strip()
        number = next(numbers)
        files[f"picture-{number:02}.png"] = part.png
        return f"![picture {number}](picture-{number:02}.png)"

    blocks = []
    for message in messages:
        blocks += [f"## {message.role}", *map(written, message.parts)]
    text = "\n\n".join(blocks)
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        for name, data in (files | {"prompt.md": f"{text}\n".encode()}).items():
            (folder / name).write_bytes(data)
    return text
