"""What the modes share in which a model acts, sees the new board, and acts again."""

from abc import ABC, abstractmethod
from collections import deque
from typing import ClassVar

from babaisai.errors import UserError
from babaisai.models import Message, Reply
from babaisai.modes.mode import UNANSWERED, Episode, EpisodeResult, Mode, Score
from babaisai.play import Game
from babaisai.tasks.lessons import Question
from babaisai.tasks.prompts import split
from babaisai.tasks.records import LevelRecord

MAX_KEPT_CHARS = 8_000  # of an earlier answer, from its end, when it is sent back

_ENDINGS = {
    "turns": "All of its turns were used. --max-turns gives more.",
    "quit": "The model gave up.",
    "stuck": "Nothing is YOU any more.",
}


class InteractiveMode(Mode):
    measures: ClassVar = {"won": "won", "moves_over_best": "moves / best known"}
    headline = "won"
    shots = 0
    interactive = True

    def score(
        self, level: LevelRecord, reply: Reply, headline: str, result: EpisodeResult | None = None
    ) -> Score:
        assert result
        if result.won:
            outcome, reason = "won", None
        elif result.ending == "quit" and level.plan == "none":
            outcome, reason = "gave-up-rightly", "The board is proven unwinnable."
        elif reply.status in UNANSWERED:
            outcome, reason = reply.status, UNANSWERED[reply.status]
        else:
            outcome, reason = "lost", _ENDINGS.get(result.ending)
        return Score(
            outcome,
            correct=outcome in ("won", "gave-up-rightly"),
            reason=reason,
            moves=result.moves,
            won=result.won,
            moves_made=result.moves_made,
        )


class GameEpisode(Episode, ABC):
    """Each reply acts on a game. Its events are those of the `turn` block of the prompt."""

    endings: ClassVar[tuple[str, ...]] = ("won", "quit")  # the events that end it

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self._game = Game(self.board)
        self._events: list[str] = []
        # Each is a reply and what came of it. The opening stays, so the roles still alternate.
        self._recent: deque[list[Message]] = deque(maxlen=question.wording.settings.history)

    @abstractmethod
    def act(self, reply: str) -> str:
        """Carry out a reply, and return the event."""

    def messages(self) -> list[Message]:
        """The first board and the latest exchanges, which end with the board as it is."""
        return [self.question.message, *(message for pair in self._recent for message in pair)]

    def advance(self, reply: Reply) -> None:
        event = self.act(reply.text if reply.status == "answered" else "")
        self.board = self._game.board
        if self.board.won:
            event = "won"
        elif event == "done" and not self.board.having("you"):
            event = "stuck"
        self._events.append(event)
        self.turns += 1

        wording = self.question.wording
        left = wording.settings.max_turns - self.turns
        if event in self.endings or left <= 0:
            self.done = True
            self.result = EpisodeResult(
                won=self._game.won,
                ending=event if event in self.endings else "turns",
                moves=self._game.moves,
                moves_made=self._game.actions,
                events=tuple(self._events),
            )
        else:
            news = wording.block_with_board("turn", self.board, event=event, turns_left=left)
            said = wording.earlier_reply(reply.text, MAX_KEPT_CHARS)
            self._recent.append([said, wording.message(split(news), [self.board])])

    def execute(self, commands: list[str]) -> str:
        try:
            return "quit" if "quit" in self._game.execute(commands) else "done"
        except UserError:  # the game's own limit on turns
            return "too-many"
