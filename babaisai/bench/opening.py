"""Get each model of an experiment ready: its transport, its run folder and its budget."""

import json
import re
import warnings
from contextlib import ExitStack
from dataclasses import dataclass, replace

from babaisai.bench.baselines import BASELINES, SIGHTS, Baseline
from babaisai.bench.experiment import Experiment
from babaisai.bench.settings import ModelSettings
from babaisai.errors import UserError, unknown
from babaisai.models import (
    FREE,
    PROVIDERS,
    Provider,
    as_model,
    load_model,
)
from babaisai.models.prices import ListPrice, is_closed, list_price
from babaisai.modes import find_mode
from babaisai.runs.folder import RunFolder, locked
from babaisai.runs.frozen import check_apart
from babaisai.runs.naming import folders_for
from babaisai.transports.bounds import Bounds
from babaisai.transports.budget import Budget
from babaisai.transports.live import Live
from babaisai.transports.progress import Display
from babaisai.transports.transport import Transport


@dataclass
class OpenRun:
    settings: ModelSettings
    transport: Transport
    folder: RunFolder
    listed: ListPrice | None  # if that is its price
    budget: Budget | None = None


def open_runs(experiment: Experiment, display: Display, closing: ExitStack) -> list[OpenRun]:
    """Check all that can be checked, for every model, before anything is sent."""
    models = _models(experiment)
    transports = [_transport(each, experiment, display, closing) for each in models]
    paths = folders_for([transport.name for transport in transports], experiment.folder)
    check_apart(paths, experiment.source)
    with display.waiting("Drawing the first levels"):
        for suite in experiment.task.suites:
            experiment.task.sample(suite)  # a fault in a user's file shows before a folder is made
    runs = []
    for settings, transport, path in zip(models, transports, paths, strict=True):
        if not experiment.dry_run:
            closing.enter_context(locked(path))
        price = FREE if transport.free else settings.given_price()
        folder = RunFolder(path, transport.identity(), experiment.task, price)
        transport.has_answered = any(not reply.failed for reply in folder.contents.replies)
        listed = None if price else _list_price(transport, folder, display)
        runs.append(OpenRun(settings, transport, folder, listed))
    if not experiment.dry_run:
        _share_budget(experiment, runs, display)
    return runs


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


def _transport(
    settings: ModelSettings, experiment: Experiment, display: Display, closing: ExitStack
) -> Transport:
    model, concurrency = settings.model, settings.concurrency
    if isinstance(model, Transport):
        return model
    if not isinstance(model, str):
        # A user's code may not be safe in two threads, as with a model on one GPU.
        usual = 8 if isinstance(model, Provider) else 1
        return Live(as_model(model), settings, concurrency or usual, display)
    if model == "human":
        from babaisai.serve.human import HumanModel  # which loads a web server

        person = closing.enter_context(HumanModel())
        return Live(person, settings, concurrency or 1, display, free=True)
    if model.startswith("baseline/"):
        return Baseline(model, find_mode(experiment.mode), concurrency)
    if model.partition("/")[0] in PROVIDERS:
        provider = load_model(model, settings, settings.base_url, need_key=not experiment.dry_run)
        return Live(provider, settings, concurrency or 8, display)
    known = [f"{provider}/{model.partition('/')[2] or model}" for provider in PROVIDERS]
    raise unknown("model", model, [*known, *BASELINES, "human"])


def _provider_of(transport: Transport) -> Provider | None:
    model = transport.model if isinstance(transport, Live) else None
    return model if isinstance(model, Provider) else None


def _list_price(transport: Transport, folder: RunFolder, display: Display) -> ListPrice | None:
    """Price a run by the list, unless it was given another price by an earlier command."""
    if not (provider := _provider_of(transport)):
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
    task, budgets = experiment.task, []
    for run in runs:
        if run.transport.free:
            continue
        name, price = run.transport.name, run.folder.record.price
        limit = None if price == FREE else experiment.max_cost
        bounds = Bounds(name, _max_tokens(run))
        if limit is not None and price is None:
            raise UserError(
                f"--max-cost needs a price, and that of {name} is unknown. "
                "Give it as --price INPUT,OUTPUT, in dollars per million tokens."
            )
        if limit is not None and not bounds.max_tokens:
            display.say(
                f"{name}: without --max-tokens, --max-cost rests on an estimate of a reply's "
                "length, and long replies can pass it. Give --max-tokens for a limit that holds."
            )
        run.budget = Budget(run.folder, bounds, limit, run.listed)
        run.budget.count_stored(task.boards, task.sample(task.suites[0]).prefix())
        budgets.append(run.budget)
        run.budget.sharing = budgets


def _max_tokens(run: OpenRun) -> int | None:
    """The longest reply that the user allows. --extra-body can set the field too, and wins."""
    provider = _provider_of(run.transport)
    settings = provider.settings if provider else run.settings
    in_extra = re.findall(r'"max_?(?:\w+_|output)?tokens": (\d+)', json.dumps(settings.extra), re.I)
    return settings.max_tokens and max([settings.max_tokens, *map(int, in_extra)])
