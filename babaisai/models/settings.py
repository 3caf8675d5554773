"""What a user can set for a model: how it samples, and how often it is asked."""

import json
import math
import os
from dataclasses import dataclass, field, fields
from typing import Any

from babaisai.errors import UserError
from babaisai.settings import setting, validate

# These would replace the prompt, or change the form of the reply.
_RESERVED = ("model", "messages", "contents", "system", "systemInstruction", "stream", "n")


@dataclass(frozen=True)
class Settings:
    """These affect a reply. One that is not given is not sent."""

    # A whole number stays one, as a run's ids are hashes of its settings.
    temperature: int | float | None = setting(
        None, "X", "Sent only if given.", float, ge=0, allow_inf_nan=False
    )
    top_p: int | float | None = setting(None, "X", "Sent only if given.", float, ge=0, le=1)
    max_tokens: int | None = setting(None, "N", "Longest reply, reasoning included.", ge=1)
    reasoning_effort: str | None = setting(None, "LEVEL", "Such as low or high.")
    thinking_budget: int | None = setting(None, "N", "Tokens for reasoning.", ge=0)
    image_detail: str | None = setting(None, "LEVEL", "Such as low or high.")
    extra: dict[str, Any] | None = setting(
        None, "JSON", "Further fields of each request.", str, name="extra_body"
    )

    def __post_init__(self) -> None:
        validate(self)
        if self.extra is not None:
            _check_extra(self.extra)

    def given(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(Settings)}
        return {name: value for name, value in values.items() if value not in (None, {})}

    def renamed(self, **names: str) -> dict[str, Any]:
        """Those of the named settings that are given, each under a provider's name for it."""
        given = self.given()
        return {theirs: given[ours] for ours, theirs in names.items() if ours in given}


def _default_backoff() -> float:
    try:
        return float(os.environ.get("BABAISAI_BACKOFF", 1))
    except ValueError:
        raise UserError("BABAISAI_BACKOFF must be a number of seconds.") from None


@dataclass(frozen=True)
class Policy:
    """These do not affect a reply."""

    retries: int = setting(6, "N", "Further attempts at a failed request.", ge=0)
    timeout: float | None = setting(
        600,
        "SECONDS",
        "For one attempt. The default grows with a limit of over 21,000 tokens.",
        gt=0,
        allow_inf_nan=False,
    )
    rpm: float | None = setting(
        None, "N", "At most this many requests a minute.", gt=0, allow_inf_nan=False
    )
    backoff: float = field(default_factory=_default_backoff)  # the first wait, which then doubles

    def __post_init__(self) -> None:
        validate(self)
        if not 0 <= self.backoff < math.inf:
            raise UserError(f"BABAISAI_BACKOFF must be 0 or more, not {self.backoff}.")


def _check_extra(extra: object) -> None:
    if not isinstance(extra, dict):
        raise UserError('--extra-body must be a JSON object, such as {"top_k": 20}.')
    try:
        json.dumps(extra, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise UserError(f"--extra-body must hold only JSON values: {error}.") from None
    for name in _RESERVED:
        if name in extra:
            raise UserError(f"--extra-body cannot set {name!r}, which the run decides. Remove it.")
