"""People as a transport: one person, or a study in which each has a link and a run folder."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from starlette.types import ASGIApp

from babaisai.errors import UserError
from babaisai.evaluation.transports.player import Player
from babaisai.evaluation.transports.practice import Practice
from babaisai.evaluation.transports.transport import Job
from babaisai.files import wording
from babaisai.models import Reply
from babaisai.play.servers.local_server import LOOPBACK, LocalServer, is_loopback, usual_port
from babaisai.play.servers.pages import open_in_browser, page_app
from babaisai.play.servers.tokens import BehindTokens, token_for
from babaisai.play.servers.trial_page import Seconds, pose
from babaisai.runs.folder_names import participant_folder
from babaisai.tasks.modes.registry import find_mode
from babaisai.tasks.task import Task


class Person(Player):
    """The page gets the messages that a model would, so a person has no more to go on."""

    free = True

    def __init__(
        self, task: Task, out: Path, number: int | None, host: str | None, port: int | None
    ) -> None:
        super().__init__("human", {"participant": number} if number else {})
        self._mode = find_mode(task.settings.mode)
        self._out, self._host, self._port = out, host or LOOPBACK, port
        self._number, self._practice = number, None
        if number:
            folder = participant_folder(out, number)
            self.order, self._practised = folder.name, folder / ".practised"
            self._practice = None if self._practised.exists() else Practice(task, self._mode)
        self._news = ""  # of the last answer

    @classmethod
    def run_together(cls, jobs: Sequence[Job["Person"]]) -> None:
        people, display = [job.transport for job in jobs], jobs[0].line.display
        for job in jobs:
            job.transport.job = job
            job.transport.request()  # which draws the first levels, before anyone has to wait
        if all(person.is_done for person in people):
            return
        first = people[0]
        tokens = {person: person._token() for person in people}
        app = first._app()
        if tokens[first]:
            app = BehindTokens({token: person._app() for person, token in tokens.items()})
        port = usual_port(first._out, first._host) if first._port is None else first._port
        server = LocalServer(app, port, first._host)
        for person, token in tokens.items():
            who = f"Participant {person._number}:" if person._number else "Answer the trials at"
            display.say(f"{who} {server.url}/{token and f'{token}/'}")
        if first._number:
            display.say("Give each person their own link. Ctrl-C stops; the links stay the same.")
        elif not tokens[first]:
            open_in_browser(server.url)
        with server.in_background():
            while not (all(p.is_done for p in people) or any(p.is_broken for p in people)):
                time.sleep(0.2)
            time.sleep(1)  # for a page that asks again after its last answer

    def _token(self) -> str:
        is_needed = self._number or not is_loopback(self._host)
        return token_for(self.order or self.name, self._out) if is_needed else ""

    def _app(self) -> ASGIApp:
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
                self.answer(reply)
                result = request.episode and request.episode.result
                self._news = wording("human")["endings"][result.ending] if result else ""
            self.known = request.messages[0]
            return self._state()

    def _state(self, showing: str | None = None) -> dict[str, Any]:
        request = self._practice.request() if self._practice else self.request()
        state = {
            "id": request and request.id,
            "answered": self.job.line.done,
            "total": self.job.line.total,
            "finished": request is None,
            "practice": self._practice is not None,
            "stepwise": self._mode.interactive,
            "news": self._news,
        }
        if request is None or request.id == showing:
            return state
        kind = "notes" if request.is_study else self._mode.answer
        return state | pose(request.messages, kind, self.known)
