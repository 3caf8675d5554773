"""Find moves that bring a YOU object to a cell and disturb nothing on the way.

Every step is tried in the game itself, so a walk is safe under any rules. Each place is visited
once, so a way that opens only by waiting for something that moves is not found.
"""

from collections import Counter
from heapq import heappop, heappush
from itertools import count

from babaisai.errors import UserError
from babaisai.game import Board, Piece
from babaisai.game.pieces import STEPS, Cell

# Steps tried, times the pieces on the board: a few seconds at worst.
_BUDGET = 2_000_000


def find_walk(board: Board, target: Cell) -> str:
    """A shortest such walk, or a `UserError` that says why there is none."""
    _check_target(board, target)
    start = _places(board)
    if target in start:
        return ""
    reason = "every way is blocked, or would push something, destroy you or win on the way"
    seen = {start}
    order = count()
    queue: list[tuple[int, int, int, str, Board, bool]] = []

    def offer(here: Board, moves: str) -> None:
        places = _places(here)
        for move, (dx, dy) in STEPS.items():
            left = min(abs(x + dx - target[0]) + abs(y + dy - target[1]) for x, y in places)
            heappush(queue, (len(moves) + left, left, next(order), moves + move, here, left == 0))

    offer(board, "")
    for _step in range(_BUDGET // (len(board.pieces) + 50)):
        if not queue:
            raise UserError(f"Cannot walk there: {reason}. Use single moves instead.")
        *_, moves, before, arrives = heappop(queue)
        after = before.play(moves[-1])
        places = _places(after)
        if places in seen and not arrives:
            continue
        if harm := _harm(before, after):
            reason = f"stepping onto that cell would {harm}" if arrives else reason
        elif target in places:
            return moves
        elif after.won:
            continue
        elif places not in seen:
            seen.add(places)
            offer(after, moves)
        elif board.at(*target):
            reason = f"the {_spell(board.at(*target)[-1])} in that cell does not give way"
    raise UserError("Cannot walk there: the search took too long. Choose a nearer cell.")


def _check_target(board: Board, target: Cell) -> None:
    if board.won:
        raise UserError("The level is won already. Undo, restart or enter another.")
    if not (0 <= target[0] < board.width and 0 <= target[1] < board.height):
        size = f"{board.width} wide and {board.height} high"
        raise UserError(f"Cannot walk there: that cell is outside the board, which is {size}.")
    if not board.having("you"):
        raise UserError("Cannot walk: no object is YOU. Undo or restart.")
    if target in board.blocks:
        raise UserError("Cannot walk there: that cell is a fixed block. Choose another.")


def _places(board: Board) -> tuple[Cell, ...]:
    return tuple(sorted([(you.x, you.y) for you in board.having("you")]))


def _others(board: Board) -> Counter[Piece]:
    return Counter(board.pieces) - Counter(board.having("you"))


def _harm(before: Board, after: Board) -> str | None:
    """What a step did beyond walking. What would also have happened by waiting does not count."""
    others = _others(after)
    lost = len(after.having("you")) < len(before.having("you"))
    if not lost and others == _others(before):
        return None
    if lost and after.rules == before.rules:
        return "destroy you"
    waiting = _others(before.play("w"))
    if not lost and others == waiting:
        return None
    moved = next(iter(waiting - others), None)
    return f"push or disturb the {_spell(moved)}" if moved else "change what is on the board"


def _spell(piece: Piece) -> str:
    # Not the word itself, which a renamed level shows under another name.
    return "word tile" if piece.word else piece.name
