"""A transport gets the replies to pending requests, and stores them in each run's folder."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from babaisai.evaluation.pending import Pending
from babaisai.evaluation.progress import Display, RunProgress
from babaisai.evaluation.settings import ModelSettings
from babaisai.models import FatalError, Provider
from babaisai.runs.costs.ledger import BudgetSpentError, Ledger
from babaisai.runs.folder import RunFolder
from babaisai.tasks.task import Task


class Transport(ABC):
    """One way to reach models. All the jobs that have equal transports go into one call."""

    free = False
    is_served = False  # whether others take the requests, and must be told if none is left
    lock_wait = 0.0  # seconds for which a process that is ending may still hold its folder
    how_to_retry = "Run the same command again to retry them."
    # One that is given in place of a model says what its run records of that.
    name: str
    parameters: Mapping[str, Any] = {}

    @abstractmethod
    def run(self, jobs: Sequence["Job"], ledger: Ledger, display: Display) -> None:
        """Until nothing is pending, take `job.pending.requests()` and store each one's reply.

        An attempt that costs money first needs room in the ledger.
        """

    def has_more_to_do(self, job: "Job") -> bool:
        """For a run that lacks no trial."""
        return self.is_served

    def concurrency(self, job: "Job") -> int | None:
        """The most requests in flight. None takes all that there are, in rounds."""
        return None


@dataclass(eq=False)
class Job:
    """One run of a command: a model, what it is asked, and where its replies go."""

    name: str  # which tells it from the other runs of the command
    model: Any  # a Model; None where the transport needs none
    settings: ModelSettings
    task: Task
    folder: RunFolder
    transport: Transport
    progress: RunProgress
    error: FatalError | None = None
    pending: Pending = field(init=False)  # made anew for each transport that takes the job

    @property
    def model_name(self) -> str:
        return self.folder.record.settings["model"]

    @property
    def provider(self) -> Provider | None:
        return self.model if isinstance(self.model, Provider) else None

    @property
    def fatal_error(self) -> FatalError | None:
        """What has stopped the run, unless that was only --max-cost."""
        return None if isinstance(self.error, BudgetSpentError) else self.error

    def stop(self, error: FatalError) -> None:
        """End this run early. The others go on."""
        self.error = error
        if self.fatal_error:
            self.progress.stopped(str(error))
