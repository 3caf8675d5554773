"""Declare a setting once: a field that gives its flag, its help and its limits."""

from collections.abc import Container
from dataclasses import Field, dataclass, field, fields
from typing import Annotated, Any

from babaisai.errors import UserError


@dataclass(frozen=True)
class Flag:
    metavar: str | None
    help: str
    takes: Any  # the type on the command line, if it is not the field's
    name: str | None  # if it is not the field's
    limits: dict[str, Any]  # as pydantic's Field takes them


def setting(
    default: Any,
    metavar: str | None,
    help: str,
    takes: Any = None,
    name: str | None = None,
    **limits: Any,
) -> Any:
    return field(default=default, metadata={"flag": Flag(metavar, help, takes, name, limits)})


def settings_of(kind: Any) -> dict[str, Field[Any]]:
    """The settings of a dataclass, by their names as keyword arguments."""
    declared = (each for each in fields(kind) if "flag" in each.metadata)
    return {each.metadata["flag"].name or each.name: each for each in declared}


def validate(settings: Any, unused: Container[str] = ()) -> None:
    """Hold each setting to its limits. A number of another type, such as NumPy's, is converted."""
    import pydantic  # which `--help` can do without

    for name, declared in settings_of(settings).items():
        value, limits = getattr(settings, declared.name), declared.metadata["flag"].limits
        if not limits or value is declared.default or name in unused:
            continue
        limited: Any = Annotated[declared.type, pydantic.Field(**limits)]
        try:
            valid = pydantic.TypeAdapter(limited).validate_python(value)
        except pydantic.ValidationError as error:
            need = error.errors()[-1]["msg"].replace("Input should", "must").partition(",")[0]
            raise UserError(f"--{name.replace('_', '-')} {need}, not {value!r}.") from None
        object.__setattr__(settings, declared.name, valid)  # the dataclass may be frozen
