"""A user's own model: an object or a bare function, sync or async."""

import inspect
import math
from collections.abc import Awaitable, Callable, Sequence
from traceback import TracebackException
from types import SimpleNamespace
from typing import Any

import anyio

from babaisai.errors import UserError
from babaisai.models.failures import FatalError, RequestError, from_response
from babaisai.models.messages import Message, Model, Reply

Function = Callable[[Sequence[Message]], Reply | str | Awaitable[Reply | str]]


def as_model(model: Model | Function) -> Model:
    if isinstance(model, type):
        raise UserError(f"{model.__name__} is a class. Pass an instance: {model.__name__}().")
    complete = getattr(model, "complete", model)
    if not callable(complete):
        raise UserError(
            "A model is a name such as 'openai/NAME', a function of the messages, or an object "
            f"with `name` and `complete(messages)`, not {type(model).__name__}."
        )
    name = getattr(model, "name", None)
    if isinstance(name, str) and name and complete is not model:
        return model  # type: ignore[return-value]
    name = name or getattr(model, "__name__", type(model).__name__)
    return SimpleNamespace(name=str(name).strip("<>"), complete=complete)


async def attempt(model: Model, messages: Sequence[Message]) -> Reply:
    """Call the model once, and say what its exception means for the retry policy."""
    complete: Any = model.complete
    try:
        if inspect.iscoroutinefunction(complete):
            result = complete(messages)
        else:
            # The usual limit would cap the concurrency. Ctrl-C does not wait for the thread.
            unlimited = anyio.CapacityLimiter(math.inf)
            result = await anyio.to_thread.run_sync(
                complete, messages, abandon_on_cancel=True, limiter=unlimited
            )
        if inspect.isawaitable(result):
            result = await result
    except UserError:
        raise
    except Exception as error:
        raise _failure(error) from None
    if isinstance(result, str):
        return Reply(result)
    if not isinstance(result, Reply):
        kind = type(result).__name__
        raise FatalError(f"{model.name} returned {kind}. Return the reply's text, or a Reply.")
    return result


def _failure(error: Exception) -> RequestError:
    status = getattr(error, "status_code", None)  # as the exceptions of most SDKs have
    if isinstance(status, int):
        headers = getattr(getattr(error, "response", None), "headers", None)
        return from_response(status, str(error), headers or {})
    cause = f"{type(error).__name__}: {error}"
    if isinstance(error, ConnectionError | TimeoutError):
        return RequestError(cause, billed=not isinstance(error, ConnectionRefusedError))
    trace = TracebackException.from_exception(error)
    ours = (__file__, *anyio.__path__)
    trace.stack[:] = [frame for frame in trace.stack if not frame.filename.startswith(ours)]
    return RequestError(cause, "request", traceback="".join(trace.format()))
