"""Games that outlive their server, for an MCP client that may start it anew for each call."""

import hashlib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from babaisai.errors import UserError
from babaisai.play.open_games import LoggedGame, OpenGames


class _Standing(BaseModel):
    level: str
    start: str  # the first board, as another salt or folder gives the level's name to another
    view: str
    moves: str


class KeptGames(OpenGames):
    """A game's standing is in a file beside the logs, from when it is entered until it is left."""

    @contextmanager
    def use(self, name: str) -> Iterator[LoggedGame]:
        if name not in self._games:
            self._bring_back(name)
        with super().use(name) as logged:
            yield logged
            if name in self._games:
                self._keep(logged)

    def leave(self, logged: LoggedGame) -> None:
        super().leave(logged)
        with suppress(OSError):
            self._path(logged.name).unlink()

    def _path(self, name: str) -> Path:
        return self._logs / ".open" / hashlib.sha256(name.encode()).hexdigest()[:20]

    def _bring_back(self, name: str) -> None:
        with suppress(OSError, ValidationError, UserError):  # then it is in no level
            was = _Standing.model_validate_json(self._path(name).read_bytes().partition(b"\n")[0])
            if str(self.catalogue.open(was.level).board) == was.start:
                self.enter(name, was.level, view=was.view, moves=was.moves)

    def _keep(self, logged: LoggedGame) -> None:
        puzzle, path = logged.puzzle, self._path(logged.name)
        standing = _Standing(
            level=puzzle.name, start=str(puzzle.board), view=logged.view, moves=logged.game.moves
        )
        # One write over the start of the file. To replace or shorten it would wait for the disk.
        try:
            path.parent.mkdir(exist_ok=True)
            path.touch()
            with path.open("r+b") as file:
                file.write(f"{standing.model_dump_json()}\n".encode())
        except OSError as error:
            message = f"Games cannot be kept for a restart in {self._logs}: {error.strerror}."
            warnings.warn(message, stacklevel=1)
