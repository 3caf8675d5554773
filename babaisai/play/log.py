"""A game's log, in JSON Lines: its first board, then what each call did. It can be replayed."""

import json
import re
import secrets
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from babaisai import __version__
from babaisai.errors import UserError
from babaisai.files import PathLike, read_bytes
from babaisai.game import ENGINE, Board, parse_board, words
from babaisai.game.board import MOVES
from babaisai.play.catalogue import Puzzle
from babaisai.play.commands import parse_commands
from babaisai.play.game import Game
from babaisai.play.observed_game import ObservedGame, differences

FORMAT = 1
MAX_LOG_BYTES = 100_000_000


def log_folder(chosen: Path | None) -> Path:
    """A folder that can be written to. MCP clients often start a server in one that cannot."""
    for folder in [chosen] if chosen else [Path("runs", "games"), Path("~", ".babaisai", "games")]:
        try:
            folder = folder.expanduser().absolute()
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            cause = error.strerror
        else:
            return folder
    raise UserError(f"Cannot write logs to {folder}: {cause}. Give --logs another folder.")


class GameLog:
    """The file is made at the first move, and never held open, so any number of games can run.

    A `live` log is of the real game. Our engine may play otherwise, so each call has its board.
    """

    def __init__(self, folder: Path, name: str, puzzle: Puzzle, live: bool = False) -> None:
        self._folder, self._live = folder, live
        self._path: Path | None = None
        self._level = re.sub(r"[^A-Za-z0-9_-]+", "-", puzzle.name)[:80]
        header = _line(
            format=FORMAT,
            version=__version__,
            engine=ENGINE,
            game=name,
            level=puzzle.name,
            board=_readable(puzzle.board) if live else str(puzzle.board),
            renaming=dict(puzzle.renaming),
            **({"live": True} if live else {}),
        )
        self._unwritten = [header]

    def note(self, game: Game, call: str, commands: list[str], undo: int = 0) -> None:
        """Keep a call to write later. `undo` is a count, as it may exceed the limit on commands."""
        joint = "" if MOVES.issuperset(commands) else ","
        done = {"undo": undo} if undo else {"commands": joint.join(commands)}
        shown = {"board": _readable(game.board)} if self._live else {}
        line = _line(call=call, **done, turn=len(game.moves), won=game.won, **shown)
        self._unwritten.append(line)

    def record(self, game: Game, call: str, commands: list[str], undo: int = 0) -> None:
        """Note a call, and write all that was noted."""
        if not game.actions:
            return
        self.note(game, call, commands, undo)
        lines, self._unwritten = self._unwritten, []
        if self._path is None:
            stem = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{self._level}-{secrets.token_hex(4)}"
            self._path = self._folder / f"{stem}.jsonl"
        try:
            with self._path.open("a", encoding="utf-8", newline="\n") as file:
                file.write("".join(lines))
        except OSError as error:
            message = f"Games go on unlogged in {self._folder}: {error.strerror}."
            warnings.warn(message, stacklevel=1)


def _readable(board: Board) -> str:
    """The level format refuses a word that we do not implement, so it is written as a noun."""
    pieces = [
        piece._replace(name=f"o_{piece.name}") if piece.name in words.UNSUPPORTED else piece
        for piece in board.pieces
    ]
    return str(replace(board, pieces=tuple(pieces)))


def _line(**entry: Any) -> str:
    return json.dumps(entry | {"time": datetime.now(UTC).isoformat(timespec="milliseconds")}) + "\n"


class _Header(BaseModel):
    format: Literal[1]
    level: str
    board: str
    renaming: dict[str, str] = {}
    live: bool = False
    engine: int = 1


class _Call(BaseModel):
    commands: str = ""
    undo: int = Field(0, ge=0)
    turn: int
    won: bool
    board: str = ""


Calls = Iterator[tuple[str, _Call]]  # each with its place in the file


def refuse_log(level: str) -> None:
    """A log that is named as a level would be read as a damaged file of knots."""
    if level.lower().endswith(".jsonl") and Path(level).is_file():
        with Path(level).open("rb") as file, suppress(ValidationError):
            _Header.model_validate_json(file.readline(MAX_LOG_BYTES))
            raise UserError(f"{level} is a game log. Run: babaisai play --replay {level}")


def replay(path: PathLike) -> tuple[Puzzle, Game]:
    """Play a log again, and check that each call ends as it did."""
    lines = read_bytes(path, MAX_LOG_BYTES).decode("utf-8-sig", "replace").split("\n")
    entries = [(number, line) for number, line in enumerate(lines, start=1) if line.strip()]
    try:
        header = _Header.model_validate_json(entries[0][1] if entries else "")
    except ValidationError:
        raise UserError(
            f"{path} is not a game log of format {FORMAT}. Give a file from the --logs folder."
        ) from None
    start = parse_board(header.board, f"{path}, the board", warn=not header.live)
    calls = _read_calls(path, entries[1:], len(lines))
    game = _replay_live(start, calls) if header.live else _replay_own(start, calls, header.engine)
    return Puzzle(header.level, header.level, start, header.renaming), game


def _read_calls(path: PathLike, entries: list[tuple[int, str]], last: int) -> Calls:
    for number, line in entries:
        where = f"{path}, line {number}"
        try:
            call = _Call.model_validate_json(line)
        except ValidationError:
            if number == last:
                warnings.warn(f"{where} was cut short, and is left out.", stacklevel=4)
                return
            raise UserError(f"{where} is damaged. Cut the file before it.") from None
        yield where, call


def _replay_own(start: Board, calls: Calls, engine: int) -> Game:
    game, agree = Game(start), True
    for where, call in calls:
        _play_call(game, call, where)
        if engine == ENGINE:
            _check_call(game, call, where)
        elif agree and (game.turns, game.won) != (call.turn, call.won):
            agree = False
            warnings.warn(
                f"{where} does not play out as logged, perhaps because the game's rules have been "
                "corrected since. What follows is how these moves play today.",
                stacklevel=3,
            )
    return game


def _replay_live(start: Board, calls: Calls) -> Game:
    """Trust the real game's boards, and warn where our engine first plays otherwise."""
    ours, real, agree = Game(start), ObservedGame(start), True
    for where, call in calls:
        commands = _play_call(ours, call, where)
        undone = ["undo"] * min(call.undo, real.turns)
        real.observe(undone + commands, parse_board(call.board, where, warn=False), call.won)
        _check_call(real, call, where)
        if agree and (ours.won != real.won or differences(real.board, ours.board)):
            agree = False
            warnings.warn(
                f"{where}: our engine does not play this as the real game did. The last board and "
                "the outcome are the game's, but an animation would show our engine's play.",
                stacklevel=3,
            )
    return ours if agree else real


def _play_call(game: Game, call: _Call, where: str) -> list[str]:
    """Make a logged call, and return all of its commands, even those after a win."""
    try:
        commands = parse_commands(call.commands) if call.commands else []
        game.undo(call.undo)
        if commands:
            game.execute(commands)
    except UserError as error:
        raise UserError(f"{where}: {error}") from None
    return commands


def _check_call(game: Game, call: _Call, where: str) -> None:
    if (game.turns, game.won) != (call.turn, call.won):
        raise UserError(f"{where} does not play out as logged. Was the log edited?")
