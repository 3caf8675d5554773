"""Read an experiment file: flags of `eval` as TOML keys, and a [[models]] table for each model."""

import math
from itertools import product
from pathlib import Path
from typing import Any, NoReturn

from pydantic import TypeAdapter, ValidationError

from babaisai.errors import UserError, unknown
from babaisai.evaluation.settings import MODEL_SETTINGS, SETTINGS, ModelSettings
from babaisai.files import PathLike, line_of, parse_toml, read_text
from babaisai.settings import Origin
from babaisai.tasks.suites import is_shipped

MOST_RUNS = 100
_KEYS = SETTINGS.keys() - {"experiment"}
_INPUTS = ("suite", "prompt", "levels_from")  # which may name a file beside this one
# What a value may be, where TOML has a better way to write it than a flag has.
_KINDS: dict[str, Any] = {
    "model": str,
    "suite": str | list[str],
    "price": list[float] | str,
    "extra_body": dict,
    "salt": str | int,
}
_NEEDS = {
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a number",
    "string_type": "text in quotes",
    "list_type": "a list of numbers, such as [2.5, 10]",
    "dict_type": "a table, such as { top_k = 20 }",
}

Table = dict[str, Any]


class ExperimentFile:
    def __init__(self, path: PathLike, flags: Table) -> None:
        """The `flags` take the place of the file's own values, in every table."""
        self._path, self._flags = Path(path).expanduser(), flags
        self._text = read_text(self._path)
        top = parse_toml(self._text, self._path)
        self._tables = top.pop("models", [{}])
        if not (isinstance(self._tables, list) and {*map(type, self._tables)} == {dict}):
            self._refuse(["models"], "Begin each model with the line [[models]].")
        self._top = {key: self._checked(key, value) for key, value in top.items()}
        self.shared = {key: value for key, value in self._top.items() if key not in MODEL_SETTINGS}
        for key in self.shared.keys() & _INPUTS:
            self.shared[key] = self._beside(self.shared[key])
        self.origin = Origin(str(self._path), 0, self._keys(self.shared))

    def models(self) -> tuple[ModelSettings, ...]:
        """One for each run: a table gives one for each way to choose from its lists."""
        models: list[ModelSettings] = []
        for number, table in enumerate(self._tables):
            at = ("models", number) if "model" not in self._top or table else ("model",)
            own = {key: self._checked(key, value, *at) for key, value in table.items()}
            given = self._top | own | self._flags
            if "model" not in given:
                self._refuse(at, 'A model is missing. Add [[models]], then model = "openai/NAME".')
            lists = {k: _values(k, v) for k, v in given.items() if k in MODEL_SETTINGS}
            if len(models) + math.prod(map(len, lists.values())) > MOST_RUNS:
                self._refuse(at, f"That makes over {MOST_RUNS} runs. Split the file.")
            inherited = {key: self._top[key] for key in lists if key in self._top.keys() - own}
            keys = self._keys(own, *at) + self._keys(inherited)
            origin = Origin(str(self._path), line_of(self._text, *at), keys)
            with origin.named():
                for values in product(*lists.values()):
                    models.append(ModelSettings.of(dict(zip(lists, values, strict=True)), origin))
        return tuple(models)

    def _checked(self, key: str, value: Any, *table: str | int) -> Any:
        """The value as its flag would give it."""
        at = (*table, key)
        if key not in _KEYS:
            self._refuse(at, str(unknown("key", key, [*sorted(_KEYS), "models"])))
        if key in MODEL_SETTINGS:
            values = [self._typed(at, key, each) for each in _values(key, value)]
            if not values:
                self._refuse(at, f"{key} is an empty list. Give it a value, or remove it.")
            return values if len(values) > 1 else values[0]
        if table:
            self._refuse(at, f"{key} holds for every model. Move it above the first [[models]].")
        if isinstance(value, list) and key != "suite":
            self._refuse(
                at, f"{key} takes one value. Run the file again with the flag for another."
            )
        return self._typed(at, key, value)

    def _typed(self, at: tuple[str | int, ...], key: str, value: Any) -> Any:
        kind: Any = _KINDS.get(key) or SETTINGS[key].metadata["takes"] or SETTINGS[key].type
        try:
            return TypeAdapter(str if kind is Path else kind).validate_python(value, strict=True)
        except ValidationError as error:
            need = _NEEDS.get(error.errors()[0]["type"], "a smaller number")
            self._refuse(at, f"{key} must be {need}.")

    def _beside(self, name: str | list[str]) -> Any:
        if isinstance(name, list):
            return list(map(self._beside, name))
        near = self._path.parent / name
        is_path = not is_shipped(name) or "levels_from" in self.shared
        return str(near) if is_path and near.exists() and near != Path(name) else name

    def _keys(self, values: Table, *table: str | int) -> tuple[tuple[str, str, int], ...]:
        return tuple(
            (key, str(each), line_of(self._text, *table, key))
            for key, value in values.items()
            if key not in self._flags
            for each in (value if isinstance(value, list) else [value])
        )

    def _refuse(self, at: Any, cause: str) -> NoReturn:
        raise UserError(f"{self._path}, line {line_of(self._text, *at)}: {cause}") from None


def _values(key: str, value: Any) -> list[Any]:
    return value if isinstance(value, list) and key != "price" else [value]
