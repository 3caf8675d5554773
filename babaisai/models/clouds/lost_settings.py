"""pydantic-ai leaves out a setting that it thinks a model refuses. A request's body shows that."""

import re
from typing import Any

from babaisai.models.settings import Settings, leaves

# Each setting's field in all of these APIs, in lower case and with no underscore.
_FIELDS = {
    "temperature": "temperature",
    "top_p": "topp",
    "max_tokens": "max.*tokens",
    "reasoning_effort": ".*effort|thinkinglevel|reasoningconfig",
    "thinking_budget": "thinkingbudget|budgettokens",
    "image_detail": "detail|mediaresolution",
}


def dropped(settings: Settings, body: Any) -> list[str]:
    """The flags whose values are not in the body, or are there as other values."""
    sent = [(_plain(field), _plain(value)) for field, value in leaves(body)]
    if ("type", "disabled") in sent:  # how Claude is told not to think
        sent.append(("budgettokens", 0))
    flags = [
        flag(name, value)
        for name, value in settings.given().items()
        if name in _FIELDS
        and not any(
            re.fullmatch(_FIELDS[name], field) and it == _plain(value) for field, it in sent
        )
    ]
    return flags + [
        f"{field} of --extra-body"
        for field, value in leaves(settings.extra_body or {})
        if (_plain(field), _plain(value)) not in sent
    ]


def flag(name: str, value: object) -> str:
    return "--extra-body" if name == "extra" else f"--{name.replace('_', '-')} {value}"


def _plain(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return value.lower().removeprefix("media_resolution_").replace("_", "")
