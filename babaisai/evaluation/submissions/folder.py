"""Find submissions and read their files, which come from strangers."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from babaisai.errors import UserError
from babaisai.evaluation.submissions.format import (
    FORMAT,
    MAX_BYTES,
    MAX_LINES,
    REPLIES,
    SUMMARY,
    Line,
    Part,
    Summary,
)
from babaisai.files import read_text

Parsed = TypeVar("Parsed", bound=Part)

_MAX_DEPTH = 5  # of the folders above a submission
_UNREAD = (".git", ".DS_Store", "Thumbs.db", "desktop.ini")  # which programs leave in folders


def submission_folders(top: Path, depth: int = 0) -> Iterator[Path]:
    """Whatever is no folder of submissions is given too, so that reading it says what is wrong."""
    entries = _entries(top)
    inner = [entry for entry in entries if not entry.is_file(follow_symlinks=False)]
    if depth == _MAX_DEPTH or not inner or any(entry.name in MAX_BYTES for entry in entries):
        yield top
        return
    for entry in inner:
        if not entry.is_dir(follow_symlinks=False):
            raise UserError(f"{entry.path!r} is a link or a special file. Remove it.")
        yield from submission_folders(Path(entry.path), depth + 1)


def read_summary(folder: Path) -> Summary:
    _check_files(folder)
    text = read_text(folder / SUMMARY, MAX_BYTES[SUMMARY])
    if (found := _fields(text, SUMMARY).get("format")) != FORMAT:
        raise UserError(
            f"{SUMMARY}: format is {found!r:.20}, and this release of babaisai reads format "
            f"{FORMAT}. Upgrade babaisai, or submit the run again."
        )
    return _parsed(Summary, text, SUMMARY)


def read_lines(folder: Path) -> list[Line]:
    text = read_text(folder / REPLIES, MAX_BYTES[REPLIES]).rstrip()
    if text.count("\n") >= MAX_LINES:
        raise UserError(f"{REPLIES} is over the limit of {MAX_LINES:,} lines.")
    lines = []
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            where = f"{REPLIES}, line {number}"
            _fields(line, where)
            lines.append(_parsed(Line, line, where))
    return lines


def write_files(folder: Path, summary: Summary, lines: list[Line]) -> None:
    """In ASCII, which no editor or code page can change."""
    fields = (line.model_dump(mode="json", exclude_none=True) for line in lines)
    texts = {
        SUMMARY: [json.dumps(summary.model_dump(mode="json", exclude_unset=True), indent=1)],
        REPLIES: [json.dumps(each, separators=(",", ":")) for each in fields],
    }
    folder.mkdir()
    for name, text in texts.items():
        (folder / name).write_bytes("\n".join([*text, ""]).encode())


def is_replaceable(folder: Path) -> bool:
    """Whether it is new, empty, or holds just a submission, of whatever version."""
    if not folder.exists() or (folder.is_dir() and not _entries(folder)):
        return True
    try:
        _check_files(folder)
        return {"format", "asked"} <= _fields(read_text(folder / SUMMARY), SUMMARY).keys()
    except UserError:
        return False


def fault_in(error: ValidationError) -> str:
    """The first field that is wrong, and why."""
    fault = error.errors()[0]
    known = {"extra_forbidden": "unknown field", "unexpected_keyword_argument": "unknown field"}
    cause = known.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    return f"{'.'.join(map(str, fault['loc'])):.200}: {cause}.".removeprefix(": ")


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give the folder that `submit --out` named.")
    with os.scandir(folder) as entries:
        return sorted((it for it in entries if it.name not in _UNREAD), key=lambda it: it.name)


def _check_files(folder: Path) -> None:
    entries = {entry.name: entry for entry in _entries(folder)}
    if "run.json" in entries:
        raise UserError("It is a run. Make a submission of it with `babaisai submit`.")
    for name in sorted(MAX_BYTES.keys() - entries.keys(), reverse=True):
        raise UserError(f"It holds no submission, as it has no {name}. See `babaisai submit`.")
    for name, entry in entries.items():
        if name not in MAX_BYTES:
            raise UserError(f"A submission holds only {SUMMARY} and {REPLIES}. Remove {name!r}.")
        if not entry.is_file(follow_symlinks=False):
            raise UserError(f"{name} must be a plain file, not a link, a folder or a device.")


def _fields(text: str, where: str) -> dict[str, Any]:
    """Readers differ on doubled keys and on NaN, and pydantic's would accept both."""
    try:
        fields = json.loads(text, object_pairs_hook=_each_once)
    except RecursionError:
        raise UserError(f"{where} is nested too deeply.") from None
    except ValueError as error:
        raise UserError(f"{where} is not valid JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise UserError(f"{where} is not a JSON object.")
    return fields


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"it has the field {name!r:.100} twice")
        fields[name] = value
    return fields


def _parsed(kind: type[Parsed], text: str, where: str) -> Parsed:
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        raise UserError(f"{where}: {fault_in(error)}") from None
