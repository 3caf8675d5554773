"""Players that go from one rule change to the next, and see little or nothing of what follows.

They are baselines for the ladder: a level that they win did not need planning.
"""

import random
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from babaisai.game import Board, colour_of
from babaisai.plans.plan import Plan, active_rules, goto_for, plan_of, turns
from babaisai.plans.search.searcher import Searcher

_BUDGET = 2_000  # states for each look around; on an open board that finds the nearer changes
_MOST_CHANGES = 50


class Change(NamedTuple):
    moves: str
    board: Board


def wander(board: Board, sight: int = 0) -> tuple[Plan, str]:
    """Take changes at random, unless a win or a dead end lies within `sight` changes."""
    rng = random.Random(str(board))

    def choose(changes: list[Change]) -> Change:
        return max(rng.sample(changes, len(changes)), key=lambda c: _prospect(c.board, sight - 1))

    return play_by(board, choose)


def play_by(board: Board, choose: Callable[[list[Change]], Change]) -> tuple[Plan, str]:
    """The plan and moves of a player who wins when it can, and otherwise lets `choose` decide."""
    now, moves = board, ""
    for _ in range(_MOST_CHANGES):
        win, changes = look_around(now)
        if win is not None:
            return plan_of(board, moves + win) or Plan(()), moves + win
        if not changes:
            break
        change = choose(changes)
        now, moves = change.board, moves + change.moves
    steps = [step for _, changed in turns(board, moves) for step in changed]
    gotos = (goto_for(p.name, colour_of(p), active_rules(now)) for p in now.having("win"))
    return Plan((*steps, *sorted(gotos)[:1])), moves


@lru_cache(maxsize=512)
def look_around(board: Board) -> tuple[str | None, list[Change]]:
    """Moves that win with no change before their last; and each change that leaves a YOU."""
    win, ways = Searcher(board).first_changes(_BUDGET)
    changes = [Change(moves, board.play(moves)) for moves in ways]
    wins = (change.moves for change in changes if change.board.won)
    return win or next(wins, None), [change for change in changes if change.board.having("you")]


def _prospect(board: Board, sight: int) -> float:
    """Above 0 if a win is in sight, the more the nearer; -1 if only dead ends are; else 0."""
    if sight < 0:
        return 0
    win, changes = look_around(board)
    if win is not None:
        return 1 + sight
    return max((_prospect(change.board, sight - 1) for change in changes), default=-1)
