"""Read the files that users write, as people really save them, and find those that we ship."""

import base64
import contextlib
import io
import os
import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from babaisai.errors import UserError

if TYPE_CHECKING:
    from pydantic import BaseModel

Schema = TypeVar("Schema", bound="BaseModel")
PathLike = str | os.PathLike[str]

MAX_FILE_BYTES = 10_000_000
_ENCODINGS = ["utf-8", "windows-1252", "utf-16le", "utf-16be"]  # the last two need their mark


def shipped(*parts: str) -> Path:
    """A path below `prompts/`, `envs/` or `results/`, in a wheel or in a checkout."""
    package = Path(__file__).parent
    root = package / "_data" if (package / "_data").is_dir() else package.parent
    return root.joinpath(*parts)


def read_shipped_toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text("utf-8"))


def expand_home(path: PathLike) -> Path:
    """Path's own method raises on an unknown user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_bytes(path: PathLike, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with Path(path).open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > limit:
        raise UserError(f"{path} is over the limit of {limit:,} bytes. Is it the right file?")
    return data


def data_url(content: bytes, kind: str = "image/png") -> str:
    """A file as a page can hold it."""
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def read_text(path: PathLike, limit: int = MAX_FILE_BYTES) -> str:
    """A file that a person has saved, with plain line ends."""
    from bs4 import UnicodeDammit

    found = UnicodeDammit(read_bytes(path, limit), user_encodings=_ENCODINGS[:2])
    text = found.unicode_markup or ""
    if found.original_encoding not in _ENCODINGS or "\0" in text:
        raise UserError(f"{path} is not a text file. Save it as UTF-8 text.")
    return re.sub("\r\n?", "\n", text).removesuffix("\x1a")


def saved_variables() -> dict[str, str | None]:
    """Those in the file `.env` of the current folder."""
    from dotenv import dotenv_values

    if not Path(".env").is_file():  # it is also a common name for a virtual environment
        return {}
    return dotenv_values(stream=io.StringIO(read_text(".env")))


def standing_salt() -> str:
    return os.environ.get("BABAISAI_SALT") or saved_variables().get("BABAISAI_SALT") or ""


def parse_toml(text: str, source: PathLike) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{source} is not valid TOML: {error}.") from None


@cache
def wording(name: str) -> dict[str, Any]:
    """The texts of `prompts/NAME.toml`. They are shared, so never change them."""
    return read_shipped_toml(shipped("prompts", f"{name}.toml"))


def read_toml(path: PathLike, schema: type[Schema]) -> Schema:
    """Read and validate a TOML file. An error names the file, the line and the key."""
    from pydantic import ValidationError

    text = read_text(path)
    try:
        return schema.model_validate(parse_toml(text, path))
    except ValidationError as error:
        # A mistyped key is also a missing one, and the typo is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    keys = [key for key in fault["loc"] if isinstance(key, str)]
    cause = {
        "extra_forbidden": "unknown key. Correct or remove it",
        "missing": "this key is missing. Add it",
    }.get(fault["type"], fault["msg"].removeprefix("Value error, ").rstrip("."))
    where = f"{path}, line {line_of(text, *fault['loc'])}"
    raise UserError(f"{where}: {'.'.join(keys)}: {cause}." if keys else f"{where}: {cause}.")


def line_of(text: str, *keys: str | int) -> int:
    """The line of a TOML text on which a nested key, or a quoted value, most likely stands."""
    position, table = 0, ""
    for key in keys:
        if isinstance(key, int):
            headers = list(re.compile(rf"\[\[[^\n]*{table} *\]\]").finditer(text, position))
            position = headers[key].start() if key < len(headers) else position
            continue
        table = re.escape(key)
        found = re.compile(rf"^[^#\n]*?(?<![\w-]){table}(?![\w-])", re.M).search(text, position)
        position = found.start() if found else position
    return text.count("\n", 0, position) + 1


def rewrite(path: Path, text: str) -> None:
    """Replace a file, so that a reader finds either the old text or the new."""
    draft = path.with_suffix(".tmp")
    with reporting_write_errors(path):
        try:
            with draft.open("wb") as file:
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextlib.contextmanager
def reporting_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror}. What is stored so far is safe. "
            "Make room on the disk, then run the same command again to go on."
        ) from None
