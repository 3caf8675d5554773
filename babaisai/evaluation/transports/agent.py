"""An agent's scored run. Each call that acts is stored as a model's reply is.

Which level is open is read from the run folder, so a restart changes nothing. Only `next_level`
opens one, so a call that comes after its level has ended finds none to act on.
"""

import re
from collections import Counter
from typing import Any

from pydantic import BaseModel, Field

from babaisai.errors import UserError
from babaisai.evaluation.rounds import trials_to_come
from babaisai.evaluation.transports.player import Player
from babaisai.evaluation.transports.transport import Job
from babaisai.files import rewrite, wording
from babaisai.models import Message, Picture, Reply
from babaisai.play.explanations import shown_rules
from babaisai.play.walks import find_walk
from babaisai.runs.format import TurnPlace
from babaisai.tasks.modes.interactive import GameEpisode
from babaisai.tasks.modes.mode import Episode

# A loop that expects next_level to give a level up would pay its model for ever, so it gets an
# error. One that also fetches game_rules for each level is told from a burst, and gets it sooner.
_MOST_SHOWINGS, _MOST_ROUNDS = 100, 5
_MOST_ECHOED = 200  # characters of the last call

Level = int | str | None  # that a call is for, as 3 or "3 of 40"


class State(BaseModel):
    """The run after a call. It names no family and no seed."""

    level: str | None = None  # such as "3 of 40"
    open: bool = False
    won: bool | None = None
    turn: int | None = None
    calls_left: int | None = None
    moves_left: int | None = None
    rules: list[str] | None = None
    instructions: str | None = None
    question: str | None = None
    board: str | None = None
    last_call: str | None = None
    message: str
    finished: bool = False  # whether no level is left
    shown: tuple[str | Picture, ...] = Field(default=(), exclude=True)  # before the message


class Agent(Player):
    def __init__(self, job: Job, shows_rules: bool) -> None:
        super().__init__(job)
        self._mode, self._shows_rules = job.task.mode, shows_rules
        self._opened = job.folder.path / ".opened"  # names a level's first request
        self._idle: Counter[str] = Counter()  # free calls on the open level since one that acted

    def next_level(self) -> State:
        if (request := self.request()) is None:
            return State(message=say("none_left"), finished=True, won=False, turn=0, calls_left=0)
        if episode := self._open_episode():
            self._refuse_loop()
            self.known = None  # as the result that had the instructions may be lost
            return self._state(episode, say("resumed"), in_full=True)
        with self._hiding_failure():
            rewrite(self._opened, request.id)
        self._idle.clear()
        return self._state(self._playing(), in_full=True)

    def look(self) -> State:
        episode = self._open_episode() or self._ended_episode() or self._playing()
        return self._state(episode, in_full=True)

    def instructions(self) -> Message:
        self._idle["game_rules"] += 1
        request = self.request()
        return request.messages[0] if request else Message("user", (say("none_left"),))

    def act(self, reply: str, level: Level, note: str = "") -> State:
        episode = self._playing(level)
        self.answer(Reply(reply))
        self._idle.clear()
        return self._state(episode, note)

    def leave(self, level: Level) -> State:
        return self.act(f"leave_level\n{self._mode.giving_up}", level)

    def walk(self, x: int, y: int, level: Level) -> State:
        call, board = f"move_to({x}, {y})", self._playing(level).board
        try:
            moves = find_walk(board, (x - 1, y - 1))
            reason = "" if moves else wording("game_rules")["results"]["there"]
        except UserError as error:  # what cannot be walked to is worth knowing, so it uses a call
            reason = str(error)
        return self.act(f"{call}\n{reason or f'Moves: {moves}'}", level, reason)

    def _open_episode(self) -> Episode | None:
        if not (request := self.request()) or not (episode := self.job.pending.episode(request)):
            return None
        is_opened = self._opened.exists() and self._opened.read_bytes() == request.id.encode()
        return episode if is_opened or episode.turns else None

    def _playing(self, level: Level = None) -> Episode:
        if not (episode := self._open_episode()):
            raise UserError(say("not_open" if self.request() else "none_left"))
        number = self.job.progress.done + 1
        if level and re.findall(r"\d+", str(level))[:1] != [str(number)]:
            raise UserError(say("other_level", number=number))
        return episode

    def _ended_episode(self) -> Episode | None:
        """The one of the last stored call, played again."""
        task, replies = self.job.task, self.job.folder.contents.replies
        if not replies or not isinstance(place := replies[-1].place, TurnPlace):
            return None
        lessons = [task.lesson(it, place.seed) for it in task.suites if it.name == place.suite]
        for question in (question for lesson in lessons for question in lesson.questions):
            if question.record.id == place.question:
                episode = self._mode.start(question)
                while reply := self._reply(episode, episode.turns):
                    episode.advance(reply)
                return episode if episode.done else None
        return None

    def _reply(self, episode: Episode, turn: int) -> Reply | None:
        folder = self.job.folder
        stored = folder.contents.reply(folder.turn_place(episode.question.record, 0, turn))
        return stored.read() if stored else None

    def _refuse_loop(self) -> None:
        self._idle["next_level"] += 1
        showings, readings = self._idle["next_level"], self._idle["game_rules"]
        if showings >= _MOST_SHOWINGS or min(showings, readings) >= _MOST_ROUNDS:
            self._idle.clear()
            raise UserError(say("stalled", number=self.job.progress.done + 1))

    def _state(self, episode: Episode, note: str = "", in_full: bool = False) -> State:
        """`in_full` is for a client that may know nothing of the level."""
        words, progress = episode.question.wording, self.job.progress
        lesson, request = None, self.request()
        if in_full and request and not episode.done and request.messages[0] != self.known:
            lesson = self.known = request.messages[0]
        last = self._reply(episode, episode.turns - 1)
        if isinstance(episode, GameEpisode):
            news, fields = _in_play(episode, lesson, in_full)
        else:
            news, fields = self._in_one_answer(episode, lesson, last)
        board = words.grid(episode.board)
        shows_rules = self._shows_rules or (board and words.has_full_rules)  # as eval does
        at_most = "at most " if trials_to_come(self.job.folder) else ""
        return State(
            level=f"{progress.done + (not episode.done)} of {at_most}{progress.total}",
            open=not episode.done,
            rules=shown_rules(episode.board, words.renaming) if shows_rules else None,
            instructions=lesson.text if lesson else None,
            board=board,
            last_call=" ".join(last.text.split())[:_MOST_ECHOED] if last and in_full else None,
            message=" ".join(filter(None, [note, *news, say("next") if episode.done else ""])),
            **fields,
        )

    def _in_one_answer(
        self, episode: Episode, lesson: Message | None, answer: Reply | None
    ) -> tuple[list[str], dict[str, Any]]:
        """A model's own messages. Whether an answer can be read tells nothing of its board."""
        if answer:
            return [say("stored" if self._mode.can_read(answer.text) else "unread")], {}
        question = episode.question
        return [wording("mcp")["modes"][self._mode.name]["how_to_answer"]], {
            "question": question.message.text,
            "moves_left": question.facts.move_limit if self._mode.takes_moves else None,
            "shown": (*(lesson.parts if lesson else ()), *question.message.parts),
        }


def _in_play(
    episode: GameEpisode, lesson: Message | None, in_full: bool
) -> tuple[list[str], dict[str, Any]]:
    """The board goes first and apart from the text, so that a program can parse it."""
    words, board = episode.question.wording, episode.board
    if episode.result:
        news = [wording("mcp")["endings"][episode.result.ending]]
    else:
        news = [episode.question.notes] if in_full else []
        if episode.news:
            news.append(words.block("turn", board="", **episode.news))
        if episode.moves_left is not None:
            news.append(words.block("limit", moves_left=episode.moves_left))
    pictures = () if words.settings.view == "text" else words.message((0,), [board]).parts
    return news, {
        "won": episode.game.won,
        "turn": episode.game.turns,
        "calls_left": 0 if episode.done else words.settings.max_turns - episode.turns,
        "moves_left": episode.moves_left,
        "shown": tuple(filter(None, [*pictures, words.grid(board), lesson and lesson.text])),
    }


def say(key: str, **values: object) -> str:
    return wording("mcp")["results"][key].format(**values)
