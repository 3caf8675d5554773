"""Move by move: each reply is a list of commands."""

import re

from babaisai.game.board import MOVES
from babaisai.models import Reply
from babaisai.play import Game
from babaisai.tasks.modes.interactive import InteractiveMode, Turn, execute
from babaisai.tasks.modes.move_lists import read_commands
from babaisai.tasks.modes.moves import AnsweredInMoves
from babaisai.tasks.records import LevelRecord

MOST_IN_A_TURN = 1_000  # commands, in version 1
# How an agent's call is stored if it led to no moves. Its event is stored as `unread`.
_NO_WALK = re.compile(r"move_to\(-?\d+, -?\d+\)\n(?:(Cannot walk)|You are there already).*")


class PlayMode(InteractiveMode, AnsweredInMoves):
    """Version 1 limits the commands of each turn, and version 2 the moves of the whole episode."""

    name = "play"
    title = "move by move"
    giving_up = "Moves: quit"
    versions = 2

    def can_read(self, reply: str) -> bool:
        return bool(_NO_WALK.fullmatch(reply)) or read_commands(reply) is not None

    def event_of(self, reply: Reply, event: str) -> str:
        if event == "unread" and (walk := _NO_WALK.fullmatch(reply.text)):
            return "blocked" if walk[1] else "there"
        return super().event_of(reply, event)

    def most_moves(self, level: LevelRecord, turns: int | None) -> int:
        return level.move_limit if self.version > 1 else (turns or 1) * MOST_IN_A_TURN

    def moves_left(self, level: LevelRecord, made: int) -> int | None:
        return level.move_limit - made if self.version > 1 else None

    def act(self, game: Game, level: LevelRecord, reply: str, ahead: str) -> Turn:
        commands = read_commands(reply)
        if commands is None:
            return Turn("unread")
        if (left := self.moves_left(level, game.actions)) is not None:
            too_late = [at for at, command in enumerate(commands) if command in MOVES][left:]
            commands = commands[: min(too_late, default=None)]
        elif len(commands) > MOST_IN_A_TURN:
            return Turn("too-many", reason=f"A reply may hold {MOST_IN_A_TURN:,} commands.")
        return execute(game, commands)
