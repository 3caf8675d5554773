"""A game's log, in JSON Lines: its first board, then what each call did. It can be replayed."""

import json
import re
import secrets
import tempfile
import warnings
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from babaisai import __version__
from babaisai.errors import UserError
from babaisai.files import PathLike, read_text
from babaisai.game import parse_board
from babaisai.game.board import MOVES
from babaisai.play.catalogue import Puzzle
from babaisai.play.game import Game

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
    """Holds no file open, so that any number of games can run. It begins with the first move."""

    def __init__(self, folder: Path, name: str, puzzle: Puzzle) -> None:
        self._folder = folder
        self._path: Path | None = None
        self._level = re.sub(r"[^A-Za-z0-9_-]+", "-", puzzle.name)[:80]
        header = _line(
            format=FORMAT,
            version=__version__,
            game=name,
            level=puzzle.name,
            board=str(puzzle.board),
            renaming=dict(puzzle.renaming),
        )
        self._unwritten = [header]

    def note(self, game: Game, call: str, commands: list[str], undo: int = 0) -> None:
        """`undo` stands apart from the commands because it may be more than one call can send."""
        joint = "" if MOVES.issuperset(commands) else ","
        done = {"undo": undo} if undo else {"commands": joint.join(commands)}
        self._unwritten.append(_line(call=call, **done, turn=game.turns, won=game.won))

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
            warnings.warn(
                f"Games go on unlogged in {self._folder}: {error.strerror}.", stacklevel=1
            )


def _line(**entry: Any) -> str:
    return json.dumps(entry | {"time": datetime.now(UTC).isoformat(timespec="milliseconds")}) + "\n"


class _Header(BaseModel):
    format: Literal[1]
    level: str
    board: str
    renaming: dict[str, str] = {}


class _Call(BaseModel):
    commands: str = ""
    undo: int = Field(0, ge=0)
    turn: int
    won: bool


def replay(path: PathLike) -> tuple[Puzzle, Game]:
    """Play a log again, and check that each call ends as it did."""
    lines = read_text(path, MAX_LOG_BYTES).split("\n")
    entries = [(number, line) for number, line in enumerate(lines, start=1) if line.strip()]
    try:
        header = _Header.model_validate_json(entries[0][1] if entries else "")
    except ValidationError:
        raise UserError(
            f"{path} is not a game log of format {FORMAT}. Give a file from the --logs folder."
        ) from None
    game = Game(parse_board(header.board, f"{path}, the board"))
    for number, line in entries[1:]:
        where = f"{path}, line {number}"
        try:
            call = _Call.model_validate_json(line)
            game.undo(call.undo)
            if call.commands:
                game.execute(call.commands)
        except ValidationError:
            if number == len(lines):
                warnings.warn(f"{where} was cut short, and is left out.", stacklevel=2)
                break
            raise UserError(f"{where} is damaged. Cut the file before it.") from None
        except UserError as error:
            raise UserError(f"{where}: {error}") from None
        if (game.turns, game.won) != (call.turn, call.won):
            raise UserError(
                f"{where} does not play out as logged. Was the log edited, or made by another "
                "version?"
            )
    return Puzzle(header.level, header.level, game.start, header.renaming), game
