"""What every mode has: its defaults, its answers, its episode and its score."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from babaisai.errors import UserError
from babaisai.files import shipped
from babaisai.game import Board, is_core
from babaisai.models import Message, Reply
from babaisai.plans import Plan, parse_plan
from babaisai.tasks.lessons import Facts, Question
from babaisai.tasks.modes.causes import PLAIN_CAUSES, Cause, Diagnosis
from babaisai.tasks.records import LevelRecord, Record, board_of

# A reply with one of these statuses is wrong, whatever it holds.
UNANSWERED = {
    "truncated": "The reply was cut off. Raise the budget with --max-tokens.",
    "refused": "The model refused to answer.",
}

# A baseline's way to think. Given a board, and whether it may call that unwinnable, it returns
# a plan, with moves if it knows any. The empty plan with no moves gives up.
Planner = Callable[[Board, bool], tuple[Plan, str | None]]


@dataclass(frozen=True)
class Score:
    """None means that a measure does not apply, or is not known."""

    outcome: str
    correct: bool | None = None
    plan: str | None = None
    exact: bool | None = None
    verdict: str | None = None
    valid: bool | None = None
    minimal: bool | None = None
    reason: str | None = None
    moves: str | None = None
    won: bool | None = None
    moves_made: int | None = None
    fatal_move: int | None = None  # the first after which no win is left, counted from 1
    refuted: Plan | None = None  # the plan, if it is proven invalid


class EpisodeResult(Record):
    """What the replies of an interactive trial led to."""

    won: bool
    ending: str
    moves: str  # from the first board to the last, without those taken back
    moves_made: int
    events: tuple[str, ...]  # one for each turn


class Episode:
    """The turns of one trial; here, just one. Giving it the stored replies again resumes it."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self.board = board_of(question.record.test.board)  # as the model last saw it
        self.turns = 0
        self.done = False
        self.result: EpisodeResult | None = None  # to be stored, where the replies do not tell it

    def messages(self) -> list[Message]:
        """The next request, after the lesson's part."""
        return [self.question.message]

    def advance(self, reply: Reply) -> None:
        self.turns += 1
        self.done = True


class Mode(ABC):
    name: ClassVar[str]
    title: ClassVar[str]  # in a report's headings
    measures: ClassVar[dict[str, str]]  # each with its name in a report
    headline: ClassVar[str | None] = None  # the measure that counts; None leaves it to the suite
    shots: ClassVar[int] = 10
    interactive: ClassVar[bool] = False  # whether a trial has several turns, and so a result
    follows_paper: ClassVar[bool] = False  # with a study turn, and published scores to compare
    answered_at_once: ClassVar[bool] = True  # whether `example_answer` alone solves a level
    takes_moves: ClassVar[bool] = False  # whether it is answered in moves, as a knot must be
    has_full_rules: ClassVar[bool] = False  # in its prompt, for every suite
    giving_up: ClassVar[str] = "Plan: none"
    answer: ClassVar[str] = "text"  # which of the trial page's kinds of answer a person gives
    versions: ClassVar[int] = 1
    fault: ClassVar[str | None] = None  # of its earlier versions, if their runs must not go on

    def __init__(self, version: int | None = None) -> None:
        """A stored run is scored by the version that asked it. The default is the latest."""
        self.version = version or self.versions

    @property
    def template(self) -> Path:
        return shipped("prompts", f"{self.name}.jinja")

    def example_answer(self, level: LevelRecord) -> str:
        """The right reply, in the words that the board shows."""
        return f"Plan: {level.reference and level.reference.renamed(level.renaming)}"

    @abstractmethod
    def baseline_answer(self, board: Board, facts: Facts, planner: Planner) -> str:
        """What a baseline replies to the board that it has read."""

    @abstractmethod
    def score(
        self, level: LevelRecord, reply: Reply, headline: str, result: EpisodeResult | None = None
    ) -> Score:
        """Score a trial's last reply. This sends nothing, and no text may make it raise."""

    def diagnose(self, level: LevelRecord, score: Score) -> Diagnosis:
        """The first mistake of a trial that is not correct. No score depends on it."""
        return Diagnosis(PLAIN_CAUSES.get(score.outcome, Cause.UNDECIDED))

    def reward(self, level: LevelRecord, reply: Reply) -> float:
        """From 0 to 1: what a trainer pays for a trial that has only this reply."""
        return float(bool(self.score(level, reply, "valid").correct))

    def can_read(self, reply: str) -> bool:
        """Whether a reply holds an answer at all. A run asks this early, to warn its user."""
        return read_plan(reply) is not None

    def event_of(self, reply: Reply, event: str) -> str:
        """What came of a turn, where the reply tells more than the event that was stored."""
        return event if reply.status == "answered" else reply.status

    def most_moves(self, level: LevelRecord, turns: int | None) -> int | None:
        """That a player can make in a trial of so many turns. None if it does not give moves."""
        return level.move_limit if self.takes_moves else None

    def moves_left(self, level: LevelRecord, made: int) -> int | None:
        """Where an episode counts its moves down, from one turn to the next."""
        return None

    def start(self, question: Question) -> Episode:
        return Episode(question)

    def reference(self, level: LevelRecord) -> str | None:
        """What the table of trials shows as the right answer."""
        return level.plan

    def prepare(self, level: LevelRecord) -> LevelRecord:
        """A level from a file, with what scoring needs. A UserError says why it cannot be posed."""
        if not is_core(board_of(level.board)):
            raise UserError(
                "it has words beyond the core ones, which this mode cannot pose. Leave out --mode."
            )
        return level


def pair_score(twins: Sequence[bool | None]) -> bool | None:
    """Twins are correct only together, and have no score until both have one."""
    return all(twins) if len(twins) == 2 and None not in twins else None


def read_plan(reply: str, level: LevelRecord | None = None, whole: bool = True) -> Plan | None:
    try:
        return parse_plan(reply, level.renaming if level else None, whole=whole)
    except UserError:  # one endless reply must not keep the others from being scored
        return None
