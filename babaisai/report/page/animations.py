"""Boards and their moves in a form small enough for a page that holds thousands of trials.

The page has one picture of each distinct cell. A board is the numbers of those cells, and an
animation lists for each move the cells that it changes, so the page needs no game of its own.
"""

import io
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from babaisai.files import data_url
from babaisai.game import Board
from babaisai.play.game import MAX_TURNS, Game
from babaisai.tasks.records import board_of
from babaisai.views import frame

TILE = 32
# A page's budget for animations, counted in moves drawn, so that any page is quick to build.
WORK = 100_000
_SHEET_COLUMNS = 32


class Animations:
    def __init__(self) -> None:
        self.boards: list[dict[str, Any]] = []
        # For each command, `changes` has a list of cell, tile, cell, tile and so on.
        self.animations: list[dict[str, Any]] = []
        self._work_left = WORK
        self._tiles: dict[bytes, int] = {}
        self._starts: dict[tuple[str, str | None], int] = {}
        self._played: dict[tuple[int, tuple[str, ...]], int] = {}

    def board(self, text: str, renaming: str | None) -> int:
        """The number of a board in `boards`. `renaming` is JSON, as in `load_results`."""
        if (text, renaming) not in self._starts:
            rows = _cells(board_of(text), renaming).swapaxes(1, 2)
            tiles = [self._tile(cell) for row in rows for cell in row]
            self._starts[text, renaming] = len(self.boards)
            self.boards.append({"width": rows.shape[1], "tiles": tiles})
        return self._starts[text, renaming]

    def animation(self, text: str, renaming: str | None, commands: Sequence[str]) -> int | None:
        """The number in `animations` of some commands, or None if they exceed the budget."""
        key = self.board(text, renaming), tuple(commands)
        if key not in self._played:
            if len(commands) > MAX_TURNS or not self.spend(len(commands)):
                return None
            game = Game(board_of(text))
            before, changes = _cells(game.board, renaming), []
            for command in commands:
                game.execute(command)
                after, step = _cells(game.board, renaming), []
                for y, x in _changed(before, after):
                    step += [y * after.shape[2] + x, self._tile(after[y, :, x])]
                changes.append(step)
                before = after
            self._played[key] = len(self.animations)
            self.animations.append({"commands": " ".join(commands), "changes": changes})
        return self._played[key]

    def spend(self, work: int) -> bool:
        """Take this much from the budget, if it is left."""
        enough = work <= self._work_left
        if enough:
            self._work_left -= work
        return enough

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
            "animations": self.animations,
        }

    def _tile(self, pixels: np.ndarray) -> int:
        return self._tiles.setdefault(pixels.tobytes(), len(self._tiles))


def _cells(board: Board, renaming: str | None) -> np.ndarray:
    """The picture, in which `[row, :, column]` is a cell."""
    pixels = frame(board, TILE, json.loads(renaming) if renaming else None)
    return pixels.reshape(board.height + 2, TILE, board.width + 2, TILE * 3)


def _changed(before: np.ndarray, after: np.ndarray) -> list[list[int]]:
    differs = before.view(np.uint64) != after.view(np.uint64)  # eight bytes at a time, for speed
    return np.argwhere(differs.any(axis=1).any(axis=2)).tolist()
