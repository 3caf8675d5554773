"""Read an experiment file: flags of `eval` as TOML keys, and a [[models]] table for each model."""

import contextlib
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, NoReturn

from babaisai.errors import UserError, unknown
from babaisai.evaluation.settings import MODEL_SETTINGS, SETTINGS, ModelSettings
from babaisai.files import PathLike, expand_home, line_of, parse_toml, read_text
from babaisai.settings import flag_type
from babaisai.tasks.suites import is_shipped

MOST_RUNS = 100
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
        self._top = {key: self._checked(key, value) for key, value in top.items()}
        self.shared = {key: value for key, value in self._top.items() if key not in MODEL_SETTINGS}
        for key in self.shared.keys() & _INPUTS:
            self.shared[key] = self._beside(self.shared[key])
        self.origin = Origin(str(self._path), 0, self._lines(self._top))

    def models(self) -> list[tuple[ModelSettings, Origin]]:
        """One for each run: a table gives one for each way to choose from its lists."""
        models: list[tuple[ModelSettings, Origin]] = []
        for number, table in enumerate(self._tables):
            at = ("models", number) if "model" not in self._top or table else ("model",)
            own = {key: self._checked(key, value, *at) for key, value in table.items()}
            given = self._top | own | {key: _listed(key, it) for key, it in self._flags.items()}
            if "model" not in given:
                self._refuse(at, 'A model is missing. Add [[models]], then model = "openai/NAME".')
            lists = {key: values for key, values in given.items() if key in MODEL_SETTINGS}
            if len(models) + math.prod(map(len, lists.values())) > MOST_RUNS:
                self._refuse(at, f"That makes over {MOST_RUNS} runs. Split the file.")
            lines = self.origin.lines | self._lines(own, *at)
            origin = Origin(str(self._path), lines["model"], lines)
            with origin.named():
                for values in product(*lists.values()):
                    models.append((ModelSettings(**dict(zip(lists, values, strict=True))), origin))
        return models

    def _checked(self, key: str, value: Any, *table: str | int) -> Any:
        """A model's setting becomes a list, with each value as its flag would give it."""
        at = (*table, key)
        if key not in _KEYS:
            self._refuse(at, str(unknown("key", key, [*sorted(_KEYS), "models"])))
        if isinstance(value, bool) and flag_type(SETTINGS[key]) is not bool:
            self._refuse(at, f"{key} is no switch, so it cannot be true or false.")
        if key in MODEL_SETTINGS:
            if value == []:
                self._refuse(at, f"{key} is an empty list. Give it a value, or remove it.")
            values = _listed(key, value)
            is_float = flag_type(SETTINGS[key]) is float
            return [float(str(each)) if is_float and type(each) is int else each for each in values]
        if table:
            self._refuse(at, f"{key} holds for every model. Move it above the first [[models]].")
        if isinstance(value, list) and key != "suite":
            self._refuse(
                at, f"{key} takes one value. Run the file again with the flag for another."
            )
        return value

    def _beside(self, name: Any) -> Any:
        if isinstance(name, list):
            return list(map(self._beside, name))
        near = self._path.parent / str(name)
        is_path = not is_shipped(str(name)) or "levels_from" in self.shared
        return str(near) if is_path and near.exists() and near != Path(str(name)) else name

    def _lines(self, keys: Table, *table: str | int) -> dict[str, int]:
        return {key: line_of(self._text, *table, key) for key in keys if key not in self._flags}

    def _refuse(self, at: Any, cause: str) -> NoReturn:
        raise UserError(f"{self._path}, line {line_of(self._text, *at)}: {cause}") from None


def _listed(key: str, value: Any) -> list[Any]:
    """The values of a model's setting, each of which makes a run. A price is one list."""
    return value if isinstance(value, list) and key != "price" else [value]
