"""What the reader of a report must be warned of. A warning that many runs share is given once."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from babaisai.report.layout import count
from babaisai.runs.health import Fault
from babaisai.runs.run import Run
from babaisai.scores.averages import ALL
from babaisai.scores.labels import Record, own_label

MOST_APART = 2  # runs that each get a warning of their own
_OF_TRIALS = {
    "failed": "trials failed, and are left out of the scores. Run the same command to retry them.",
    "undecided": "trials have a plan that the checker left undecided. These do not count as valid.",
}
_FINISH = "Run the same command to finish"


def faults_of(run: Run, counts: Record, outcomes: Sequence[str]) -> dict[str, Fault]:
    """By kind, given the run's totals and the outcome of each of its trials."""
    faults = run.health.faults(_unread(run, outcomes)) if run.health else {}
    for kind, words in _OF_TRIALS.items():
        if counts[kind]:
            faults[kind] = Fault(counts[kind], counts["trials"], words)
    return faults


def warnings_of(totals: Sequence[Record], rows: pd.DataFrame, trials: pd.DataFrame) -> list[str]:
    if not totals:
        return ["No runs were found. `babaisai eval` makes one; it needs no key."]
    alike: dict[str, list[tuple[str, Fault]]] = defaultdict(list)
    for run in totals:
        for fault in run["faults"].values():
            alike[fault["words"]].append((_name(run), Fault(**fault)))
    worded = [text for found in alike.values() for text in _worded(found)]
    return [*unfinished(totals), *worded, *_of_design(rows, trials)]


def unfinished(totals: Sequence[Record]) -> list[str]:
    runs = [run for run in totals if run["trials"] < run["expected"]]
    if len(runs) <= MOST_APART:
        return [
            f"{_name(run)} is only part of a run: {run['trials']:,} of "
            f"{count(run['expected'], 'trial')}. {_FINISH} it."
            for run in runs
        ]
    words = f"trials are missing, so each is only part of a run. {_FINISH} them."
    return _worded(
        [
            (_name(run), Fault(run["expected"] - run["trials"], run["expected"], words))
            for run in runs
        ]
    )


def _name(run: Record) -> str:
    return own_label(run["label"], run["participant"])


def _worded(found: list[tuple[str, Fault]]) -> list[str]:
    if len(found) <= MOST_APART:
        return [f"{label}: {fault}" for label, fault in found]
    label, worst = max(found, key=lambda pair: pair[1].number / (pair[1].among or 1))
    whole = Fault(sum(f.number for _, f in found), sum(f.among for _, f in found), worst.words)
    if not whole.among:
        return [f"In {len(found)} runs, such as {label}, {whole}"]
    return [
        f"In {len(found)} runs, {whole} The worst is {label}, with {worst.number:,} of "
        f"{worst.among:,}."
    ]


def _unread(run: Run, outcomes: Sequence[str]) -> int:
    """How many replies were whole and said something, but held no answer."""
    unread = 0
    for trial, outcome in zip(run.trials, outcomes, strict=True):
        results = trial.episode.events if trial.episode else [outcome]
        turns = zip(trial.stored, results, strict=False)
        unread += sum(
            reply.has_answer and result in ("unread", "unparsed") for reply, result in turns
        )
    return unread


def _of_design(rows: pd.DataFrame, trials: pd.DataFrame) -> Iterator[str]:
    # A run that is unfinished, or whose requests failed, may lack seeds that were asked for.
    whole = rows[(rows["family"] == ALL) & (rows["failed"] == 0) & ~rows["partial"].astype(bool)]
    if ((whole["clusters"] == 1) & ((whole["shots"] > 0) | (whole["levels"] > 1))).any():
        yield (
            "One seed cannot show how much a score depends on the examples, so its interval "
            "spans nearly everything. Use --seeds 5 or more."
        )
    gave_up = Counter(trials["label"][trials["outcome"] == "gave-up-rightly"])
    if len(gave_up) > MOST_APART:
        gave_up = Counter({count(len(gave_up), "run"): gave_up.total()})
    for who, number in gave_up.items():
        counted = f"counts as a win, in {count(number, 'trial')}"
        yield f"{who}: giving up on a board that cannot be won {counted}."
