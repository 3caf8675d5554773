"""A file of JSON Lines that only grows, and survives a kill or a full disk."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any

from babaisai.files import reporting_write_errors


class Journal:
    """Appends whole lines. There is no buffer, so a line outlives the process once it is added."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with reporting_write_errors(path):
            self._file = path.open("a+b", buffering=0)
            self._mend()

    def append(self, fields: dict[str, Any]) -> int:
        """Returns where the line starts."""
        text = json.dumps(fields, ensure_ascii=False, separators=(",", ":")) + "\n"
        # Python's splitlines() and some editors would take these for line ends.
        for character in "\x85\u2028\u2029":
            text = text.replace(character, f"\\u{ord(character):04x}")
        data, end = memoryview(text.encode()), self._file.seek(0, os.SEEK_END)
        with reporting_write_errors(self._path):
            try:
                while data:
                    data = data[self._file.write(data) :]
            except OSError:
                self._file.truncate(end)
                raise
        return end

    def sync(self) -> None:
        """Make the lines outlive the machine too."""
        with contextlib.suppress(OSError):
            os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._file:
            self.sync()

    def _mend(self) -> None:
        """Finish a last line that lacks only its line end, and drop one that lacks more."""
        with self._path.open("rb") as file:
            tail = next((line for line in file if not line.endswith(b"\n")), b"")
        if not tail:
            return
        try:
            json.loads(tail)
        except (ValueError, RecursionError):
            self._file.truncate(self._file.seek(0, os.SEEK_END) - len(tail))
        else:
            self._file.write(b"\n")
