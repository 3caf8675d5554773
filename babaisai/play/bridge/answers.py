"""Find the mod's answer in a world's INI file, and read the level that it describes."""

import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from babaisai.errors import UserError, printable
from babaisai.game import Board, Piece, Rule, words
from babaisai.game.formats.world import Kind, parse_sections, translate
from babaisai.game.limits import TooComplexError

_VERSION = "1"  # as in mod.lua
_FACINGS = "ruld"
_NOUN, _PROPERTY = "0", "2"  # the game's types of text
_MAP = "1"  # its type of level
_MAX_TEXT = 200


@dataclass(frozen=True)
class Position:
    """The open level, as the game has it."""

    title: str
    board: Board
    turn: int
    won: bool
    lacking: tuple[str, ...]  # what our engine would need in order to play it


@dataclass(frozen=True)
class Answer:
    status: str  # done, again, ignored or refused
    touched: bool  # someone else has acted since the answer before
    position: Position | None  # None on a map, in a menu, and after a refusal


class _UnreadBoard(Board):
    """A board with more readings than our grammar will try. It can still be shown."""

    @property
    def rules(self) -> tuple[Rule, ...]:
        return ()

    def having(self, word: str) -> tuple[Piece, ...]:
        return ()


def find_answer(data: Path, number: str) -> Answer | None:
    """The answer to a request, once it is whole. The game stores it with the world that is open."""
    for path in data.glob("Worlds/*/world_data.txt"):
        try:
            text = path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError:  # the game is just replacing it
            continue
        items = parse_sections(text).get("babaisai", {}) if number in text else {}
        if seal := re.fullmatch(rf"{number}_(\d{{1,5}})_(\d+)_(\d+)", items.get("seal", "")):
            count, high, low = map(int, seal.groups())
            whole = "".join(items.get(f"part{index + 1}", "")[1:] for index in range(count))
            if zlib.adler32(whole.encode()) == (high << 16) + low:
                return _read_answer(whole)
    return None


def _read_answer(text: str) -> Answer:
    if text.partition("_")[0] != _VERSION:
        raise UserError("The game is running another version of the mod. Start the game again.")
    _, status, touched, *details = text.split("_")
    if status == "failed":
        raise UserError(f"The game's Lua failed: {_line(details[0])}. Start the level again.")
    position = None if status == "refused" else _read_position(*details)
    return Answer(status, touched == "1", position)


def _read_position(*details: str) -> Position | None:
    won, turn, room_width, room_height, title, level_type, *groups = details
    width, height = int(room_width) - 2, int(room_height) - 2  # without the border
    kinds = sorted([group.split(".") for group in groups if group], key=lambda kind: int(kind[2]))
    names = {_text(kind[0]) for kind in kinds}
    is_map = _text(level_type) == _MAP if level_type else "cursor" in names
    if is_map or min(width, height) < 1 or (not kinds and turn == "0"):
        return None

    pieces, lacking = [], set()
    for name, text_type, _, *numbers in kinds:
        kind = Kind(name=_text(name), type=text_type or _likely_type(_text(name), names))
        places = list(map(int, numbers))
        for x, y, facing in zip(places[::3], places[1::3], places[2::3], strict=True):
            if 0 < x <= width and 0 < y <= height:
                piece, lack = translate(kind, x - 1, y - 1, _FACINGS[facing % 4])
                pieces.append(piece)
                lacking |= {printable(" ".join(lack.split()))} if lack else set()
    board = Board(width, height, tuple(pieces))
    try:
        _ = board.rules
    except TooComplexError:
        board = _UnreadBoard(width, height, board.pieces)
        lacking.add("so many stacked words")
    name = _line(title) or "untitled"
    return Position(name, board, int(turn), won == "1", tuple(sorted(lacking)))


def _likely_type(name: str, names: set[str]) -> str:
    """Where the game does not say, a word counts as a noun only if we know of its object."""
    noun = name.removeprefix("text_")
    return _NOUN if noun in names or noun in words.COMMON_NOUNS else _PROPERTY


def _text(digits: str) -> str:
    return bytes.fromhex(digits).decode(errors="replace")


def _line(digits: str) -> str:
    return printable(" ".join(_text(digits).split())[:_MAX_TEXT])
