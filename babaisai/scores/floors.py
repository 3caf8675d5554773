"""The floor under a score: the best that a blind player gets on the same units."""

import json
import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import Enum
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd

from babaisai.game import is_core
from babaisai.plans import check, guess_plan
from babaisai.plans.blind_guess import wins_by_trying
from babaisai.scores.statistics import sample
from babaisai.tasks.modes.registry import find_mode
from babaisai.tasks.records import board_of, plan_in

Blind = Enum("Blind", ["CONSTANT", "RULES_ONLY", "GUESSING", "RANDOM_MOVES", "TRYING"])
_MOST_CONSTANTS = 10
_MOST_STEPS = 30  # that a player tries in turn
_BUDGET = 20_000  # states; a plan that this leaves undecided counts as wrong
# Random moves in all the tries on one board, in compiled code. With words beyond the core ones, a
# move takes time for each piece, so the budget is of moves times pieces.
_FAST_MOVES, _SLOW_WORK = 40_000, 20_000
_STARTS = (1, 3, 30)  # among which a random player may share its moves
# For each measure of plans, whether any valid plan will do, or only the reference.
_ANY_VALID = {"exact": False, "minimal": False, "valid": True, "won": True}


class Floor(NamedTuple):
    score: float  # in per cent
    by: Blind | None = None  # None for several suites, as each may have another best player


def floor_of(units: pd.DataFrame, measure: str | None = None) -> Floor:
    """The floor of a measure of single boards, or by default of the units' headline score."""
    known = units.dropna(subset=["board", "reference"], how="all")  # a missing trial has neither
    boards = known.drop_duplicates(["test", "seed", "level"])
    if boards.empty:
        return Floor(math.nan)
    if boards["suite_number"].nunique() > 1:
        suites = [suite for _, suite in boards.groupby("suite_number")]
        each = [floor_of(suite, measure).score for suite in suites]
        return Floor(fmean(each, [suite["test"].nunique() for suite in suites]))
    blank = sample(np.zeros(len(boards)), boards["test"], boards["seed"], boards["unit"])
    floors = []
    for player, earned in _blind_scores(boards, measure):
        scores = np.array(earned, float)
        if measure is None:  # a unit scores as its worst board does
            worst = np.ones(len(boards))
            np.minimum.at(worst, blank.unit, scores)
            scores = worst[blank.unit]
        floors.append(Floor(100 * replace(blank, scores=scores).mean, player))
    return max(floors, key=lambda floor: floor.score)


def best_blind_scores(boards: pd.DataFrame) -> pd.Series:
    """On each board, the share that is won by the blind player who wins most in all."""
    return pd.Series(
        max((own for _, own in _blind_scores(boards, "won")), key=sum), boards.index, float
    )


def chance_of_guess(boards: pd.DataFrame) -> pd.Series:
    """That a coin gets all the choices of a board right. It is 0 off the ladder.

    In an episode of moves it can restart. It gets a try for each time that the reference fits into
    the limit, and one more, as a wrong try ends early.
    """
    choices = boards["choices"].map(lambda text: len(json.loads(text)), na_action="ignore")
    tries = (boards["move_limit"] // boards["best_moves"] + 1).astype(float).fillna(1)
    return (1 - (1 - 0.5 ** choices.astype(float)) ** tries).fillna(0)


def _blind_scores(boards: pd.DataFrame, measure: str | None) -> Iterator[tuple[Blind, list[float]]]:
    """Each blind player, with its score on each board."""
    if "move_limit" in boards and boards["move_limit"].notna().all():
        yield from _blind_moves(boards)
        # One who sees each move's result can walk a guessed plan. A knot has no plan to guess.
        if not _is_turn_by_turn(boards) or boards["bank"].notna().any():
            return
    if _is_turn_by_turn(boards) and boards["choices"].isna().all():
        wins = boards["board"].map(_wins_by_trying).to_numpy(float)
        yield Blind.TRYING, np.maximum(wins, _unwinnable(boards)).tolist()
    texts, references = (boards[name].fillna("").tolist() for name in ("board", "reference"))
    measures = [measure] * len(boards) if measure else boards["headline"].tolist()
    of_plans, on_ladder = set(measures) <= _ANY_VALID.keys(), boards["choices"].notna()
    if of_plans and on_ladder.any():
        yield Blind.GUESSING, chance_of_guess(boards).tolist()
        if on_ladder.all():  # a coin set each choice, so another player can lead only by luck
            return
    posed = list(zip(texts, references, measures, strict=True))
    for answer in _commonest(references) or ["none"]:
        yield Blind.CONSTANT, [_earns(answer, *level) for level in posed]
    if all(texts) and of_plans:
        yield Blind.RULES_ONLY, [_earns(_guess(level[0]), *level) for level in posed]


def _is_turn_by_turn(boards: pd.DataFrame) -> bool:
    return any(find_mode(name).interactive for name in set(boards.get("mode", ())))


def _unwinnable(boards: pd.DataFrame) -> np.ndarray:
    """One who plays turn by turn gives up when all else has failed, and so is right on these."""
    return boards["reference"].isin(["none"]).to_numpy(float)


def _blind_moves(boards: pd.DataFrame) -> Iterator[tuple[Blind, list[float]]]:
    """The same for players who answer in moves. One of the constant replies gives up."""
    posed = list(zip(boards["board"].tolist(), boards["move_limit"].tolist(), strict=True))
    unwinnable = _unwinnable(boards)
    if _is_turn_by_turn(boards):
        is_fast = all(is_core(board_of(text)) for text, _ in posed)
        for starts in _STARTS if is_fast else _STARTS[:1]:
            each = np.array([_random_wins(text, max(1, most // starts)) for text, most in posed])
            yield Blind.RANDOM_MOVES, np.maximum(1 - (1 - each) ** starts, unwinnable).tolist()
    else:
        yield Blind.RANDOM_MOVES, [_random_wins(text, limit) for text, limit in posed]
    yield Blind.CONSTANT, unwinnable.tolist()
    for moves in _commonest(boards["reference_moves"].dropna()):
        yield Blind.CONSTANT, [_wins(text, moves[:limit]) for text, limit in posed]


def _commonest(answers: Iterable[str]) -> list[str]:
    counts = Counter(sorted(filter(None, answers), key=len))
    return [answer for answer, _ in counts.most_common(_MOST_CONSTANTS)]


@lru_cache(maxsize=65_536)
def _wins(text: str, moves: str) -> bool:
    return board_of(text).play(moves).won


@lru_cache(maxsize=65_536)
def _random_wins(text: str, moves: int) -> float:
    from babaisai.levels.knots.search import random_wins  # which is slow to load

    board, rng = board_of(text), random.Random(text)
    if is_core(board):
        return random_wins(board, moves, math.ceil(_FAST_MOVES / moves))
    most = math.ceil(_SLOW_WORK / (len(board.pieces) + 1))
    moves, tries = min(moves, most), range(math.ceil(most / moves))
    return fmean(board.play("".join(rng.choices("udlr", k=moves))).won for _ in tries)


@lru_cache(maxsize=65_536)
def _wins_by_trying(text: str) -> bool:
    return is_core(board := board_of(text)) and wins_by_trying(board, _MOST_STEPS, _BUDGET)


def _earns(answer: str, board: str, reference: str, measure: str) -> float:
    if answer == reference or "none" in (answer, reference) or not _ANY_VALID.get(measure):
        return answer == reference
    return bool(board) and _is_valid(answer, board)


@lru_cache(maxsize=65_536)
def _is_valid(answer: str, text: str) -> bool:
    plan = plan_in(answer)
    assert plan
    if not all(word in text.lower() for step in plan.steps for word in step.words[-1:]):
        return False  # this settles most of them without a search
    return is_core(board_of(text)) and check(board_of(text), plan, _BUDGET).verdict == "valid"


@lru_cache(maxsize=65_536)
def _guess(text: str) -> str:
    return str(guess_plan(board_of(text))) if is_core(board_of(text)) else "none"
