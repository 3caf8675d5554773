"""The trials that a run was asked for and lacks. They have no rows, but no score may ignore them.

Each is listed in the `missing` column of the nearest trial that does have a row, so that it goes
along when a user selects a run, a suite or a family.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import pandas as pd

from babaisai.runs.run import Run
from babaisai.scores.columns import family_columns
from babaisai.tasks.modes.registry import find_mode

MISSING = "missing"  # the status and the outcome of such a trial
NO_REPLY = ("error", MISSING)  # the statuses of trials that leave a gap in a score
_PLACE = ("suite", "family", "seed", "level", "generation")
_FIELDS = (*_PLACE, "pair", "headline", "fixed_examples", "adaptive", "suite_version", "bank")
_OF_RUN = (
    *("label", "model", "mode", "view", "shots", "study"),
    *("participant", "partial", "track", "settings"),
)
_MOST_LISTED = 10_000  # of a family, as a run may have been asked for billions by mistake

Place = tuple[str, str, int, int, int]


def missing_column(run: Run) -> list[str | None]:
    """For each of a run's trials, a JSON list of the missing ones that it stands for."""
    if len(run.trials) >= run.expected:
        return [None] * len(run.trials)
    places = [(*trial.question.place, trial.generation) for trial in run.trials]
    rows = {place[:size]: row for row, place in enumerate(places) for size in range(5)}
    headline, lists = find_mode(run.settings["mode"]).headline, defaultdict(list)
    for place in _lacking(run, set(places)):
        name, family, seed, level, _ = place
        suite = run.suites[name]
        paired = suite.paired and suite.tests[family].boards > 1
        pair = pair_name(name, family, seed, level // 2 if paired else None)
        row = next(rows[place[:size]] for size in range(4, -1, -1) if place[:size] in rows)
        of_test = family_columns(run, name, family).values()
        lists[row].append([*place, pair, headline or suite.headline, *of_test])
    return [json.dumps(lists[row]) if row in lists else None for row in range(len(places))]


def pair_name(suite: str, family: str, seed: int, pair: int | None) -> str | None:
    return None if pair is None else f"{suite}/{family}/{seed}/{pair}"


def with_missing(trials: pd.DataFrame) -> pd.DataFrame:
    """The trials, and after them a row for each missing one. It has no board and no scores."""
    lists = trials.get(MISSING)
    if lists is None or lists.isna().all():
        return trials
    rows = trials[lists.notna()].filter(_OF_RUN).assign(fields=lists.dropna().map(json.loads).array)
    rows = rows.explode("fields", ignore_index=True)
    rows[list(_FIELDS)] = pd.DataFrame(rows.pop("fields").tolist())
    rows = rows.assign(status=MISSING, outcome=MISSING, unique=True)
    rows = rows.astype(trials.dtypes.filter(list(rows)).to_dict())
    return pd.concat([trials.drop(columns=MISSING), rows], ignore_index=True)


def _lacking(run: Run, stored: set[Place]) -> Iterator[Place]:
    for name, suite in run.suites.items():
        for family, test in suite.tests.items():
            # Seeds vary fastest, as each weighs the same and the list may be cut short.
            asked = (
                (name, family, seed, level, generation)
                for seeds, levels, generations in test.sizes
                for generation in range(generations)
                for level in range(levels * test.boards)
                for seed in range(seeds)
            )
            lacking = (place for place in asked if place not in stored)
            yield from dict.fromkeys(islice(lacking, _MOST_LISTED))
