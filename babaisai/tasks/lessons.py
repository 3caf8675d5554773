"""A lesson: the instructions and examples of one suite and seed, and the questions that follow."""

from dataclasses import dataclass

from babaisai.models import Message
from babaisai.tasks.records import LessonRecord, QuestionRecord
from babaisai.tasks.wording import Wording


@dataclass(frozen=True)
class Facts:
    """What the messages say about a test board, as data, so that a baseline need read no prose."""

    renaming: tuple[tuple[str, str], ...]  # the legend, from real words to shown ones
    names: frozenset[str]  # of the words and objects that are explained
    horizontal: bool
    allow_none: bool
    last_example: str | None  # its answer
    grid: str | None = None  # the board as text, if the view has text


@dataclass(frozen=True)
class Question:
    record: QuestionRecord
    message: Message
    facts: Facts
    wording: Wording


@dataclass(frozen=True)
class Lesson:
    record: LessonRecord
    message: Message
    questions: tuple[Question, ...]
    wording: Wording

    def prefix(self, study: str | None = None) -> tuple[Message, ...]:
        """What comes before every question, given the reply to the study turn if there is one."""
        if study is None:
            return (self.message,)
        return self.message, self.wording.earlier_reply(study, cache=True)
