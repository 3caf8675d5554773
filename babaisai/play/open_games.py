"""Named games side by side, each with its level, its log and its lock."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from babaisai.errors import UserError
from babaisai.play.catalogue import Catalogue, Listing, Puzzle
from babaisai.play.commands import MAX_COMMANDS
from babaisai.play.explanations import explain, shown_rules
from babaisai.play.game import Game
from babaisai.play.log import GameLog

DEFAULT_GAME = "default"
MAX_GAMES = 1_000
MAX_NAME = 100
_RECENT_GAMES = 64  # games used less recently drop the boards that make undo quick


class LoggedGame:
    """One player's game. Change it only through these methods, so that its log is whole."""

    def __init__(self, name: str, puzzle: Puzzle, logs: Path, view: str, moves: str = "") -> None:
        self.name, self.puzzle, self.view = name, puzzle, view
        self.game = Game(puzzle.board)
        self.lock = threading.Lock()
        self._log = GameLog(logs, name, puzzle)
        for start in range(0, len(moves), MAX_COMMANDS):
            self._log.note(self.game, "resume", self.game.execute(moves[start:][:MAX_COMMANDS]))

    def execute(self, commands: str | Iterable[str], call: str = "execute") -> list[str]:
        done = self.game.execute(commands)
        self._log.record(self.game, call, done)
        return done

    def undo(self, count: int) -> int:
        undone = self.game.undo(count)
        self._log.record(self.game, "undo", [], undone)
        return undone

    def move_to(self, x: int, y: int) -> str:
        moves = self.game.move_to(x, y)
        self._log.record(self.game, "move_to", list(moves))
        return moves

    def rules(self) -> list[str]:
        return shown_rules(self.game.board, self.puzzle.renaming)

    def legend(self) -> dict[str, str]:
        """What each shown word stands for, on a renamed level."""
        return dict(sorted((shown, word) for word, shown in self.puzzle.renaming.items()))

    def warning(self) -> str | None:
        board = self.game.board
        if board.too_complex:
            return "The turn was too complex, which empties the board. Undo or restart."
        empty_is_you = any((rule.subject, rule.target) == ("empty", "you") for rule in board.rules)
        if not (board.won or board.having("you") or empty_is_you):
            return "You control nothing any more. Undo or restart."
        return None

    def remarks(self) -> list[str]:
        """What else a player must be told, whether the game is won or not."""
        return []


class OpenGames:
    """Beyond `MAX_GAMES`, the game that has lain idle the longest is closed."""

    def __init__(self, catalogue: Catalogue, logs: Path) -> None:
        self.catalogue, self._logs = catalogue, logs
        self._games: OrderedDict[str, LoggedGame] = OrderedDict()
        self._lock = threading.Lock()

    def listings(self) -> list[Listing]:
        return self.catalogue.listings()

    def explain(self, topic: str) -> str:
        return explain(topic, self.catalogue.nouns)

    def enter(
        self, name: str, level: str, seed: int | None = None, view: str = "table", moves: str = ""
    ) -> None:
        """Start a game in place of any other of that name, or go on with one from its `moves`."""
        if len(name) > MAX_NAME:
            raise UserError(f"A game's name has at most {MAX_NAME} characters. Use a shorter one.")
        known = self._games.get(name)
        if moves and known and (known.puzzle.name, known.game.moves) == (level, moves):
            return
        logged = LoggedGame(name, self.catalogue.open(level, seed), self._logs, view, moves)
        with self._lock:
            self._games[name] = logged
            self._games.move_to_end(name)
            if len(self._games) > MAX_GAMES:
                self._games.popitem(last=False)

    @contextmanager
    def use(self, name: str) -> Iterator[LoggedGame]:
        """The game, locked against other calls."""
        with self._lock:
            logged = self._games.get(name)
            if logged is None:
                raise UserError(f"Game {name[:MAX_NAME]!r} is not in a level. Enter one first.")
            self._games.move_to_end(name)
            idle = next(islice(reversed(self._games.values()), _RECENT_GAMES, None), None)
        if idle is not None:
            with idle.lock:
                idle.game.compact()
        with logged.lock:
            yield logged

    def leave(self, logged: LoggedGame) -> None:
        with self._lock:
            if self._games.get(logged.name) is logged:
                del self._games[logged.name]
