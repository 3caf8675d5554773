"""The error for bad input, and the means to word it safely."""

import difflib
import re
from collections.abc import Iterable

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class UserError(ValueError):
    """Bad input. The message names the cause and the fix; commands print it with no traceback."""

    def __init__(self, message: object = "", setting: str = "") -> None:
        super().__init__(message)
        self.setting = setting  # that is at fault, so that an experiment file can name its line


def unknown(kind: str, name: str, known: Iterable[str]) -> UserError:
    """The error for a mistyped name, which offers the nearest one."""
    names = list(known)
    nearest = difflib.get_close_matches(name[:200].lower(), names, n=1, cutoff=0.5)
    if nearest:
        hint = f"Did you mean {nearest[0]!r}?"
    else:
        hint = f"Choose from: {', '.join(names[:12])}{', ...' if len(names) > 12 else '.'}"
    return UserError(f"Unknown {kind} {name[:200]!r}. {hint}", kind)


def flag(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"


def printable(text: str) -> str:
    """Spell out control characters, so that text from outside cannot steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))
