"""A person as a model: a local page shows the very messages that a model would get."""

import asyncio
import re
import secrets
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, Self

from babaisai.errors import UserError
from babaisai.files import data_url
from babaisai.game.words import COLOURS, CORE_PROPERTIES, KEYWORDS, PROPERTIES
from babaisai.models import Message, Picture, Reply
from babaisai.serve.pages import open_in_browser, page_app
from babaisai.serve.serving import LocalServer
from babaisai.views.sprites import DRAWN_NOUNS

_ASKED_FOR = re.compile(r'"(Plan|Moves|Objects):"')
_EXPLAINED = re.compile(r"^- ([\w-]+): ", re.MULTILINE)
_COMMANDS = ("idle", "undo", "restart", "quit")
_POLL_SECONDS = 10


class HumanModel:
    """Poses one request at a time. The page opens with the first, and `close` ends it.

    It knows nothing but the messages, so a person has no more to go on than a model has.
    """

    name = "human"

    def __init__(self, port: int = 0, open_browser: bool = True) -> None:
        self._port, self._open_browser = port, open_browser
        self._server: LocalServer | None = None
        self._thread: threading.Thread | None = None
        self._changed = threading.Condition()
        self._waiting: dict[str, tuple[Sequence[Message], Future[str]]] = {}
        self._answered = 0
        self._finished = False
        self._farewell = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> str:
        """Serve the page, if that has not begun, and return its address."""
        if self._server is None:
            app = page_app("human", {"/question": self._question, "/answer": self._answer})
            self._server = LocalServer(app, self._port)
            self._finished = False
            self._thread = threading.Thread(target=self._server.run, daemon=True)
            self._thread.start()
            print(f"Answer the trials at {self._server.url}/", file=sys.stderr, flush=True)
            if self._open_browser:
                open_in_browser(self._server.url)
        return self._server.url

    def close(self) -> None:
        if self._server is None or self._thread is None:
            return
        with self._changed:
            self._finished = True
            self._changed.notify_all()
        self._farewell.wait(1)  # a page that is between two calls should hear of the end too
        self._server.stop()
        self._thread.join(5)
        self._server = None

    async def complete(self, messages: Sequence[Message]) -> Reply:
        self.start()
        # An id of its own keeps a stale tab, even of an earlier run, from answering this one.
        key, answer = secrets.token_hex(8), Future[str]()
        with self._changed:
            self._waiting[key] = messages, answer
            self._changed.notify_all()
        try:
            return Reply(await asyncio.wrap_future(answer), finish_reason="stop")
        finally:
            with self._changed:
                self._waiting.pop(key, None)

    def _question(self, showing: str | None = None) -> dict[str, Any]:
        """Wait until there is something else to show than what the page has."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._finished or next(iter(self._waiting), None) != showing,
                _POLL_SECONDS,
            )
            key = None if self._finished else next(iter(self._waiting), None)
            state = {"id": key, "answered": self._answered, "finished": self._finished}
            if self._finished:
                self._farewell.set()
            if key is None or key == showing:
                return state
            messages = self._waiting[key][0]
        return state | pose(messages)

    def _answer(self, id: str, text: str) -> dict[str, Any]:
        with self._changed:
            if id not in self._waiting:
                raise UserError("That question has been answered already. Reload the page.")
            with suppress(InvalidStateError):  # the run was stopped at this very moment
                self._waiting.pop(id)[1].set_result(text)
            self._answered += 1
            self._changed.notify_all()
        return {}


def pose(messages: Sequence[Message]) -> dict[str, Any]:
    last_line = messages[-1].text.strip().rpartition("\n")[2]
    asked_for = _ASKED_FOR.search(last_line)
    return {
        "messages": [
            {"role": message.role, "parts": [_part(part) for part in message.parts]}
            for message in messages
        ],
        # Only a first guess: the page offers every way to answer, whatever the prompt's wording.
        "kind": asked_for[1].lower() if asked_for else "notes",
        **_vocabulary("\n".join(m.text for m in messages if m.role != "assistant")),
    }


def _part(part: str | Picture) -> dict[str, str]:
    return {"text": part} if isinstance(part, str) else {"picture": data_url(part.png)}


def _vocabulary(text: str) -> dict[str, list[str]]:
    """The words to click: those that the prompt explains or uses, and not just this board's."""
    explained = _EXPLAINED.findall(text)
    used = set(re.findall(r"\w+", text.lower()))
    nouns = {name for name in explained if name.islower() and name not in _COMMANDS}
    nouns |= used.intersection(DRAWN_NOUNS)
    shown = [name.lower() for name in explained if name.isupper()]
    properties = [w for w in shown if w in PROPERTIES or w not in KEYWORDS | nouns]
    return {
        "nouns": sorted(nouns or DRAWN_NOUNS),
        "properties": list(dict.fromkeys(properties or CORE_PROPERTIES)),
        "colours": list(COLOURS),
        "unwinnable": ["none"] if "Plan: none" in text else [],
    }
