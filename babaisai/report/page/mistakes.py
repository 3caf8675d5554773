"""Where the page marks a trial's mistake: after how many of its commands, and in which cells."""

from collections.abc import Sequence
from itertools import islice, takewhile
from typing import Any, NamedTuple

from babaisai.game.pieces import STEPS, Cell
from babaisai.report.page.animations import boards_along, number_of
from babaisai.tasks.records import board_of, plan_in


class Mistake(NamedTuple):
    move: int
    cells: tuple[int, ...]


def mistake_of(row: dict[str, Any], commands: Sequence[str]) -> Mistake | None:
    """From a row of the trials. The commands of a plan are its moves up to the misstep."""
    move = len(commands) if row["misstep_number"] else row["cause_move"]
    if move is None or move > len(commands):
        return None
    cells: set[Cell]
    if row["dead_end"] is False and (plan := plan_in(row["plan"])):  # what the step names
        verb, words = plan.steps[row["misstep_number"] - 1]
        board = board_of(row["board"]).play("".join(commands))
        named = {(word, verb != "goto") for word in words if word != "is"}
        cells = {(piece.x, piece.y) for piece in board.pieces if (piece.name, piece.word) in named}
    else:  # YOU, and what it pushed or ran into
        board = next(islice(boards_along(row["board"], commands), max(0, move - 1), None))
        last = "".join(commands[move - 1 : move])
        moved = {(piece.x, piece.y) for piece in {*board.pieces} ^ {*board.play(last).pieces}}
        cells, (across, down) = set(), STEPS.get(last, (0, 0))
        for you in board.having("you"):
            line = [(you.x + far * across, you.y + far * down) for far in range(len(moved) + 2)]
            cells |= {*line[:2], *takewhile(moved.__contains__, line[1:])}
    return Mistake(move, tuple(sorted(number_of(cell, board) for cell in cells)))
