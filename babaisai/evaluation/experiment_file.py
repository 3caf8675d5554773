"""Read an experiment file: flags of `eval` as TOML keys, and a [[models]] table for each model."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from babaisai.errors import UserError, unknown
from babaisai.evaluation.settings import CROSSED, OUR_PROMPT, SETTINGS
from babaisai.files import PathLike, expand_home, line_of, parse_toml, read_text
from babaisai.settings import flag_type
from babaisai.tasks.suites import is_shipped

_KEYS = SETTINGS.keys() - {"experiment"}
_INPUTS = ("suite", "prompt", "levels_from")  # which may name a file beside this one
_FLAG = re.compile(r"(?<![\w-])--([a-z][a-z-]*)")

Table = dict[str, Any]


@dataclass(frozen=True)
class Origin:
    """Where some settings stand in a file. By default they are flags, which stand nowhere."""

    file: str = ""
    line: int = 0  # for an error that names no setting
    lines: dict[str, int] = field(default_factory=dict)  # of each one

    @contextlib.contextmanager
    def named(self) -> Iterator[None]:
        """Begin an error with the line of its setting, and spell the flags in it as keys."""
        try:
            yield
        except UserError as error:
            if not (line := self.lines.get(error.setting, self.line)):
                raise
            text = _FLAG.sub(lambda flag: f"`{flag[1].replace('-', '_')}`", str(error))
            raise UserError(f"{self.file}, line {line}: {text}") from None


class ExperimentFile:
    def __init__(self, path: PathLike, flags: Table) -> None:
        """The `flags` take the place of the file's own values, in every table."""
        self._path, self._flags = expand_home(path), flags
        self._text = read_text(self._path)
        top = parse_toml(self._text, self._path)
        self._tables = top.pop("models", [{}])
        if not (isinstance(self._tables, list) and {*map(type, self._tables)} == {dict}):
            self._refuse(["models"], "Begin each model with the line [[models]].")
        self.top = {key: self._checked(key, value) for key, value in top.items()} | flags
        self.origin = Origin(str(self._path), 0, self._lines(top))

    def tables(self) -> Iterator[tuple[Table, Origin]]:
        """Each with the keys at the top as its defaults."""
        for number, table in enumerate(self._tables):
            at = ("models", number) if "model" not in self.top or table else ("model",)
            own = {key: self._checked(key, value, *at) for key, value in table.items()}
            if "model" not in (given := self.top | own | self._flags):
                self._refuse(at, 'A model is missing. Add [[models]], then model = "openai/NAME".')
            lines = self.origin.lines | self._lines(own, *at)
            yield given, Origin(str(self._path), lines["model"], lines)

    def _checked(self, key: str, value: Any, *table: str | int) -> Any:
        """Each value becomes what its flag would give."""
        at = (*table, key)
        if key not in _KEYS:
            self._refuse(at, str(unknown("key", key, [*sorted(_KEYS), "models"])))
        if table and key not in CROSSED:
            self._refuse(at, f"{key} holds for every model. Move it above the first [[models]].")
        kind = flag_type(SETTINGS[key])

        def as_flag(each: Any) -> Any:
            if isinstance(each, bool) and kind is not bool:
                self._refuse(at, f"{key} is no switch, so it cannot be true or false.")
            if key in _INPUTS:
                return self._beside(key, each)
            return float(str(each)) if kind is float and type(each) is int else each

        return list(map(as_flag, value)) if isinstance(value, list) else as_flag(value)

    def _beside(self, key: str, name: Any) -> Any:
        near = self._path.parent / str(name)
        is_ours = is_shipped(str(name)) if key == "suite" else (key, name) == ("prompt", OUR_PROMPT)
        return str(near) if not is_ours and near.exists() and near != Path(str(name)) else name

    def _lines(self, keys: Table, *table: str | int) -> dict[str, int]:
        return {key: line_of(self._text, *table, key) for key in keys if key not in self._flags}

    def _refuse(self, at: Any, cause: str) -> NoReturn:
        raise UserError(f"{self._path}, line {line_of(self._text, *at)}: {cause}") from None
