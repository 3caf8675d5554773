"""Requests in, replies out. A transport knows neither what is asked nor where it is stored."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from babaisai.models import Message, Reply
from babaisai.models.metering import Meter
from babaisai.tasks.lessons import Facts


@dataclass(frozen=True)
class Request:
    id: str  # of its reply, in the run folder
    messages: tuple[Message, ...]
    facts: Facts | None = None  # of the board that it poses
    meter: Meter | None = None  # to be told of each attempt, if the request costs money

    @property
    def is_study(self) -> bool:
        return self.facts is None


# Gives the requests that can be asked now, each only once. Take as many as there is room for,
# and call it again after delivering, as a reply may lead to more.
Source = Callable[[], Iterator[Request]]
# Stores the reply to the request with this id. Any thread may call it, but one at a time.
Deliver = Callable[[str, Reply], None]


class Transport(ABC):
    name: str  # the model's
    concurrency: int | None = None  # requests in flight; None takes all that there are, in rounds
    free = False
    has_answered = False  # whether the run holds a reply, which shows that its settings work

    @abstractmethod
    def run(self, pending: Source, deliver: Deliver) -> None:
        """Get replies, in any order, until nothing is pending or on its way."""

    def identity(self) -> dict[str, Any]:
        """What a run records of the model."""
        return {"model": self.name, "endpoint": None, "parameters": {}}
