"""Requests in, replies out. A transport knows neither what is asked nor where it is stored."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from babaisai.evaluation.progress import Line
from babaisai.models import FatalError, Message, Provider, Reply
from babaisai.runs.costs.ledger import Budget, RequestMeter
from babaisai.tasks.lessons import Facts
from babaisai.tasks.modes.mode import Episode


@dataclass(frozen=True)
class Request:
    id: str  # of its reply, in the run folder
    messages: tuple[Message, ...]
    facts: Facts | None = None  # of the board that it poses
    meter: RequestMeter | None = None  # to be told of each attempt, if the request costs money
    # That it is a turn of, for a server that shows how it ended.
    episode: Episode | None = field(default=None, compare=False)

    @property
    def is_study(self) -> bool:
        return self.facts is None


# Gives the requests that can be asked now, each only once. Take as many as there is room for,
# and call it again after delivering, as a reply may lead to more.
Source = Callable[[], Iterator[Request]]
# Stores the reply to the request with this id. Any thread may call it, but one at a time.
Deliver = Callable[[str, Reply], None]


class Transport:
    """A subclass has `run`; or `run_together`, if its models can be asked side by side."""

    name: str  # the model's
    provider: Provider | None = None
    concurrency: int | None = None  # requests in flight; None takes all that there are, in rounds
    free = False
    is_served = False  # whether someone comes for the requests, and must be told if none is left
    order = ""  # unless empty, what shuffles the trials into an order of this run's own
    has_answered = False  # whether the run holds a reply, which shows that its settings work

    def run(self, pending: Source, deliver: Deliver) -> None:
        """Get replies, in any order, until nothing is pending or on its way."""
        raise NotImplementedError

    @classmethod
    def run_together(cls, jobs: Sequence["Job[Any]"]) -> None:
        for job in jobs:
            try:
                job.transport.run(job.pending, job.deliver)
            except FatalError as error:
                job.stopped(error)

    def identity(self) -> dict[str, Any]:
        """What a run records of the model."""
        if provider := self.provider:
            parameters = provider.settings.given()
            return {"model": self.name, "endpoint": provider.endpoint, "parameters": parameters}
        return {"model": self.name, "endpoint": None, "parameters": {}}


Kind = TypeVar("Kind", bound=Transport)


@dataclass
class Job(Generic[Kind]):
    """What a transport is given of one run."""

    transport: Kind
    pending: Source
    deliver: Deliver
    line: Line
    budget: Budget | None
    stopped: Callable[[FatalError], None]  # to be told why this run ends early; the others go on
