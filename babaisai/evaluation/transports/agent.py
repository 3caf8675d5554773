"""An agent's scored run. Each call that acts is stored as a reply, as in move-by-move play."""

from typing import cast

from pydantic import BaseModel

from babaisai.errors import UserError
from babaisai.evaluation.pending import Request
from babaisai.evaluation.transports.player import Player
from babaisai.evaluation.transports.transport import Job
from babaisai.files import wording
from babaisai.models import Reply
from babaisai.play.explanations import shown_rules
from babaisai.play.walks import find_walk
from babaisai.tasks.modes.interactive import GameEpisode


class State(BaseModel):
    """The run after a call. It names no family and no seed."""

    level: str | None = None  # such as "3 of 40"
    won: bool = False
    turn: int = 0
    calls_left: int = 0
    rules: list[str] | None = None
    board: str | None = None
    instructions: str | None = None
    message: str
    finished: bool = False  # whether no level is left


class Agent(Player):
    def __init__(self, job: Job, shows_rules: bool) -> None:
        super().__init__(job)
        self._shows_rules = shows_rules
        self.episode: GameEpisode | None = None  # the latest that was opened
        self._number = 0
        self._is_resuming = True  # whether the client may not know of an unfinished level

    def connect(self) -> None:
        """A client that was killed comes back with no memory, and must lose no level by that."""
        self._is_resuming, self.known = True, None

    def next_level(self) -> State:
        notes = []
        if self.episode and not self.episode.done and not self._is_resuming:
            self.answer(Reply("next_level\nMoves: quit"))
            notes.append(_say("gave_up"))
        if (request := self.request()) is None:
            self.episode = None
            return State(message=" ".join([*notes, _say("none_left")]), finished=True)
        if (episode := self._episode_of(request)) is self.episode or episode.turns:
            notes.append(_say("resumed"))
        self._open(request)
        return self._state(*notes, in_full=True)

    def look(self) -> State:
        self._current()
        return self._state(in_full=True)

    def act(self, tool: str, commands: str) -> State:
        self._playing()
        self.answer(Reply(f"{tool}\nMoves: {commands}"))
        return self._state()

    def walk(self, x: int, y: int) -> State:
        call, board = f"move_to({x}, {y})", self._playing().board
        try:
            moves = find_walk(board, (x - 1, y - 1))
            reason = "" if moves else wording("game_rules")["results"]["there"]
        except UserError as error:
            reason = str(error)
        if not reason:
            return self.act(call, moves)
        self.answer(Reply(f"{call}\n{reason}"))  # what cannot be walked to is worth knowing too
        return self._state(reason)

    def instructions(self) -> str:
        request = self.request()
        return request.messages[0].text if request else _say("none_left")

    def _episode_of(self, request: Request) -> GameEpisode:
        return cast(GameEpisode, self.job.pending.episode(request))

    def _open(self, request: Request) -> None:
        self.episode = self._episode_of(request)
        self._lesson, self._number = request.messages[0], self.job.progress.done + 1

    def _current(self) -> GameEpisode:
        """After a restart, a level that has a stored call is open again."""
        self._is_resuming, request = False, self.request()
        if not self.episode and request and self._episode_of(request).turns:
            self._open(request)
        if not self.episode:
            raise UserError(_say("not_open" if request else "none_left"))
        return self.episode

    def _playing(self) -> GameEpisode:
        if (episode := self._current()).done:
            raise UserError(_say("not_open"))
        return episode

    def _state(self, *notes: str, in_full: bool = False) -> State:
        """`in_full` adds new instructions, and what was said of the first board's words."""
        episode = self._current()
        question = episode.question
        if episode.result:
            news = [wording("mcp")["endings"][episode.result.ending], _say("next")]
        else:
            news = [question.notes] if in_full else []
            if episode.news:  # the board goes apart from the text
                news.append(question.wording.block("turn", board="", **episode.news))
        if is_new := in_full and self._lesson != self.known:
            self.known = self._lesson
        rules = shown_rules(episode.board, question.wording.renaming)
        board = question.wording.grid(episode.board)
        shows_rules = self._shows_rules or (board and question.wording.has_full_rules)  # as eval
        return State(
            level=f"{self._number} of {self.job.progress.total}",
            won=episode.game.won,
            turn=episode.game.turns,
            calls_left=0 if episode.done else question.wording.settings.max_turns - episode.turns,
            rules=rules if shows_rules else None,
            board=board,
            instructions=self._lesson.text if is_new else None,
            message=" ".join(filter(None, [*notes, *news])),
        )


def _say(key: str) -> str:
    return wording("mcp")["results"][key]
