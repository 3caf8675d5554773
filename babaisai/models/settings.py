"""What a user can set for a model: how it samples, and how often it is asked."""

import json
import math
import os
import random
import re
from collections.abc import Iterable, Iterator
from typing import Any

from pydantic import Field, field_validator

from babaisai.errors import UserError
from babaisai.settings import SettingsModel, setting

# These would replace the prompt, or change the form of the reply.
_RESERVED = ("model", "messages", "contents", "system", "systemInstruction", "stream", "n")
_LIMIT_FIELD = re.compile(r"max_?(\w+_|output)?tokens", re.IGNORECASE)
_LONGEST_PAUSE = 60  # seconds
_JITTER = random.Random()


def refuse_reserved(extra_body: dict[str, Any] | None, reserved: Iterable[str]) -> None:
    for name in (extra_body or {}).keys() & reserved:
        raise UserError(f"--extra-body cannot set {name!r}, which the run decides. Remove it.")


class Settings(SettingsModel):
    """These affect a reply. One that is not given is not sent."""

    # A whole number stays one, as a run's ids are hashes of its settings.
    temperature: int | float | None = setting(
        None, "X", "The sampling temperature. Default: the provider's.", ge=0, allow_inf_nan=False
    )
    top_p: int | float | None = setting(
        None, "X", "The share for nucleus sampling. Default: the provider's.", ge=0, le=1
    )
    max_tokens: int | None = setting(None, "N", "The longest reply, reasoning included.", ge=1)
    reasoning_effort: str | None = setting(None, "LEVEL", "How hard to think, such as low or high.")
    thinking_budget: int | None = setting(None, "N", "The most tokens for reasoning.", ge=0)
    image_detail: str | None = setting(None, "LEVEL", "How finely to look, such as low or high.")
    extra_body: dict[str, Any] | None = setting(
        None, "JSON", "Further fields of each request.", serialization_alias="extra", repr=False
    )

    @field_validator("extra_body", mode="before")
    @classmethod
    def _read_extra_body(cls, value: Any) -> Any:
        try:
            fields = json.loads(value) if isinstance(value, str) else value
            json.dumps(fields, allow_nan=False)
        except (TypeError, ValueError, RecursionError) as error:
            advice = 'Write it as {"top_k": 20}.'
            raise UserError(f"--extra-body is not JSON: {error}. {advice}") from None
        if not isinstance(fields, dict | None):
            raise UserError('--extra-body must be a JSON object, such as {"top_k": 20}.')
        refuse_reserved(fields, _RESERVED)
        return fields

    def given(self) -> dict[str, Any]:
        """As a run records them."""
        values = self.model_dump(include={*Settings.model_fields}, by_alias=True)
        return {name: value for name, value in values.items() if value not in (None, {})}

    @property
    def longest_reply(self) -> int | None:
        """In tokens, if the user has set a limit. --extra-body can set that field too, and wins."""
        extra = self.extra_body or {}
        config = extra.get("generationConfig") or extra.get("generation_config")
        own = extra | config if isinstance(config, dict) else extra
        is_set = self.max_tokens or any(_limits(own.items()))
        return max(self.max_tokens or 0, *_limits(leaves(extra)), 0) if is_set else None


def _limits(fields: Iterable[tuple[str, Any]]) -> list[int]:
    numbers = ((name, value) for name, value in fields if isinstance(value, int | float))
    return [int(value) for name, value in numbers if _LIMIT_FIELD.fullmatch(str(name))]


def leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each plain value in some JSON, with the name of the field that holds it."""
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from leaves(inner, field)
    elif isinstance(value, list):
        for inner in value:
            yield from leaves(inner, name)
    else:
        yield name, value


def _backoff() -> float:
    try:
        seconds = float(os.environ.get("BABAISAI_BACKOFF", 1))
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise UserError("BABAISAI_BACKOFF must be a number of seconds, 0 or more.")
    return seconds


class Policy(SettingsModel):
    """These do not affect a reply."""

    retries: int = setting(6, "N", "How often a failed request is tried again.", ge=0)
    timeout: float | None = setting(
        3_600,  # as OpenAI's Chat API says nothing while a model thinks
        "SECONDS",
        "Give a reply up once the server has been silent for this long.",
        gt=0,
        allow_inf_nan=False,
    )
    rpm: float | None = setting(
        None, "N", "Send at most this many requests a minute.", gt=0, allow_inf_nan=False
    )
    backoff: float = Field(default_factory=_backoff)  # the first wait, which then doubles

    def pause(self, failures: int) -> float:
        """The seconds to wait after so many failures in a row."""
        longest = min(self.backoff * 2 ** min(failures - 1, 30), _LONGEST_PAUSE)
        return longest * _JITTER.uniform(0.5, 1)
