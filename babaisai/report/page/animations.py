"""Boards and their moves in a form small enough for a page that holds thousands of trials.

The page has one picture of each distinct cell. A board is the numbers of those cells, and an
animation lists for each move the cells that it changes, so the page needs no game of its own.
"""

import io
import json
from collections.abc import Sequence
from typing import Any

from PIL import Image

from babaisai.files import data_url
from babaisai.play.game import MAX_TURNS, Game
from babaisai.tasks.records import board_of
from babaisai.views import frame
from babaisai.views.atlas import rgb_tile
from babaisai.views.pictures import stacks

TILE = 32
# A page's budget for animations, counted in moves drawn, so that any page is quick to build.
WORK = 200_000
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
            board = board_of(text)
            pixels = frame(board, TILE, json.loads(renaming or "{}"))
            rows = pixels.reshape(board.height + 2, TILE, board.width + 2, -1).swapaxes(1, 2)
            tiles = [self._tile(cell.tobytes()) for row in rows for cell in row]
            self._starts[text, renaming] = len(self.boards)
            self.boards.append({"width": rows.shape[1], "tiles": tiles})
        return self._starts[text, renaming]

    def animation(self, text: str, renaming: str | None, commands: Sequence[str]) -> int | None:
        """The number in `animations` of some commands, or None if they exceed the budget."""
        key = self.board(text, renaming), tuple(commands)
        if key not in self._played:
            if len(commands) > MAX_TURNS or not self.spend(len(commands)):
                return None
            game, names = Game(board_of(text)), json.loads(renaming or "{}")
            before, changes, width = stacks(game.board, names), [], game.board.width + 2
            for command in commands:
                game.execute(command)
                after, step = stacks(game.board, names), []
                for x, y in sorted({cell for cell, _ in before.items() ^ after.items()}):
                    tile = self._tile(rgb_tile(after.get((x, y), ()), TILE).tobytes())
                    step += [(y + 1) * width + x + 1, tile]  # inside the border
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

    def _tile(self, pixels: bytes) -> int:
        return self._tiles.setdefault(pixels, len(self._tiles))
