"""The reward for a trainer: what the evaluation's own Mode makes of each completion."""

from collections.abc import Sequence
from typing import Any

from babaisai.errors import UserError
from babaisai.integrations.trl.completions import cut_by_trainer, reply_in
from babaisai.integrations.trl.rows import level_in
from babaisai.tasks.modes.registry import DEFAULT_MODE, find_mode

_COLUMNS = ("text", "plan", "moves", "move_limit", "renaming", "mode", "prompts", "truncated")


def reward(completions: Sequence[Any], **columns: Any) -> list[float]:
    """1 for a shortest valid plan or for moves that win, 0.5 for a longer plan, and otherwise 0.

    A completion is a string or a list of chat messages. `columns` are those of
    `babaisai generate --chat`, each a list as long as `completions`. A completion that was cut off
    earns 0: if you know which were, add the column `truncated`.
    """
    columns = {"truncated": cut_by_trainer(columns)} | columns
    given = {name: columns[name] for name in _COLUMNS if columns.get(name) is not None}
    for name, values in {"completions": completions, **given}.items():
        if isinstance(values, str) or len(values) != len(completions):
            raise UserError(f"`{name}` must be a list, with one value for each completion.")
    rewards = []
    for completion, *values in zip(completions, *given.values(), strict=True):
        row = dict(zip(given, values, strict=True))
        mode = find_mode(row.get("mode") or DEFAULT_MODE)
        reply = reply_in(completion, row.get("prompts"), row.get("truncated"), mode)
        rewards.append(mode.reward(level_in(row, mode), reply))
    return rewards
