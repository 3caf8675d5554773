"""The floor under a score: the best that an answer gets on the same levels without looking."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

import pandas as pd

from babaisai.game import is_core
from babaisai.plans import check, guess_plan
from babaisai.scores.statistics import sample
from babaisai.tasks.records import board_of, plan_in

CONSTANT, RULES_ONLY, GUESSING = "one constant answer", "rules-only", "a guess at each choice"
_MOST_CONSTANTS = 10
_BUDGET = 20_000  # a plan that this leaves undecided counts as wrong
# For each measure of plans: whether any valid one will do. Other measures need the reference.
_ANY_VALID = {"exact": False, "minimal": False, "valid": True, "won": True}


class Floor(NamedTuple):
    score: float  # in per cent
    by: str


def floor_of(trials: pd.DataFrame, measure: str | None = None) -> Floor:
    """For trials on one set of levels, as `marks` gives them. The measure is the headline."""
    levels = trials.drop_duplicates(["test", "seed", "level"])
    if levels.empty:
        return Floor(float("nan"), "")
    if levels["suite_number"].nunique() > 1:  # each may have another best player
        suites = [suite for _, suite in levels.groupby("suite_number")]
        each = [floor_of(suite, measure).score for suite in suites]
        return Floor(fmean(each, [suite["test"].nunique() for suite in suites]), "")
    place = [levels[name].to_numpy() for name in ("test", "seed", "unit")]
    measures = [measure] * len(levels) if measure else levels["headline"].tolist()
    floors = []
    for name, scores in _blind_scores(levels, measures):
        if measure is None and levels["pair"].notna().any():  # twins count only together
            scores = pd.Series(scores).groupby(place).transform("min").tolist()
        floors.append(Floor(100 * sample(scores, *place).mean, name))
    return max(floors, key=lambda floor: floor.score)


def _blind_scores(levels: pd.DataFrame, measures: list[str]) -> Iterator[tuple[str, list[float]]]:
    """Each blind player, with its score on each level."""
    boards, references = (
        levels["board"].fillna("").tolist(),
        levels["reference"].fillna("").tolist(),
    )
    posed = list(zip(boards, references, measures, strict=True))
    counts = Counter(sorted(filter(None, references), key=len))
    for answer in [answer for answer, _ in counts.most_common(_MOST_CONSTANTS)] or ["none"]:
        yield CONSTANT, [_earns(answer, *level) for level in posed]
    if all(boards) and set(measures) <= _ANY_VALID.keys():
        yield RULES_ONLY, [_earns(_guess(level[0]), *level) for level in posed]
        if "choices" in levels and levels["choices"].notna().any():
            choices = levels["choices"].fillna("")
            yield GUESSING, [0.5 ** len(json.loads(text)) if text else 0 for text in choices]


def _earns(answer: str, board: str, reference: str, measure: str) -> float:
    if answer == reference or "none" in (answer, reference) or not _ANY_VALID.get(measure):
        return answer == reference
    return bool(board) and _is_valid(answer, board)


@lru_cache(maxsize=65_536)
def _is_valid(answer: str, text: str) -> bool:
    plan = plan_in(answer)
    assert plan
    if not all(word in text.lower() for step in plan.steps for word in step.words[-1:]):
        return False  # which settles most of them with no need to read the board
    return is_core(board_of(text)) and check(board_of(text), plan, _BUDGET).verdict == "valid"


@lru_cache(maxsize=65_536)
def _guess(text: str) -> str:
    return str(guess_plan(board_of(text))) if is_core(board_of(text)) else "none"
