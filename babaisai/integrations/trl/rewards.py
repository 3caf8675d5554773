"""The reward for a trainer: what the evaluation's own Mode makes of each completion."""

from collections.abc import Mapping, Sequence
from typing import Any

from babaisai.errors import UserError
from babaisai.integrations.trl.rows import level_in
from babaisai.models import Reply
from babaisai.tasks.modes.moves import MovesMode
from babaisai.tasks.modes.registry import DEFAULT_MODE, find_mode

_COLUMNS = ("text", "plan", "moves", "renaming", "mode")


def reward(completions: Sequence[Any], **columns: Any) -> list[float]:
    """1 for a shortest valid plan or for moves that win, 0.5 for a longer plan, and otherwise 0.

    A completion is a string or a list of chat messages. `columns` are those of
    `babaisai generate --chat`, each a list as long as `completions`; others are ignored.
    """
    given = {name: columns[name] for name in _COLUMNS if name in columns}
    for name, values in {"completions": completions, **given}.items():
        if isinstance(values, str) or len(values) != len(completions):
            raise UserError(f"`{name}` must be a list, with one value for each completion.")
    rewards = []
    for completion, *values in zip(completions, *given.values(), strict=True):
        row = dict(zip(given, values, strict=True))
        mode = find_mode(row.get("mode") or DEFAULT_MODE)
        level = level_in(row, needs_moves=mode.name == MovesMode.name)  # which set its limit
        rewards.append(mode.reward(level, Reply(_last_reply(completion))))
    return rewards


def _last_reply(completion: Any) -> str:
    """What the assistant said last. Whatever has another shape says nothing."""
    if isinstance(completion, str):
        return completion
    said = [m for m in _mappings(completion) if m.get("role", "assistant") == "assistant"]
    content = said[-1].get("content") if said else None
    if isinstance(content, str):
        return content
    texts = (block.get("text") for block in _mappings(content) if block.get("type") == "text")
    return "".join(text for text in texts if isinstance(text, str))


def _mappings(items: Any) -> list[Mapping[str, Any]]:
    """An array, as pandas reads a list from Parquet, counts as a list."""
    items = items.tolist() if hasattr(items, "tolist") else items
    listed = items if isinstance(items, list | tuple) else [items]
    return [item for item in listed if isinstance(item, Mapping)]
