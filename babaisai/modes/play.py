"""Move by move: each reply is a list of commands."""

import re

from babaisai.errors import UserError
from babaisai.game import Board
from babaisai.modes.interactive import GameEpisode, InteractiveMode
from babaisai.modes.mode import Episode, Planner
from babaisai.plans import check
from babaisai.plans.reading import plain
from babaisai.play import parse_commands
from babaisai.tasks.lessons import Facts, Question
from babaisai.tasks.records import LevelRecord

MAX_COMMANDS = 1_000  # in one reply

_WALKING_BUDGET = 20_000  # for the moves of a baseline's plan; only the solver may search for long
_MARKER = re.compile(r"\b(?:moves|commands)[\"' ]{0,3}:")
_LIST_NUMBER = re.compile(r"^\s{0,8}(?:\d{1,4}[.)]|-) ", re.MULTILINE)
_REPEAT = re.compile(r"\b([a-z]{1,7}) ?[x×] ?(\d{1,3})\b")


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


def read_commands(reply: str) -> list[str] | None:
    """The commands after the last "Moves:", or on the last line if there is no such marker."""
    text = plain(re.sub(r"```[a-z]{0,12}\n", "", reply))
    *before, after = _MARKER.split(text)
    paragraph = after.strip().partition("\n\n")[0]
    tries = [paragraph, paragraph.partition("\n")[0]] if before else [text, _last_line(text)]
    for candidate in tries:
        words = _LIST_NUMBER.sub(" ", candidate[: 20 * MAX_COMMANDS])
        words = _REPEAT.sub(lambda match: f"{match[1]} " * int(match[2]), words)
        try:
            return parse_commands(re.sub(r"\b(?:then|and)\b|->|[.;→\"'\[\](){}]", " ", words))
        except UserError:
            continue
    return None


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
