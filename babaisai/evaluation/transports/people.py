"""People as a transport: one person, or a study in which each has a link and a run folder."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from starlette.types import ASGIApp

from babaisai.errors import UserError
from babaisai.evaluation.pending import Request
from babaisai.evaluation.progress import Display
from babaisai.evaluation.transports.player import Player, Served
from babaisai.evaluation.transports.transport import Job
from babaisai.files import wording
from babaisai.models import Reply
from babaisai.play.servers.human_model import Seconds, pose
from babaisai.play.servers.local_server import LOOPBACK, LocalServer, is_loopback, usual_port
from babaisai.play.servers.pages import open_in_browser, page_app
from babaisai.play.servers.tokens import BehindTokens, token_for
from babaisai.runs.costs.ledger import Ledger
from babaisai.runs.format import Place
from babaisai.tasks.modes.interactive import GameEpisode
from babaisai.tasks.task import Task


@dataclass(frozen=True)
class People(Served):
    out: Path
    host: str | None
    port: int | None

    free = True

    def run(self, jobs: Sequence[Job], ledger: Ledger, display: Display) -> None:
        people, host = [Person(job) for job in jobs], self.host or LOOPBACK
        for person in people:
            person.request()  # which draws the first levels, before anyone has to wait
        if all(person.is_done for person in people):
            return
        is_study = jobs[0].folder.participant is not None
        app, tokens = people[0].app(), {}
        if is_study or not is_loopback(host):
            tokens = {person: token_for(person.token_name, self.out) for person in people}
            app = BehindTokens({token: person.app() for person, token in tokens.items()})
        server = LocalServer(
            app, usual_port(self.out, host) if self.port is None else self.port, host
        )
        for person in people:
            who = f"Participant {person.number}:" if is_study else "Answer the trials at"
            display.say(f"{who} {server.url}/" + (f"{tokens[person]}/" if tokens else ""))
        if is_study:
            display.say("Give each person their own link. Ctrl-C stops; the links stay the same.")
        elif not tokens:
            open_in_browser(server.url)
        with server.in_background():
            while not (all(p.is_done for p in people) or any(p.is_broken for p in people)):
                time.sleep(0.2)
            time.sleep(1)  # for a page that asks again after its last answer


class Person(Player):
    """The page gets the messages that a model would, so a person has no more to go on."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.number = job.folder.participant
        self.token_name = job.folder.path.name if self.number else "human"
        self._practised = job.folder.path / ".practised"
        is_new = not (self._practised.exists() or job.folder.has_answered)
        self._practice = Practice(job.task) if is_new else None
        self._news = ""  # of the last answer

    def app(self) -> ASGIApp:
        return page_app("human", {"/question": self._question, "/answer": self._answer})

    def _question(self, showing: str | None = None) -> dict[str, Any]:
        with self.lock:
            return self._state(showing)

    def _answer(self, id: str, text: str, seconds: Seconds = None) -> dict[str, Any]:
        reply = Reply(text, finish_reason="stop", seconds=seconds)
        with self.lock:
            practice = self._practice
            request = practice.request() if practice else self.request()
            if request is None or request.id != id:
                raise UserError(wording("human")["stale"])
            if practice:
                self._news = practice.answer(reply)
                if practice.done:
                    self._practice = None
                    self._practised.touch()
            else:
                episode = self.job.pending.episode(request)
                self.answer(reply)
                result = episode and episode.result
                self._news = wording("human")["endings"][result.ending] if result else ""
            self.known = request.messages[0]
            return self._state()

    def _state(self, showing: str | None = None) -> dict[str, Any]:
        request = self._practice.request() if self._practice else self.request()
        state = {
            "id": request and request.id,
            "answered": self.job.progress.done,
            "total": self.job.progress.total,
            "finished": request is None,
            "practice": self._practice is not None,
            "stepwise": self.job.task.mode.interactive,
            "news": self._news,
        }
        if request is None or request.id == showing:
            return state
        return state | pose(request.messages, self.known) | {"moves_left": self._limit(request)}

    def _limit(self, request: Request) -> int | None:
        """The most moves of the next answer that would be played."""
        episode = self._practice.episode if self._practice else self.job.pending.episode(request)
        if isinstance(episode, GameEpisode):
            return episode.moves_left
        return episode.question.facts.move_limit if episode else None


class Practice:
    """The board that a person tries first. Its answers get feedback, and are not stored.

    It is `done` after a right answer, or after two tries.
    """

    def __init__(self, task: Task) -> None:
        self._mode, self._lesson = task.mode, task.practice()
        self._headline = task.mode.headline or task.suites[0].headline
        self.episode = task.mode.start(self._lesson.questions[0])
        self._tries = 0
        self.done = False

    def request(self) -> Request:
        episode = self.episode
        place = Place(id=f"practice-{self._tries}-{episode.turns}", suite="practice", seed=0)
        return Request(place, (self._lesson.message, *episode.messages()), episode.question.facts)

    def answer(self, reply: Reply) -> str:
        """What the person is told."""
        episode, texts = self.episode, wording("human")["practice"]
        episode.advance(reply)
        if not episode.done:
            return ""
        level = episode.question.record.test
        score = self._mode.score(level, reply, self._headline, episode.result)
        self._tries += 1
        self.done = bool(score.correct) or self._tries == 2
        if self.done:
            return texts["right" if score.correct else "wrong"]
        self.episode = self._mode.start(episode.question)
        # A score's reason for these speaks of a model and its flags.
        ending = episode.result.ending if episode.result else score.outcome
        reason = wording("human")["endings"].get(ending, score.reason)
        return texts["again"].format(reason=reason, answer=self._mode.example_answer(level))
