"""Find levels in a text, a file or a folder, whatever their format."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from babaisai.errors import UserError, printable, unknown
from babaisai.files import PathLike, read_bytes, read_text
from babaisai.game.board import Board, tidy_moves
from babaisai.game.formats import keke, world
from babaisai.game.formats.table import is_table, parse_table
from babaisai.game.formats.text import UnsupportedWordError, check_board, parse_text, warn_of_typos

MAX_LEVEL_BYTES = 1_000_000

# Where the worlds lie below a folder of the game: on Windows and Linux, and in the macOS bundle.
_WORLDS = ("Worlds", "Data/Worlds", "Contents/Resources/Data/Worlds", ".")
_WORLD_NOTES = re.compile(r"(credits.*|world_data)\.txt", re.IGNORECASE)

Palettes = Callable[[Path], dict[str, world.Kind]]


@dataclass(frozen=True)
class LevelFile:
    """A level as found on disk. If `board` is None, `problem` says why."""

    name: str
    title: str
    board: Board | None
    problem: str | None = None
    solution: str | None = None
    unsupported: tuple[str, ...] = ()  # the words that it needs and we lack


def parse_board(text: str, source: str = "The level", *, warn: bool = True) -> Board:
    """Read a board in the level format, or as a Baba is Eval table.

    Errors name `source`. With `warn`, a word that looks mistyped draws a warning.
    """
    if len(text) > MAX_LEVEL_BYTES:
        raise UserError(f"{source} is over the limit of {MAX_LEVEL_BYTES:,} characters.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    numbered = enumerate(map(str.strip, text.split("\n")), start=1)
    lines = [(number, line) for number, line in numbered if line]
    parse = parse_table if is_table(lines) else parse_text
    board, line_numbers = parse(lines, source)
    check_board(board, source)
    if warn:
        warn_of_typos(board, source, line_numbers)
    return board


def load_board(path: PathLike) -> Board:
    """Read one level of any format. `set.json#id` and `folder#name` pick one of several."""
    levels = load_levels(path)
    if len(levels) > 1:
        raise UserError(
            f"{path} holds {len(levels)} levels. Pick one, as in {path}#{levels[0].name}."
        )
    if levels[0].board is None:
        raise UserError(levels[0].problem)
    return levels[0].board


def load_levels(path: PathLike) -> list[LevelFile]:
    """Every level in a file or a folder, in natural order, the unusable ones included."""
    place, name = _split_choice(path)
    palettes = cache(_open_world)
    levels = list(_read_folder(place, palettes) if place.is_dir() else _read_file(place, palettes))
    if not levels:
        raise UserError(f"No levels in {place}. Expected .txt, .json, or .l and .ld files.")
    levels = _distinct(levels)
    if name is None:
        return levels
    chosen = [level for level in levels if level.name == name]
    chosen = chosen or [level for level in levels if level.title.lower() == name.lower()]
    if not chosen:
        raise unknown("level", name, [level.name for level in levels])
    return chosen


def _open_world(folder: Path) -> dict[str, world.Kind]:
    """The palette for a folder of the real game's levels."""
    palette = world.read_values(world.find_values(folder))
    with suppress(UserError):  # a world needs no such file
        _check_plain_file(notes := folder / "world_data.txt", folder)
        if world.parse_sections(read_text(notes)).get("general", {}).get("mods") == "1":
            warnings.warn(
                f"{printable(str(folder))} has mods, which are not run, so its levels may not play "
                "as in the game. To play them with their mods, see `babaisai bridge --help`.",
                stacklevel=2,
            )
    return palette


def _split_choice(path: PathLike) -> tuple[Path, str | None]:
    whole = os.path.expanduser(path)  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    if os.path.exists(whole):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        return Path(whole), None
    place, chosen, name = whole.rpartition("#")
    if chosen and os.path.exists(place):  # noqa: PTH110
        return Path(place), name
    raise UserError(f"Cannot read {whole[:300]}: no such file or folder. Check the path.")


def _read_folder(folder: Path, palettes: Palettes) -> Iterator[LevelFile]:
    """A folder's own levels, then those of each world of the real game below it."""
    own = _files(folder, ".txt", ".level", ".json", ".l")
    if _files(folder, ".l"):
        own = [path for path in own if not _WORLD_NOTES.fullmatch(path.name)]
    yield from _read_files(own, folder, palettes)
    for below in _WORLDS:
        for path in sorted((folder / below).glob("*/")):
            if _is_inside(path, folder):
                for level in _read_files(_files(path, ".l"), folder, palettes):
                    yield replace(level, name=f"{path.name}/{level.name}")


def _is_inside(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(folder.resolve())


def _files(folder: Path, *suffixes: str) -> list[Path]:
    paths = (path for path in folder.glob("*") if path.suffix.lower() in suffixes)
    return sorted((p for p in paths if not p.name.startswith(".") and not p.is_dir()), key=_natural)


def _natural(path: Path) -> tuple[str, str]:
    """Sort 2level before 10level."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.name.lower()), path.name


def _read_files(paths: list[Path], folder: Path, palettes: Palettes) -> Iterator[LevelFile]:
    for path in paths:
        if path.suffix.lower() == ".l":
            palettes(path.parent)  # without values.lua no level can load, so say it once
        try:
            for part in (path, _description(path)) if path.suffix.lower() == ".l" else (path,):
                _check_plain_file(part, folder)
            yield from _read_file(path, palettes)
        except UserError as error:
            yield _refused(path.stem, path.stem, error)


def _check_plain_file(path: Path, folder: Path) -> None:
    """A downloaded pack must not make us read elsewhere, or wait on a pipe."""
    if not _is_inside(path, folder):
        raise UserError(f"{path} is a link that leads out of {folder}. Copy the file there.")
    if not path.is_file():
        raise UserError(f"{path} is missing, or is not a plain file. Copy it there.")


def _description(path: Path) -> Path:
    return path.with_suffix(".LD" if path.suffix.isupper() else ".ld")


def _read_file(path: Path, palettes: Palettes) -> Iterator[LevelFile]:
    suffix = path.suffix.lower()
    if suffix == ".json":
        yield from _read_keke_set(path)
    elif suffix in (".l", ".ld"):
        yield _read_game_level(path.with_suffix(path.suffix[:2]), palettes(path.parent))
    else:
        yield _read_text_level(path)


def _read_text_level(path: Path) -> LevelFile:
    try:
        board = parse_board(read_text(path, MAX_LEVEL_BYTES), str(path))
    except UserError as error:
        return _refused(path.stem, path.stem, error)
    notes = dict(board.notes)
    title = _label(notes.get("title") or notes.get("name") or path.stem)
    try:
        solution = tidy_moves(notes.get("solution", "")) or None
    except UserError:
        solution = None  # a note in words, such as a plan
    # The notes are dropped, so that printing the board cannot give its solution away.
    return LevelFile(path.stem, title, replace(board, notes=()), solution=solution)


def _read_keke_set(path: Path) -> Iterator[LevelFile]:
    for number, entry in enumerate(keke.parse_set(read_bytes(path), str(path)), start=1):
        fields = entry if isinstance(entry, dict) else {}
        name = _label(str(fields.get("id", number)))
        title = _label(str(fields.get("name") or name))
        try:
            board = keke.read_board(entry, f"{path}#{name}")
        except UserError as error:
            yield _refused(name, title, error)
        else:
            solution = keke.read_solution(entry, f"{path}#{name}")
            yield LevelFile(name, title, board, solution=solution)


def _read_game_level(path: Path, defaults: dict[str, world.Kind]) -> LevelFile:
    title = path.stem
    try:
        sections = world.parse_sections(read_text(_description(path), MAX_LEVEL_BYTES))
        title = _label(sections.get("general", {}).get("name") or title)
        board = world.read_board(read_bytes(path, MAX_LEVEL_BYTES), sections, defaults, str(path))
    except UserError as error:
        return _refused(path.stem, title, error)
    return LevelFile(path.stem, title, board)


def _refused(name: str, title: str, error: UserError) -> LevelFile:
    unsupported = error.words if isinstance(error, UnsupportedWordError) else ()
    return LevelFile(name, title, None, printable(str(error)), unsupported=unsupported)


def _label(text: str) -> str:
    return printable(" ".join(text.split())[:100])


def _distinct(levels: list[LevelFile]) -> list[LevelFile]:
    """Number the repeats of a name, as when two sets both number their levels from 1."""
    taken = {level.name for level in levels}
    seen: Counter[str] = Counter()
    result = []
    for level in levels:
        seen[level.name] += 1
        name = level.name
        if seen[name] > 1:
            while (name := f"{level.name}-{seen[level.name]}") in taken:
                seen[level.name] += 1
            taken.add(name)
        result.append(replace(level, name=name))
    return result
