"""What the reader of a report must be warned of. A warning that many runs share is given once."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import pandas as pd

from babaisai.report.wording import count, listed
from babaisai.runs.health import Fault
from babaisai.runs.run import Run
from babaisai.scores.averages import ALL, Record, count_endings
from babaisai.tasks.modes.registry import mode_of_run

MOST_APART = 2  # up to this many runs are each warned of separately
_OF_TRIALS = {
    "failed": "trials failed, so the scores are ranges. Run the same command to retry them, with "
    "a longer --timeout for any that were given up.",
    "undecided": "trials have a plan that the checker left undecided. These do not count as valid.",
}
_FINISH = "Run the same command to finish"


def warnings_of(runs: Sequence[Record], scores: pd.DataFrame, units: pd.DataFrame) -> list[str]:
    if not runs:
        return ["No runs were found. `babaisai eval` makes one; it needs no key."]
    alike: dict[str, list[tuple[str, Fault]]] = defaultdict(list)
    for run in runs:
        for fault in run["faults"].values():
            alike[fault.words].append((run["own_label"], fault))
    worded = [text for found in alike.values() for text in _worded(found)]
    return [*unfinished(runs), *worded, *_of_design(scores, units)]


def faults_of(run: Run, trials: pd.DataFrame) -> dict[str, Fault]:
    """What went wrong in a run, by kind."""
    faults = run.health.faults(_unread(run, trials["outcome"].tolist())) if run.health else {}
    for kind, words in _OF_TRIALS.items():
        if number := count_endings(trials)[kind]:
            faults[kind] = Fault(number, len(trials), words)
    return faults


def unfinished(runs: Sequence[Record]) -> list[str]:
    # An adaptive test does not know how many trials it lacks.
    stopped = [
        (run["own_label"], Fault(0, 0, f"the adaptive test is unfinished. {_FINISH} it."))
        for run in runs
        if run["rounds_left"]
    ]
    return _worded(stopped) + _lacking([r for r in runs if r["partial"] and not r["rounds_left"]])


def _lacking(runs: Sequence[Record]) -> list[str]:
    if len(runs) <= MOST_APART:
        return [
            f"{run['own_label']} is only part of a run: {run['trials']:,} of "
            f"{count(run['expected'], 'trial')}. {_FINISH} it."
            for run in runs
        ]
    words = f"trials are missing, so each is only part of a run. {_FINISH} them."
    faults = [Fault(run["expected"] - run["trials"], run["expected"], words) for run in runs]
    return _worded([(run["own_label"], fault) for run, fault in zip(runs, faults, strict=True)])


def _worded(found: list[tuple[str, Fault]]) -> list[str]:
    if len(found) <= MOST_APART:
        return [f"{label}: {fault}" for label, fault in found]
    label, worst = max(found, key=lambda pair: pair[1].number / (pair[1].among or 1))
    whole = Fault(sum(f.number for _, f in found), sum(f.among for _, f in found), worst.words)
    if not whole.among:
        return [f"In {len(found)} runs, such as {label}, {whole}"]
    share = f"{worst.number:,} of {worst.among:,}"
    return [f"In {len(found)} runs, {whole} The worst is {label}, with {share}."]


def _unread(run: Run, outcomes: Sequence[str]) -> int:
    """How many replies were complete and not empty, but held no answer that could be read."""
    unread, mode = 0, mode_of_run(run.settings)
    for trial, outcome in zip(run.trials, outcomes, strict=True):
        events = trial.episode.events if trial.episode else [outcome]
        unread += sum(
            reply.has_answer and mode.event_of(reply.start, event) in ("unread", "unparsed")
            for reply, event in zip(trial.stored, events, strict=False)
        )
    return unread


def _of_design(rows: pd.DataFrame, units: pd.DataFrame) -> Iterator[str]:
    # A run that is unfinished, or whose requests failed, may lack seeds that were asked for.
    whole = rows[(rows["family"] == ALL) & (rows["failed"] == 0) & ~rows["partial"].astype(bool)]
    if ((whole["clusters"] == 1) & ((whole["shots"] > 0) | (whole["levels"] > 1))).any():
        yield (
            "One seed cannot show how much a score depends on the examples, so its interval "
            "spans nearly everything. Use --seeds 5 or more."
        )
    suites = defaultdict(list)
    for (suite, _), versions in units.groupby(["suite", "mode"], sort=False)["suite_version"]:
        if versions.nunique() > 1:
            suites[" and ".join(sorted(versions.dropna().unique()))].append(str(suite))
    for met, names in suites.items():
        yield (
            f"The runs on {listed(names)} are of the versions {met}, whose scores do not compare. "
            "They are ranked apart."
        )
    gave_up = Counter(units["label"][units["outcome"] == "gave-up-rightly"])
    if len(gave_up) > MOST_APART:
        gave_up = Counter({count(len(gave_up), "run"): gave_up.total()})
    for who, number in gave_up.items():
        counted = f"counts as a win, in {count(number, 'trial')}"
        yield f"{who}: giving up on a board that cannot be won {counted}."
