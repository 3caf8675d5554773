"""Search a board for its fewest pushes, and find the move after which it cannot be won."""

from bisect import bisect_left
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from babaisai.game import Board, is_core
from babaisai.game.pieces import STEPS, Cell
from babaisai.levels.knots.graph import Graph
from babaisai.levels.knots.kernel import FAR, IS_JOINT, MOVES
from babaisai.levels.knots.tiles import fits, side_for, tiles_of
from babaisai.plans import solve
from babaisai.plans.search import kernel as plan_kernel
from babaisai.plans.search.arrays import pack

MOST_POSITIONS = 1_000_000  # no knot has more
_PLAN_BUDGET = 20_000  # for a board that does not fit


class Found(NamedTuple):
    moves: str | None
    pushes: int
    positions: int  # that the search visited
    exhausted: bool  # it is proven that there is no win


def explored(board: Board, budget: int, shortest: int = 0) -> Graph:
    graph = Graph(side_for(board), budget)
    graph.start_from(tiles_of(board))
    graph.explore(budget, shortest)
    if graph.until_win:
        graph.measure()
    return graph


def shortest_win(board: Board, budget: int = MOST_POSITIONS) -> Found:
    """Breadth first, over at most `budget` positions. The board must fit."""
    graph = explored(board, budget, shortest=FAR)
    if not 0 < graph.until_win <= budget:
        return Found(None, 0, min(graph.size, budget), graph.exhausted and not graph.until_win)
    return Found(moves_of(graph, board), graph.pushes, graph.until_win, False)


def moves_of(graph: Graph, board: Board) -> str:
    """The shortest win of the board that the graph starts from, with the walks between pushes."""
    moves = ""
    for node, action in zip(*graph.shortest_win(), strict=True):
        cell, move = action // 8, MOVES[action % 8]
        if not action & IS_JOINT:
            you, goal = board.having("you")[0], (cell % graph.side, cell // graph.side)
            move = _walk((you.x, you.y), goal, graph.room(node), graph.side) + move
        board, moves = board.play(move), moves + move
    return moves


def _walk(start: Cell, goal: Cell, room: int, side: int) -> str:
    ways, queue = {start: ""}, [start]
    for x, y in queue:
        for move, (dx, dy) in STEPS.items():
            cell = column, row = x + dx, y + dy
            inside = 0 <= column < side and row >= 0 and room >> row * side + column & 1
            if inside and cell not in ways:
                ways[cell] = ways[x, y] + move
                queue.append(cell)
    return ways[goal]


def fatal_move(board: Board, moves: str) -> int | None:
    """The first move after which no win is left, counted from 1. None if none is proven to be."""
    boards = list(accumulate(moves, Board.play, initial=board))
    if _can_be_won(boards[-1]) is not False:
        return None
    first = bisect_left(boards, True, key=lambda each: _can_be_won(each) is False)
    return first if first and _can_be_won(boards[first - 1]) else None


def _can_be_won(board: Board) -> bool | None:
    if board.won:
        return True
    if fits(board):
        graph = explored(board, MOST_POSITIONS, shortest=FAR)
        return bool(graph.until_win) if graph.until_win or graph.exhausted else None
    if not is_core(board):
        return None
    solution = solve(board, _PLAN_BUDGET)
    return None if solution.verdict == "undecided" and not solution.moves else bool(solution.moves)


def random_wins(board: Board, moves: int, tries: int) -> float:
    """The share of tries in which so many random moves win a board with only the core words."""
    packed = pack(board)
    assert packed
    rows = np.zeros((3, len(packed.empty_laws())), np.int64)
    about = packed.grid, packed.stride, packed.vertical, packed.table
    return plan_kernel.random_wins(*about, rows, moves, tries) / tries
