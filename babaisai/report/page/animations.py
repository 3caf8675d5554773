"""Boards and their moves in a form small enough for a page that holds thousands of trials.

The page has one picture of each distinct cell. A board is the numbers of those cells, and an
animation lists for each move the cells that it changes, so the page needs no game of its own.
"""

import io
import json
from typing import Any

import numpy as np
from PIL import Image

from babaisai.files import data_url
from babaisai.game import Board
from babaisai.tasks.records import board_of
from babaisai.views import frame

TILE = 32
_SHEET_COLUMNS = 32


class Animations:
    def __init__(self) -> None:
        self.boards: list[dict[str, Any]] = []
        self.changes: list[list[list[int]]] = []
        self._tiles: dict[bytes, int] = {}
        self._starts: dict[tuple[str, str | None], tuple[int, Board]] = {}
        self._played: dict[tuple[int, str], int] = {}

    def board(self, text: str, renaming: str | None) -> int:
        """The number of a board in `boards`. `renaming` is JSON, as in `load_results`."""
        if (text, renaming) not in self._starts:
            board = board_of(text)
            cells = _cells(board, renaming)
            tiles = [self._tile(cell) for row in cells for cell in row]
            self._starts[text, renaming] = len(self.boards), board
            self.boards.append({"width": board.width + 2, "tiles": tiles})
        return self._starts[text, renaming][0]

    def animation(self, text: str, renaming: str | None, moves: str) -> int:
        """The number in `changes` of these moves: per move, a list of cell, tile, cell, tile..."""
        number = self.board(text, renaming)
        if (number, moves) not in self._played:
            board = self._starts[text, renaming][1]
            before, steps = _cells(board, renaming), []
            for move in moves:
                board = board.play(move)
                after, step = _cells(board, renaming), []
                changed = (before != after).any(axis=2).any(axis=(2, 3))
                for y, x in np.argwhere(changed).tolist():
                    step += [y * (board.width + 2) + x, self._tile(after[y, x])]
                steps.append(step)
                before = after
            self._played[number, moves] = len(self.changes)
            self.changes.append(steps)
        return self._played[number, moves]

    def as_data(self) -> dict[str, Any]:
        rows = len(self._tiles) // _SHEET_COLUMNS + 1
        sheet = Image.new("RGB", (_SHEET_COLUMNS * TILE, rows * TILE))
        for pixels, number in self._tiles.items():
            row, column = divmod(number, _SHEET_COLUMNS)
            sheet.paste(Image.frombytes("RGB", (TILE, TILE), pixels), (column * TILE, row * TILE))
        file = io.BytesIO()
        sheet.save(file, "PNG")
        return {
            "tile": TILE,
            "sheet": data_url(file.getvalue()),
            "boards": self.boards,
            "animations": self.changes,
        }

    def _tile(self, pixels: np.ndarray) -> int:
        return self._tiles.setdefault(pixels.tobytes(), len(self._tiles))


def _cells(board: Board, renaming: str | None) -> np.ndarray:
    pixels = frame(board, TILE, json.loads(renaming) if renaming else None)
    return pixels.reshape(board.height + 2, TILE, board.width + 2, TILE, 3).swapaxes(1, 2)
