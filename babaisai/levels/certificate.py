"""Prove that a plan is the only shortest one, so that scoring by exact match is fair."""

from collections.abc import Sequence

from babaisai.errors import UserError
from babaisai.game import Board
from babaisai.levels.level import STEP_LIMIT, Proven
from babaisai.plans import Plan
from babaisai.plans.search.searcher import BUDGET, Goal, Searcher
from babaisai.plans.search.solver import Solver


def certify(board: Board, plans: Sequence[Plan]) -> Proven | None:
    """The proof, if one of the plans is the only shortest one, and within the step limit.

    The answer is a fact about the board and not about the prover, so a better prover draws the
    same levels. That is why a board that it cannot decide is an error, not a reason to draw again.
    """
    if len({(piece.x, piece.y) for piece in board.pieces}) < len(board.pieces):
        return None
    if board.play("w").pieces != board.pieces:
        return None
    solver = Solver(board, rivals=True)
    solution = solver.within(max(plan.length for plan in plans), BUDGET)
    if solution and solution.verdict == "undecided":
        raise _undecided(board)
    if not (solution and solution.plan and solution.plan in plans and solver.unique):
        return None
    moves = solution.moves
    if moves and len(moves) > STEP_LIMIT:
        goal = Goal(solution.plan.steps, "on goto", limit=0, fewest_moves=True)
        moves = Searcher(board).find(goal, BUDGET).moves
    if not moves:
        raise _undecided(board)
    return Proven(board, solution.plan, moves, True) if len(moves) <= STEP_LIMIT else None


def _undecided(board: Board) -> UserError:
    return UserError(
        f"This board could be neither certified nor refuted:\n{board}\n"
        "Give its family fewer loose words, or less room to push them in."
    )
