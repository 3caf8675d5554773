"""What a person and an agent share: they come for a run's requests, one at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from babaisai.errors import UserError
from babaisai.evaluation.transports.transport import Job, Request, Transport
from babaisai.models import Message, Reply

# The cause may name a folder or a seed, so only the terminal is told of it.
_BROKEN = "The server cannot go on, and its terminal says why. Earlier answers are stored."


class Player(Transport):
    """A subclass sets `job` before it serves, and holds `lock` during each call."""

    concurrency = 1
    is_served = True
    job: Job[Any]

    def __init__(self, name: str, parameters: dict[str, Any]) -> None:
        self.name, self._parameters = name, parameters
        self.lock = threading.Lock()
        self.is_broken = False  # as by a full disk
        self.known: Message | None = None  # the instructions and examples that were last seen
        self._request: Request | None = None

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"parameters": self._parameters}

    @property
    def is_done(self) -> bool:
        return self.job.line.done == self.job.line.total

    def request(self) -> Request | None:
        """The same one until it is answered, and None once all are."""
        with self._hiding_failure():
            self._request = self._request or next(self.job.pending(), None)
        return self._request

    def answer(self, reply: Reply) -> None:
        """Store the reply to the request, and play it out in its episode."""
        assert self._request
        with self._hiding_failure():
            self.job.deliver(self._request.id, reply)
        self._request = None
        self.request()

    @contextmanager
    def _hiding_failure(self) -> Iterator[None]:
        if self.is_broken:
            raise UserError(_BROKEN)
        try:
            yield
        except UserError as error:
            self.is_broken = True
            self.job.line.display.say(f"Error: {error}")
            raise UserError(_BROKEN) from None
