"""An experiment: what is asked, of which models, and where their runs go."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from babaisai.errors import UserError
from babaisai.evaluation.experiment_file import ExperimentFile, Origin
from babaisai.evaluation.settings import MODEL_SETTINGS, CommandSettings, ModelSettings
from babaisai.files import standing_salt
from babaisai.runs.frozen.frozen_set import defaults_of, frozen_suites, warn_of_controls
from babaisai.runs.frozen.source import Source, find_source
from babaisai.scores.adaptive import DEFAULT_TRIALS, DEFAULT_TRIALS_FOR_PEOPLE
from babaisai.tasks.draws import suite_of_files
from babaisai.tasks.modes.registry import (
    DEFAULT_MODE,
    DEFAULT_MODE_FOR_FILES,
    DEFAULT_MODE_FOR_KNOTS,
    IN_MOVES,
    find_mode,
)
from babaisai.tasks.prompts import Prompt
from babaisai.tasks.settings import DEFAULT_VIEW_FOR_KNOTS, TaskSettings
from babaisai.tasks.suites import Suite, check_size, load_suites
from babaisai.tasks.task import Task


@dataclass(frozen=True)
class Experiment:
    task: Task  # what is asked, which is the same for every model
    task_of_people: Task  # which differs only in its default size
    models: list[tuple[ModelSettings, Origin]]  # each with its lines in an experiment file
    settings: CommandSettings
    source: Source | None  # the run whose levels are used again, if --suite names one

    @classmethod
    def from_flags(cls, model: Any = None, **flags: Any) -> Self:
        """The arguments are the flags of `eval` that the user gave. Each holds for all models."""
        if isinstance(model, str | Path) and str(model).endswith(".toml"):
            model, flags = None, flags | {"experiment": model}
        of_models = {name: flags.pop(name) for name in flags.keys() & MODEL_SETTINGS}
        flags = {name: value for name, value in flags.items() if value is not None}
        if "experiment" not in flags:
            listed = model if isinstance(model, list | tuple) else [model]
            models = [
                (ModelSettings(model=each, **of_models), Origin()) for each in listed or [None]
            ]
            return cls._of(models, flags)
        if model:
            raise UserError("An experiment file names its own models. Leave out --model.")
        file = ExperimentFile(flags["experiment"], flags | of_models)
        models = file.models()
        with file.origin.named():
            return cls._of(models, file.shared | flags)

    @classmethod
    def _of(cls, models: list[tuple[ModelSettings, Origin]], flags: dict[str, Any]) -> Self:
        asked = {name: flags.pop(name) for name in flags.keys() & TaskSettings.model_fields}
        settings, given = CommandSettings(**flags), TaskSettings(**asked)
        for name in ("participants", "host", "port"):
            if name in flags and all(each.model != "human" for each, _ in models):
                advice = "Add --model human, or for a model's server give --base-url."
                raise UserError(f"--{name} is for people. {advice}", name)
        source = None if given.levels_from else find_source(given.suite)
        task = _task(given, source)
        experiment = cls(task, _for_people(task, given), models, settings, source)
        if experiment.task.settings.salt and experiment.has_public_knots:
            warnings.warn(
                "A salt only disguises the public knots, so this run is not private. "
                "For a private set, use `babaisai mine --salt`.",
                stacklevel=4,
            )
        return experiment

    @property
    def has_public_knots(self) -> bool:
        samples = (self.task.sample(suite) for suite in self.task.suites if suite.knots)
        return any(it.record.test.is_public_knot for each in samples for it in each.questions)

    @property
    def folder(self) -> Path:
        """`out`; or `runs`, or a folder in it for each control, so that one needs no other flag."""
        if self.settings.out:
            return self.settings.out
        asked = self.task.settings
        of_knots = bool(self.task.suites[0].knots)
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
            labels.append("salted" if self.has_public_knots else "private")
        return Path("runs", "_".join(labels))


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


def _task(given: TaskSettings, source: Source | None) -> Task:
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


def _for_people(task: Task, given: TaskSettings) -> Task:
    """A person remembers a level, and tires. Flags override both."""
    size = {"generations": task.settings.generations or 1}
    if task.adaptive:
        size["trials"] = given.trials or DEFAULT_TRIALS_FOR_PEOPLE
    return replace(task, settings=task.settings.model_copy(update=size))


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
