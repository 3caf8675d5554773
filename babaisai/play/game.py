"""A game in progress: a board and the moves that led to it, with undo and restart."""

from collections.abc import Iterable

from babaisai.errors import UserError
from babaisai.game import Board
from babaisai.game.board import MOVES
from babaisai.play.commands import parse_commands
from babaisai.play.walks import find_walk

MAX_TURNS = 10_000

# Only the latest boards and every hundredth are kept. Undo plays the others again.
_RECENT, _EVERY = 32, 100


class Game:
    """`moves` leaves out those that were undone, and `actions` counts them too.

    A call that raises `UserError` has changed nothing. A game is for one thread at a time.
    """

    def __init__(self, start: Board) -> None:
        self.start = start
        self.board = start
        self.moves = ""
        self.actions = 0
        self._kept = {0: start}

    def __copy__(self) -> "Game":
        game = Game(self.start)
        vars(game).update(vars(self), _kept=dict(self._kept))
        return game

    @property
    def won(self) -> bool:
        return self.board.won

    @property
    def turns(self) -> int:
        return len(self.moves)

    def execute(self, commands: str | Iterable[str]) -> list[str]:
        """Carry out commands, up to a winning move or `quit`, and return those that were reached.

        On a game that is already won, moves do nothing, but undo and restart still work.
        """
        parsed = parse_commands(commands)
        self.check_length(parsed)
        for count, command in enumerate(parsed, start=1):
            if command == "undo":
                self.undo()
            elif command == "restart":
                self.restart()
            elif command == "quit":
                return parsed[:count]
            elif not self.won:
                self._advance(command)
                self.actions += 1
                if self.won:
                    return parsed[:count]
        return parsed

    def undo(self, count: int = 1) -> int:
        """Take back moves, as far as there are any, and return how many."""
        count = self.undoable(count)
        moves = self.moves[: self.turns - count]
        self._kept = {turn: board for turn, board in self._kept.items() if turn <= len(moves)}
        nearest = max(self._kept)
        self.board, self.moves = self._kept[nearest], moves[:nearest]
        for move in moves[nearest:]:
            self._advance(move)
        return count

    def undoable(self, count: int) -> int:
        """How many of that many moves there are to take back."""
        if count < 0:
            raise UserError(f"Cannot undo {count} moves. Give a positive number.")
        return min(count, self.turns)

    def restart(self) -> None:
        self.undo(self.turns)

    def move_to(self, x: int, y: int) -> str:
        """Walk to a cell, counted from 0, without pushing or dying, and return the moves."""
        moves = find_walk(self.board, (x, y))
        if moves:
            self.execute(moves)
        return moves

    def compact(self) -> None:
        """Free the boards that only make undo quicker."""
        self._kept = {0: self.start}

    def _advance(self, move: str) -> None:
        self.board = self.board.play(move)
        self.moves += move
        self._kept[self.turns] = self.board
        old = self.turns - _RECENT
        if old % _EVERY:
            self._kept.pop(old, None)

    def check_length(self, commands: list[str]) -> None:
        """Refuse commands that would take the game over its limit of turns."""
        turns = self.turns
        for command in commands:
            turns = 0 if command == "restart" else turns + (command in MOVES)
            turns = max(0, turns - (command == "undo"))
            if turns > MAX_TURNS:
                raise UserError(f"A game has at most {MAX_TURNS:,} turns. Undo some, or restart.")
