"""A game whose boards come from the real Baba Is You, and how they differ from our engine's."""

from babaisai.game import Board
from babaisai.game.board import MOVES
from babaisai.game.pieces import Cell
from babaisai.play.game import Game
from babaisai.views import as_text


class ObservedGame(Game):
    """It plays no move itself. `earlier` counts the moves that were made before `start`."""

    def __init__(self, start: Board, earlier: int = 0, won: bool = False) -> None:
        super().__init__(start)
        self.earlier, self._won = earlier, won

    @property
    def won(self) -> bool:
        return self._won

    @property
    def turns(self) -> int:
        return self.earlier + len(self.moves)

    def observe(self, commands: list[str], board: Board, won: bool) -> None:
        for command in commands:
            if command in MOVES:
                self.moves += command
                self.actions += 1
            elif command == "undo":
                self.moves = self.moves[:-1]
            elif command == "restart":
                self.moves = ""
        self.board, self._won = board, won


def differences(first: Board, second: Board) -> dict[Cell, tuple[str, str]]:
    """What each board has in the cells where they differ, whatever the order of a stack."""
    one, other = _cells(first), _cells(second)
    pairs = {cell: (held, other.get(cell, ".")) for cell, held in one.items()}
    return {cell: pair for cell, pair in pairs.items() if pair[0] != pair[1]}


def _cells(board: Board) -> dict[Cell, str]:
    return {
        (x, y): "+".join(sorted(cell.split("+")))
        for y, row in enumerate(as_text(board, "grid").split("\n"))
        for x, cell in enumerate(row.split())
    }
