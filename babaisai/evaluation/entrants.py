"""Make each model of an experiment a job, with its transport, its run folder and its account."""

import warnings
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from babaisai.errors import UserError, unknown
from babaisai.evaluation.experiment import MOST_RUNS, TOO_MANY, Entry, Experiment, has_public_knots
from babaisai.evaluation.progress import Display, RunProgress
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
from babaisai.runs.folder_names import Identity, asked_in, folders_for, names_of
from babaisai.runs.frozen.frozen_set import check_apart
from babaisai.scores.adaptive import DEFAULT_TRIALS_FOR_PEOPLE
from babaisai.tasks.draws import levels_to_test
from babaisai.tasks.modes.registry import IN_MOVES
from babaisai.tasks.task import Task


@dataclass(frozen=True)
class _Entrant(Entry):
    """A job that has no folder yet."""

    identity: Identity
    model: Any
    transport: Transport


def open_jobs(
    experiment: Experiment, ledger: Ledger, display: Display, closing: ExitStack
) -> list[Job]:
    """Check all that can be checked, for every run, before anything is sent."""
    entrants: list[_Entrant] = []
    for entry in _with_baselines(experiment.entries):
        with entry.origin.named():
            for entrant in _entrants(entry, experiment):
                _check_distinct(entrant.identity, [each.identity for each in entrants])
                entrants.append(entrant)
    paths = _folders(entrants, experiment)
    check_apart(paths, experiment.source)
    if not experiment.source:
        _warn_of_training_knots(entrants[0].task)
    with display.waiting("Drawing the first levels"):
        for task in dict.fromkeys(entry.task for entry in experiment.entries):
            for suite in task.suites:
                task.sample(suite)  # a fault in a user's file shows before a folder is made
                if suite.knots and not has_public_knots(task):  # each is proven as it is drawn
                    levels_to_test(suite, 0, task.settings.trials or task.size(suite).levels)
    jobs, names = [], names_of([entrant.identity for entrant in entrants])
    for entrant, path, name in zip(entrants, paths, names, strict=True):
        if not experiment.settings.dry_run:
            closing.enter_context(locked(path, entrant.transport.lock_wait))
        settings = entrant.settings
        price = FREE if entrant.transport.free else settings.price
        with entrant.origin.named():
            folder = RunFolder(path, entrant.identity, entrant.task, price)
            if older := _older_ways(task := folder.task, entrant.task):
                display.say(
                    f"{name} was begun with {older}, and goes on so, unlike a new run. To begin "
                    "it afresh, give another --out."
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


def _with_baselines(entries: list[Entry]) -> list[Entry]:
    """They run if no model is named."""
    if entries[0].settings.model is None:
        entries = [
            replace(entry, settings=entry.settings.model_copy(update={"model": name}))
            for entry in entries
            for name in usual_baselines(entry.task)
        ]
        if len(entries) > MOST_RUNS:
            raise UserError(TOO_MANY)
    models = [entry.settings for entry in entries]
    hosted = any(isinstance(it.model, str) and it.model.startswith(PROVIDERS) for it in models)
    if not hosted and any(it.given().keys() - {"max_tokens"} or it.base_url for it in models):
        warnings.warn(
            "--base-url and the sampling settings have no effect here. They are only for models "
            f"named {', '.join(f'{provider}/...' for provider in PROVIDERS)}.",
            stacklevel=5,
        )
    return entries


def _folders(entrants: list[_Entrant], experiment: Experiment) -> list[Path]:
    outs = [experiment.folder(entrant.task) for entrant in entrants]
    runs: dict[Path, list[Identity]] = defaultdict(list)
    for entrant, out in zip(entrants, outs, strict=True):
        runs[out].append(entrant.identity)
    paths = {out: iter(folders_for(own, out)) for out, own in runs.items()}
    return [next(paths[out]) for out in outs]


def _older_ways(stored: Task, new: Task) -> str:
    differs = {
        "columns of text that are not lined up": stored.settings.align != new.settings.align,
        "no limit on a level's moves": stored.mode.version != new.mode.version,
    }
    return " and ".join(filter(differs.get, differs))


def _entrants(entry: Entry, experiment: Experiment) -> list[_Entrant]:
    """One for a model, and one for each person."""
    settings, command, task = entry.settings, experiment.settings, entry.task
    model = settings.model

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
            asked=asked_in(task),
            prompt_name=task.settings.prompt.stem if task.settings.prompt else None,
            may_be_unaligned="align" not in task.settings.model_fields_set,
        )
        return _Entrant(settings, task, entry.origin, identity, model, transport)

    if isinstance(model, str) and model.startswith("baseline/"):
        if model not in BASELINES:
            raise unknown("baseline", model, BASELINES)
        if model in ONLY_IN_MOVES and not task.mode.takes_moves:
            raise UserError(
                f"{model} only makes moves, so it cannot have the mode {task.mode.name}. "
                f"Give {IN_MOVES}.",
                "mode",
            )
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

    page = People(experiment.folder(task), command.host, command.port)
    # A person remembers a level, and tires. Flags override both.
    size = {"generations": task.settings.generations or 1}
    if task.adaptive:
        size["trials"] = experiment.trials or DEFAULT_TRIALS_FOR_PEOPLE
    task = replace(task, settings=task.settings.model_copy(update=size))
    study = [{"participant": number + 1} for number in range(command.participants or 0)]
    return [entrant("human", page, each) for each in study or [{}]]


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
        if (other.settings, other.asked) == (new.settings, new.asked):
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
