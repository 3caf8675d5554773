"""Find where an invalid plan went wrong, which may be long before the step at which it stops."""

from itertools import takewhile
from typing import NamedTuple

from babaisai.game import Board
from babaisai.plans.plan import Plan, Step
from babaisai.plans.relaxed.relaxation import Outlook, Relaxation
from babaisai.plans.search.checker import attempt
from babaisai.plans.search.inventory import FailureKind
from babaisai.plans.search.searcher import Goal, Searcher

_DOING_BUDGET, _WINNING_BUDGET = 50_000, 8_000


class Misstep(NamedTuple):
    step: int  # counted from 1
    dead_end: bool  # it can be done, but no win is left after it; otherwise it cannot be done
    moves: str  # up to that point: through a dead end, and short of a step that cannot be done
    kind: FailureKind | None = None  # why it cannot be done; for a last goto, as `check` says

    def describe(self, plan: Plan) -> str:
        what = "can be done, but then no win is left" if self.dead_end else "cannot be done"
        return f"Step {self.step}, {plan.steps[self.step - 1]}, {what}."


def first_misstep(board: Board, plan: Plan, reference: Plan | None = None) -> Misstep | None:
    """The first step that cannot be done, or after which it is proven that no win is left.

    None if no one step is at fault, or the search cannot tell. A `reference` only saves time.
    """
    steps, searcher = plan.steps, Searcher(board)
    alike = zip(steps[:-1], reference.steps[:-1] if reference else (), strict=False)
    done = len(list(takewhile(lambda pair: pair[0] == pair[1], alike)))
    while done < len(steps):
        end = done + 1
        if end == len(steps) and steps[done].verb == "goto":
            return _cannot_be_done(searcher, steps, done)
        result, outlook = attempt(searcher, Goal(steps[:end], "at once"), _DOING_BUDGET)
        verbs = [step.verb for step in steps[done : done + 2]]
        if result.moves is None and verbs == ["break", "make"]:  # one push may do both
            end += 1
            result, outlook = attempt(searcher, Goal(steps[:end], "at once"), _DOING_BUDGET)
        if result.verdict == "invalid":
            return _cannot_be_done(searcher, steps, done)._replace(kind=result.kind)
        if result.moves is None:
            return None
        if _is_lost(searcher, steps[:end], outlook):
            return Misstep(end, True, result.moves)
        done = end
    return None


def _cannot_be_done(searcher: Searcher, steps: tuple[Step, ...], done: int) -> Misstep:
    """Its moves do as many earlier steps as they can: a last break may need the make after it."""
    goals = (Goal(steps[:end], "at once") for end in range(done, 0, -1))
    tried = (attempt(searcher, goal, _DOING_BUDGET)[0].moves for goal in goals)
    return Misstep(done + 1, False, next((moves for moves in tried if moves is not None), ""))


def _is_lost(searcher: Searcher, steps: tuple[Step, ...], outlook: Outlook) -> bool:
    """Whether it is proven that no win is left after the steps, however they are done."""
    if outlook.ends and all(map(Relaxation(searcher.board, 0).hopeless, outlook.ends)):
        return True
    found = searcher.find(Goal(steps, "on any win"), _WINNING_BUDGET)
    return found.finished and found.moves is None
