"""A request as the trial page takes it: the very messages, and the words that may be clicked."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from babaisai.files import data_url
from babaisai.game.words import COLOURS, CORE_PROPERTIES, KEYWORDS, PROPERTIES
from babaisai.models import Message, Picture
from babaisai.views.sprites import DRAWN_NOUNS

Seconds = Annotated[float | None, Field(ge=0, le=1e9)]  # that the page sends with an answer

_EXPLAINED = re.compile(r"^- ([\w-]+): ", re.MULTILINE)
_COMMANDS = ("idle", "undo", "restart", "quit")


def pose(messages: Sequence[Message], kind: str, known: Message | None) -> dict[str, Any]:
    """`kind` is one of those in answers.js. The first message is folded away if it is `known`."""
    return {
        "messages": [
            {"role": message.role, "parts": [_part(part) for part in message.parts]}
            for message in messages
        ],
        "kind": kind,
        "new_instructions": messages[0] != known,
        **_vocabulary("\n".join(m.text for m in messages if m.role != "assistant")),
    }


def _part(part: str | Picture) -> dict[str, str]:
    return {"text": part} if isinstance(part, str) else {"picture": data_url(part.png)}


def _vocabulary(text: str) -> dict[str, list[str]]:
    """The words to click: those that the prompt explains or uses, and not just this board's."""
    explained = _EXPLAINED.findall(text)
    used = set(re.findall(r"\w+", text.lower()))
    nouns = {name for name in explained if name.islower() and name not in _COMMANDS}
    nouns |= used.intersection(DRAWN_NOUNS)
    shown = [name.lower() for name in explained if name.isupper()]
    properties = [w for w in shown if w in PROPERTIES or w not in KEYWORDS | nouns]
    return {
        "nouns": sorted(nouns or DRAWN_NOUNS),
        "properties": list(dict.fromkeys(properties or CORE_PROPERTIES)),
        "colours": list(COLOURS),
        "unwinnable": ["none"] if "Plan: none" in text else [],
    }
