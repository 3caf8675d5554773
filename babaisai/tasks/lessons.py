"""A lesson: the instructions and examples of one suite and seed, and the questions that follow."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from babaisai.game import Board
from babaisai.models import AnswerForm, Message, Picture
from babaisai.plans.parser import part
from babaisai.play.explanations import shown_rules
from babaisai.tasks.prompts import Prompt, picture
from babaisai.tasks.records import LessonRecord, LevelRecord, Parts, QuestionRecord, board_of
from babaisai.tasks.settings import TaskSettings
from babaisai.views import as_text, frame, png
from babaisai.views.text import numbered_grid, unaligned_grid


@dataclass(frozen=True)
class Wording:
    """A prompt, with all that is the same throughout one lesson."""

    prompt: Prompt
    settings: TaskSettings
    renaming: Mapping[str, str]
    variables: dict[str, Any]
    has_full_rules: bool  # and so numbers the rows and columns, and lists the rules in force

    def block(self, name: str, boards: Sequence[str] = (), **variables: Any) -> str:
        return self.prompt.render(name, boards, **self.variables | variables)

    def block_with_board(
        self, name: str, board: Board, moves_left: int | None, **variables: Any
    ) -> str:
        shown = self.shown(board)
        if moves_left is not None:
            shown += "\n" + self.block("limit", moves_left=moves_left)
        return self.block(name, [shown], board=shown, **variables)

    def grid(self, board: Board) -> str | None:
        """The board as text, if the view has text."""
        if self.settings.view == "image":
            return None
        if self.has_full_rules:
            return numbered_grid(board, self.renaming)
        if self.settings.align:
            return as_text(board, "grid", self.renaming)
        return unaligned_grid(board, self.renaming)

    def shown(self, board: Board, number: int = 0) -> str:
        """What a template gets for a board."""
        forms = [] if self.settings.view == "text" else [picture(number)]
        if grid := self.grid(board):
            forms.append(f"```\n{grid}\n```")
            if self.has_full_rules:
                forms.append(self.block("rules", rules=shown_rules(board, self.renaming)))
        return "\n".join(forms)

    def message(
        self,
        parts: Parts,
        boards: Sequence[Board],
        form: AnswerForm | None = None,
        cache: bool = False,
    ) -> Message:
        size, renaming = self.settings.tile_size, self.renaming
        drawn = (
            p if isinstance(p, str) else Picture(png(boards[p], size, renaming)) for p in parts
        )
        return Message("user", tuple(drawn), cache, form)

    def earlier_reply(self, text: str, longest: int = 0, cache: bool = False) -> Message:
        """A reply as it goes back into the conversation: its answer, or the end of a long one."""
        answer = part(text).answer[-longest:].strip()
        return Message("assistant", (answer or self.block("silence"),), cache)

    def as_sent(self, level: LevelRecord) -> LevelRecord:
        """With its words and a hash of its pixels. A PNG's bytes depend on the compressor."""
        update: dict[str, Any] = {"renaming": self.renaming}
        if self.settings.view != "text":
            pixels = frame(board_of(level.board), self.settings.tile_size, self.renaming)
            update["pixels"] = hashlib.sha256(pixels.data).hexdigest()[:20]
        return level.model_copy(update=update)


@dataclass(frozen=True)
class Facts:
    """What the messages say about a test board, as data, so that a baseline need read no prose."""

    renaming: tuple[tuple[str, str], ...]  # the legend, from real words to shown ones
    names: frozenset[str]  # of the words and objects that are explained
    horizontal: bool
    allow_none: bool
    last_example: str | None  # its answer
    move_limit: int
    is_knot: bool
    grid: str | None = None  # the board as text, if the view has text


@dataclass(frozen=True)
class Question:
    record: QuestionRecord
    message: Message
    facts: Facts
    wording: Wording
    notes: str  # on what the lesson did not cover, with which the message begins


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
