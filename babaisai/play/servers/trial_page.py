"""A request as the trial page takes it: the very messages, and the words that may be clicked."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from babaisai.files import data_url
from babaisai.game.words import COLOURS
from babaisai.models import AnswerForm, Message, Picture

Seconds = Annotated[float | None, Field(ge=0, le=1e9)]  # that the page sends with an answer


def pose(messages: Sequence[Message], known: Message | None) -> dict[str, Any]:
    """The last form says how to answer. The first message is folded away if it is `known`."""
    form = next((message.form for message in reversed(messages) if message.form), AnswerForm())
    return {
        "messages": [
            {"role": message.role, "parts": [_part(part) for part in message.parts]}
            for message in messages
        ],
        "new_instructions": messages[0] != known,
        "kind": form.kind,  # one of those in answers.js
        "nouns": form.nouns,
        "properties": form.properties,
        "colours": COLOURS,
        "unwinnable": ["none"] if form.may_give_up else [],
    }


def _part(part: str | Picture) -> dict[str, str]:
    return {"text": part} if isinstance(part, str) else {"picture": data_url(part.png)}
