"""What a run would send and cost, for --dry-run."""

from dataclasses import replace
from statistics import fmean

from babaisai.bench.experiment import Experiment
from babaisai.bench.opening import OpenRun
from babaisai.bench.pending import Pending
from babaisai.bench.power import describe_size
from babaisai.errors import printable
from babaisai.models import Usage, estimate_tokens
from babaisai.models.catalogue import shortest_cached
from babaisai.tasks.suites import Suite
from babaisai.transports.bounds import TYPICAL_OUTPUT
from babaisai.transports.progress import Display, dollars


def print_estimates(experiment: Experiment, runs: list[OpenRun], display: Display) -> None:
    for run in runs:
        print(printable(_describe(experiment, run, Pending(experiment, run.folder, display))))
    designs: dict[tuple[int, int, bool], list[Suite]] = {}
    for suite in experiment.task.suites:
        seeds, levels, _ = experiment.task.size(suite)
        independent = experiment.task.has_independent_levels(suite)
        designs.setdefault((seeds, levels, independent), []).append(suite)
    print()
    for suites in designs.values():
        names = f"For {', '.join(suite.name for suite in suites)} alone: " * (len(designs) > 1)
        print(printable(names + describe_size(experiment.task, suites)))
    print("This was a dry run: nothing was sent or written.")


def _describe(experiment: Experiment, run: OpenRun, pending: Pending) -> str:
    """For what is missing. With episodes, the figures are the most that it can take."""
    contents = run.folder.contents
    unstudied = [
        suite
        for suite, seed, _ in pending.unopened
        if experiment.study and contents.study(suite.name, seed) is None
    ]
    requests = len(unstudied) + pending.missing * (experiment.max_turns or 1)
    stored = experiment.task.trials - pending.missing
    more = f" ({stored:,} more are stored already)" if stored else ""
    limit = "at most " if experiment.max_turns else ""
    text = (
        f"{run.transport.name}, into {run.folder.path}\n"
        f"  Requests  {limit}{requests:,}, for {pending.missing:,} trials{more} "
        f"and {len(unstudied):,} study turns\n"
    )
    if run.transport.free or not requests:
        return f"{text}  Cost      nothing"
    output = min(TYPICAL_OUTPUT, run.settings.max_tokens or TYPICAL_OUTPUT)
    usage = _input_tokens(experiment, run.transport.name, pending, unstudied, output)
    usage = replace(usage, output=requests * output)
    return text + (
        f"  Tokens    {limit}about {usage.input:,} input ({usage.cached / usage.input:.0%} of it "
        f"cacheable) and {usage.output:,} output, if a reply takes {output:,}\n"
        f"  Cost      {_cost(run, usage, requests, limit)}"
    )


def _input_tokens(
    experiment: Experiment, model: str, pending: Pending, unstudied: list[Suite], output: int
) -> Usage:
    """Scaled from a sample of each suite, so that little is drawn."""
    turns, history = experiment.max_turns or 1, experiment.history or 0
    sent = cached = written = 0.0
    for suite in experiment.task.suites:
        sample = experiment.task.sample(suite)
        lesson = estimate_tokens(model, [sample.message])
        shared = lesson + output if experiment.study else lesson
        board = fmean(estimate_tokens(model, [question.message]) for question in sample.questions)
        own = sum(board + min(turn, history) * (board + output) for turn in range(turns))
        missing = [trials for unopened, _, trials in pending.unopened if unopened is suite]
        studied = lesson * unstudied.count(suite)
        sent += studied + sum(missing) * (turns * shared + own)
        if shared >= shortest_cached(model):
            cached += (sum(missing) * turns - len(missing)) * shared
            cached += studied if lesson >= shortest_cached(model) else 0
            written += len(missing) * shared
    return Usage(round(sent), cached=round(cached), cache_write=round(written))


def _cost(run: OpenRun, usage: Usage, requests: int, limit: str) -> str:
    if run.folder.record.price is None:
        return "unknown, as no price is listed for this model. Give one with --price."

    def cost(total: Usage) -> float:
        if not run.listed:
            return run.folder.tariff.cost(total)
        # A listed rate may depend on the size of a request.
        each = Usage(**{kind: round(tokens / requests) for kind, tokens in vars(total).items()})
        return requests * run.listed.most(each)

    uncached = cost(Usage(usage.input, usage.output))
    further = cost(replace(usage, output=usage.output + 1_000 * requests)) - cost(usage)
    return (
        f"{limit}about {dollars(cost(usage))}, or {dollars(uncached)} if nothing is cached. "
        f"Add {dollars(further)} for each further 1,000 tokens a reply, as for reasoning."
    )
