"""Prove that a board is a knot of its rung."""

from babaisai.levels.knots.knot import Knot, count_fresh, pushes_in
from babaisai.levels.knots.search import MOST_POSITIONS, explored
from babaisai.levels.knots.tiles import fits, nouns_of

TOLERANCE = 0.15  # how far the fewest pushes may lie from the rung
POSITIONS_FOR_A_PUSH = 30
FIRST_HARD_RUNG, LAST_SMALL_RUNG = 16, 96


def is_near(pushes: int, rung: int) -> bool:
    return abs(pushes - rung) <= TOLERANCE * rung


def changes_needed(rung: int) -> int:
    return 3 if rung >= FIRST_HARD_RUNG else 1


def positions_needed(rung: int, pushes: int) -> int:
    return POSITIONS_FOR_A_PUSH * pushes if rung >= FIRST_HARD_RUNG else 0


def fault_in(knot: Knot) -> str | None:
    """The first condition that a knot fails. The game judges its moves, a search its board."""
    board, rung, pushes = knot.board, knot.rung, knot.pushes
    if not fits(board) or "wall" in nouns_of(board):
        return "its board is too large, or has a word that knots do not"
    if rung <= LAST_SMALL_RUNG and max(board.width, board.height) > 8:
        return "its board is larger than 8×8"
    if not is_near(pushes, rung):
        return f"{pushes} pushes are not within {TOLERANCE:.0%} of its rung"
    if not board.play(knot.moves).won or board.play(knot.moves[:-1]).won:
        return "its moves do not end in a win"
    made = pushes_in(board, knot.moves)
    if len(made) != pushes:
        return f"its moves make {len(made)} pushes, not {pushes}"
    if 10 * sum(push.joint for push in made) > pushes:
        return "over a tenth of its pushes are joint steps"
    if 2 * count_fresh(made) < pushes:
        return "under half of its pushes are fresh"

    graph = explored(board, MOST_POSITIONS)
    if not (graph.exhausted and graph.until_win):
        return f"it has over {MOST_POSITIONS:,} positions"
    if graph.pushes != pushes:
        return f"it can be won in {graph.pushes} pushes, not {pushes}"
    if graph.changes < changes_needed(rung):
        return f"it can be won with {graph.changes} changes of the rules"
    needed = positions_needed(rung, pushes)
    if graph.fewest_visits(needed) < needed:
        return f"a search wins it after under {POSITIONS_FOR_A_PUSH} positions for each push"
    return None
