"""Read a player's commands: Baba is Eval's words, or letters such as `rrdl`."""

import re
from collections.abc import Iterable

from babaisai.errors import UserError
from babaisai.game.board import MOVES

MAX_COMMANDS = 10_000

_NAMES = {
    "up": "u",
    "down": "d",
    "left": "l",
    "right": "r",
    "idle": "w",
    "wait": "w",
    "undo": "undo",
    "restart": "restart",
    "restart_instant": "restart",
    "quit": "quit",
}
_TOKEN = re.compile(r"[^\s,]+")


def parse_commands(commands: str | Iterable[str]) -> list[str]:
    """Each command as u, d, l, r, w, undo, restart or quit. A bad one raises `UserError`."""
    text = commands if isinstance(commands, str) else ",".join(commands)
    parsed: list[str] = []
    for match in _TOKEN.finditer(text):
        token = match[0].lower()
        if token in _NAMES:
            parsed.append(_NAMES[token])
        elif MOVES.issuperset(token):
            parsed += token[: MAX_COMMANDS + 1]
        else:
            raise UserError(
                f"Unknown command {match[0][:40]!r}. Use right, up, left, down, idle, undo, "
                "restart_instant or quit, with commas between them, or letters as in rrdl."
            )
        if len(parsed) > MAX_COMMANDS:
            raise UserError(f"That is over {MAX_COMMANDS:,} commands. Send fewer at a time.")
    if not parsed:
        raise UserError("There are no commands. Send some, such as right,right,down or rrd.")
    return parsed
