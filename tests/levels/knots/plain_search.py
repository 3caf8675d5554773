"""A search that knows only `game/`, and makes one move at a time."""

from collections import deque
from dataclasses import replace


def layout(board):
    """What lies where. Two objects of one kind in a cell stay together, and count as one."""
    return frozenset(piece[:4] for piece in board.pieces)


def tidied(board):
    pieces = dict.fromkeys(piece._replace(facing="r") for piece in board.pieces)
    return replace(board, pieces=tuple(pieces))


def is_walk(before, after):
    yous = before.having("you")
    if after.won or len(yous) != 1 or layout(before.play("w")) != layout(before):
        return False
    left, entered = layout(before) - layout(after), layout(after) - layout(before)
    return (
        left <= {yous[0][:4]}
        and len(entered) == len(left)
        and len(after.having("you")) == 1
        and all(piece[0] == yous[0].name and not piece[3] for piece in entered)
    )


def plain_search(board, most):
    """The fewest pushes that win, or None, and every layout; or nothing if there are too many."""
    costs, queue, fewest = {layout(board): 0}, deque([(0, board)]), None
    while queue:
        cost, before = queue.popleft()
        if len(costs) > most:
            return None
        for move in "udlrw" if cost == costs[layout(before)] else "":
            after = before.play(move)
            step = not is_walk(before, after)
            if after.won:
                fewest = fewest or cost + 1
            elif cost + step < costs.get(layout(after), cost + 2):
                costs[layout(after)] = cost + step
                (queue.append if step else queue.appendleft)((cost + step, tidied(after)))
    return fewest, set(costs)
