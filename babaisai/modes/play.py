"""Move by move: each reply is a list of commands."""

from babaisai.game import Board
from babaisai.modes.interactive import GameEpisode, InteractiveMode
from babaisai.modes.mode import Episode, Planner
from babaisai.modes.moves import MAX_COMMANDS, read_commands
from babaisai.plans import check
from babaisai.tasks.lessons import Facts, Question
from babaisai.tasks.records import LevelRecord

_WALKING_BUDGET = 20_000  # for the moves of a baseline's plan; only the solver may search for long


class PlayMode(InteractiveMode):
    name = "play"
    title = "move by move"
    giving_up = "Moves: quit"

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

    def start(self, question: Question) -> Episode:
        return PlayEpisode(question)


class PlayEpisode(GameEpisode):
    def act(self, reply: str) -> str:
        commands = read_commands(reply)
        if commands is None:
            return "unread"
        return "too-many" if len(commands) > MAX_COMMANDS else self.execute(commands)
