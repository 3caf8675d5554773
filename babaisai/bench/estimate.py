"""What a run would send and cost, for --dry-run."""

from dataclasses import dataclass
from statistics import fmean

from babaisai.bench.experiment import Experiment
from babaisai.bench.opening import OpenRun
from babaisai.bench.pending import Pending
from babaisai.bench.power import describe_power
from babaisai.errors import printable
from babaisai.models import Price, Usage, estimate_tokens
from babaisai.transports.budget import TYPICAL_OUTPUT
from babaisai.transports.progress import Display, dollars


@dataclass(frozen=True)
class Estimate:
    """For what is missing. With episodes, `requests` and `usage` are the most that it can take."""

    trials: int
    studies: int
    requests: int
    usage: Usage


def print_estimates(experiment: Experiment, runs: list[OpenRun], display: Display) -> None:
    for run in runs:
        print(printable(_describe(experiment, run, Pending(experiment, run.folder, display))))
    families = [len(suite.tests) for suite in experiment.task.suites]
    print(f"\n{describe_power(experiment.seeds, experiment.levels, families)}")
    print("This was a dry run: nothing was sent or written.")


def _estimate(experiment: Experiment, run: OpenRun, pending: Pending, output: int) -> Estimate:
    """Requests are counted. Tokens are scaled from a sample, so that little is drawn."""
    model, turns, history = run.transport.name, experiment.max_turns or 1, experiment.history or 0
    studies = 0
    sent = cached = written = 0.0
    for suite in experiment.task.suites:
        sample = experiment.task.sample(suite)
        lesson = estimate_tokens(model, [sample.message])
        shared = lesson + output if experiment.study else lesson
        board = fmean(estimate_tokens(model, [question.message]) for question in sample.questions)
        own = sum(board + min(turn, history) * (board + output) for turn in range(turns))
        for unopened, seed, trials in pending.unopened:
            if unopened is not suite:
                continue
            if experiment.study and run.folder.contents.study(suite.name, seed) is None:
                studies += 1
                sent += lesson
                cached += lesson
            sent += trials * (turns * shared + own)
            cached += (trials * turns - 1) * shared
            written += shared
    requests = studies + pending.missing * turns
    usage = Usage(round(sent), requests * output, round(cached), round(written))
    return Estimate(pending.missing, studies, requests, usage)


def _describe(experiment: Experiment, run: OpenRun, pending: Pending) -> str:
    output = min(TYPICAL_OUTPUT, run.settings.max_tokens or TYPICAL_OUTPUT)
    found = _estimate(experiment, run, pending, output)
    stored = experiment.task.trials - found.trials
    more = f" ({stored:,} more are stored already)" if stored else ""
    limit = "at most " if experiment.max_turns else ""
    lines = [
        f"{run.transport.name}, into {run.folder.path}",
        f"  Requests  {limit}{found.requests:,}, for {found.trials:,} trials{more} "
        f"and {found.studies:,} study turns",
    ]
    if run.transport.free or not found.requests:
        return "\n".join([*lines, "  Cost      nothing"])
    usage = found.usage
    lines.append(
        f"  Tokens    {limit}about {usage.input:,} input ({usage.cached / usage.input:.0%} of it "
        f"cacheable) and {usage.output:,} output, if a reply takes {output:,}"
    )
    return "\n".join([*lines, f"  Cost      {_cost(found, run.folder.record.price, limit)}"])


def _cost(found: Estimate, price: Price | None, limit: str) -> str:
    if price is None:
        return "unknown, as no price is listed for this model. Give one with --price."
    usage = found.usage
    uncached = price.cost(Usage(usage.input, usage.output))
    further = price.cost(Usage(output=1_000 * found.requests))
    return (
        f"{limit}about {dollars(price.cost(usage))}, or {dollars(uncached)} if nothing is cached. "
        f"Add {dollars(further)} for each further 1,000 tokens a reply, as for reasoning."
    )
