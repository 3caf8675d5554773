"""Find a shortest plan, and prove that it is one, or that there is none.

Two provers take turns. The relaxed game lists the few plans of each length that might work, and
a guided search tries each: quick on open boards. A search of all positions, the fewest changes
first, is quick on tight boards, where plans can be long.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from babaisai.game import Board, is_core
from babaisai.plans.plan import Plan, changes_of, plan_from, plan_of
from babaisai.plans.relaxed.relaxation import Relaxation, TooWideError
from babaisai.plans.search.searcher import BUDGET, Found, Goal, Searcher, require_budget

_TIDYING_BUDGET = 8_000


@dataclass(frozen=True)
class Solution:
    """An `undecided` one has a plan and moves too if a win was found but not proven shortest."""

    verdict: Literal["solved", "unwinnable", "undecided"]
    plan: Plan | None = None
    moves: str | None = None
    reason: str = ""


def solve(board: Board, budget: int = BUDGET) -> Solution:
    """A minimal plan in reference form, with its moves. `budget` counts states."""
    require_budget(budget)
    return Solver(board).solve(budget)


class Solver:
    """With `rivals`, it also tries to prove that the plan is the `unique` one of its length."""

    def __init__(self, board: Board, rivals: bool = False) -> None:
        self.board, self.rivals = board, rivals
        self.unique = False
        self._searcher = Searcher(board)
        self._relaxation = Relaxation(board, 0) if is_core(board) else None
        self._shortest_possible = 0
        self._any_win: str | None = None

    def solve(self, budget: int) -> Solution:
        if self.board.won:
            return Solution("solved", plan_from(self.board, []), "", "The board is won already.")
        return self._tidied(
            self.by_candidates(max(1, budget // 100))
            or self._by_relaxing()
            or self.by_exhaustion(max(1, budget // 16))
            or self.by_candidates(budget)
            or self._by_any_means(budget)
        )

    def within(self, length: int, budget: int) -> Solution | None:
        """A minimal plan of at most that length; None if it is proven that there is none."""
        solution = self.by_candidates(budget, length)
        if solution or self._shortest_possible > length:
            return solution
        solution = self.by_exhaustion(budget, length) or Solution("undecided")
        return None if solution.verdict == "unwinnable" else solution

    def _by_relaxing(self) -> Solution | None:
        reason = self._relaxation.hopeless() if self._relaxation else None
        return _unwinnable(reason) if reason else None

    def by_candidates(self, budget: int, longest: int = 12) -> Solution | None:
        if not (self._relaxation and self._searcher.packed):
            return None
        self._relaxation.effort = budget // 100 + 100
        try:
            for length in range(self._shortest_possible, longest + 1):
                wins, settled = [], True
                for plan in self._relaxation.candidates(length):
                    outlook = self._relaxation.follow(plan.steps, exact=True)
                    goal = Goal(plan.steps, "on goto", limit=0, strict=True)
                    # Only half of what is left, so that a hard candidate leaves some for the rest.
                    found = self._searcher.find(goal, max(1, budget // 2), outlook)
                    budget, settled = budget - found.states, settled and found.finished
                    if found.moves is not None:
                        wins.append(found.moves)
                        self._any_win = found.moves
                        if len(wins) > self.rivals:
                            break
                if wins and (settled or len(wins) > self.rivals):
                    return self._solved(wins[0], rival=len(wins) > 1)
                if not settled:
                    break
                self._shortest_possible = length + 1
        except TooWideError:
            pass
        return None

    def by_exhaustion(self, budget: int, longest: int = Goal.limit) -> Solution | None:
        found = self._searcher.find(Goal(limit=longest, cheapest=True, rivals=self.rivals), budget)
        if found.moves is not None and found.finished:
            return self._solved(found.moves, rival=found.rival is not None)
        if found.finished:
            return _exhausted(found)
        self._any_win = found.moves or self._any_win
        return None

    def _by_any_means(self, budget: int) -> Solution:
        """Find any win, and then look only for shorter ones."""
        moves = self._any_win
        if moves is None:
            found = self._searcher.find(Goal(), budget)
            if found.moves is None and found.finished:
                return _exhausted(found)
            moves = found.moves
        if moves is None:
            return Solution("undecided", reason="The search spent its budget and found no win.")
        known = self._solved(moves, rival=True)
        assert known.plan
        if known.plan.length <= self._shortest_possible:
            return known
        if shorter := self.by_exhaustion(budget, known.plan.length - 1):
            return shorter if shorter.verdict == "solved" else known
        reason = "These moves win, but the budget ran out before a shorter plan was ruled out."
        return Solution("undecided", known.plan, moves, reason)

    def _tidied(self, solution: Solution) -> Solution:
        """The same solution with the fewest moves, if a small search finds them."""
        if solution.plan and solution.moves and self._searcher.packed:
            goal = Goal(solution.plan.steps, "on goto", limit=0, strict=True, fewest_moves=True)
            moves = self._searcher.find(goal, _TIDYING_BUDGET).moves
            if moves and plan_of(self.board, moves) == solution.plan:
                return replace(solution, moves=moves)
        return solution

    def _solved(self, moves: str, rival: bool) -> Solution:
        boards = pairwise([self.board, *self.board.milestones(moves)])
        played = [(after, changes_of(before, after)) for before, after in boards]
        plan = plan_from(self.board, played)
        if plan is None:
            raise AssertionError(f"The search and the game disagree on {moves!r}:\n{self.board}")
        if self.rivals and self._searcher.packed and not rival:
            # Two breaks, or two makes, in one move have no order that a model could know.
            self.unique = all(len(dict(changes)) == len(changes) for _, changes in played)
        return Solution("solved", plan, moves, "No plan with fewer rule changes wins.")


def _exhausted(found: Found) -> Solution:
    return _unwinnable(f"the search ran out of states after {found.states:,}")


def _unwinnable(reason: str) -> Solution:
    return Solution("unwinnable", Plan(()), None, f"The board cannot be won: {reason}.")
