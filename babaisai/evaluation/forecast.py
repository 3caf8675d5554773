"""Say what runs will cost and what they can show: in a dry run, and before any money is spent."""

import sys

import pandas as pd

from babaisai.errors import UserError, printable
from babaisai.evaluation.estimate import Costs, Estimate, estimate_of
from babaisai.evaluation.progress import Display
from babaisai.evaluation.sample_size import describe_size
from babaisai.evaluation.transports.transport import Job
from babaisai.models import Usage
from babaisai.models.batches.apis import BATCH_APIS
from babaisai.models.prices import dollars
from babaisai.runs.costs.account import Account
from babaisai.runs.costs.ledger import Ledger
from babaisai.scores.floors import floor_of
from babaisai.scores.trials import floor_columns
from babaisai.tasks.suites import Suite
from babaisai.tasks.task import Task

DEAR = 20  # dollars; at a terminal, a run that may well cost more and has no limit asks first
_HIGH_FLOOR = 40  # per cent
_FLOOR_SEEDS, _FLOOR_LEVELS = 5, 10  # the most that are drawn of a family, to tell its floor


def print_dry_run(jobs: list[Job], ledger: Ledger) -> None:
    estimates = [estimate_of(job, ledger.accounts[job.folder]) for job in jobs]
    alike: dict[tuple[str, str], list[str]] = {}  # the runs of a model often have one estimate
    for job, estimate in zip(jobs, estimates, strict=True):
        text = _in_full(job, estimate, ledger)
        alike.setdefault((job.model_name, text), []).append(f"{job.name}, into {job.folder.path}")
    for (_, text), headings in alike.items():
        each = [f"  Each of these {len(headings)} runs:"] * (len(headings) > 1)
        print(printable("\n".join([*headings, *each, text])))
    if len(jobs) > 1 and any(each.live != (0, 0, 0) for each in estimates):
        print(f"\n{_in_all(jobs, estimates)}")
    task = max((job.task for job in jobs), key=lambda task: task.trials)
    designs: dict[tuple[int, int, bool], list[Suite]] = {}
    for suite in task.suites:
        seeds, levels, _ = task.size(suite)
        independent = task.has_independent_levels(suite)
        designs.setdefault((seeds, levels, independent), []).append(suite)
    print()
    for suites in designs.values():
        names = f"For {', '.join(suite.name for suite in suites)} alone: " * (len(designs) > 1)
        print(printable(names + describe_size(task, suites)))
    ending = "This was a dry run: nothing was sent or written."
    print(*filter(None, (_high_floor(task), ending)), sep="\n")


def announce(jobs: list[Job], ledger: Ledger, display: Display) -> None:
    """Even a quiet run says this, if it has a price."""
    jobs = [job for job in jobs if job.provider or job.settings.price]
    estimates = {job: estimate_of(job, ledger.accounts[job.folder]) for job in jobs}
    paid = {job: it for job, it in estimates.items() if it.live != (0, 0, 0)}
    costs = [cost for job, it in paid.items() if (cost := _own(job, it))]
    if not paid or (display.quiet and not costs):
        return
    for job, estimate in paid.items():
        cost, account = _own(job, estimate), ledger.accounts[job.folder]
        priced = _in_words(cost) if cost else "an unknown sum (give --price)"
        sentences = [f"{job.name}: {_requests(job, estimate)} will cost {priced}."]
        display.say(" ".join(sentences + _limits(job, account, estimate, ledger)))
    if len(paid) > 1 and costs:
        display.say(_in_all(list(paid), list(paid.values())))
    if floor := _high_floor(next(iter(paid)).task):
        display.say(floor)
    is_dear = ledger.limit is None and sum(cost.high for cost in costs) > DEAR
    is_asked = is_dear and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()
    if is_asked and not display.confirm("No --max-cost is set. Go on?"):
        raise UserError("Nothing was sent. With --max-cost DOLLARS, the command does not ask.")


def _in_full(job: Job, estimate: Estimate, ledger: Ledger) -> str:
    account = ledger.accounts[job.folder]
    stored = job.progress.total - estimate.trials
    more = f" ({stored:,} more are stored already)" if stored else ""
    limit = "at most " if _is_bound(job) else ""
    lines = {
        "Requests": f"{limit}{estimate.requests:,}, for {estimate.trials:,} trials{more} "
        f"and {estimate.studies:,} study turn{'s' * (estimate.studies != 1)}"
    }
    if job.transport.free or not estimate.requests:
        return _table(lines | {"Cost": "nothing"})
    prompts, (short, long) = estimate.prompts, estimate.lengths
    basis = f"by the {estimate.samples:,} that are stored" if estimate.samples else "as a guess"
    lines["Input"] = (
        f"{limit}about {prompts.input:,} tokens, {prompts.cached / prompts.input:.0%} of them "
        "cacheable"
    )
    lines["Output"] = f"{short:,} to {long:,} tokens a reply with its reasoning, {basis}"
    if not (estimate.live and estimate.in_batches):
        unknown = "unknown, as no price is listed for this model. Give one with --price."
        return _table(lines | {"Cost": unknown})
    lines["Cost"] = (
        f"{_in_words(estimate.live)}, if every reply takes {account.bounds.longest:,} tokens"
    )
    if estimate.live.most and job.provider and job.provider.prefix in BATCH_APIS:
        lines["Batch"] = f"with --batch, {_in_words(estimate.in_batches)}"
    if limits := _limits(job, account, estimate, ledger):
        lines["Limit"] = " ".join(limits)
    return _table(lines)


def _table(lines: dict[str, str]) -> str:
    return "\n".join(f"  {name:<10}{text}" for name, text in lines.items())


def _is_bound(job: Job) -> bool:
    """An episode or an adaptive test may end before it has sent all that it could."""
    return bool(job.task.settings.max_turns or job.task.adaptive)


def _requests(job: Job, estimate: Estimate) -> str:
    limit = "up to " if _is_bound(job) else ""
    return f"{limit}{estimate.requests:,} request{'s' * (estimate.requests != 1)}"


def _limits(job: Job, account: Account, estimate: Estimate, ledger: Ledger) -> list[str]:
    """What --max-cost means for this run."""
    cost, bounds, sentences = _own(job, estimate), account.bounds, []
    if account not in ledger.limited or not cost:
        return []
    if cost.high > ledger.left:
        sentences.append(f"--max-cost {'will' if cost.low > ledger.left else 'may'} stop it early.")
    if bounds.is_guessed and bounds.is_ours:
        sentences.append(
            f"Its longest reply is not known, so we send a limit of {bounds.longest:,} tokens; "
            "--max-tokens sets another."
        )
    elif bounds.is_guessed:
        sentences.append("We cannot send it a limit, so give its longest reply as --max-tokens.")
    each = account.most(Usage(estimate.prompts.input // estimate.requests, bounds.output))
    wanted = min(job.transport.concurrency(job) or estimate.trials, estimate.trials)
    if each and (room := max(int(ledger.left / each), 1)) < wanted:
        sentences.append(
            f"A request reserves {dollars(each)}, so only {room:,} can go at a time. "
            "A higher --max-cost allows more, and so does a new run with a lower --max-tokens."
        )
    return sentences


def _own(job: Job, estimate: Estimate) -> Costs | None:
    return estimate.in_batches if job.settings.batch else estimate.live


def _in_words(cost: Costs) -> str:
    likely = " to ".join(dict.fromkeys(map(dollars, (cost.low, cost.high))))
    return f"about {likely}; at most {dollars(cost.most)}"


def _in_all(jobs: list[Job], estimates: list[Estimate]) -> str:
    known = list(filter(None, map(_own, jobs, estimates)))
    total = Costs(*map(sum, zip(Costs(0, 0, 0), *known, strict=True)))
    text = f"In all, the {len(jobs)} runs cost {_in_words(total)}"
    if len(known) < len(jobs):
        text += f". That leaves out {len(jobs) - len(known)} of them, whose price is unknown"
    return f"{text}."


def _high_floor(task: Task) -> str | None:
    if task.suites[0].knots:  # which are mined so that no blind player wins many
        return None
    boards = []
    for number, suite in enumerate(task.suites):
        size = task.size(suite)
        seeds = min(size.seeds, _FLOOR_SEEDS)
        for seed in range(seeds):
            lesson = task.lesson(suite, seed, min(size.levels, _FLOOR_LEVELS // seeds))
            for question in (each.record for each in lesson.questions):
                level = question.test
                unit = question.level if question.pair is None else -1 - question.pair
                boards.append(
                    {
                        "suite_number": number,
                        "test": f"{number}/{question.family}",
                        "unit": f"{number}/{question.family}/{seed}/{unit}",
                        "seed": seed,
                        "level": question.level,
                        "headline": task.mode.headline or suite.headline,
                        "bank": None,
                        **floor_columns(task.mode, level, task.settings.max_turns),
                    }
                )
    units = pd.DataFrame(boards)
    floor = floor_of(units.assign(**{n: units[n].factorize()[0] for n in ("test", "unit")})).score
    if not floor >= _HIGH_FLOOR:
        return None
    return (
        f"A blind guess scores about {floor:.1f}% on these levels, so they show little. "
        "--suite ladder has a far lower floor."
    )
