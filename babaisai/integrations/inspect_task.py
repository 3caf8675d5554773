"""The evaluation as an Inspect task, with our prompts and scorer: `inspect eval babaisai/paper`.

Inspect imports this on every start, so our own heavy modules load only when the task is built.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import anyio
from inspect_ai import Task, model, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.scorer import Metric, Score, Scorer, Target, grouped, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

from babaisai import __version__
from babaisai.models import Message, Reply

if TYPE_CHECKING:
    from babaisai.tasks.lessons import Lesson, Question
    from babaisai.tasks.task import Task as OurTask

_STATUS = {"max_tokens": "truncated", "model_length": "truncated", "content_filter": "refused"}


@task
def paper(
    suite: str = "paper",
    seeds: int | None = None,
    levels: int | None = None,
    generations: int | None = None,
    shots: int = 10,
    view: str = "image",
    study: bool = True,
) -> Task:
    """The options are those of `babaisai eval`. A sample is a level, and an epoch a generation."""
    from babaisai.evaluation.experiment import Experiment

    size = {"seeds": seeds, "levels": levels, "generations": generations}
    experiment = Experiment.from_flags(suite=suite, shots=shots, view=view, study=study, **size)
    samples = [
        _sample(question, part.headline, experiment.task.has_independent_levels(part))
        for part, seed in experiment.task.suites_and_seeds()
        for question in experiment.task.lesson(part, seed).questions
    ]
    return Task(
        dataset=MemoryDataset(samples, name=suite),
        solver=_study_then_answer(experiment.task),
        scorer=plan_scorer(),
        metrics=_metrics("cluster"),
        epochs=max(experiment.task.size(part).generations for part in experiment.task.suites),
        version=__version__,
    )


def _sample(question: "Question", headline: str, independent: bool) -> Sample:
    """With its level, so that a log can be scored again."""
    record = question.record
    metadata = record.model_dump(include={"suite", "family", "seed", "level", "test"})
    name, target = "/".join(map(str, record.place)), record.test.plan or ""
    unit = name if record.pair is None else f"{record.place[:-1]} pair {record.pair}"
    metadata |= {"headline": headline, "cluster": unit if independent else str(record.seed)}
    return Sample([_chat(question.message)], target=target, id=name, metadata=metadata)


def _metrics(cluster: str) -> dict[str, list[Metric]]:
    return {"*": [mean(), stderr(cluster=cluster), grouped(mean(), "suite", all=False)]}


def _study_then_answer(ours: "OurTask") -> Solver:
    suites = {suite.name: suite for suite in ours.suites}
    locks: defaultdict[tuple[Any, ...], anyio.Lock] = defaultdict(anyio.Lock)
    outputs: dict[tuple[Any, ...], model.ModelOutput] = {}

    async def ask_once(messages: Sequence[Message], *place: object) -> model.ModelOutput:
        """For a reply that several samples need: a study turn's, or a twin's."""
        key = str(model.get_model()), *place
        async with locks[key]:
            if key not in outputs:
                outputs[key] = await model.get_model().generate(list(map(_chat, messages)))
        return outputs[key]

    @solver
    def study_then_answer() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            lesson = ours.lesson(suites[state.metadata["suite"]], state.metadata["seed"])
            prefix = lesson.prefix()
            if ours.settings.study:
                prefix = lesson.prefix((await ask_once(prefix, lesson.record.id)).completion)
            state.messages = [*map(_chat, prefix), *state.messages]
            twins = _twins(lesson, state.metadata["family"], state.metadata["level"])
            if not twins:
                return await generate(state)
            for twin in twins:
                output = await ask_once([*prefix, twin.message], twin.record.id, state.epoch)
                if twin.record.level == state.metadata["level"]:
                    state.output = output
                    state.messages.append(output.message)
                else:
                    state.store.set("twin", [twin.record.test.model_dump(), *_answer(output)])
            return state

        return solve

    return study_then_answer()


def _twins(lesson: "Lesson", family: str, level: int) -> list["Question"]:
    """The pair that a level belongs to, if any."""
    kin = [question for question in lesson.questions if question.record.family == family]
    pair = kin[level].record.pair
    return [] if pair is None else [question for question in kin if question.record.pair == pair]


def _answer(output: model.ModelOutput) -> tuple[str, str]:
    status = _STATUS.get(output.stop_reason, "answered") if output.choices else "answered"
    return output.completion, status


@scorer(metrics=_metrics("seed"))  # for logs that name no clusters
def plan_scorer() -> Scorer:
    from babaisai.tasks.modes.mode import pair_score
    from babaisai.tasks.modes.registry import DEFAULT_MODE, find_mode
    from babaisai.tasks.records import LevelRecord

    async def score(state: TaskState, target: Target) -> Score:
        def judge(level: dict[str, Any], text: str, status: str) -> Any:
            mode, headline = find_mode(DEFAULT_MODE), state.metadata["headline"]
            return mode.score(LevelRecord(**level), Reply(text, status), headline)

        ours = judge(state.metadata["test"], *_answer(state.output))
        measures = {"correct": ours.correct, "exact": ours.exact, "valid": ours.valid}
        if twin := state.store.get("twin"):
            measures["correct"] = pair_score([ours.correct, judge(*twin).correct])
        return Score(
            value={name: math.nan if it is None else float(it) for name, it in measures.items()},
            answer=ours.plan,
            explanation=ours.reason,
            metadata={"outcome": ours.outcome},
        )

    return score


def _chat(message: Message) -> model.ChatMessage:
    if message.role == "assistant":
        return model.ChatMessageAssistant(content=message.text)
    content: list[model.Content] = [
        model.ContentText(text=part)
        if isinstance(part, str)
        else model.ContentImage(image=f"data:image/png;base64,{part.base64}")
        for part in message.parts
    ]
    return model.ChatMessageUser(content=content)
