"""A request as a person can read it."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from babaisai.models import Message, Picture


def transcript(messages: Sequence[Message], folder: Path | None = None) -> str:
    """Markdown. With a folder, it is also saved there as `prompt.md`, beside its pictures."""
    numbers = count(1)
    files: dict[str, bytes] = {}

    def written(part: str | Picture) -> str:
        if isinstance(part, str):
            return part.strip()
        number = next(numbers)
        files[f"picture-{number:02}.png"] = part.png
        return f"![picture {number}](picture-{number:02}.png)"

    blocks = []
    for message in messages:
        blocks += [f"## {message.role}", *map(written, message.parts)]
    text = "\n\n".join(blocks)
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        for name, data in (files | {"prompt.md": f"{text}\n".encode()}).items():
            (folder / name).write_bytes(data)
    return text
