"""What a run would send and cost, for --dry-run."""

from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from babaisai.errors import printable
from babaisai.evaluation.pending import Pending
from babaisai.evaluation.sample_size import describe_size
from babaisai.evaluation.transports.transport import Job
from babaisai.models import Usage, estimate_tokens
from babaisai.models.batches.apis import has_batches
from babaisai.models.catalogue import shortest_cached
from babaisai.models.prices import BATCH, dollars
from babaisai.runs.costs.account import Account
from babaisai.runs.costs.bounds import TYPICAL_OUTPUT
from babaisai.runs.costs.ledger import Ledger
from babaisai.tasks.suites import Suite
from babaisai.tasks.task import Task


class Cost(NamedTuple):
    live: float
    in_batches: float


def print_estimates(runs: list[Job], ledger: Ledger) -> None:
    costs = []
    alike: dict[tuple[str, str], list[str]] = {}  # the runs of a model often have one estimate
    for run in runs:
        text, cost = _describe(run, ledger.accounts[run.folder])
        heading = f"{run.name}, into {run.folder.path}"
        alike.setdefault((run.model_name, text), []).append(heading)
        costs.append(cost)
    for (_, text), headings in alike.items():
        each = [f"  Each of these {len(headings)} runs:"] * (len(headings) > 1)
        print(printable("\n".join([*headings, *each, text])))
    if len(runs) > 1 and any(cost != (0, 0) for cost in costs):
        print(f"\n{_in_all(runs, costs, ledger.limit)}")
    task = max((run.task for run in runs), key=lambda task: task.trials)
    designs: dict[tuple[int, int, bool], list[Suite]] = {}
    for suite in task.suites:
        seeds, levels, _ = task.size(suite)
        independent = task.has_independent_levels(suite)
        designs.setdefault((seeds, levels, independent), []).append(suite)
    print()
    for suites in designs.values():
        names = f"For {', '.join(suite.name for suite in suites)} alone: " * (len(designs) > 1)
        print(printable(names + describe_size(task, suites)))
    print("This was a dry run: nothing was sent or written.")


def _in_all(runs: list[Job], costs: list[Cost | None], limit: float | None) -> str:
    known = [(run, cost) for run, cost in zip(runs, costs, strict=True) if cost]
    total = sum(cost.in_batches if run.settings.batch else cost.live for run, cost in known)
    text = f"In all, the {len(runs)} runs cost about {dollars(total)}"
    if any(run.settings.batch for run in runs):
        text += f", or {dollars(sum(cost.live for _, cost in known))} without --batch"
    else:
        text += f", or {dollars(sum(cost.in_batches for _, cost in known))} with --batch"
    if len(known) < len(runs):
        text += f". That leaves out {len(runs) - len(known)} of them, whose price is unknown"
    if limit is not None and total > limit:
        text += f". --max-cost will stop them early, at {dollars(limit)}"
    return f"{text}."


def _describe(run: Job, account: Account) -> tuple[str, Cost | None]:
    """For what is missing. With episodes, the figures are the most that it can take."""
    contents, settings = run.folder.contents, run.task.settings
    pending = Pending(run.task, run.folder, run.progress)
    unstudied = [
        suite
        for suite, seed, _ in pending.unopened
        if settings.study and contents.study(suite.name, seed) is None
    ]
    requests = len(unstudied) + pending.missing * (settings.max_turns or 1)
    stored = run.task.trials - pending.missing
    more = f" ({stored:,} more are stored already)" if stored else ""
    limit = "at most " if settings.max_turns else ""
    text = (
        f"  Requests  {limit}{requests:,}, for {pending.missing:,} trials{more} "
        f"and {len(unstudied):,} study turn{'s' * (len(unstudied) != 1)}\n"
    )
    if run.transport.free or not requests:
        return f"{text}  Cost      nothing", Cost(0, 0)
    output = min(TYPICAL_OUTPUT, run.settings.max_tokens or TYPICAL_OUTPUT)
    usage = _input_tokens(run.task, run.model_name, pending, unstudied, output)
    usage = replace(usage, output=requests * output)
    text += (
        f"  Tokens    {limit}about {usage.input:,} input ({usage.cached / usage.input:.0%} of it "
        f"cacheable) and {usage.output:,} output, if a reply takes {output:,}\n"
    )
    if run.folder.record.price is None:
        unknown = "unknown, as no price is listed for this model. Give one with --price."
        return f"{text}  Cost      {unknown}", None
    priced, cost = _cost(account, usage, requests, limit, has_batches(run.model))
    return text + priced, cost


def _input_tokens(
    task: Task, model: str, pending: Pending, unstudied: list[Suite], output: int
) -> Usage:
    """Scaled from a sample of each suite, so that little is drawn."""
    settings = task.settings
    turns, history = settings.max_turns or 1, settings.history or 0
    sent = cached = written = 0.0
    for suite in task.suites:
        sample = task.sample(suite)
        lesson = estimate_tokens(model, [sample.message])
        shared = lesson + output if settings.study else lesson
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


def _cost(
    account: Account, usage: Usage, requests: int, limit: str, batches: bool
) -> tuple[str, Cost]:
    def cost(total: Usage, tier: str | None = None) -> float:
        if not account.listed:
            return account.folder.tariff.cost(total, tier=tier)
        # A listed rate may depend on the size of a request.
        each = Usage(**{kind: round(tokens / requests) for kind, tokens in vars(total).items()})
        return requests * account.listed.most(each, tier)

    def prices(tier: str | None = None) -> str:
        likely, uncached = cost(usage, tier), cost(Usage(usage.input, usage.output), tier)
        return f"{limit}about {dollars(likely)}, or {dollars(uncached)} if nothing is cached"

    live = cost(usage)
    further = cost(replace(usage, output=usage.output + 1_000 * requests)) - live
    text = (
        f"  Cost      {prices()}. Add {dollars(further)} for each further 1,000 tokens a reply, "
        "as for reasoning."
    )
    if not (live and batches):
        return text, Cost(live, live)
    return f"{text}\n  Batch     with --batch, {prices(BATCH)}.", Cost(live, cost(usage, BATCH))
