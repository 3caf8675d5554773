"""Make a submission's test again, and give its replies to it, as the run was given them."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

from babaisai.errors import UserError
from babaisai.evaluation.experiment import task_of
from babaisai.evaluation.pending import Request
from babaisai.evaluation.submissions.format import (
    MAX_LEVELS,
    MAX_SEEDS,
    MAX_TRIALS,
    Asked,
    Line,
    Settings,
    Summary,
    TrialPlace,
)
from babaisai.evaluation.transports.baselines import baseline_reply
from babaisai.files import shipped
from babaisai.models import Reply, Usage
from babaisai.runs.contents import Contents
from babaisai.runs.format import EpisodeRecord, Payment, RunRecord, TurnPlace
from babaisai.runs.identity import run_record
from babaisai.runs.run import Run, make_run
from babaisai.runs.versions import version_of
from babaisai.tasks.lessons import Question
from babaisai.tasks.modes.mode import Mode
from babaisai.tasks.modes.play import PlayMode
from babaisai.tasks.settings import TaskSettings
from babaisai.tasks.suites import Size, is_shipped
from babaisai.tasks.task import Task

Turns = dict[TrialPlace, list[Line]]


def tasks_of(summary: Summary) -> list[Task]:
    """One for each suite and size. No level is drawn until the work is known to be in bounds."""
    tasks = []
    for name, asked in summary.asked.items():
        try:
            tasks += _tasks_of_suite(name, asked, summary)
        except UserError as error:
            raise UserError(f"asked.{name}, or the settings: {error}") from None
    seeds = levels = trials = 0
    for task in tasks:
        (suite,) = task.suites
        sizes = [task.size(suite, family) for family in suite.tests]
        seeds = max(seeds, sizes[0].seeds)
        levels += sizes[0].seeds * (task.settings.shots + sum(size.levels for size in sizes))
        trials += sum(size.seeds * size.levels * size.generations for size in sizes)
    work = {"seeds": (seeds, MAX_SEEDS), "levels": (levels, MAX_LEVELS)}
    for kind, (needed, most) in (work | {"trials": (trials, MAX_TRIALS)}).items():
        if needed > most:
            raise UserError(f"asked: its sizes come to {needed:,} {kind}. The limit is {most:,}.")
    return tasks


def _tasks_of_suite(name: str, asked: Asked, summary: Summary) -> list[Task]:
    if not is_shipped(name):  # which keeps it from being read as a path
        raise UserError("this is none of the suites and families that babaisai ships.")
    sizes = [Size(*size)._asdict() for size in asked.sizes] or [{"trials": asked.trials}]
    is_agent = bool(summary.parameters.mcp)
    tasks = [_task(name, summary.settings, is_agent, **size) for size in sizes]
    suite = tasks[0].suites[0]
    if [each.name for each in tasks[0].suites] != [name]:
        raise UserError(f"a run lists this under other names, such as {suite.name}.")
    if not (suite.adaptive == bool(asked.trials) == bool(asked.rounds) != bool(asked.sizes)):
        raise UserError("an adaptive test has trials and rounds, and any other suite has sizes.")
    chosen = sum((Counter(each.knots) for each in asked.rounds), Counter())
    for family in chosen - Counter({rung.family: rung.knots for rung in suite.knots}):
        raise UserError(f"its rounds ask for more knots of {family} than there are.")
    return [replace(task, chosen=chosen) for task in tasks] if chosen else tasks


@lru_cache(maxsize=64)  # a task keeps its levels, which the entries of a leaderboard share
def _task(name: str, settings: Settings, is_agent: bool, **size: int | None) -> Task:
    has_own_prompt = is_agent and settings.mode == PlayMode.name
    prompt = shipped("prompts", "mcp.jinja") if has_own_prompt else None
    given: dict[str, Any] = settings.model_dump(exclude_none=True) | size
    return task_of(TaskSettings(suite=name, prompt=prompt, salt="", **given))


def record_of(summary: Summary, tasks: list[Task]) -> RunRecord:
    """run.json, as the commands of these tasks would have left it."""
    record = None
    for task in tasks:
        record = run_record({"model": "none"}, task, summary.price, record)
    assert record
    for name, value in summary.settings:
        if value != record.settings.get(name, False):
            raise UserError(f"settings.{name} cannot be {value} with its other settings.")
    parameters = summary.parameters.model_dump(exclude_none=True, exclude={"extra"})
    suites = {name: it.model_copy(update={"finished": True}) for name, it in record.suites.items()}
    stated = {
        "settings": record.settings | {"model": summary.model, "parameters": parameters},
        "created": summary.hash,  # which gives its trials the same addresses on every page
        "label": summary.name,
        "track": summary.track,
        "listed": summary.listed,
        "suites": suites,
    }
    return record.model_copy(update=stated)


def versions_in(record: RunRecord) -> dict[str, str]:
    return {name: version_of(record.settings, name, it) for name, it in record.suites.items()}


def turns_by_trial(lines: list[Line], record: RunRecord) -> Turns:
    """Every trial that the sizes and rounds ask for must be there once, and no other."""
    turns: Turns = {
        TrialPlace(name, family, *numbers): []
        for name, suite in record.suites.items()
        for family, test in suite.tests.items()
        for seeds, levels, generations in test.sizes
        for numbers in product(range(seeds), range(levels * test.boards), range(generations))
    }
    for line in sorted(lines, key=lambda line: line.turn):
        if line.trial not in turns:
            raise UserError(f"The {line.trial} is not part of the test that `asked` describes.")
        if line.turn != len(own := turns[line.trial]):
            fault = f"has turn {line.turn} twice" if line.turn < len(own) else "lacks a turn"
            raise UserError(f"The {line.trial} {fault}.")
        own.append(line)
    if missing := [place for place, own in turns.items() if not own]:
        more = f", and so are {len(missing) - 1:,} more" if missing[1:] else ""
        raise UserError(f"The {missing[0]} is missing{more}.")
    return turns


def replayed(summary: Summary, tasks: list[Task], record: RunRecord, turns: Turns, at: Path) -> Run:
    """The run, held in memory. `at` is the submission's folder."""
    contents, left = Contents(), dict(turns)
    baseline = summary.model if summary.is_baseline else None
    for task in tasks:
        for suite, seed in task.suites_and_seeds():
            lesson = task.lesson(suite, seed)
            contents.add(lesson.record)
            generations = range(task.size(suite).generations)
            for question, generation in product(lesson.questions, generations):
                contents.add(question.record)
                if lines := left.pop(TrialPlace(*question.record.place, generation), None):
                    _play(lines, question, task.mode, baseline, contents)
    run, overhead = make_run(at, at.name, record, contents), summary.overhead
    usage = overhead.usage + run.usage if run.usage else overhead.usage
    if usage == Usage():
        return replace(run, usage=None, cost=0.0 if baseline else None)
    cost = run.tariff.bill(contents.replies).cost + overhead.cost
    return replace(run, usage=usage, cost=cost if summary.price else None)


def _play(
    lines: list[Line], question: Question, mode: Mode, baseline: str | None, contents: Contents
) -> None:
    episode, trial = mode.start(question), lines[0].trial
    for line in lines:
        if line.question != question.record.id:
            raise UserError(f"The {trial} answers another level or prompt than the test has there.")
        if episode.done:
            raise UserError(f"The {trial} has a turn {line.turn}, after its end.")
        place = TurnPlace(id=line.hash, **dict(line))
        reply = Reply(line.text, line.status, usage=line.usage, tier=line.tier)
        if baseline:
            facts = replace(question.facts, grid=question.wording.grid(episode.board))
            request = Request(place, tuple(episode.messages()), facts)
            if reply != Reply(baseline_reply(baseline, mode, request)):
                raise UserError(f"The {trial} has another reply than {baseline} gives.")
        contents.add_reply(place, reply, Payment(cost=line.cost))
        episode.advance(reply)
    if not episode.done:
        raise UserError(f"The {trial} lacks a turn: its episode has not ended.")
    if episode.result:
        ended = dict(episode.result)
        contents.add(EpisodeRecord(question=place.question, generation=trial.generation, **ended))
