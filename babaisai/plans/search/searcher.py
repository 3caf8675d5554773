"""Search for moves: on the kernel where a board allows, and otherwise on the game itself."""

import heapq
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Literal, NamedTuple

import numpy as np

from babaisai.errors import UserError
from babaisai.game import Board, Piece, facing_matters
from babaisai.game.pieces import READING_ORDER
from babaisai.plans.plan import Step, changes_of, progress, stands_on, wins_as_told
from babaisai.plans.relaxed.reach import each
from babaisai.plans.relaxed.relaxation import Outlook
from babaisai.plans.relaxed.routes import Route

BUDGET = 1_000_000
_FIRST_BUDGET = 500
_MOST_CHANGES_IN_A_MOVE = 3
_CHANGED_CELLS = 24  # room for the average state; one that needs more spends the budget sooner


@dataclass(frozen=True)
class Goal:
    """What a search looks for."""

    steps: tuple[Step, ...] = ()
    ending: Literal["on goto", "at once", "on any win"] = "on any win"
    limit: int = 1_000_000  # the most rule changes that the steps need not list
    cheapest: bool = False  # find the way with the fewest unlisted changes
    rivals: bool = False  # also look for another way as cheap (kernel only)
    strict: bool = False  # the breaks of a move are listed before its makes (kernel only)
    fewest_moves: bool = False  # (kernel only)
    route: Route | None = None  # a hint to follow; a failure then proves nothing (kernel only)


class Found(NamedTuple):
    moves: str | None
    finished: bool  # False if the budget ran out first
    states: int
    furthest: int  # the most steps that were done
    rival: str | None = None


def require_budget(budget: int) -> None:
    if not 1 <= budget <= 200_000_000:
        raise UserError("The budget counts states: give a number from 1 to 200,000,000.")


class Searcher:
    def __init__(self, board: Board) -> None:
        from babaisai.plans.search.arrays import pack  # numba is slow to import

        self.board, self.packed = board, pack(board)

    def find(self, goal: Goal, budget: int, outlook: Outlook | None = None) -> Found:
        if self.packed is None:
            # One state in the game takes about as long as this many in the kernel.
            cost = 30 + len(self.board.pieces)
            return find_in_game(self.board, goal, max(1, budget // cost))
        # Most searches are tiny, so start small. Starting over also lets Ctrl-C through.
        size = _FIRST_BUDGET
        while True:
            found, _ = self._find_in_kernel(goal, min(size, budget), outlook or Outlook())
            if found.finished or size >= budget:
                return found
            size *= 16

    def first_changes(self, budget: int) -> tuple[str | None, list[str]]:
        """Moves that win and change no rule; and the moves up to each change that can come first.

        A board that is beyond the kernel has neither.
        """
        if self.packed is None:
            return None, []
        win, _ = self._find_in_kernel(Goal(limit=0), budget, Outlook())
        goal = Goal(limit=_MOST_CHANGES_IN_A_MOVE, cheapest=True, rivals=True)
        return win.moves, list(self._find_in_kernel(goal, budget, Outlook())[1])

    def _find_in_kernel(
        self, goal: Goal, budget: int, outlook: Outlook
    ) -> tuple[Found, Iterator[str]]:
        """What was found, and a lazy iterator over the moves to each first change of rules."""
        from babaisai.plans.search import kernel

        assert self.packed
        packed, cells = self.packed, len(self.packed.grid)
        steps = packed.encode(goal.steps)
        setting = packed.grid, packed.stride, packed.vertical, packed.table, steps
        sites = [
            (step, cell.bit_length() - 1, axis)
            for (step, axis), starts in sorted(outlook.sites.items())
            for cell in each(starts)
        ]
        stops = [(s.first, s.last, packed.codes[s.word], s.cell) for s in goal.route or ()]
        nodes, pool, buckets = kernel.workspace(cells, budget, _CHANGED_CELLS)
        ends = np.zeros(2, np.int64)
        states, finished, furthest = kernel.search(
            *setting,
            ("on goto", "at once", "on any win").index(goal.ending),
            np.array(sites, np.int64).reshape(-1, 3),
            _unpack_bits(outlook.fixed, cells).astype(np.int64),
            goal.limit,
            goal.strict,
            goal.cheapest,
            goal.rivals,
            not goal.fewest_moves,
            goal.route is not None,
            np.array(stops, np.int64).reshape(-1, 4),
            nodes,
            pool,
            buckets,
            ends,
        )

        spell = partial(kernel.spell, setting, nodes, pool)
        moves, rival = (spell(node) if node else None for node in ends.tolist())
        found = Found(moves, finished, states, furthest, rival)
        return found, map(spell, kernel.first_changes(nodes, states))


def _unpack_bits(bits: int, size: int) -> np.ndarray:
    data = (bits & (1 << size) - 1).to_bytes(size // 8 + 1, "little")
    return np.unpackbits(np.frombuffer(data, np.uint8), count=size, bitorder="little")


def find_in_game(start: Board, goal: Goal, budget: int) -> Found:
    """Move by move. Positions that show something new go first, which finds wins sooner."""
    steps, open_ended = goal.steps, goal.ending == "on any win"

    def advance(done: int, changes: list[Step], board: Board) -> tuple[int, int] | None:
        if open_ended and done == len(steps):
            return done, len(changes)
        state = progress(steps, done, changes, board)
        if state and goal.ending != "on goto" and state[0] == len(steps) - 1:
            return state[0] + (not board.won and stands_on(board, steps[-1])), state[1]
        return state

    def reached(board: Board, done: int) -> bool:
        if goal.ending == "on goto":
            return wins_as_told(board, steps, done)
        return done == len(steps) and (board.won or not open_ended)

    def essence(board: Board) -> Hashable:
        """Boards that play alike count as one state."""
        if turning_counts:
            return board
        pieces = sorted(board.pieces, key=READING_ORDER)
        return tuple([piece[:-1] for piece in pieces]), board.won, board.memory  # no facing

    def is_stale(board: Board) -> bool:
        """Whether YOU has been here before, under these rules, with each piece where it is."""
        you = tuple([(piece.x, piece.y) for piece in board.having("you")])
        seen = sights.setdefault((board.rules, you), set())
        known = len(seen)
        seen.update(board.pieces)
        return len(seen) == known

    sights: dict[Hashable, set[Piece]] = {}
    turning_counts = facing_matters(start) or any(piece.name == "tele" for piece in start.pieces)
    furthest, _ = advance(0, [], start) or (0, 0)
    costs, order = {(essence(start), furthest): 0}, count()
    queue = [(0, False, 0, next(order), 0, start, furthest, "")]
    while queue:
        *_, cost, board, done, moves = heapq.heappop(queue)
        if reached(board, done):
            return Found(moves, True, len(costs), done)
        if board.won or cost > costs[essence(board), done]:
            continue
        if len(costs) > budget:
            return Found(None, False, len(costs), furthest)
        for move in "urdlw":
            after = board.play(move)
            state = advance(done, changes_of(board, after), after)
            if state is None or (total := cost + state[1]) > goal.limit:
                continue
            if total < costs.get(key := (essence(after), state[0]), total + 1):
                costs[key], furthest = total, max(furthest, state[0])
                rank = total if goal.cheapest else 0, is_stale(after), len(moves) + 1, next(order)
                heapq.heappush(queue, (*rank, total, after, state[0], moves + move))
    return Found(None, True, len(costs), furthest)
