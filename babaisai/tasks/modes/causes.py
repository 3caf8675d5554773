"""The causes of failure, and how the first mistake is found among some moves that do not win."""

from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import accumulate

from babaisai.game import Board
from babaisai.game.pieces import STEPS
from babaisai.plans.plan import Step
from babaisai.tasks.records import LevelRecord, board_of

_ON_TRACK = 3  # moves after a bump that follow the reference show that it did no harm
_FEW_BUMPS = 2


class Cause(StrEnum):
    UNREAD = "unread answer"
    CUT_OFF = "cut-off reply"
    REFUSAL = "refusal"
    MISREAD = "misread board"
    NO_RULE = "rule that is not there"
    OUT_OF_REACH = "word that cannot be reached"
    SOLID = "move into something solid"
    DEAD_END = "dead end"
    SHORT = "stop short of the win"
    WANDERING = "wandering"
    GAVE_UP = "giving up"
    UNWINNABLE = "answer to an unwinnable board"
    NOT_SHORTEST = "valid plan, not the reference"
    UNDECIDED = "undecided"


# The outcomes, statuses and events that leave no doubt, in any mode.
PLAIN_CAUSES = {
    "unparsed": Cause.UNREAD,
    "unread": Cause.UNREAD,
    "too-many": Cause.UNREAD,
    "blocked": Cause.SOLID,
    "truncated": Cause.CUT_OFF,
    "refused": Cause.REFUSAL,
    "wrong": Cause.MISREAD,
    "winnable": Cause.GAVE_UP,
    "gave-up": Cause.GAVE_UP,
    "not-minimal": Cause.NOT_SHORTEST,
    "spelled-otherwise": Cause.NOT_SHORTEST,
    "undecided": Cause.UNDECIDED,
}


@dataclass(frozen=True)
class Diagnosis:
    """Why a trial failed, and where. Each field is a column of the trials, and counts from 1."""

    cause: Cause
    cause_turn: int | None = None
    cause_move: int | None = None  # in an episode, among all its commands
    dead_end_at: float | None = None  # the share of the reference's length that came before it
    misstep: str | None = None
    misstep_number: int | None = None
    dead_end: bool | None = None
    moves_to_misstep: str | None = None


def cause_of_step(step: Step, kind: str | None) -> Cause:
    """Of a step that cannot be done, from the checker's kind of failure."""
    if kind not in ("blocked", "unpushable"):
        return Cause.NO_RULE
    return Cause.SOLID if step.verb == "goto" else Cause.OUT_OF_REACH


def share_before(number: int, length: int) -> float | None:
    return min(1.0, (number - 1) / length) if length else None


@lru_cache(maxsize=4096)
def fatal_move(board: str, moves: str) -> int | None:
    from babaisai.levels.knots import search  # which is slow to load

    return search.fatal_move(board_of(board), moves)


def dead_end(level: LevelRecord, moves: str) -> int | None:
    """The first move after which no win is left, or else after which nothing is ever YOU."""
    board = board_of(level.board)
    if (fatal := fatal_move(level.board, moves)) or board.play(moves).having("you"):
        return fatal
    boards = enumerate(accumulate(moves, Board.play, initial=board))
    return max((number + 1 for number, each in boards if each.having("you")), default=None)


def harmful_bump(board: Board, moves: str, reference: str, fatal: int | None = None) -> int | None:
    """The first move into something solid that put the later moves out, before any `fatal` one.

    A bump changes nothing, so it does harm only if the model believes that it has moved. That
    shows if the model ends on it, spends most of its moves so, plays the `reference` on from the
    wrong cell, or leaves the reference and then bumps again or would have won with another move.
    """
    boards = list(accumulate(moves, Board.play, initial=board))
    places = [[(you.x, you.y) for you in each.having("you")] for each in boards]
    bumps = [at for at, move in enumerate(moves) if move in STEPS and places[at] == places[at + 1]]
    bumps = [at for at in bumps if places[at]]
    if not fatal and len(bumps) > max(len(moves) / 2, _FEW_BUMPS):
        return bumps[0] + 1
    kept = sorted(set(range(fatal - 1 if fatal else len(moves))).difference(bumps))
    real = "".join(moves[at] for at in kept)
    # In a straight run, a bump in place of a move also goes on along the reference.
    is_swapped = len(moves) == len(reference) and all(moves[at] == reference[at] for at in kept)
    if reference.startswith(real) and not is_swapped and not fatal:
        return next((at + 1 for at in bumps if at > max(kept, default=-1)), None)
    for earlier, at in enumerate(at for at in bumps if not fatal or at < fatal):
        done, rest = at - earlier, moves[at + 1 :]
        if rest[1:] in reference[done:]:  # the right moves, from the wrong cell
            return at + 1
        if real[done:] and reference.startswith(real[: done + _ON_TRACK]):
            continue
        if at < bumps[-1] or any(boards[at].play(move + rest).won for move in STEPS):
            return at + 1
    return None
