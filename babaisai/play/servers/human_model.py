"""The page on which a person answers trials, and a person as a `Model` for a user's own harness."""

import asyncio
import secrets
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import ExitStack, suppress
from typing import Annotated, Any, Self

from pydantic import Field

from babaisai.errors import UserError
from babaisai.files import data_url, wording
from babaisai.game.words import COLOURS
from babaisai.models import AnswerForm, Message, Picture, Reply
from babaisai.play.servers.local_server import LocalServer
from babaisai.play.servers.pages import open_in_browser, page_app
from babaisai.views import tile_size_of

Seconds = Annotated[float | None, Field(ge=0, le=1e9)]  # that the page sends with an answer


class HumanModel:
    """Poses one request at a time. The page opens with the first, and `close` ends it."""

    name = "human"

    def __init__(self, port: int = 0, open_browser: bool = True) -> None:
        self._port, self._open_browser = port, open_browser
        self._url: str | None = None
        self._serving = ExitStack()
        self._lock = threading.RLock()
        self._waiting: dict[str, tuple[Sequence[Message], Future[Reply]]] = {}
        self._known: Message | None = None
        self._answered = 0
        self._finished = False
        self._farewell = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error:  # the page must not take an interruption for the end
            self._serving.close()
        self.close()

    def start(self) -> str:
        """Serve the page, if that has not begun, and return its address."""
        if self._url is None:
            app = page_app("human", {"/question": self._question, "/answer": self._answer})
            server = LocalServer(app, self._port)
            self._url, self._finished = server.url, False
            self._serving.enter_context(server.in_background())
            print(f"Answer the trials at {server.url}/", file=sys.stderr, flush=True)
            if self._open_browser:
                open_in_browser(server.url)
        return self._url

    def close(self) -> None:
        if self._url is not None:
            self._url, self._finished = None, True
            self._farewell.wait(1)  # for the page to hear of the end
            self._serving.close()

    async def complete(self, messages: Sequence[Message]) -> Reply:
        self.start()
        # An id of its own keeps a stale tab, even of an earlier run, from answering this one.
        key, answer = secrets.token_hex(8), Future[Reply]()
        with self._lock:
            self._waiting[key] = messages, answer
        try:
            return await asyncio.wrap_future(answer)
        finally:
            with self._lock:
                self._waiting.pop(key, None)

    def _question(self, showing: str | None = None) -> dict[str, Any]:
        with self._lock:
            key = None if self._finished else next(iter(self._waiting), None)
            state = {"id": key, "answered": self._answered, "finished": self._finished}
            if self._finished:
                self._farewell.set()
            if key is None or key == showing:
                return state
            messages = self._waiting[key][0]
        return state | pose(messages, self._known)

    def _answer(self, id: str, text: str, seconds: Seconds = None) -> dict[str, Any]:
        with self._lock:
            if id not in self._waiting:
                raise UserError(wording("human")["stale"])
            messages, answer = self._waiting.pop(id)
            with suppress(InvalidStateError):  # the run was stopped at this very moment
                answer.set_result(Reply(text, finish_reason="stop", seconds=seconds))
            self._known = messages[0]
            self._answered += 1
            return self._question()


def pose(messages: Sequence[Message], known: Message | None) -> dict[str, Any]:
    """The last form says how to answer. The first message is folded away if it is `known`."""
    form = next((message.form for message in reversed(messages) if message.form), AnswerForm())
    boards = [picture for message in messages if message.form for picture in message.pictures]
    return {
        "messages": [
            {"role": message.role, "parts": [_part(part) for part in message.parts]}
            for message in messages
        ],
        "new_instructions": messages[0] != known,
        "notice": wording("human")["alone"],
        "kind": form.kind,  # one of those in answers.js
        "nouns": form.nouns,
        "properties": form.properties,
        "colours": COLOURS,
        "unwinnable": ["none"] if form.may_give_up else [],
        "tile_size": tile_size_of(boards[-1].png) if boards else None,
    }


def _part(part: str | Picture) -> dict[str, str]:
    return {"text": part} if isinstance(part, str) else {"picture": data_url(part.png)}
