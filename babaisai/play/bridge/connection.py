"""Send the mod one numbered request at a time, and wait for the answer with that number."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from babaisai.errors import UserError
from babaisai.game.board import MOVES
from babaisai.play.bridge.answers import Answer, Position, find_answer
from babaisai.play.bridge.installer import LOCK, REQUEST, check_installed, find_data, writing_in

TIMEOUT = 10.0  # seconds
_POLL = 0.003
# For how many frames the board must rest: in a run of commands, and before it is shown.
_BRIEF_REST, _FULL_REST = 2, 12
_COMMANDS = MOVES | {"look", "undo", "restart"}


class Connection:
    """Use it inside `held()`, and `look` before the first `send`."""

    def __init__(self, game_folder: Path) -> None:
        self._data = find_data(game_folder)
        check_installed(self._data)
        self._answered = ""

    @contextmanager
    def held(self) -> Iterator[None]:
        """Lock other threads and servers out of the game. A killed process loses its lock."""
        check_installed(self._data)
        lock = FileLock(self._data / LOCK, timeout=TIMEOUT)
        with writing_in(self._data):
            try:
                lock.acquire()
            except Timeout:
                raise UserError(
                    "Another call or another babaisai is playing this game. Let it finish."
                ) from None
        try:
            yield
        finally:
            lock.release()

    def look(self) -> Position:
        position = self._ask("look", _BRIEF_REST).position
        if position is None:
            raise UserError("The game shows a map or a menu. Its owner must open a level.")
        return position

    def send(self, command: str, hurry: bool = False) -> Position:
        """Carry out a move, undo or restart, unless the game has changed since its last answer."""
        rest = _BRIEF_REST if hurry else _FULL_REST
        answer = self._ask(command, rest)
        while answer.status == "again" and not answer.touched:  # it undid a move without effect
            answer = self._ask(command, rest)
        if answer.status == "ignored":
            raise UserError(f"The game ignored the {command}.")
        if answer.position is None or (answer.touched and not answer.position.won):
            raise UserError("Someone else has played, left the level or restarted the game.")
        return answer.position

    def _ask(self, command: str, rest: int) -> Answer:
        # The game runs the request as Lua, so it holds only our own words and numbers.
        if command not in _COMMANDS:
            raise ValueError(f"The mod has no command {command!r}")
        number = f"n{secrets.randbits(64)}"  # at random, so that no restart can repeat one
        fields = f'number="{number}", after="{self._answered}", command="{command}", quiet={rest}'
        deadline = time.monotonic() + TIMEOUT
        try:
            self._write(f"return {{{fields}}}")  # if half written, it yields no table
            while not (answer := find_answer(self._data, number)):
                if time.monotonic() > deadline:
                    raise UserError(
                        f"The game did not answer in {TIMEOUT:g} seconds, and the request was "
                        "withdrawn. See that it is running, is not paused, and was started after "
                        "the mod was installed."
                    )
                time.sleep(_POLL)
        finally:
            self._write("")
        self._answered = number
        return answer

    def _write(self, request: str) -> None:
        with writing_in(self._data):
            (self._data / REQUEST).write_text(request, encoding="ascii")
