"""An experiment: which models are asked, in which conditions, and where their runs go."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, Self

from babaisai.errors import UserError, flag
from babaisai.evaluation.experiment_file import ExperimentFile, Origin, Table
from babaisai.evaluation.settings import (
    CROSSED,
    MODEL_SETTINGS,
    OUR_PROMPT,
    CommandSettings,
    ModelSettings,
)
from babaisai.files import standing_salt
from babaisai.runs.folder_names import asked_in, telling_apart
from babaisai.runs.frozen.frozen_set import defaults_of, frozen_suites, warn_of_controls
from babaisai.runs.frozen.source import Source, find_source
from babaisai.scores.adaptive import DEFAULT_TRIALS
from babaisai.tasks.draws import suite_of_files
from babaisai.tasks.modes.registry import (
    DEFAULT_MODE,
    DEFAULT_MODE_FOR_FILES,
    DEFAULT_MODE_FOR_KNOTS,
    IN_MOVES,
    find_mode,
)
from babaisai.tasks.prompts import Prompt
from babaisai.tasks.settings import CONDITIONS, DEFAULT_VIEW_FOR_KNOTS, TaskSettings
from babaisai.tasks.suites import Suite, check_size, load_suites
from babaisai.tasks.task import Task

MOST_RUNS = 100
_MOST_COMBINATIONS = 3 * MOST_RUNS  # of the values in one table, as some come to the same run
TOO_MANY = f"That makes over {MOST_RUNS} runs. Split the experiment."
_WHY_ONE_VALUE = {
    **dict.fromkeys(
        ("seeds", "levels", "generations", "trials"),
        "Give the largest, as a larger run holds the smaller ones.",
    ),
    **dict.fromkeys(("salt", "levels_from"), "All runs of an experiment have the same levels."),
}


@dataclass(frozen=True)
class Entry:
    """One model in one condition."""

    settings: ModelSettings
    task: Task
    origin: Origin  # its lines in an experiment file


@dataclass(frozen=True)
class Experiment:
    entries: list[Entry]
    settings: CommandSettings
    source: Source | None  # the run whose levels are used again, if --suite names one
    trials: int | None  # of an adaptive test, if the user gave them

    @classmethod
    def from_flags(cls, model: Any = None, **flags: Any) -> Self:
        """The arguments are the flags of `eval` that the user gave. Each holds for all models."""
        if isinstance(model, str | Path) and str(model).endswith(".toml"):
            model, flags = None, flags | {"experiment": model}
        flags = {name: it for name, it in flags.items() if it is not None or name in MODEL_SETTINGS}
        if "experiment" not in flags:
            flags["model"] = (model or None) if isinstance(model, list | tuple) else model
            return cls._of(flags, Origin(), [(flags, Origin())])
        if model:
            raise UserError("An experiment file names its own models. Leave out --model.")
        file = ExperimentFile(flags["experiment"], flags)
        return cls._of(file.top, file.origin, file.tables())

    @classmethod
    def _of(cls, top: Table, origin: Origin, tables: Iterable[tuple[Table, Origin]]) -> Self:
        shared = {name: it for name, it in top.items() if name not in CROSSED}
        with origin.named():
            for name, value in shared.items():
                if isinstance(value, list | tuple) and name != "suite":
                    why = _WHY_ONE_VALUE.get(name, "It holds for all the runs.")
                    raise UserError(f"{flag(name)} takes one value. {why}", name)
            levels = {name: shared.pop(name) for name in shared.keys() & TaskSettings.model_fields}
            settings, given = CommandSettings(**shared), TaskSettings(**levels)
            source = None if given.levels_from else find_source(given.suite)
        tasks: dict[str, Task] = {}  # which the models share, so that each is drawn once

        def task_in(condition: Table) -> Task:
            if condition.get("prompt") == OUR_PROMPT:
                del condition["prompt"]
            if (key := repr(condition)) not in tasks:
                chosen = {name: it for name, it in condition.items() if it is not None}
                tasks[key] = task_of(TaskSettings(**levels, **chosen), source)
            return tasks[key]

        entries: list[Entry] = []
        for table, own in tables:
            entries += _entries(table, own, task_in, MOST_RUNS - len(entries))
        with origin.named():
            _check_people([it.task for it in entries if it.settings.model == "human"], shared)
        if entries[0].task.settings.salt and has_public_knots(entries[0].task):
            warnings.warn(
                "A salt only disguises the public knots, so this run is not private. "
                "For a private set, use `babaisai mine --salt`.",
                stacklevel=4,
            )
        return cls(entries, settings, source, given.trials)

    @property
    def task(self) -> Task:
        """For those who ask in one condition."""
        first, *others = (entry.task for entry in self.entries)
        if any(task is not first for task in others):
            raise UserError("Only `eval` takes several values of a setting. Give one.")
        return first

    def folder(self, task: Task) -> Path:
        """`out`; or `runs`, or a folder in it for each control, so that one needs no other flag."""
        if self.settings.out:
            return self.settings.out
        asked = task.settings
        of_knots = bool(task.suites[0].knots)
        plain = _completed(TaskSettings(), None, of_knots)
        usual = _completed(TaskSettings(mode=asked.mode, view=asked.view), None, of_knots)
        labels = ["knots"] if of_knots else []
        if asked.mode != plain.mode:
            labels.append(asked.mode)
        if asked.view != plain.view:
            labels.append(f"view-{asked.view}")
        for name in ("shots", "tile_size", "max_turns", "history"):
            if getattr(asked, name) not in (getattr(usual, name), None):
                labels.append(f"{name.replace('_', '-')}-{getattr(asked, name)}")
        if usual.study and asked.shots and not asked.study:
            labels.append("no-study")
        if asked.prompt:
            labels.append(f"prompt-{asked.prompt.stem}")
        if asked.salt or (self.source and self.source.record.salt_check):
            labels.append("salted" if has_public_knots(task) else "private")
        return Path("runs", "_".join(labels))


def has_public_knots(task: Task) -> bool:
    samples = (task.sample(suite) for suite in task.suites if suite.knots)
    return any(it.record.test.is_public_knot for each in samples for it in each.questions)


def _entries(
    table: Table, origin: Origin, task_in: Callable[[Table], Task], room: int
) -> list[Entry]:
    """One for each way to choose from a table's lists. Ways that ask the same are one."""
    with origin.named():
        of_model, of_task = (_lists(table, names) for names in (MODEL_SETTINGS, CONDITIONS))
        size = math.prod(map(len, (of_model | of_task).values()))
        is_capped = origin.file or size > len(of_model["model"])  # as a plain list hides no runs
        if is_capped and size > _MOST_COMBINATIONS:
            raise UserError(TOO_MANY)
        models = [ModelSettings(**each) for each in _choices(of_model)]
    with replace(origin, line=0).named():  # a fault of the task is not that of the table's model
        tasks = {str(asked_in(task)): task for task in map(task_in, _choices(of_task))}
    entries = [Entry(model, task, origin) for model in models for task in tasks.values()]
    with origin.named():
        if is_capped and len(entries) > room:
            raise UserError(TOO_MANY)
    return entries


def _lists(table: Table, names: Iterable[str]) -> dict[str, Sequence[Any]]:
    """The values of each of these settings. A price is one list."""
    lists = {name: table[name] for name in names if name in table}
    for name, value in lists.items():
        if name == "price" or not isinstance(value, list | tuple | range):
            lists[name] = [value]
        elif not value:
            raise UserError(f"{name} is an empty list. Give it a value, or remove it.", name)
    return lists


def _choices(lists: dict[str, Sequence[Any]]) -> Iterator[Table]:
    return (dict(zip(lists, values, strict=True)) for values in product(*lists.values()))


def _check_people(tasks: list[Task], flags: Table) -> None:
    """`tasks` are those that people are to be asked."""
    if differing := telling_apart(list(map(asked_in, tasks)))[1:2]:
        raise UserError(
            "People remember a level, so they cannot be asked it in several conditions. "
            "Run a study for each, with other people and another --out.",
            next(iter(differing[0]), ""),
        )
    for name in ("participants", "host", "port"):
        if name in flags and not tasks:
            advice = "Add --model human, or for a model's server give --base-url."
            raise UserError(f"--{name} is for people. {advice}", name)


def _completed(given: TaskSettings, source: Source | None, of_knots: bool) -> TaskSettings:
    """With the defaults that depend on the mode, and on where the levels come from."""
    if source:
        given = given.model_copy(update=defaults_of(source, given))
    elif given.levels_from:
        given = given.model_copy(update=_defaults_for_files(given))
    if of_knots and "view" not in given.model_fields_set:
        given = given.model_copy(update={"view": DEFAULT_VIEW_FOR_KNOTS})
    mode = find_mode(given.mode or (DEFAULT_MODE_FOR_KNOTS if of_knots else DEFAULT_MODE))
    shots = mode.shots if given.shots is None else given.shots
    settled: dict[str, Any] = {
        "mode": mode.name,
        "shots": shots,
        "study": given.study and mode.follows_paper and shots > 0,
        "salt": standing_salt() if given.salt is None else given.salt,
    }
    # Settings with no effect are cleared, so that they cannot set two runs apart.
    if not mode.interactive:
        settled |= {"max_turns": None, "history": None}
    if of_knots or mode.has_full_rules:  # whose text was never unaligned
        settled |= {"align": True}
    if given.view == "text":
        settled |= {"tile_size": None}
    return given.model_copy(update=settled)


def _defaults_for_files(given: TaskSettings) -> dict[str, Any]:
    if given.suite is not None:
        raise UserError("--levels-from takes the place of --suite. Give only one of them.", "suite")
    if (given.seeds or 1) > 1 or (given.levels or 1) > 1 or given.shots:
        message = "With --levels-from, --seeds and --levels are 1 and --shots is 0."
        warnings.warn(f"{message} Use --generations to repeat a level.", stacklevel=6)
    mode = given.mode or DEFAULT_MODE_FOR_FILES
    return {"mode": mode, "seeds": 1, "levels": 1, "shots": 0, "salt": ""}


def task_of(given: TaskSettings, source: Source | None = None) -> Task:
    suites: tuple[Suite, ...] = ()
    if not (source or given.levels_from):
        suites = load_suites("paper" if given.suite is None else given.suite)
    of_knots = source.has_knots if source else any(suite.knots for suite in suites)
    settings = _completed(given, source, of_knots)
    mode = find_mode(settings.mode)
    if source:
        suites = frozen_suites(settings, source)
    elif settings.levels_from:
        suites = (suite_of_files(settings.levels_from, mode.prepare),)
    if suites[0].adaptive:
        settings = settings.model_copy(update={"trials": settings.trials or DEFAULT_TRIALS})
    elif settings.trials:
        raise UserError("--trials is for an adaptive test, such as knots. Give --levels.", "trials")
    task = Task(settings, suites, mode, Prompt(mode.template, settings.prompt))
    if of_knots:
        _check_knots(task)
    if source:
        warn_of_controls(task, source)
    return task


def _check_knots(task: Task) -> None:
    for suite in task.suites:
        if not suite.knots or (suite.adaptive and len(task.suites) > 1):
            other = task.suites[suite is task.suites[0]].name
            raise UserError(
                f"{suite.name} cannot go with {other}. Run a command for each.", "suite"
            )
        check_size(suite, dict(task.settings))
    if not task.mode.takes_moves:
        raise UserError(
            f"Knots test the moves themselves, which the mode {task.mode.name} does not ask for. "
            f"Give {IN_MOVES}.",
            "mode",
        )
