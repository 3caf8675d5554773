"""The evaluation as an Inspect task, with our prompts and scorer: `inspect eval babaisai/paper`.

Inspect imports this on every start, so our own heavy modules load only when the task is built.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import anyio
from inspect_ai import Task, model, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.scorer import (
    Metric,
    SampleScore,
    Score,
    Scorer,
    Target,
    grouped,
    mean,
    metric,
    scorer,
    stderr,
)
from inspect_ai.solver import Generate, Solver, TaskState, solver

from babaisai import __version__
from babaisai.errors import UserError
from babaisai.models import Message, Reply
from babaisai.models.chat import Turn, turns

if TYPE_CHECKING:
    from babaisai.tasks.lessons import Question
    from babaisai.tasks.suites import Suite
    from babaisai.tasks.task import Task as OurTask

_STATUS = {"max_tokens": "truncated", "model_length": "truncated", "content_filter": "refused"}


@task
def paper(
    suite: str | list[str] = "paper",
    seeds: int | None = None,
    levels: int | None = None,
    generations: int | None = None,
    shots: int | None = None,
    view: str | None = None,
    study: bool = True,
) -> Task:
    """The options are those of `babaisai eval`. A sample is a level, and an epoch a generation."""
    from babaisai.evaluation.experiment import Experiment

    size = {"seeds": seeds, "levels": levels, "generations": generations}
    experiment = Experiment.from_flags(suite=suite, shots=shots, view=view, study=study, **size)
    if adaptive := experiment.task.adaptive:
        raise UserError(
            f"{adaptive.name} is an adaptive test, and Inspect needs all samples in advance. "
            f"Give rungs, as in -T suite={','.join(adaptive.tests[:3])}, or use `babaisai eval`."
        )
    samples = [
        _sample(question, part, experiment.task)
        for part, seed in experiment.task.suites_and_seeds()
        for question in experiment.task.lesson(part, seed).questions
    ]
    return Task(
        dataset=MemoryDataset(samples, name=suite if isinstance(suite, str) else ",".join(suite)),
        solver=_study_then_answer(experiment.task),
        scorer=plan_scorer(),
        metrics=_metrics("cluster") | _metrics_of_our_report(experiment.task),
        epochs=max(experiment.task.size(part).generations for part in experiment.task.suites),
        version=__version__,
        metadata={"suite_versions": _suite_versions(experiment.task)},
    )


def _suite_versions(ours: "OurTask") -> dict[str, str]:
    from babaisai.runs.identity import run_record
    from babaisai.runs.versions import version_of

    record = run_record({"model": "inspect"}, ours, None, None)
    return {name: version_of(record.settings, name, it) for name, it in record.suites.items()}


def _sample(question: "Question", suite: "Suite", ours: "OurTask") -> Sample:
    """With its level, so that a log can be scored again."""
    record = question.record
    metadata = record.model_dump(include={"suite", "family", "seed", "level", "pair", "test"})
    name = "/".join(map(str, record.place))
    target = (record.test.moves if ours.mode.takes_moves else record.test.plan) or ""
    unit = name if record.pair is None else f"{record.place[:-1]} pair {record.pair}"
    cluster = unit if ours.has_independent_levels(suite) else str(record.seed)
    metadata |= {"mode": ours.mode.name, "headline": suite.headline, "cluster": cluster}
    return Sample(_chat([question.message]), target=target, id=name, metadata=metadata)


def _metrics(cluster: str) -> dict[str, list[Metric]]:
    return {"*": [mean(), stderr(cluster=cluster), grouped(mean(), "suite", all=False)]}


def _metrics_of_our_report(ours: "OurTask") -> dict[str, list[Metric]]:
    metrics = {"correct": [floor()]}
    asked = Counter(
        question.record.place[:3]
        for suite, seed in ours.suites_and_seeds()
        for question in ours.lesson(suite, seed).questions
        if question.record.test.rung or question.record.test.choices
    )
    if len({family for _, family, _ in asked}) > 1:
        measure = "correct" if ours.mode.takes_moves else "valid"
        metrics.setdefault(measure, []).append(fitted([[*at, n] for at, n in asked.items()]))
    return metrics


@metric
def floor() -> Metric:
    """The best score that a blind player gets on the same levels."""
    from babaisai.integrations.inspect_measures import floor_share

    def measure(scores: list[SampleScore]) -> float:
        return floor_share(scores) if scores else math.nan

    return measure


@metric
def fitted(asked: list[list[Any]]) -> Metric:
    """The horizon, with its 95% interval and the horizon of a blind player."""
    from babaisai.integrations.inspect_measures import horizon_measures

    def measure(scores: list[SampleScore]) -> dict[str, float]:
        return horizon_measures(scores, asked) if scores else {}

    return measure


def _study_then_answer(ours: "OurTask") -> Solver:
    suites = {suite.name: suite for suite in ours.suites}
    locks: defaultdict[tuple[Any, ...], anyio.Lock] = defaultdict(anyio.Lock)
    outputs: dict[tuple[Any, ...], model.ModelOutput] = {}

    async def ask_once(messages: Sequence[Message], *place: object) -> model.ModelOutput:
        """For a reply that several samples need: a study turn's, or a twin's."""
        key = str(model.get_model()), *place
        async with locks[key]:
            if key not in outputs:
                outputs[key] = await model.get_model().generate(_chat(messages))
        return outputs[key]

    @solver
    def study_then_answer() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            lesson = ours.lesson(suites[state.metadata["suite"]], state.metadata["seed"])
            prefix = lesson.prefix()
            if ours.settings.study:
                prefix = lesson.prefix((await ask_once(prefix, lesson.record.id)).completion)
            kin = [it for it in lesson.questions if it.record.family == state.metadata["family"]]
            question = kin[state.metadata["level"]]
            state.messages = _chat([*prefix, question.message])
            if question.record.pair is None:
                return await generate(state)
            for twin in (it for it in kin if it.record.pair == question.record.pair):
                output = await ask_once([*prefix, twin.message], twin.record.id, state.epoch)
                if twin is question:
                    state.output = output
                    state.messages.append(output.message)
                else:
                    state.store.set("twin", [twin.record.test.model_dump(), *_answer(output)])
            return state

        return solve

    return study_then_answer()


def _answer(output: model.ModelOutput) -> tuple[str, str]:
    status = _STATUS.get(output.stop_reason, "answered") if output.choices else "answered"
    return output.completion, status


@scorer(metrics=_metrics("seed"))  # for logs that name no clusters
def plan_scorer() -> Scorer:
    from babaisai.tasks.modes.mode import pair_score
    from babaisai.tasks.modes.registry import DEFAULT_MODE, find_mode
    from babaisai.tasks.records import LevelRecord

    async def score(state: TaskState, target: Target) -> Score:
        mode = find_mode(state.metadata.get("mode", DEFAULT_MODE))

        def judge(level: dict[str, Any], text: str, status: str) -> Any:
            return mode.score(LevelRecord(**level), Reply(text, status), state.metadata["headline"])

        ours = judge(state.metadata["test"], *_answer(state.output))
        of_plan = {} if mode.takes_moves else {"exact": ours.exact, "valid": ours.valid}
        measures = {"correct": ours.correct} | of_plan
        if twin := state.store.get("twin"):
            measures["correct"] = pair_score([ours.correct, judge(*twin).correct])
        return Score(
            value={name: math.nan if it is None else float(it) for name, it in measures.items()},
            answer=ours.plan or ours.moves,
            explanation=ours.reason,
            metadata={"outcome": ours.outcome},
        )

    return score


def _chat(messages: Sequence[Message]) -> list[model.ChatMessage]:
    """With neighbours of one role joined, as we send them."""
    return [_message(turn) for turn in turns(messages)]


def _message(turn: Turn) -> model.ChatMessage:
    message = Message(turn.role, tuple(part for part, _ in turn.parts))
    if message.role == "assistant":
        return model.ChatMessageAssistant(content=message.text)
    content: list[model.Content] = [
        model.ContentText(text=part)
        if isinstance(part, str)
        else model.ContentImage(image=f"data:image/png;base64,{part.base64}")
        for part in message.parts
    ]
    return model.ChatMessageUser(content=content)
