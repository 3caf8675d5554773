"""What a person and an agent share: they come for a run's requests, one at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from babaisai.errors import UserError
from babaisai.evaluation.pending import Request
from babaisai.evaluation.transports.transport import Job, Transport
from babaisai.models import Message, Reply

# The cause may name a folder or a seed, so only the terminal is told of it.
_BROKEN = "The server cannot go on, and its terminal says why. Earlier answers are stored."


class Served(Transport):
    """The transport of a player, who has one request in view."""

    is_served = True

    def concurrency(self, job: Job) -> int:
        return 1


class Player:
    """Takes one call at a time. A server that does not queue its calls holds `lock` in each."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.lock = threading.Lock()
        self.is_broken = False  # as by a full disk
        self.known: Message | None = None  # the instructions and examples that were last seen
        self._request: Request | None = None

    @property
    def is_done(self) -> bool:
        return self.job.progress.done == self.job.progress.total

    def request(self) -> Request | None:
        """The same one until it is answered, and None once all are."""
        with self._hiding_failure():
            self._request = self._request or next(self.job.pending.requests(), None)
        return self._request

    def answer(self, reply: Reply) -> None:
        """Store the reply to the request, and play it out in its episode."""
        assert self._request
        with self._hiding_failure():
            self.job.folder.add_reply(self._request.place, reply)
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
            self.job.progress.display.say(f"Error: {error}")
            raise UserError(_BROKEN) from None
