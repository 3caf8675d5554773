"""A setting is one field of a pydantic model, which gives its flag, its help and its limits."""

import os
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic.fields import FieldInfo

from babaisai.errors import UserError, flag


class SettingsModel(BaseModel):
    """A bad value raises a UserError that names its flag."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            faults = error.errors()
        else:
            return
        name = str(faults[0]["loc"][0])
        fault = [each for each in faults if each["loc"][0] == name][-1]  # for its widest type
        if cause := fault.get("ctx", {}).get("error"):
            raise UserError(str(cause), name)
        need = fault["msg"].replace("Input should", "must").replace("String should", "must")
        shown = f", not {fault['input']!r}" if type(self).model_fields[name].repr else ""
        raise UserError(f"{flag(name)} {need.partition(',')[0]}{shown}.", name)

    @field_validator("*")
    @classmethod
    def _expand_home(cls, value: Any) -> Any:
        # Path's own method raises on an unknown user.
        return Path(os.path.expanduser(value)) if isinstance(value, Path) else value  # noqa: PTH111


def setting(default: Any, metavar: str | None, help: str, **options: Any) -> Any:
    """The options are those of pydantic's Field. A value that may be secret has `repr=False`."""
    return Field(default, title=metavar, description=help, **options)


def flag_type(field: FieldInfo) -> type:
    """What a command line or a file gives a setting as. Its model converts text to all else."""
    allowed = get_args(field.annotation) or [field.annotation]
    return next((kind for kind in (str, bool, float, int) if kind in allowed), str)
