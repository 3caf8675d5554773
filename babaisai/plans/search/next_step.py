"""Carry out the next step of a plan so that, if at all possible, the board can still be won."""

from babaisai.game import Board
from babaisai.plans.plan import Plan, Step, progress, stands_on, turns, wins_as_told
from babaisai.plans.search.checker import Check, as_plan, attempt
from babaisai.plans.search.searcher import BUDGET, Goal, Searcher
from babaisai.plans.search.solver import solve


def carry_out(board: Board, plan: Plan | str, budget: int = BUDGET) -> Check:
    """Moves that do just these steps. A last goto wins if it can."""
    steps = as_plan(plan).steps
    if not steps:
        return Check("invalid", reason="`none` is not a step.", kind="wrong-edit")
    if steps[-1].verb == "goto":
        *_, winning = attempt(board, Goal(steps, "on goto"), budget)
        if isinstance(winning, str):
            return _done(winning)
    *_, quickest = attempt(board, Goal(steps, "at once"), budget)
    if isinstance(quickest, Check):
        return quickest
    # Staying on a shortest plan comes first, as another way to do its step may lengthen the rest.
    best = solve(board, budget)
    if moves := _opening(board, steps, best.moves or ""):
        return _done(moves)
    if best.verdict == "unwinnable" or solve(board.play(quickest), budget).moves is not None:
        return _done(quickest)
    onward = Searcher(board).find(Goal(steps, "on any win"), budget).moves
    return _done(_opening(board, steps, onward or "") or quickest)


def _opening(board: Board, steps: tuple[Step, ...], moves: str) -> str | None:
    """The first moves, if they do the steps."""
    state = progress(steps, 0, [], board)
    for played, (now, changes) in enumerate(turns(board, moves), start=1):
        state = state and progress(steps, state[0], changes, now)
        if not state:
            return None
        arrived = state[0] == len(steps) - 1 and not now.won and stands_on(now, steps[-1])
        if state[0] == len(steps) or arrived or wins_as_told(now, steps, state[0]):
            return moves[:played]
    return None


def _done(moves: str) -> Check:
    return Check("valid", moves, "These moves carry out the step.")
