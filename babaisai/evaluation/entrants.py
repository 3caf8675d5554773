"""Get each model of an experiment ready: its transport, its run folder and its budget."""

import json
import re
import warnings
from contextlib import ExitStack
from dataclasses import dataclass, replace

from babaisai.errors import UserError, unknown
from babaisai.evaluation.experiment import Experiment
from babaisai.evaluation.progress import Display
from babaisai.evaluation.settings import ModelSettings
from babaisai.evaluation.transports.baselines import BASELINES, SIGHTS, Baseline
from babaisai.evaluation.transports.batch.rounds import Batch
from babaisai.evaluation.transports.live import Live
from babaisai.evaluation.transports.transport import Transport
from babaisai.models import (
    FREE,
    PROVIDERS,
    Provider,
    as_model,
    load_model,
)
from babaisai.models.batches.apis import with_batches
from babaisai.models.prices import ListPrice, is_closed, list_price
from babaisai.models.providers.openai import OpenAI
from babaisai.runs.costs.bounds import Bounds
from babaisai.runs.costs.ledger import Budget
from babaisai.runs.folder import RunFolder, locked
from babaisai.runs.folder_names import Entrant, folders_for
from babaisai.runs.frozen.frozen_set import check_apart
from babaisai.tasks.modes.registry import find_mode


@dataclass(eq=False)
class OpenRun:
    name: str  # which tells it from the other runs of the command
    experiment: Experiment
    settings: ModelSettings
    transport: Transport
    folder: RunFolder
    listed: ListPrice | None = None  # if that is its price
    budget: Budget | None = None


def open_runs(experiment: Experiment, display: Display, closing: ExitStack) -> list[OpenRun]:
    """Check all that can be checked, for every model, before anything is sent."""
    models, entrants = [], []
    for settings in _models(experiment):
        with settings.origin.named():
            for own, transport in _transports(settings, experiment):
                models.append((own, settings, transport))
                identity = transport.identity()
                entrants.append(Entrant(identity, settings.label, settings.server_moved))
                _check_distinct(entrants)
    paths = folders_for(entrants, experiment.folder)
    check_apart(paths, experiment.source)
    with display.waiting("Drawing the first levels"):
        for suite in experiment.task.suites:
            experiment.task.sample(suite)  # a fault in a user's file shows before a folder is made
    runs = []
    for (own, settings, transport), entrant, path in zip(models, entrants, paths, strict=True):
        if not experiment.dry_run:
            closing.enter_context(locked(path))
        price = FREE if transport.free else settings.given_price()
        with settings.origin.named():
            folder = RunFolder(path, entrant.identity, own.task, price, entrant.server_moved)
        if settings.label:
            folder.record = folder.record.model_copy(update={"label": settings.label})
        transport.has_answered = folder.has_answered
        listed = None if price else _list_price(transport, folder, display)
        runs.append(OpenRun(entrant.name(entrants), own, settings, transport, folder, listed))
    if not (experiment.dry_run or experiment.by_files):
        _share_budget(experiment, runs, display)
    return runs


def _check_distinct(entrants: list[Entrant]) -> None:
    *earlier, last = entrants
    model = last.identity["model"]
    for other in earlier:
        if other.identity == last.identity:
            raise UserError(
                f"Two models named {model} would share the folder, as no setting that affects a "
                "reply tells them apart. Drop or rename one."
            )
        if last.label and other.label == last.label and other.identity["model"] != model:
            raise UserError(f"Two models have the --label {last.label!r}. Give each its own.")


def _models(experiment: Experiment) -> list[ModelSettings]:
    """With none named, the baselines. Those that wander join them only on a ladder."""
    models = list(experiment.models) or [ModelSettings()]
    if models[0].model is None:
        on_ladder = any(suite.has_ladder for suite in experiment.task.suites)
        names = [name for name in BASELINES if on_ladder or name not in SIGHTS]
        models = [replace(models[0], model=name) for name in names]
    hosted = any(isinstance(m.model, str) and m.model.startswith(PROVIDERS) for m in models)
    if not hosted and any(each.given() or each.base_url for each in models):
        warnings.warn(
            "--base-url and the sampling settings have no effect here. They are only for models "
            f"named {', '.join(f'{provider}/...' for provider in PROVIDERS)}.",
            stacklevel=5,
        )
    return models


def _transports(
    settings: ModelSettings, experiment: Experiment
) -> list[tuple[Experiment, Transport]]:
    """One for a model, and one for each person, with what it is to be asked."""
    if settings.model != "human" or experiment.by_files or settings.batch:
        return [(experiment, _transport(settings, experiment))]
    from babaisai.evaluation.transports.people import Person

    own, address = experiment.for_people, (experiment.host, experiment.port)
    numbers = range(1, own.participants + 1) if own.participants else [None]
    return [(own, Person(own.task, own.folder, number, *address)) for number in numbers]


def _transport(settings: ModelSettings, experiment: Experiment) -> Transport:
    model, concurrency = settings.model, settings.concurrency
    if isinstance(model, str) and model.startswith("baseline/"):
        return Baseline(model, find_mode(experiment.mode), concurrency)
    if isinstance(model, str) and model.partition("/")[0] in PROVIDERS:
        need_key = not (experiment.dry_run or experiment.by_files)
        model = load_model(model, settings, settings.base_url, need_key, settings.key_variable)
    elif isinstance(model, str) and model != "human":
        known = [f"{provider}/{model.partition('/')[2] or model}" for provider in PROVIDERS]
        raise unknown("model", model, [*known, *BASELINES, "human"])
    if experiment.by_files and not isinstance(model, OpenAI):
        raise UserError(
            "Exported requests and imported replies are in OpenAI's format. "
            "Name the model openai/NAME, with the NAME that its runner knows."
        )
    if isinstance(model, Transport):
        return model
    if settings.batch:
        return Batch(with_batches(model), settings)
    # A user's code may not be safe in two threads, as with a model on one GPU.
    usual = 8 if isinstance(model, Provider) else 1
    return Live(as_model(model), settings, concurrency or usual)


def _list_price(transport: Transport, folder: RunFolder, display: Display) -> ListPrice | None:
    """Price a run by the list, unless it was given another price by an earlier command."""
    if not (provider := transport.provider):
        return None
    name, extra, record = provider.name, provider.settings.extra, folder.record
    listed = list_price(name, provider.endpoint, extra)
    by_maker = listed is None and is_closed(name)
    listed = list_price(name, None, extra) if by_maker else listed
    if not (listed and (record.listed or record.price in (None, listed.flat(standard=True)))):
        return None
    if by_maker and record.price is None:
        display.say(
            f"{name}: costs are at its maker's list price. "
            "If this server charges otherwise, give --price."
        )
    folder.record = record.model_copy(update={"price": listed.flat(), "listed": True})
    return listed


def _share_budget(experiment: Experiment, runs: list[OpenRun], display: Display) -> None:
    """The limit is for all models together, with what they have spent on these suites before."""
    task, limited, unbounded = experiment.task, [], []
    for run in runs:
        if run.transport.free:
            continue
        name, price = run.transport.name, run.folder.record.price
        limit = None if price == FREE else experiment.max_cost
        bounds = Bounds(name, _max_tokens(run))
        run.budget = Budget(run.folder, bounds, limit, run.listed, run.settings.batch)
        run.budget.count_stored(task.boards, task.sample(task.suites[0]).prefix())
        if limit is None:
            continue
        limited.append(run.budget)
        run.budget.sharing = limited
        unbounded += [] if bounds.max_tokens else [name]
        with run.settings.origin.named():
            if price is None:
                raise UserError(
                    f"The price of {name} is unknown, and --max-cost needs a price. "
                    "Give it as --price INPUT,OUTPUT, in dollars per million tokens."
                )
            if run.budget.in_batches != limited[0].in_batches:
                raise UserError(
                    "Models with and without --batch cannot advance evenly under one limit. "
                    "Give it to all that cost money, or to none."
                )
    if unbounded:
        display.say(
            f"{', '.join(dict.fromkeys(unbounded))}: without --max-tokens, --max-cost rests on an "
            "estimate of a reply's length, and long replies can pass it. Give --max-tokens for a "
            "limit that holds."
        )


def _max_tokens(run: OpenRun) -> int | None:
    """The longest reply that the user allows. --extra-body can set the field too, and wins."""
    provider = run.transport.provider
    settings = provider.settings if provider else run.settings
    in_extra = re.findall(r'"max_?(?:\w+_|output)?tokens": (\d+)', json.dumps(settings.extra), re.I)
    return settings.max_tokens and max([settings.max_tokens, *map(int, in_extra)])
