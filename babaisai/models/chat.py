"""Our messages as a chat, which is what APIs, chat templates and trainers take."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from babaisai.models.messages import Message, Picture, ToolCall

Block = dict[str, Any]
Part = tuple[str | Picture, bool]  # and whether a shared prefix ends with it


class Turn(NamedTuple):
    role: str
    parts: list[Part]
    state: Any  # of the reply that it hands back
    call: ToolCall | None


def turns(messages: Sequence[Message], marks: int = 0) -> list[Turn]:
    """With a cache mark on the ends of the last `marks` shared prefixes.

    Chat templates demand that roles alternate, so neighbours of one role are joined. APIs reject
    blank text, which an earlier reply may be, so that is left out.
    """
    messages = list(_pictures_after_results(messages))
    ends = [index for index, message in enumerate(messages) if message.cache][::-1][:marks]
    joined: list[Turn] = []
    for index, message in enumerate(messages):
        kept = [part for part in message.parts if not isinstance(part, str) or part.strip()]
        parts = [(part, index in ends and n == len(kept)) for n, part in enumerate(kept, 1)]
        state = json.loads(message.reply.state or "null") if message.reply else None
        if joined and joined[-1].role == message.role and not (state or message.call):
            joined[-1].parts.extend(parts)
        elif parts or state or message.call:
            joined.append(Turn(message.role, parts, state, message.call))
    return joined


def _pictures_after_results(messages: Sequence[Message]) -> Iterator[Message]:
    """Not every API takes a picture in a tool's result, but all take it in a turn after them."""
    for are_results, group in groupby(messages, lambda message: message.role == "tool"):
        if are_results:
            results = list(group)
            yield from (Message("tool", (each.text,), call=each.call) for each in results)
            yield Message("user", tuple(it for each in results for it in each.pictures))
        else:
            yield from group


def _data_url(picture: Picture) -> Block:
    return {"type": "image_url", "image_url": {"url": picture.url}}


def to_chat(
    messages: Sequence[Message], image: Callable[[Picture], Block] = _data_url
) -> list[dict[str, Any]]:
    """The `role` and `content` of each turn, with neighbours of one role joined.

    A turn with no picture is one string, its parts joined by a line break as vLLM joins them.
    One with pictures is a list of blocks, in which `image` makes the block for a picture.
    """
    chat = []
    for role, marked, _, _ in turns(messages):
        turn = Message(role, tuple(part for part, _ in marked))
        blocks = [
            {"type": "text", "text": p} if isinstance(p, str) else image(p) for p in turn.parts
        ]
        chat.append({"role": role, "content": blocks if turn.pictures else turn.text})
    return chat
