"""Make each model of an experiment a job, with its transport, its run folder and its account."""

import warnings
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from babaisai.errors import UserError, unknown
from babaisai.evaluation.experiment import Experiment
from babaisai.evaluation.experiment_file import Origin
from babaisai.evaluation.progress import Display, RunProgress
from babaisai.evaluation.settings import ModelSettings
from babaisai.evaluation.transports.baselines import (
    BASELINES,
    ONLY_IN_MOVES,
    Baselines,
    usual_baselines,
)
from babaisai.evaluation.transports.batch.batches import Batches
from babaisai.evaluation.transports.live import Live
from babaisai.evaluation.transports.transport import Job, Transport
from babaisai.levels.family import load_family
from babaisai.levels.knots.bank import HELD_OUT
from babaisai.models import FREE, PROVIDERS, Provider, as_model, load_model
from babaisai.models.batches.apis import BATCH_APIS
from babaisai.models.prices import ListPrice, is_closed, list_price
from babaisai.models.providers.openai import OpenAI
from babaisai.runs.costs.account import Account
from babaisai.runs.costs.bounds import Bounds
from babaisai.runs.costs.ledger import Ledger
from babaisai.runs.folder import RunFolder, locked
from babaisai.runs.folder_names import Identity, folders_for
from babaisai.runs.frozen.frozen_set import check_apart
from babaisai.tasks.draws import levels_to_test
from babaisai.tasks.modes.registry import IN_MOVES
from babaisai.tasks.task import Task


@dataclass(frozen=True)
class _Entrant:
    """A job that has no folder yet."""

    identity: Identity
    model: Any
    transport: Transport
    task: Task
    settings: ModelSettings
    origin: Origin


def open_jobs(
    experiment: Experiment, ledger: Ledger, display: Display, closing: ExitStack
) -> list[Job]:
    """Check all that can be checked, for every model, before anything is sent."""
    entrants: list[_Entrant] = []
    for settings, origin in _models(experiment):
        with origin.named():
            for entrant in _entrants(settings, origin, experiment):
                _check_distinct(entrant.identity, [each.identity for each in entrants])
                entrants.append(entrant)
    identities = [entrant.identity for entrant in entrants]
    paths = folders_for(identities, experiment.folder)
    check_apart(paths, experiment.source)
    if not experiment.source:
        _warn_of_training_knots(experiment.task)
    with display.waiting("Drawing the first levels"):
        for suite in experiment.task.suites:
            experiment.task.sample(suite)  # a fault in a user's file shows before a folder is made
            if suite.knots and not experiment.has_public_knots:  # each is proven as it is drawn
                task = experiment.task
                levels_to_test(suite, 0, task.settings.trials or task.size(suite).levels)
    jobs = []
    for entrant, path in zip(entrants, paths, strict=True):
        if not experiment.settings.dry_run:
            closing.enter_context(locked(path, entrant.transport.lock_wait))
        name, settings = entrant.identity.name(identities), entrant.settings
        price = FREE if entrant.transport.free else settings.price
        with entrant.origin.named():
            folder = RunFolder(path, entrant.identity, entrant.task, price)
            if (task := folder.task).settings.align != entrant.task.settings.align:
                display.say(
                    f"{name} was begun with columns of text that are not lined up, and goes on "
                    "so. To ask new runs alike, give --no-align."
                )
            if task.mode.version != entrant.task.mode.version:
                display.say(
                    f"{name} was begun with no limit on a level's moves, and goes on so. It is "
                    "ranked apart from new runs. For the limit, give another --out."
                )
            listed = None if price else _list_price(entrant.model, folder, display)
            provider = entrant.model if isinstance(entrant.model, Provider) else None
            window = listed.context_window if listed else None
            bounds = Bounds(folder.record.settings["model"], provider, settings, window)
            account = Account(folder, bounds, listed, settings.batch)
            ledger.accounts[folder] = account
            if not (experiment.settings.by_files or entrant.transport.free):
                account.count_stored(task.boards, task.sample(task.suites[0]).prefix())
                if experiment.settings.sends or folder.record.price:
                    ledger.put_under_limit(account)
        progress = RunProgress(display, name, task.trials, account)
        jobs.append(Job(name, entrant.model, settings, task, folder, entrant.transport, progress))
    return jobs


def _models(experiment: Experiment) -> list[tuple[ModelSettings, Origin]]:
    """With none named, the baselines."""
    first, origin = (models := experiment.models)[0]
    if first.model is None:
        names = usual_baselines(experiment.task)
        models = [(first.model_copy(update={"model": name}), origin) for name in names]
    hosted = any(isinstance(m.model, str) and m.model.startswith(PROVIDERS) for m, _ in models)
    if not hosted and any(
        each.given().keys() - {"max_tokens"} or each.base_url for each, _ in models
    ):
        warnings.warn(
            "--base-url and the sampling settings have no effect here. They are only for models "
            f"named {', '.join(f'{provider}/...' for provider in PROVIDERS)}.",
            stacklevel=5,
        )
    return models


def _entrants(settings: ModelSettings, origin: Origin, experiment: Experiment) -> list[_Entrant]:
    """One for a model, and one for each person."""
    model, command, task = settings.model, experiment.settings, experiment.task

    def entrant(name: str, transport: Transport, parameters: Any, model: Any = None) -> _Entrant:
        endpoint = model.host.endpoint if isinstance(model, Provider) else None
        recorded = {"model": name, "endpoint": endpoint, "parameters": parameters}
        # Files reach no server, so its address on this machine says nothing of their run.
        is_anywhere = command.by_files and not settings.base_url
        is_asked_here = isinstance(model, Provider) and not command.by_files
        identity = Identity(
            recorded,
            settings.label,
            settings.server_moved or is_anywhere,
            settings.track,
            is_known=is_asked_here or transport == Baselines(),
        )
        return _Entrant(identity, model, transport, task, settings, origin)

    if isinstance(model, str) and model.startswith("baseline/"):
        if model not in BASELINES:
            raise unknown("baseline", model, BASELINES)
        if model in ONLY_IN_MOVES and not task.mode.takes_moves:
            raise UserError(f"{model} only makes moves. Give {IN_MOVES}.", "mode")
        return [entrant(model, Baselines(), {})]
    if isinstance(model, str) and model.partition("/")[0] in PROVIDERS:
        model = load_model(model, settings, settings.base_url, command.sends, settings.key_variable)
        model.needs_room = bool(task.suites[0].knots)
    elif isinstance(model, str) and model != "human":
        known = [f"{provider}/{model.partition('/')[2] or model}" for provider in PROVIDERS]
        raise unknown("model", model, [*known, *BASELINES, "human"])
    if command.by_files and type(model) is not OpenAI:
        raise UserError(
            "Exported requests and imported replies are in OpenAI's format. "
            "Name the model openai/NAME, with the NAME that its runner knows."
        )
    if isinstance(model, Transport):
        return [entrant(model.name, model, model.parameters)]
    if settings.batch and not (isinstance(model, Provider) and model.prefix in BATCH_APIS):
        names = ", ".join(f"{prefix}/..." for prefix in BATCH_APIS)
        raise UserError(f"--batch is only for models named {names}. Leave it out.", "batch")
    if model != "human":
        model = model if isinstance(model, Provider) else as_model(model)
        parameters = model.settings.given() if isinstance(model, Provider) else {}
        return [entrant(model.name, Batches() if settings.batch else Live(), parameters, model)]

    from babaisai.evaluation.transports.people import People

    page, theirs = People(experiment.folder, command.host, command.port), experiment.task_of_people
    study = [{"participant": number + 1} for number in range(command.participants or 0)]
    return [replace(entrant("human", page, each), task=theirs) for each in study or [{}]]


def _warn_of_training_knots(task: Task) -> None:
    banks = (load_family(name).knots for it in task.suites if it.knots for name in it.tests)
    if bank := next((it for it in banks if it and not it.is_test_set and it.training_knots), None):
        warnings.warn(
            f"`babaisai generate` gives most knots of {bank.path} to trainers. If this model was "
            f"trained on them, ask only the others, with --suite {bank.path}{HELD_OUT}.",
            stacklevel=5,
        )


def _check_distinct(new: Identity, earlier: list[Identity]) -> None:
    model = new.settings["model"]
    for other in earlier:
        if other.settings == new.settings:
            raise UserError(
                f"Two models named {model} would share the folder, as no setting that affects a "
                "reply tells them apart. Drop or rename one."
            )
        if new.label and other.label == new.label and other.settings["model"] != model:
            raise UserError(
                f"Two models have the --label {new.label!r}. Give each its own.", "label"
            )


def _list_price(model: Any, folder: RunFolder, display: Display) -> ListPrice | None:
    """Price a run by the list, unless it was given another price by an earlier command."""
    if not isinstance(model, Provider):
        return None
    name, extra, record = model.name, model.settings.extra_body, folder.record
    listed = list_price(name, model.host.endpoint, extra)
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
