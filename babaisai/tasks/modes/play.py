"""Move by move: each reply is a list of commands."""

from babaisai.game import Board
from babaisai.plans import check
from babaisai.play import Game
from babaisai.tasks.lessons import Facts
from babaisai.tasks.modes.interactive import InteractiveMode, Turn, execute
from babaisai.tasks.modes.mode import Planner
from babaisai.tasks.modes.move_lists import MAX_COMMANDS, read_commands
from babaisai.tasks.records import LevelRecord

_WALKING_BUDGET = 20_000  # for the moves of a baseline's plan; only the solver may search for long


class PlayMode(InteractiveMode):
    name = "play"
    title = "move by move"
    giving_up = "Moves: quit"
    answer = "moves"

    def example_answer(self, level: LevelRecord) -> str:
        return f"Moves: {level.moves}" if level.moves else self.giving_up

    def baseline_answer(self, board: Board, facts: Facts, planner: Planner) -> str:
        plan, moves = planner(board, False)
        if plan.steps and moves is None:
            moves = check(board, plan, _WALKING_BUDGET).moves
        return f"Moves: {moves}" if moves else self.giving_up

    def can_read(self, reply: str) -> bool:
        return read_commands(reply) is not None

    def prepare(self, level: LevelRecord) -> LevelRecord:
        return level  # moves can be played under any words

    def act(self, game: Game, level: LevelRecord, reply: str) -> Turn:
        commands = read_commands(reply)
        if commands is None:
            return Turn("unread")
        if len(commands) > MAX_COMMANDS:
            return Turn("too-many", reason=f"A reply may hold {MAX_COMMANDS:,} commands.")
        return execute(game, commands)
