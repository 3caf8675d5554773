"""Run an experiment: hand each model's job to its transport, until nothing is pending."""

from contextlib import ExitStack
from inspect import Parameter, Signature, signature
from typing import Any

import pandas as pd

from babaisai.errors import UserError
from babaisai.evaluation.entrants import open_jobs
from babaisai.evaluation.experiment import Experiment
from babaisai.evaluation.forecast import announce, print_dry_run
from babaisai.evaluation.outdated import check_asked_alike, was_asked_wrongly
from babaisai.evaluation.pending import Pending
from babaisai.evaluation.progress import Display
from babaisai.evaluation.settings import SETTINGS, CommandSettings
from babaisai.evaluation.transports.batch.batches import Batches
from babaisai.evaluation.transports.files import Export, Import
from babaisai.evaluation.transports.transport import Job, Transport
from babaisai.models.prices import dollars
from babaisai.runs.costs.ledger import BudgetSpentError, Ledger
from babaisai.runs.run import Run
from babaisai.scores.trials import table_of


def run_experiment(experiment: Experiment) -> tuple[list[Run], list[str]]:
    """Returns the runs as their folders now hold them, and the names of the unfinished ones."""
    settings = experiment.settings
    display, ledger = Display(settings.quiet), Ledger(settings.max_cost)
    with ExitStack() as closing:
        jobs = open_jobs(experiment, ledger, display, closing)
        if settings.dry_run:
            print_dry_run(jobs, ledger)
            return [], []
        for job in jobs:
            closing.enter_context(job.folder.writing())
        if settings.by_files:
            _ask_by_files(settings, jobs, ledger, display)
        else:
            _ask_directly(jobs, ledger, display)
    # While some model still works, the errors of the others are only shown.
    errors = [job.fatal_error for job in jobs if job.fatal_error]
    if len(errors) == len(jobs):
        raise errors[-1]
    _tell_of_limit(jobs, ledger, display)
    return [job.folder.as_run() for job in jobs], [job.name for job in jobs if job.pending.missing]


def _ask_directly(jobs: list[Job], ledger: Ledger, display: Display) -> None:
    # What earlier batches hold is collected first, so that it is not bought again.
    idle = [
        job for job in jobs if job.provider and (was_asked_wrongly(job) or not job.settings.batch)
    ]
    waiting = [job for job in idle if job.folder.contents.open_batches()]
    _ask(Batches(only_collects=True), waiting, ledger, display)
    for job in jobs:
        check_asked_alike(job, display)
    announce([job for job in jobs if not job.error], ledger, display)
    # The slow go last: people may take hours, and a batch a day.
    transports = dict.fromkeys(job.transport for job in jobs)
    for transport in sorted(transports, key=lambda each: (each == Batches(), each.is_served)):
        _ask(transport, [job for job in jobs if job.transport == transport], ledger, display)


def _ask(transport: Transport, jobs: list[Job], ledger: Ledger, display: Display) -> None:
    """Work out what each run lacks, and have the transport get it."""
    for job in jobs:
        leader = max(jobs, key=lambda each: len(each.folder.contents.replies)).task
        job.pending = Pending(job.folder, job.progress, transport.concurrency(job), leader)
        job.progress.begin(job.task.trials - job.pending.missing)
    jobs = [job for job in jobs if not job.error]
    jobs = [job for job in jobs if job.pending.missing or transport.has_more_to_do(job)]
    if not jobs:
        return
    with display.following([job.progress for job in jobs]):
        transport.run(jobs, ledger, display)
        for job in jobs:
            job.pending.follow_replies()
    for job in jobs:
        job.progress.tell_of_failures(job.pending.failures, transport.how_to_retry)
        if job.pending.failures and job.task.adaptive:
            display.say(f"{job.name}: the test's next round waits until they have replies.")


def _ask_by_files(
    settings: CommandSettings, jobs: list[Job], ledger: Ledger, display: Display
) -> None:
    if not (hosted := [job for job in jobs if job.provider]):
        raise UserError("Name the model that the requests are for, as --model openai/NAME.")
    path = settings.export_requests
    export = Export(path, hosted, settings.import_replies) if path else None
    replies = Import(path, hosted[0].model) if (path := settings.import_replies) else None
    _ask_directly([job for job in jobs if job not in hosted], ledger, display)  # the baselines
    for transport in filter(None, (replies, export)):
        _ask(transport, hosted, ledger, display)
    if replies:
        replies.raise_faults()


def _tell_of_limit(jobs: list[Job], ledger: Ledger, display: Display) -> None:
    if stopped := [job.name for job in jobs if isinstance(job.error, BudgetSpentError)]:
        name = stopped[0] if len(stopped) == 1 else f"{len(stopped)} runs"
        bill = ledger.bill
        doubt = f" (up to {dollars(bill.doubt)} of it for attempts whose cost is unknown)"
        display.say(
            f"{name}: stopped at {dollars(bill.cost)}{doubt * (bill.doubt > 1e-9)}, as the next "
            f"request may cost {dollars(ledger.needed)}, and so pass --max-cost. Every reply so "
            "far is stored. Run the same command again with a higher --max-cost to go on."
        )


def evaluate(model: Any = None, suite: Any = None, **settings: Any) -> pd.DataFrame:
    """Do what `babaisai eval` does, and return the trials asked for, as `load_results` has them.

    `model` is a name such as "openai/NAME", a `Model`, a function of the messages, or a list of
    these; by default, the baselines. It may also be an experiment file. The other arguments are
    the command's flags, and a list such as `view=["image", "text"]` makes a run for each value.
    Calling it again resumes. `.attrs["folders"]` lists the run folders, and `.attrs["finished"]`
    is False if a trial is missing: a request failed, `max_cost` stopped the run, one of several
    models could not be asked, or replies have yet to be imported.
    """
    signature(evaluate).bind(**settings)
    experiment = Experiment.from_flags(model, suite=suite, **settings)
    runs, unfinished = run_experiment(experiment)
    tasks = list(dict.fromkeys(entry.task for entry in experiment.entries))
    chosen = tasks[0].adaptive and tasks[0].adaptive.name  # all that it holds was asked for
    asked = [
        it.question.suite == chosen
        or any(task.covers(it.question, it.generation) for task in tasks)
        for run in runs
        for it in run.trials
    ]
    table = table_of(runs).loc[asked].reset_index(drop=True)
    if not unfinished:  # what a larger command left undone was not asked for here
        table.loc[:, "missing"], table.loc[:, "partial"] = None, False
    table.attrs.update(folders=[str(run.folder) for run in runs], finished=not unfinished)
    return table


def _parameter(name: str) -> Parameter:
    kind = Parameter.POSITIONAL_OR_KEYWORD if name in ("model", "suite") else Parameter.KEYWORD_ONLY
    return Parameter(name, kind, default=SETTINGS[name].default)


# So that a notebook's help lists the settings.
evaluate.__signature__ = Signature(list(map(_parameter, SETTINGS)))  # type: ignore[attr-defined]
