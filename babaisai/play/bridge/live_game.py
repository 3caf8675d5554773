"""The level that is open in the running game, in the form that the MCP tools play."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from babaisai.errors import UserError
from babaisai.files import wording
from babaisai.game import Board, words
from babaisai.game.board import MOVES
from babaisai.play.bridge.answers import Position
from babaisai.play.bridge.connection import Connection
from babaisai.play.catalogue import Listing, Puzzle
from babaisai.play.commands import parse_commands
from babaisai.play.explanations import explain
from babaisai.play.log import GameLog
from babaisai.play.observed_game import ObservedGame, differences
from babaisai.play.open_games import DEFAULT_GAME, LoggedGame
from babaisai.play.walks import find_walk

WORDING = wording("bridge")
_REMARKS = WORDING["remarks"]


class LiveGame(LoggedGame):
    """The game decides every outcome. Our engine only reads rules and plans walks."""

    game: ObservedGame

    def __init__(self, connection: Connection, position: Position, logs: Path, view: str) -> None:
        puzzle = Puzzle(position.title, position.title, position.board)
        super().__init__(DEFAULT_GAME, puzzle, logs, view)
        self._connection, self._logs = connection, logs
        self._begin_log(position)
        self.stale: Position | None = None  # what the player last saw, if the game has moved on
        self.left = False

    def catch_up(self, position: Position) -> None:
        """Update to what the game shows at the start of a call."""
        known = self.position
        if position == known:
            return
        self.stale = self.stale or known
        if position.won and (position.title, position.turn) == (known.title, known.turn):
            self._note_late_win(position)
        else:
            self._begin_log(position)

    def execute(self, commands: str | Iterable[str], call: str = "execute") -> list[str]:
        parsed = parse_commands(commands)
        self.game.check_length(parsed)
        return self._send(parsed, call)

    def undo(self, count: int) -> int:
        return len(self._send(["undo"] * self.game.undoable(count), "undo"))

    def move_to(self, x: int, y: int) -> str:
        self._check_seen()
        if self.game.won:
            raise UserError("The level is won already. The game's owner can open another.")
        if self.position.lacking:
            lacking = ", ".join(self.position.lacking)
            raise UserError(f"Cannot plan a walk on a board with {lacking}. Use single moves.")
        moves = find_walk(self.game.board, (x, y))
        return "".join(self._send(list(moves), "move_to", planned_on=self.game.board))

    def warning(self) -> str | None:
        return None if self.position.lacking else super().warning()

    def remarks(self) -> list[str]:
        lacking = ", ".join(self.position.lacking)
        applies = {"changed": self.stale, "lacking": lacking, "left": self.left}
        return [_REMARKS[key].format(lacking=lacking) for key in applies if applies[key]]

    def _check_seen(self) -> None:
        """Refuse the first commands after the board has changed without the player seeing it."""
        if self.stale:
            self.stale = None
            raise UserError(f"{_REMARKS['changed']} Nothing was done. Call get_game_state.")

    def _send(self, commands: list[str], call: str, planned_on: Board | None = None) -> list[str]:
        """As `Game.execute`. With `planned_on`, stop where the game departs from our engine."""
        same_level = self.stale and self.stale.title == self.position.title
        if commands[:1] != ["quit"] and not (commands[:1] == ["restart"] and same_level):
            self._check_seen()
        reached: list[str] = []
        unlogged: list[str] = []
        try:
            for command in commands:
                if command == "quit":
                    unlogged.append(command)
                    return [*reached, command]
                if command in MOVES and self.game.won:
                    reached.append(command)
                    continue
                position = self._send_one(command, reached, hurry=len(reached) + 1 < len(commands))
                reached.append(command)
                if position.turn < self.game.earlier:  # a log cannot go back beyond its first board
                    self._record(call, unlogged)
                    self._begin_log(position)
                elif command in MOVES and position.turn == self.game.turns:
                    self._record(call, unlogged)
                    self._note_late_win(position)
                else:
                    self._observe([command], position)
                    unlogged.append(command)
                if position.won and command in MOVES:
                    break
                planned_on = planned_on and planned_on.play(command)
                if planned_on and differences(planned_on, position.board):
                    raise UserError(
                        f"The walk stopped after {''.join(reached)}, as the game did not do what "
                        "was planned. Call get_game_state, and use single moves."
                    )
        finally:
            self._record(call, unlogged)
        return reached

    def _send_one(self, command: str, reached: list[str], hurry: bool) -> Position:
        try:
            return self._connection.send(command, hurry)
        except UserError as error:
            raise UserError(
                f"{error} Commands carried out: {len(reached)}, and perhaps one more. The rest "
                "were dropped. Call get_game_state."
            ) from None

    def _observe(self, commands: list[str], position: Position) -> None:
        self.position = position
        self.game.observe(commands, position.board, position.won)

    def _note_late_win(self, position: Position) -> None:
        """The last move won, but the game said so only after it had been answered."""
        self._observe([], position)
        self._log.record(self.game, "late", [])

    def _record(self, call: str, unlogged: list[str]) -> None:
        if unlogged and call == "undo":
            self._log.record(self.game, call, [], len(unlogged))
        elif unlogged:
            self._log.record(self.game, call, unlogged)
        unlogged.clear()

    def _begin_log(self, position: Position) -> None:
        self.position = position
        self.puzzle = Puzzle(position.title, position.title, position.board)
        self.game = ObservedGame(position.board, position.turn, position.won)
        self._log = GameLog(self._logs, self.name, self.puzzle, live=True)


class LiveGames:
    """Stands in for `OpenGames`. There is one game, and each call begins by looking at it."""

    def __init__(self, connection: Connection, logs: Path, view: str) -> None:
        self._connection, self._logs, self._view = connection, logs, view
        self._game: LiveGame | None = None

    def listings(self) -> list[Listing]:
        with self._connection.held():
            return [Listing(self._connection.look().title, "live")]

    def explain(self, topic: str) -> str:
        word = topic.strip().lower().removeprefix("text_")
        position = self._game and self._game.position
        if word in words.UNSUPPORTED or (position and word.upper() in position.lacking):
            return WORDING["unknown_word"].format(word=word.upper())
        pieces = position.board.pieces if position else ()
        return explain(topic, frozenset(piece.name for piece in pieces))

    def enter(self, name: str, level: str, seed: int | None, view: str) -> None:
        with self.use(name) as live:
            if level.strip().casefold() != live.puzzle.name.casefold():
                raise UserError(
                    f"Only the game's owner can open a level. The open one is "
                    f"{live.puzzle.name!r}: call get_game_state to play it."
                )
            live.view = view

    @contextmanager
    def use(self, name: str) -> Iterator[LiveGame]:
        if name != DEFAULT_GAME:
            raise UserError("There is only one running game. Leave out the `game` argument.")
        with self._connection.held():
            position = self._connection.look()
            live = self._game or LiveGame(self._connection, position, self._logs, self._view)
            self._game = live
            live.catch_up(position)
            yield live
            live.stale = None

    def leave(self, logged: LoggedGame) -> None:
        if self._game:
            self._game.left, self._game = True, None
