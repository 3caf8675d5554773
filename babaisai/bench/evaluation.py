"""Run an experiment: for each model, ask for what is pending until nothing is."""

from contextlib import ExitStack
from dataclasses import replace
from inspect import Parameter, Signature, signature
from typing import Any

import pandas as pd

from babaisai.bench.estimate import print_estimates
from babaisai.bench.experiment import Experiment
from babaisai.bench.opening import OpenRun, open_runs
from babaisai.bench.pending import Pending
from babaisai.bench.settings import SETTINGS
from babaisai.models import FatalError
from babaisai.runs.reading import Run
from babaisai.runs.table import table_of
from babaisai.transports.budget import BudgetSpentError
from babaisai.transports.progress import Display, dollars


def run_experiment(experiment: Experiment) -> tuple[list[Run], list[str]]:
    """The run of each model, with all that its folder holds, and the models that miss a trial."""
    display, unfinished = Display(experiment.quiet), []
    with ExitStack() as closing:
        runs = open_runs(experiment, display, closing)
        if experiment.dry_run:
            print_estimates(experiment, runs, display)
            return [], []
        errors = []
        for run in runs:
            try:
                if _finish(experiment, run, display):
                    continue
            except FatalError as error:  # which is of this model alone, so the others go on
                errors.append(error)
                if len(errors) == len(runs):
                    raise
                display.say(f"Error: {error}")
            unfinished.append(run.transport.name)
    return [run.folder.as_run() for run in runs], unfinished


def _finish(experiment: Experiment, run: OpenRun, display: Display) -> bool:
    """Ask one model for all that is pending, and say whether that left no trial missing."""
    transport, trials, stopped = run.transport, experiment.task.trials, False
    pending = Pending(experiment, run.folder, display, transport.concurrency, run.budget)
    with display.following(transport.name, trials, trials - pending.missing), run.folder.writing():
        try:
            if pending.missing:
                transport.run(pending.requests, pending.deliver)
        except BudgetSpentError:
            stopped = True
        pending.follow_replies()
    _tell_what_went_wrong(run, pending, display, stopped)
    return not pending.missing


def evaluate(model: Any = None, suite: Any = None, **settings: Any) -> pd.DataFrame:
    """Do what `babaisai eval` does, and return the trials asked for, as `load_results` has them.

    `model` is a name such as "openai/NAME", a `Model`, a function of the messages, or a list of
    these; by default, the baselines. The other arguments are the command's flags. Calling it
    again resumes. `.attrs["folders"]` lists the run folders, and `.attrs["finished"]` is False
    if a request failed, `max_cost` stopped the run, or one of several models could not be asked.
    """
    signature(evaluate).bind(**settings)
    experiment = Experiment.from_flags(model, suite=suite, **settings)
    runs, unfinished = run_experiment(experiment)
    asked = []
    for run in runs:
        trials = (t for t in run.trials if experiment.task.covers(t.question, t.generation))
        asked.append(replace(run, trials=tuple(trials)))
    table = table_of(asked)
    table.attrs.update(folders=[str(run.folder) for run in runs], finished=not unfinished)
    return table


def _parameter(name: str) -> Parameter:
    kind = Parameter.POSITIONAL_OR_KEYWORD if name in ("model", "suite") else Parameter.KEYWORD_ONLY
    # The signature has always shown 1 level, which holds for every suite that sets no other number.
    return Parameter(name, kind, default=1 if name == "levels" else SETTINGS[name].default)


# So that a notebook's help lists the settings.
evaluate.__signature__ = Signature(list(map(_parameter, SETTINGS)))  # type: ignore[attr-defined]


def _tell_what_went_wrong(run: OpenRun, pending: Pending, display: Display, stopped: bool) -> None:
    name = run.transport.name
    if stopped and run.budget:
        lost = run.folder.tariff.of_attempts(run.folder.contents.lost)
        of_which = f" (up to {dollars(lost)} of it for failed attempts)" if lost else ""
        display.say(
            f"{name}: stopped at {dollars(run.budget.spent_in_all)}{of_which}, as the next request "
            "might pass --max-cost. Every reply so far is stored. Run the same command again with "
            "a higher --max-cost to go on."
        )
    if pending.failures:
        advice = "Run the same command again to retry them."
        if display.has_crashed:
            advice = "Mend the model's code first: its traceback is above."
        display.say(
            f"{name}: {len(pending.failures):,} of its trials failed, the last with: "
            f"{pending.failures[-1].rstrip('.')}. {advice}"
        )
