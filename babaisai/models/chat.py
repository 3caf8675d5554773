"""Our messages as a chat, which is what chat templates, trainers and most servers take."""

from collections.abc import Callable, Sequence
from typing import Any

from babaisai.models.messages import Message, Picture
from babaisai.models.providers.provider import turns

Block = dict[str, Any]


def _data_url(picture: Picture) -> Block:
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{picture.base64}"}}


def to_chat(
    messages: Sequence[Message], image: Callable[[Picture], Block] = _data_url
) -> list[dict[str, Any]]:
    """The `role` and `content` of each turn, with neighbours of one role joined.

    A turn with no picture is one string, its parts joined by a line break as vLLM joins them.
    One with pictures is a list of blocks, in which `image` makes the block for a picture.
    """
    chat = []
    for role, marked in turns(messages):
        turn = Message(role, tuple(part for part, _ in marked))
        blocks = [
            {"type": "text", "text": p} if isinstance(p, str) else image(p) for p in turn.parts
        ]
        chat.append({"role": role, "content": blocks if turn.pictures else turn.text})
    return chat
