"""An experiment: validated settings, with a list of models that each have their own."""

import os
import warnings
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from babaisai.errors import UserError, unknown
from babaisai.evaluation.experiment_file import ExperimentFile
from babaisai.evaluation.settings import MODEL_SETTINGS, ModelSettings, SharedSettings
from babaisai.runs.frozen.frozen_set import fit_to_run, frozen_suites, warn_of_controls
from babaisai.runs.frozen.source import find_source
from babaisai.settings import validate
from babaisai.tasks.draws import suite_of_files
from babaisai.tasks.modes.registry import DEFAULT_MODE, DEFAULT_MODE_FOR_FILES, find_mode
from babaisai.tasks.prompts import Prompt
from babaisai.tasks.settings import VIEWS
from babaisai.tasks.suites import load_suites
from babaisai.tasks.task import Task


@dataclass(kw_only=True, repr=False)
class Experiment(SharedSettings):
    models: tuple[ModelSettings, ...] = ()

    @classmethod
    def from_flags(cls, model: Any = None, **flags: Any) -> Self:
        """From the flags of `eval` that were given, by name. Each holds for all models."""
        if isinstance(model, str | Path) and str(model).endswith(".toml"):
            model, flags = None, flags | {"experiment": model}
        shared = {name: value for name, value in flags.items() if name not in MODEL_SETTINGS}
        own = {name: flags[name] for name in flags.keys() - shared.keys()}
        if flags.get("experiment") is None:
            models = model if isinstance(model, list | tuple) else [model]
            each = tuple(ModelSettings.of(own | {"model": one}) for one in models or [None])
            return cls(models=each, **shared)
        if model:
            raise UserError("An experiment file names its own models. Leave out --model.")
        file = ExperimentFile(flags["experiment"], shared | own)
        each = file.models()
        with file.origin.named():
            experiment = cls(models=each, **file.shared | shared)
            experiment.task  # noqa: B018  (so that a fault in a suite has its line)
        return experiment

    def __post_init__(self) -> None:
        from_files = self.levels_from is not None
        self.source = None if from_files else find_source(self.suite)  # of a frozen test set
        if self.source:
            fit_to_run(self, self.source)
        self.mode = self.mode or (DEFAULT_MODE_FOR_FILES if from_files else DEFAULT_MODE)
        mode = find_mode(self.mode)
        if self.view not in VIEWS:
            raise unknown("view", str(self.view), VIEWS)
        # Settings with no effect are cleared, so that they cannot set two runs apart.
        unused = [] if mode.interactive else ["max_turns", "history"]
        if self.view == "text":
            unused.append("tile_size")
        validate(self, unused)
        for name in unused:
            setattr(self, name, None)

        self.salt = os.environ.get("BABAISAI_SALT", "") if self.salt is None else str(self.salt)
        if from_files:
            self._fit_to_files()
        for name in ("participants", "host", "port"):
            if getattr(self, name) is not None and "human" not in [m.model for m in self.models]:
                raise UserError(
                    f"--{name} is for people. Add --model human, or for a model's server give "
                    "--base-url."
                )
        self.shots = mode.shots if self.shots is None else self.shots
        self.study = bool(self.study) and mode.follows_paper and self.shots > 0

    def _fit_to_files(self) -> None:
        if self.suite is not None:
            raise UserError("--levels-from takes the place of --suite. Give only one of them.")
        if (self.seeds or 1) > 1 or (self.levels or 1) > 1 or self.shots:
            message = "With --levels-from, --seeds and --levels are 1 and --shots is 0."
            warnings.warn(f"{message} Use --generations to repeat a level.", stacklevel=6)
        self.seeds, self.levels, self.shots, self.salt = 1, 1, 0, ""

    @cached_property
    def task(self) -> Task:
        mode = find_mode(self.mode)
        if self.source:
            suites = frozen_suites(self, self.source)
        elif self.levels_from is None:
            suites = load_suites("paper" if self.suite is None else self.suite)
        else:
            suites = (suite_of_files(self.levels_from, mode.prepare),)
        task = Task(self, suites, Prompt(mode.template, self.prompt), mode.example_answer)
        if self.source:
            warn_of_controls(task, self.source)
        return task

    @cached_property
    def for_people(self) -> Self:
        """A person remembers a level, so gets it only once unless --generations says otherwise."""
        once = copy(self)
        once.generations = self.generations or 1
        once.task = replace(self.task, settings=once)
        return once

    @property
    def folder(self) -> Path:
        """`out`; or `runs`, or a folder in it for each control, so that one needs no other flag."""
        if self.out is not None:
            return Path(self.out).expanduser()
        usual = Experiment(mode=self.mode)
        labels = [] if self.mode == DEFAULT_MODE else [self.mode]
        for name in ("view", "shots", "tile_size", "max_turns", "history"):
            if getattr(self, name) not in (getattr(usual, name), None):
                labels.append(f"{name.replace('_', '-')}-{getattr(self, name)}")
        if usual.study and self.shots and not self.study:
            labels.append("no-study")
        if self.prompt:
            labels.append(f"prompt-{Path(self.prompt).stem}")
        if self.salt or (self.source and self.source.record.salt_check):
            labels.append("private")
        return Path("runs", "_".join(labels))
