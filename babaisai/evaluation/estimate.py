"""What a run would send and cost: from the least that is likely to the most that is possible."""

import math
from collections import Counter
from statistics import fmean
from typing import NamedTuple

from babaisai.evaluation.pending import Pending
from babaisai.evaluation.rounds import trials_to_come
from babaisai.evaluation.transports.transport import Job
from babaisai.models import Usage, estimate_tokens
from babaisai.models.catalogue import api_of
from babaisai.models.prices import BATCH
from babaisai.runs.costs.account import Account
from babaisai.runs.costs.bounds import MARGIN
from babaisai.runs.format import TurnPlace

# Until a reply is stored, we guess its tokens from --reasoning-effort. A model may reason unasked.
_SHORT, _LONG = 300, 32_000
_LONG_AT = {"none": 2_000, "minimal": 4_000, "low": 16_000, "high": 64_000}
_LONG_AT |= dict.fromkeys(("xhigh", "max"), 128_000)
_LONG_FOR_A_PUSH = 1_000  # of a knot. An adaptive test may spend most trials on its top rung.
_ANSWER = 2_000  # tokens of a long study reply, without its reasoning, which is not sent back


class Costs(NamedTuple):
    low: float  # with short replies, a working cache, and episodes that end at once
    high: float
    most: float  # if every reply takes all that it may


class Estimate(NamedTuple):
    """Of what is missing."""

    trials: int
    studies: int
    requests: int  # with episodes, the most
    prompts: Usage = Usage()  # all input, for short replies
    lengths: tuple[int, int] = (0, 0)  # between which the mean tokens of a reply likely lie
    samples: int = 0  # stored replies that those rest on
    live: Costs | None = None  # None if the price is unknown
    in_batches: Costs | None = None


def estimate_of(job: Job, account: Account) -> Estimate:
    settings, contents = job.task.settings, job.folder.contents
    unopened = Pending(job.folder, job.progress).unopened
    later = trials_to_come(job.folder)  # an adaptive test has one lesson, for all its rounds
    lessons = [
        (suite.name, trials + later, settings.study and contents.study(suite.name, seed) is None)
        for suite, seed, trials in unopened
    ]
    trials, studies = sum(each[1] for each in lessons), sum(each[2] for each in lessons)
    turns = settings.max_turns or 1
    counts = Estimate(trials, studies, studies + trials * turns)
    if job.transport.free or not trials:
        return counts._replace(live=Costs(0, 0, 0), in_batches=Costs(0, 0, 0))
    (short, long), samples = _lengths(job, account.bounds.longest)
    longest = account.bounds.longest
    prompts = _prompts(job, lessons, turns, short, short)
    cases = (
        (_prompts(job, lessons, 1, short, short), studies + trials, short),
        (Usage(_prompts(job, lessons, turns, min(long, _ANSWER), long).input), None, long),
        (_uncached(_prompts(job, lessons, turns, longest, longest)), None, longest),
    )

    def costs(tier: str | None) -> Costs | None:
        each = (_cost(account, sent, n or counts.requests, out, tier) for sent, n, out in cases)
        return Costs(*each) if account.tariff.price else None

    return Estimate(
        trials, studies, counts.requests, prompts, (short, long), samples, costs(None), costs(BATCH)
    )


def _lengths(job: Job, longest: int) -> tuple[tuple[int, int], int]:
    """Stored replies to these suites narrow the guess, the more the more there are."""
    replies = [it for it in job.folder.contents.replies if it.place.suite in job.task.boards]
    trials = (it.start.usage for it in replies if isinstance(it.place, TurnPlace))
    begun: Counter[str] = Counter()  # these are at least as long as their parts
    for part in job.folder.contents.attempts.values():
        if part.status == "continued" and part.usage and part.suite in job.task.boards:
            begun[part.id] += part.usage.output
    if seen := [*(usage.output for usage in trials if usage), *begun.values()]:
        spread = 1 + 2 / math.sqrt(len(seen))  # two standard errors, if they vary as much as that
        least, most = _growth(job)
        low, high = least * fmean(seen) / spread, most * fmean(seen) * spread
    else:
        low, high = _SHORT, _LONG_AT.get(job.settings.reasoning_effort or "", _LONG)
        high = max(high, _LONG_FOR_A_PUSH * max(_rungs(job), default=0))
        if (budget := job.settings.thinking_budget) is not None:
            high = budget + _ANSWER
    return (min(round(low), longest), min(round(high), longest)), len(seen)


def _rungs(job: Job) -> list[int]:
    return [rung.pushes for suite in job.task.suites for rung in suite.knots]


def _growth(job: Job) -> tuple[float, float]:
    """How far below and above the stored replies others may lie, as knots differ in length.

    An adaptive test begins with the shortest. Tokens may grow as the square of the pushes.
    """
    trials = job.folder.contents.trials(job.task.mode.interactive)
    asked = (it.question for it in trials if it.question.suite in job.task.boards and not it.failed)
    if not ((rungs := _rungs(job)) and (seen := [(it.test.rung or 0) ** 2 for it in asked])):
        return 1, 1
    return min(rungs) ** 2 / fmean(seen), max(rungs) ** 2 / fmean(seen)


def _prompts(
    job: Job, lessons: list[tuple[str, int, bool]], turns: int, answer: int, output: int
) -> Usage:
    """Scaled from a sample of each suite, so that little is drawn."""
    task, model, history = job.task, job.model_name, job.task.settings.history or 0
    shortest_cached = api_of(model).shortest_cached(model.partition("/")[2])
    sent = cached = written = 0.0
    for suite in task.suites:
        sample = task.sample(suite)
        lesson = estimate_tokens(model, [sample.message])
        shared = lesson + answer if task.settings.study else lesson
        boards = [estimate_tokens(model, [question.message]) for question in sample.questions]
        board = max(boards) if suite.knots else fmean(boards)  # as rungs are not asked evenly
        own = sum(board + min(turn, history) * (board + output) for turn in range(turns))
        missing = [trials for name, trials, _ in lessons if name == suite.name]
        studied = lesson * sum(unstudied for name, _, unstudied in lessons if name == suite.name)
        sent += studied + sum(missing) * (turns * shared + own)
        if shared >= shortest_cached:
            cached += (sum(missing) * turns - len(missing)) * shared
            cached += studied if lesson >= shortest_cached else 0
            written += len(missing) * shared
    return Usage(round(sent), cached=round(cached), cache_write=round(written))


def _uncached(prompts: Usage) -> Usage:
    return Usage(round(MARGIN * prompts.input))


def _cost(account: Account, prompts: Usage, requests: int, output: int, tier: str | None) -> float:
    """A listed rate may depend on the size of a request. Each hop reads the earlier ones."""
    each = Usage(**{kind: round(tokens / requests) for kind, tokens in vars(prompts).items()})
    priced = account.tariff.cost if each.cached or each.cache_write else account.tariff.most
    hop = account.bounds.hop or max(output, 1)
    hops = (Usage(done, min(hop, output - done)) for done in range(0, max(output, 1), hop))
    return requests * sum(priced(each + extra, tier) for extra in hops)
