"""Declare a setting once: a field that gives its flag, its help and its limits."""

import contextlib
import re
from collections.abc import Container, Iterator
from dataclasses import Field, dataclass, field, fields
from typing import Annotated, Any

from babaisai.errors import UserError

_FLAG = re.compile(r"(?<![\w-])--([a-z][a-z-]*)")


@dataclass(frozen=True)
class Origin:
    """Where some settings stand in a file. By default they are flags, which stand nowhere."""

    file: str = ""
    line: int = 0  # of them all
    keys: tuple[tuple[str, str, int], ...] = ()  # each one's name, value and line

    @contextlib.contextmanager
    def named(self) -> Iterator[None]:
        """Begin an error with the line of the setting that it speaks of, by flag or by value."""
        try:
            yield
        except UserError as error:
            if not self.file:
                raise
            text = _FLAG.sub(lambda flag: f"`{flag[1].replace('-', '_')}`", str(error))
            lines = [line for name, _, line in self.keys if re.search(rf"`{name}`|{name} is", text)]
            lines += [line for _, value, line in self.keys if _mentions(text, value)]
            if not (line := next(iter(lines), self.line)):
                raise
            raise UserError(f"{self.file}, line {line}: {text}") from None


def _mentions(text: str, value: str) -> bool:
    """Errors quote a name, but not a path or a model."""
    return (value if "/" in value or "." in value else repr(value)) in text


def setting(
    default: Any, metavar: str | None, help: str, takes: Any = None, name: str = "", **limits: Any
) -> Any:
    """The flag has the field's type and name, unless given. The limits are pydantic's."""
    flag = {"metavar": metavar, "help": help, "takes": takes, "name": name, "limits": limits}
    return field(default=default, metadata=flag)


def settings_of(kind: Any) -> dict[str, Field[Any]]:
    """The settings of a dataclass, by their names as keyword arguments."""
    return {each.metadata["name"] or each.name: each for each in fields(kind) if each.metadata}


def validate(settings: Any, unused: Container[str] = ()) -> None:
    """Hold each setting to its limits. A number of another type, such as NumPy's, is converted."""
    import pydantic  # which `--help` can do without

    for name, declared in settings_of(settings).items():
        value, limits = getattr(settings, declared.name), declared.metadata["limits"]
        if not limits or value is declared.default or name in unused:
            continue
        limited: Any = Annotated[declared.type, pydantic.Field(**limits)]
        try:
            valid = pydantic.TypeAdapter(limited).validate_python(value)
        except pydantic.ValidationError as error:
            need = error.errors()[-1]["msg"].replace("Input should", "must").partition(",")[0]
            raise UserError(f"--{name.replace('_', '-')} {need}, not {value!r}.") from None
        object.__setattr__(settings, declared.name, valid)  # the dataclass may be frozen
