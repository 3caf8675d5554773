"""Find the game's Data folder, and put the mod into it or take it out."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from babaisai.errors import UserError
from babaisai.files import expand_home

# Our files, below the Data folder. The game runs whatever is in Lua/, so the request lies outside.
MOD = "Lua/babaisai_bridge.lua"
REQUEST = "babaisai_bridge.request"
LOCK = "babaisai_bridge.lock"

_SOURCE = Path(__file__).with_name("mod.lua")
_SIGNATURE = b"-- The babaisai bridge."
# On Windows and Linux, in the macOS bundle, beside that bundle, and the folder itself.
_DATA = ("Data", "Contents/Resources/Data", "Baba Is You.app/Contents/Resources/Data", ".")


def find_data(game_folder: Path) -> Path:
    folder = expand_home(game_folder).absolute()
    for below in _DATA:
        if os.path.isdir(folder / below / "Worlds"):  # noqa: PTH112 (raises on a long name)
            return folder / below
    raise UserError(
        f"{folder} is not the game's folder: it has no Data/Worlds. Give the folder in which "
        "Baba Is You is installed, or on macOS its .app."
    )


def install(data: Path) -> Path:
    """Add the mod, or bring it up to date, and return its path."""
    mod = data / MOD
    with writing_in(data):
        _installed(mod)
        mod.parent.mkdir(exist_ok=True)
        mod.write_bytes(_SOURCE.read_bytes())
    return mod


def remove(data: Path) -> bool:
    """Delete the mod and the files through which it is reached. False if it was not there."""
    with writing_in(data):
        was_there = _installed(data / MOD) is not None
        for name in (MOD, REQUEST, LOCK):
            (data / name).unlink(missing_ok=True)
    return was_there


def check_installed(data: Path) -> None:
    installed = _installed(data / MOD)
    if installed != _SOURCE.read_bytes():
        state = "is not installed" if installed is None else "is not this version's"
        raise UserError(
            f"The bridge's mod {state} in {data}. Run `babaisai bridge install` on the game's "
            "folder, then start the game again."
        )


@contextmanager
def writing_in(data: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(
            f"Cannot write in {data}: {error.strerror}. Make that folder and its Lua folder "
            "writable for your user."
        ) from None


def _installed(mod: Path) -> bytes | None:
    """What the mod's file holds, if it is there. Someone else's file is an error."""
    if not os.path.lexists(mod):
        return None
    if mod.is_file() and not mod.is_symlink():
        content = mod.read_bytes()
        if content.startswith(_SIGNATURE):
            return content
    raise UserError(f"{mod} is not the bridge's mod, so it was left alone. Move it away first.")
