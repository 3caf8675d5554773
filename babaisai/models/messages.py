"""What goes to a model and what comes back."""

import base64
import hashlib
import json
import struct
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

from babaisai.errors import unknown

ROLES = ("system", "user", "assistant", "tool")
STATUSES = ("answered", "truncated", "refused", "error")


@dataclass(frozen=True)
class Picture:
    """A PNG file. One picture goes into many requests, so what derives from it is kept."""

    png: bytes = field(repr=False)

    @cached_property
    def base64(self) -> str:
        return base64.b64encode(self.png).decode("ascii")

    @property
    def url(self) -> str:
        return f"data:image/png;base64,{self.base64}"

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.png).hexdigest()

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in pixels."""
        return struct.unpack_from(">II", self.png, 16)


@dataclass(frozen=True)
class AnswerForm:
    """How a person enters an answer: its kind, and the words to click. No model is sent this."""

    kind: str = "text"
    nouns: tuple[str, ...] = ()
    properties: tuple[str, ...] = ()
    may_give_up: bool = False


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON, as the model wrote it


@dataclass(frozen=True)
class Message:
    """One turn of a conversation. `cache` marks the end of a prefix that requests share."""

    role: str
    parts: tuple[str | Picture, ...]
    cache: bool = False
    form: AnswerForm | None = field(default=None, compare=False, repr=False)
    reply: "Reply | None" = field(default=None, compare=False, repr=False)  # that this hands back
    call: ToolCall | None = None  # that a message of the role `tool` answers
    follows_gap: bool = field(default=False, compare=False)  # earlier turns are left out before it

    def __post_init__(self) -> None:
        if self.role not in ROLES:
            raise unknown("role", self.role, ROLES)

    @property
    def text(self) -> str:
        return "\n".join(part for part in self.parts if isinstance(part, str))

    @property
    def pictures(self) -> tuple[Picture, ...]:
        return tuple(part for part in self.parts if isinstance(part, Picture))


@dataclass(frozen=True)
class Usage:
    """Tokens. `input` includes `cached` and `cache_write`, and `output` includes `reasoning`."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_write: int = 0
    reasoning: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{kind: tokens + getattr(other, kind) for kind, tokens in vars(self).items()})


@dataclass(frozen=True)
class Reply:
    """A model's answer. `usage` is None when unreported, and `error` says why a request failed.

    `reasoning` is what came in a field of its own; `text` may hold more, between marks. `tier` is
    the class of service that was billed. A reply with a `continuation` token is not yet whole.
    `seconds` is how long a person had the question in view, or how long a silence was waited out.
    `state` is JSON: the reasoning and the tool calls, in the form in which the API wants them back.
    """

    text: str
    status: str = "answered"
    finish_reason: str | None = None
    usage: Usage | None = None
    model_version: str | None = None
    error: str | None = None
    reasoning: str | None = None
    tier: str | None = None
    continuation: str | None = field(default=None, repr=False)
    seconds: float | None = None
    state: str | None = field(default=None, repr=False)
    tool_calls: tuple[ToolCall, ...] = ()

    def __post_init__(self) -> None:
        if self.status not in STATUSES:
            raise unknown("reply status", self.status, STATUSES)
        for name, text in vars(self).items():
            if isinstance(text, str) and not text.isascii():
                # JSON can carry half of a surrogate pair, which no file or later request can.
                whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
                object.__setattr__(self, name, whole)
        if not isinstance(self.text, str):
            raise TypeError(f"The text of a Reply must be a str, not {type(self.text).__name__}.")

    def as_message(self) -> Message:
        """For the next request of a conversation."""
        return Message("assistant", (self.text,), reply=self)

    def continued_by(self, rest: "Reply") -> "Reply":
        state = rest.state
        if self.state and state and state.startswith("["):
            state = json.dumps(json.loads(self.state) + json.loads(state))
        return replace(
            rest,
            text=self.text + rest.text,
            reasoning=(self.reasoning or "") + (rest.reasoning or "") or None,
            usage=self.usage + rest.usage
            if self.usage and rest.usage
            else rest.usage or self.usage,
            state=state,
            tool_calls=self.tool_calls + rest.tool_calls,
        )


@dataclass(frozen=True)
class Attempt:
    """What one request on the wire asks for."""

    messages: Sequence[Message]
    tools: Sequence[Tool] = ()
    so_far: Reply | None = None  # the parts of the reply that it continues
    max_tokens: int | None = None  # that --max-cost sets, where the user has set none


class Model(Protocol):
    """Anything with a name that answers messages. `complete` may be sync or async."""

    @property
    def name(self) -> str: ...

    def complete(self, messages: Sequence[Message], /) -> Reply | str | Awaitable[Reply | str]: ...
