"""Boards and their moves in a form small enough for a page that holds thousands of trials.

The page has one picture of each distinct cell. A board is the numbers of those cells, and an
animation has for each move the number of a change to some cells, so the page needs no game.
"""

import io
import json
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

from PIL import Image

from babaisai.files import data_url
from babaisai.game import Board
from babaisai.game.board import MOVES
from babaisai.game.pieces import Cell
from babaisai.play.game import Game
from babaisai.tasks.records import board_of
from babaisai.views import frame
from babaisai.views.atlas import rgb_tile
from babaisai.views.pictures import stacks

TILE = 32
_SHEET_COLUMNS = 32


def boards_along(text: str, commands: Sequence[str]) -> Iterator[Board]:
    """The first, and that after each command. One reply may hold more moves than a game takes."""
    game = Game(board_of(text))
    if MOVES.issuperset(commands):
        yield from accumulate(commands, Board.play, initial=game.board)
        return
    yield game.board
    for command in commands:
        game.execute([command])
        yield game.board


def number_of(cell: Cell, board: Board) -> int:
    """Among the cells of its picture, which has a border."""
    return (cell[1] + 1) * (board.width + 2) + cell[0] + 1


class Animations:
    def __init__(self) -> None:
        self.boards: list[dict[str, Any]] = []
        self.animations: list[dict[str, Any]] = []
        self._changes: dict[tuple[int, ...], int] = {}  # each is cell, tile, cell, tile and so on
        self._tile_of = cache(lambda looks: self._tile(rgb_tile(looks, TILE).tobytes()))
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

    def animation(self, text: str, renaming: str | None, commands: Sequence[str]) -> int:
        """The number of some commands in `animations`."""
        key = self.board(text, renaming), tuple(commands)
        if key not in self._played:
            boards, names = boards_along(text, commands), json.loads(renaming or "{}")
            before, changes = stacks(next(boards), names), []
            for board in boards:
                after, change = stacks(board, names), []
                for cell in sorted({cell for cell, _ in before.items() ^ after.items()}):
                    change += [number_of(cell, board), self._tile_of(after.get(cell, ()))]
                changes.append(self._changes.setdefault(tuple(change), len(self._changes)))
                before = after
            self._played[key] = len(self.animations)
            self.animations.append({"commands": " ".join(commands), "changes": changes})
        return self._played[key]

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
            "changes": list(self._changes),
            "animations": self.animations,
        }

    def _tile(self, pixels: bytes) -> int:
        return self._tiles.setdefault(pixels, len(self._tiles))
