"""What the batch APIs share: lines that fit a batch, and the reading of its results."""

import contextlib
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, ClassVar

from babaisai.models.failures import RequestError, from_response
from babaisai.models.messages import Attempt, Reply
from babaisai.models.providers.provider import Provider
from babaisai.models.providers.wire import MALFORMED, Json

Outcome = Reply | RequestError

_TOO_LARGE = re.compile(r"HTTP 413|token_limit_exceeded|enqueued", re.IGNORECASE)


@dataclass(frozen=True)
class Status:
    done: int = 0  # requests, while it runs
    rows: dict[str, Outcome] | None = None  # by id, once it has ended
    error: RequestError | None = None  # of the requests that have no row
    is_cancelled: bool = False

    @property
    def has_ended(self) -> bool:
        return self.rows is not None

    @property
    def is_too_large(self) -> bool:
        """An account may have a lower limit than the API, on the tokens in its queue."""
        return bool(self.error and _TOO_LARGE.search(self.error.cause))


class BatchApi(ABC):
    """Each call makes one attempt, and raises what the SDK raises."""

    most_requests: ClassVar[int]
    most_bytes: ClassVar[int]
    has_labels: ClassVar[bool] = True

    def __init__(self, provider: Provider) -> None:
        self.provider = provider

    @abstractmethod
    def line(self, request_id: str, body: Json) -> Json:
        """A request, as a batch holds it."""

    @abstractmethod
    def read(self, line: Json) -> tuple[str, Outcome]:
        """The id and the outcome in a line of results."""

    @abstractmethod
    async def upload(self, lines: list[bytes]) -> Any:
        """What `create` needs. This buys nothing."""

    @abstractmethod
    async def create(self, uploaded: Any, label: str) -> str:
        """Buy a batch, and return its id."""

    @abstractmethod
    async def find(self, label: str, size: int, created: float) -> list[str]:
        """The id of the batch with this label; or without labels, of each that may be it."""

    @abstractmethod
    async def status(self, batch_id: str) -> Status: ...

    def first_batch(self, requests: Iterable[tuple[str, Attempt]]) -> list[bytes]:
        """The lines of as many requests as one batch can take."""
        lines: list[bytes] = []
        size = 0
        for request_id, attempt in islice(requests, self.most_requests):
            line = encoded(self.line(request_id, self.provider.request_body(attempt)))
            size += len(line)
            if lines and size > self.most_bytes:
                break
            lines.append(line)
        return lines

    def rows_in(self, *files: bytes) -> dict[str, Outcome]:
        """A damaged line costs only its own request, and no failure hides a reply."""
        if any(file.lstrip().startswith(b"<") for file in files):
            raise RequestError("a web page came in the place of the results")
        rows: dict[str, Outcome] = {}
        for line in b"\n".join(files).splitlines():
            with contextlib.suppress(*MALFORMED):
                request_id, outcome = self.read(json.loads(line))
                if not isinstance(rows.get(request_id), Reply):
                    rows[request_id] = outcome
        return rows

    def reply_in(self, body: Json) -> Outcome:
        try:
            return self.provider.reply_in(body)
        except RequestError as error:
            return error


def encoded(line: Json) -> bytes:
    return json.dumps(line).encode() + b"\n"


def row_error(status: int, body: object) -> RequestError:
    """Providers bill no row that fails."""
    error = from_response(status, json.dumps(body), {})
    error.billed = False
    return error


def not_run(why: str) -> RequestError:
    return RequestError(f"the batch {why}", billed=False)
