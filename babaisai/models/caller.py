"""The one retry policy: bounded, jittered, timed and rate-capped, for every model."""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn, Self

from babaisai.models import own_model
from babaisai.models.failures import ADVICE, FatalError, RequestError
from babaisai.models.keys import redact, without_keys
from babaisai.models.messages import Attempt, Message, Model, Reply, Tool
from babaisai.models.providers.provider import Provider
from babaisai.models.settings import Policy

LONGEST_RETRY_AFTER = 900
DEAD_AFTER = 10  # requests that spend all their retries while no other is answered
FIRST_CONNECTIONS = 3  # attempts at an address that has never answered
MOST_PARTS = 128  # of a reply that is continued; Gemini's longest has 32 hops
_QUIET = 2  # seconds; a connection that is lost after so long a silence was likely cut for it
_CUT_TWICE = (
    ", twice while the model was silent. A gateway may cut quiet connections: raise its timeout, "
    "or use an API that streams while the model thinks, such as openai-responses/"
)


class Meter:
    """Is told of each attempt at one request, so that all can be paid for. This one allows all."""

    so_far: Reply | None = None  # the parts of the reply that have come
    max_tokens: int | None = None  # that the next attempt must send
    characters = parts = quiet_cuts = 0  # so far

    def start(self) -> bool:
        """Whether an attempt may go now. If not, ask again when another has ended.

        Raises FatalError if it never may.
        """
        return True

    def heard(self, characters: int) -> None:
        self.characters += characters

    def answered(self, part: Reply) -> Reply:
        """The attempt gave a reply, or a part of one. Returns all that has come."""
        self.so_far = self.so_far.continued_by(part) if self.so_far else part
        self.parts += 1
        return self.so_far

    def failed(self, reply: Reply, billed: bool) -> None:
        """The attempt gave this error, with whatever came. It may have been `billed` even so."""

    def drop_parts(self) -> None:
        """They cannot be continued."""
        self.so_far, self.parts = None, 0


@dataclass(frozen=True)
class Retry:
    """News for the progress display: a request failed, and goes again after `delay` seconds."""

    attempt: int
    retries: int
    delay: float
    cause: str

    def __str__(self) -> str:
        return f"retry {self.attempt}/{self.retries} in {self.delay:.1f} s: {self.cause[:100]}"


@dataclass
class Gate:
    """Runs of one model share one, so that together they keep to its rate and its concurrency."""

    # Set when an attempt starts or ends. All gates of one budget share it.
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    in_flight: int = 0
    last_start: float = -math.inf


class Caller:
    """Asks one model, from any number of tasks. Use it as an async context manager."""

    def __init__(
        self,
        model: Model | Provider | own_model.Function,
        policy: Policy | None = None,
        on_retry: Callable[[Retry], object] | None = None,
        on_crash: Callable[[str], object] | None = None,
        has_answered: bool = False,
        gate: Gate | None = None,
        concurrency: float = math.inf,
    ) -> None:
        """`on_crash` gets the traceback of each exception in a user's own model.

        If the model `has_answered` under these settings, a request that it rejects fails alone.
        """
        self.model: Any = model if isinstance(model, Provider) else own_model.as_model(model)
        self.policy = policy or Policy()
        self._provider = model if isinstance(model, Provider) else None
        self._on_retry, self._on_crash = on_retry, on_crash
        self._turnstile = asyncio.Lock()
        self._gate, self._concurrency = gate or Gate(), concurrency
        self._reached, self._has_answered = False, has_answered
        self._answers = self._lost = 0
        self._fatal = ""
        self._stopped = asyncio.Event()

    @property
    def _secrets(self) -> tuple[str, ...]:
        return self._provider.host.secrets if self._provider else ()

    async def __aenter__(self) -> Self:
        if self._provider:
            self._provider.open(self.policy)
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._provider:
            await self._provider.close()

    async def ask(
        self, messages: Sequence[Message], tools: Sequence[Tool] = (), meter: Meter | None = None
    ) -> Reply:
        """The reply, which has the status `error` if this request failed for good.

        Raises FatalError where no request can succeed, as with a wrong key.
        """
        answers_before, meter, failures = self._answers, meter or Meter(), 0
        while True:
            try:
                reply, failures = await self._attempt(messages, tools, meter), 0
            except RequestError as error:
                failures += 1
                if not error.is_temporary or failures > self.policy.retries:
                    return self._give_up(error, meter, self._answers == answers_before)
                await self._wait_to_retry(error, failures)
                continue
            if not (reply.continuation and self._provider):
                self._answers, self._has_answered, self._lost = self._answers + 1, True, 0
                return reply

    def stop(self) -> None:
        """Make no further attempt. Requests that wait for one end with a FatalError."""
        self._fatal = self._fatal or "The run was stopped."
        self._stopped.set()
        self._gate.changed.set()

    async def _attempt(
        self, messages: Sequence[Message], tools: Sequence[Tool], meter: Meter
    ) -> Reply:
        await self._take_turn(meter)
        began, heard = time.monotonic(), meter.characters
        try:
            if self._provider:
                attempt = Attempt(messages, tools, meter.so_far, meter.max_tokens)
                part = await self._provider.complete(attempt, meter.heard)
            else:  # not timed: it may be a person, and a thread cannot be stopped
                part = await own_model.attempt(self.model, messages)
            if meter.so_far and part.continuation == meter.so_far.continuation:
                raise RequestError("the reply went no further", partial=part)
            if part.continuation and meter.parts + 1 >= MOST_PARTS:
                raise RequestError("the reply was continued without end", "request", partial=part)
        except RequestError as error:
            if self._provider and error.billed and error.is_temporary and heard == meter.characters:
                meter.quiet_cuts += not error.partial or not error.partial.usage
                meter.quiet_cuts *= time.monotonic() > began + _QUIET
                if meter.quiet_cuts > 1:  # each further try would be paid for, and cut too
                    error.cause, error.kind = error.cause + _CUT_TWICE, "quiet"
            meter.failed(error.as_attempt(self._secrets), error.billed)
            raise
        else:
            return meter.answered(part)
        finally:
            self._gate.in_flight -= 1
            self._gate.changed.set()

    async def _take_turn(self, meter: Meter) -> None:
        """Attempts queue here, for the rate cap and then for money. A begun reply goes first."""
        gate, pause = self._gate, 60 / self.policy.rpm if self.policy.rpm else 0
        async with contextlib.nullcontext() if meter.so_far else self._turnstile:
            while not self._fatal:
                if (early := gate.last_start + pause - time.monotonic()) > 0:
                    await self._sleep(early)
                elif gate.in_flight < self._concurrency and meter.start():
                    gate.in_flight += 1
                    gate.last_start = time.monotonic()
                    gate.changed.set()
                    return
                else:
                    gate.changed.clear()
                    await gate.changed.wait()
            raise FatalError(self._fatal)

    async def _wait_to_retry(self, error: RequestError, attempt: int) -> None:
        self._reached |= error.kind != "unreachable" or self._answers > 0
        if not self._reached and attempt >= FIRST_CONNECTIONS:
            self._fail(ADVICE["unreachable"], error)
        if (error.retry_after or 0) > LONGEST_RETRY_AFTER:
            self._fail(f"asks for a wait of {error.retry_after:,.0f} s. Come back then", error)
        delay = (error.retry_after or 0) + self.policy.pause(attempt)
        if self._on_retry and not self._fatal:
            cause = redact(error.cause, self._secrets)
            self._on_retry(Retry(attempt, self.policy.retries, delay, cause))
        await self._sleep(delay)

    async def _sleep(self, seconds: float) -> None:
        """Wait, but no longer than until another request finds that all are hopeless."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), seconds)

    def _give_up(self, error: RequestError, meter: Meter, none_answered_since: bool) -> Reply:
        if meter.so_far and error.ends_parts:
            meter.drop_parts()
            error.kind = "request"
        if error.traceback and self._on_crash:
            self._on_crash(without_keys(error.traceback))
        fails_alone = error.kind in ("setting", "limit") and self._has_answered
        if error.is_temporary or error.kind in ("timeout", "quiet") or fails_alone:
            self._lost += none_answered_since
            if self._lost >= DEAD_AFTER:
                self._fail(f"failed {DEAD_AFTER} requests in a row. Try again later", error)
        elif error.kind in ADVICE:
            self._fail(ADVICE[error.kind], error)
        reply = error.as_reply(self._secrets)
        return replace(reply, seconds=self.policy.timeout) if error.kind == "timeout" else reply

    def _fail(self, advice: str, error: RequestError) -> NoReturn:
        self._fatal = self._fatal or explain(self.model, advice, error)
        self.stop()
        raise FatalError(self._fatal) from None


def explain(model: Model | Provider, advice: str, error: RequestError) -> str:
    """Why a model cannot be asked, and what to do about it."""
    host = model.host if isinstance(model, Provider) else None
    advice = advice.format(
        key=" or ".join(host.key_variables) if host else "it",
        address=host.address if host else "if it has one",
        responses=model.name.replace("/", "-responses/", 1),
    )
    return f"{model.name} {advice}. ({redact(error.cause, host.secrets if host else ())})"
