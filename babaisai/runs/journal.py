"""Files that survive a kill or a full disk: JSON Lines that only grow, and atomic rewrites."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from babaisai.errors import UserError


class Journal:
    """Appends whole lines. There is no buffer, so a line outlives the process once it is added."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with _writing(path):
            self._file = path.open("a+b", buffering=0)
            self._mend()

    def append(self, fields: dict[str, Any]) -> int:
        """Returns where the line starts."""
        text = json.dumps(fields, ensure_ascii=False, separators=(",", ":")) + "\n"
        # Python's splitlines() and some editors would take these for line ends.
        for character in "\x85\u2028\u2029":
            text = text.replace(character, f"\\u{ord(character):04x}")
        data, end = memoryview(text.encode()), self._file.seek(0, os.SEEK_END)
        with _writing(self._path):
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


def rewrite(path: Path, text: str) -> None:
    """Replace a file, so that a reader finds either the old text or the new."""
    draft = path.with_suffix(".tmp")
    with _writing(path):
        try:
            with draft.open("wb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror}. What is stored so far is safe. "
            "Make room on the disk, then run the same command again to go on."
        ) from None
