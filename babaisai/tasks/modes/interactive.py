"""What the modes share in which a model acts, sees the new board, and acts again."""

from abc import abstractmethod
from collections import deque
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from babaisai.errors import UserError
from babaisai.models import Message, Reply
from babaisai.play import Game
from babaisai.tasks.lessons import Question
from babaisai.tasks.modes.causes import Cause
from babaisai.tasks.modes.mode import UNANSWERED, Episode, EpisodeResult, Mode, Score
from babaisai.tasks.prompts import split
from babaisai.tasks.records import LevelRecord, board_of

MAX_KEPT_CHARS = 8_000  # of an earlier answer, from its end, when it is sent back

_ENDINGS = {
    "turns": "All of its turns were used. --max-turns gives more.",
    "quit": "The model gave up.",
    "moves": "All of its moves were used, counting those that it took back.",
    "stuck": "Nothing is YOU any more.",
}


@dataclass(frozen=True)
class Turn:
    """What came of one reply."""

    event: str  # one of those of the prompt's `turn` block, or one that ends the episode
    commands: tuple[str, ...] = ()  # that were carried out
    step: str | None = None  # that a search was asked to carry out
    reason: str | None = None  # why nothing was done, which the model is not told
    cause: Cause | None = None  # of a step that cannot be done, or is of no use


class InteractiveMode(Mode):
    measures: ClassVar = {"won": "won", "moves_over_best": "moves / best known"}
    headline = "won"
    shots = 0
    interactive = True
    endings: ClassVar[tuple[str, ...]] = ("won", "quit", "moves")  # the events that end an episode

    @abstractmethod
    def act(self, game: Game, level: LevelRecord, reply: str, ahead: str) -> Turn:
        """Read a reply, and carry it out. `ahead` has the moves that a stored episode made next."""

    def start(self, question: Question) -> Episode:
        return GameEpisode(question, self)

    def take_turn(self, game: Game, level: LevelRecord, reply: Reply, ahead: str = "") -> Turn:
        turn = self.act(game, level, reply.text if reply.status == "answered" else "", ahead)
        if game.won:
            return replace(turn, event="won")
        if turn.event == "done" and self.moves_left(level, game.actions) == 0:
            return replace(turn, event="moves")
        if turn.event == "done" and not game.board.having("you"):
            return replace(turn, event="stuck")
        return turn

    def result(self, game: Game, events: list[str]) -> EpisodeResult:
        """Of an episode that ends here."""
        return EpisodeResult(
            won=game.won,
            ending=events[-1] if events[-1] in self.endings else "turns",
            moves=game.moves,
            moves_made=game.actions,
            events=tuple(events),
        )

    def reward(self, level: LevelRecord, reply: Reply) -> float:
        game = Game(board_of(level.board))
        result = self.result(game, [self.take_turn(game, level, reply).event])
        return float(bool(self.score(level, reply, self.headline, result).correct))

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
            outcome = "out-of-moves" if result.ending == "moves" else "lost"
            reason = _ENDINGS.get(result.ending)
        return Score(
            outcome,
            correct=outcome in ("won", "gave-up-rightly"),
            reason=reason,
            moves=result.moves,
            won=result.won,
            moves_made=result.moves_made,
        )


class GameEpisode(Episode):
    """Each reply acts on a game, and the next request says what came of it."""

    def __init__(self, question: Question, mode: InteractiveMode) -> None:
        super().__init__(question)
        self._mode = mode
        self.game = Game(self.board)
        self.news: dict[str, Any] = {}  # of the last turn, as the prompt's `turn` block takes it
        self._events: list[str] = []
        # Each is a reply and what came of it. The opening stays, so the roles still alternate.
        self._recent: deque[list[Message]] = deque(maxlen=question.wording.settings.history)

    @property
    def moves_left(self) -> int | None:
        return self._mode.moves_left(self.question.record.test, self.game.actions)

    def messages(self) -> list[Message]:
        """The first board and the latest exchanges, which end with the board as it is."""
        recent = [message for pair in self._recent for message in pair]
        if recent and self.turns > len(self._recent):
            recent[0] = replace(recent[0], follows_gap=True)
        return [self.question.message, *recent]

    def advance(self, reply: Reply) -> None:
        event = self._mode.take_turn(self.game, self.question.record.test, reply).event
        self.board = self.game.board
        self._events.append(event)
        self.turns += 1

        wording = self.question.wording
        left = wording.settings.max_turns - self.turns
        if event in self._mode.endings or left <= 0:
            self.done = True
            self.result = self._mode.result(self.game, self._events)
        else:
            self.news = {"event": event, "turns_left": left}
            news = wording.block_with_board("turn", self.board, self.moves_left, **self.news)
            said = wording.earlier_reply(reply.text, MAX_KEPT_CHARS)
            if reply.state and reply.status == "answered":
                said = replace(said, reply=reply)
            self._recent.append([said, wording.message(split(news), [self.board])])


def execute(game: Game, commands: list[str]) -> Turn:
    try:
        reached = game.execute(commands)
    except UserError:  # the game's own limit on turns
        return Turn("too-many")
    return Turn("quit" if "quit" in reached else "done", tuple(reached))
