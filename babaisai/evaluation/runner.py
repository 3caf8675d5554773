"""Run an experiment: ask each model for what is pending until nothing is."""

from contextlib import ExitStack
from inspect import Parameter, Signature, signature
from typing import Any

import pandas as pd

from babaisai.evaluation.entrants import open_runs
from babaisai.evaluation.estimate import print_estimates
from babaisai.evaluation.experiment import Experiment
from babaisai.evaluation.progress import Display
from babaisai.evaluation.rounds import Asking
from babaisai.evaluation.settings import SETTINGS
from babaisai.runs.run import Run
from babaisai.scores.trials import table_of


def run_experiment(experiment: Experiment) -> tuple[list[Run], list[str]]:
    """The runs, each with all that its folder holds, and the names of those that miss a trial."""
    display = Display(experiment.quiet)
    with ExitStack() as closing:
        runs = open_runs(experiment, display, closing)
        if experiment.dry_run:
            print_estimates(experiment, runs, display)
            return [], []
        for run in runs:
            closing.enter_context(run.folder.writing())
        asking = Asking(experiment, runs, display)
        if experiment.by_files:
            asking.by_files()
        else:
            asking.directly()
    return [run.folder.as_run() for run in runs], asking.unfinished


def evaluate(model: Any = None, suite: Any = None, **settings: Any) -> pd.DataFrame:
    """Do what `babaisai eval` does, and return the trials asked for, as `load_results` has them.

    `model` is a name such as "openai/NAME", a `Model`, a function of the messages, or a list of
    these; by default, the baselines. It may also be an experiment file. The other arguments are
    the command's flags. Calling it again resumes. `.attrs["folders"]` lists the run folders, and
    `.attrs["finished"]` is False if a trial is missing: a request failed, `max_cost` stopped the
    run, one of several models could not be asked, or replies have yet to be imported.
    """
    signature(evaluate).bind(**settings)
    given = settings if suite is None else settings | {"suite": suite}
    experiment = Experiment.from_flags(model, **given)
    runs, unfinished = run_experiment(experiment)
    asked = [experiment.task.covers(t.question, t.generation) for run in runs for t in run.trials]
    table = table_of(runs).loc[asked].reset_index(drop=True)
    table.attrs.update(folders=[str(run.folder) for run in runs], finished=not unfinished)
    return table


def _parameter(name: str) -> Parameter:
    kind = Parameter.POSITIONAL_OR_KEYWORD if name in ("model", "suite") else Parameter.KEYWORD_ONLY
    # The signature has always shown 1 level, which holds for every suite that sets no other number.
    return Parameter(name, kind, default=1 if name == "levels" else SETTINGS[name].default)


# So that a notebook's help lists the settings.
evaluate.__signature__ = Signature(list(map(_parameter, SETTINGS)))  # type: ignore[attr-defined]
