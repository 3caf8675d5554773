"""Move by move: each reply is a list of commands."""

from babaisai.play import Game
from babaisai.play.commands import MAX_COMMANDS as MOST_AT_ONCE
from babaisai.tasks.modes.interactive import InteractiveMode, Turn, execute
from babaisai.tasks.modes.move_lists import MAX_COMMANDS, read_commands
from babaisai.tasks.modes.moves import AnsweredInMoves
from babaisai.tasks.records import LevelRecord


class PlayMode(InteractiveMode, AnsweredInMoves):
    name = "play"
    title = "move by move"
    giving_up = "Moves: quit"

    def can_read(self, reply: str) -> bool:
        return read_commands(reply) is not None

    def prepare(self, level: LevelRecord) -> LevelRecord:
        return level  # moves can be played under any words

    def act(self, game: Game, level: LevelRecord, reply: str) -> Turn:
        commands = read_commands(reply)
        if commands is None:
            return Turn("unread")
        most = max(MAX_COMMANDS, level.move_limit if level.moves else 0)
        if len(commands) > (most := min(most, MOST_AT_ONCE)):
            return Turn("too-many", reason=f"A reply may hold {most:,} commands.")
        return execute(game, commands)
