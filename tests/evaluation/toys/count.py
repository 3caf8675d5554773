"""A toy mode: count the word tiles."""

from pathlib import Path
from typing import ClassVar

from babaisai.tasks.modes.mode import Mode, Score
from babaisai.tasks.records import board_of


def tiles(board):
    return f"Tiles: {sum(piece.word for piece in board.pieces)}"


class CountMode(Mode):
    name = "count"
    title = "counting tiles"
    measures: ClassVar = {"counted": "counted right"}
    headline = "counted"
    shots = 2
    template = Path(__file__).with_suffix(".jinja")

    def example_answer(self, level):
        return tiles(board_of(level.board))

    def baseline_answer(self, board, facts, planner):
        return tiles(board)

    def score(self, level, reply, headline, result=None):
        right = reply.text == self.example_answer(level)
        return Score("counted" if right else "miscounted", right, reply.text)
