"""A level of the real game. Its `.l` holds slots, which its `.ld` and `values.lua` name."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from babaisai.errors import UserError
from babaisai.files import read_text
from babaisai.game import words
from babaisai.game.board import Board
from babaisai.game.formats.layers import parse_layers
from babaisai.game.formats.text import (
    MAX_NAME,
    UnsupportedWordError,
    check_board,
    is_letter_name,
    is_name,
)
from babaisai.game.memory import Memory
from babaisai.game.pieces import Frame, Piece
from babaisai.game.turn.directions import follow
from babaisai.game.turn.world import World
from babaisai.game.word_rows import vocabulary

Sections = dict[str, dict[str, str]]

_EDGE = (0, 0)
_NOUN, _LETTER = "0", "5"  # the game's types of text
# The game's colour words only paint, whereas ours narrow a rule's subject.
_TINTS = (*words.COLOURS, "black", "brown", "cyan", "lime", "orange", "pink", "rosy", "silver")
_MOODS = ("angry", "happy", "party", "pet")  # only for show, and nouns in our own format
_MAP_PARTS = {"levels": "map icons", "paths": "map paths"}
_ENTRY = re.compile(r"\b(object\d{1,9})\s*=\s*\{")
_FIELD = re.compile(r'\b(name|type|unittype|tile)\s*=\s*(?:"([^"\n]*)"|\{([\d\s,]*)\}|(\d+))')


class Kind(NamedTuple):
    """What a palette slot holds, in the game's terms."""

    name: str = ""
    type: str = _NOUN
    unittype: str = "object"
    tile: str = ""


def find_values(folder: Path) -> Path:
    """An install has `Data/values.lua` and `Data/Worlds/NAME/`; look near the folder as well."""
    folder = folder.resolve()
    for parent in (folder, *folder.parents[:3]):
        for path in (parent / "values.lua", parent / "Data" / "values.lua"):
            if path.is_file():
                return path
    raise UserError(
        f"Cannot find values.lua in {folder} or just above it. It names the game's objects: "
        "copy it there from the game's Data folder."
    )


def read_values(path: Path) -> dict[str, Kind]:
    """The default palette. The file is searched as text, and never run."""
    _, *parts = _ENTRY.split(re.sub(r"--.*", "", read_text(path)))
    palette = {}
    for key, body in zip(parts[::2], parts[1::2], strict=True):
        # The first of each field counts, as the last entry runs on into the rest of the file.
        found = reversed(_FIELD.findall(body))
        palette[key] = Kind(**{field: "".join(value) for field, *value in found})
    if not palette:
        raise UserError(f"{path} lists no objects. Copy it from the game's Data folder again.")
    return palette


def parse_sections(text: str) -> Sections:
    """Read an `.ld`. The game writes repeated keys and stray lines, which configparser refuses."""
    sections: Sections = {}
    section: dict[str, str] = {}
    for line in map(str.strip, text.split("\n")):
        if line.startswith("[") and line.endswith("]"):
            section = sections.setdefault(line[1:-1].lower(), {})
        elif "=" in line:
            key, _, value = line.partition("=")
            section.setdefault(key.strip().lower(), value.strip())
    return sections


def read_board(data: bytes, sections: Sections, defaults: dict[str, Kind], source: str) -> Board:
    width, height, tiles = parse_layers(data, source)
    if (general := sections.get("general")) is None:
        raise UserError(f"{source}d is damaged: it has no [general] section. Copy it again.")
    if general.get("leveltype") == "1":
        raise UserError(f"{source} is a map of levels, not a puzzle.")
    palette = _palette(sections, defaults)
    pieces, blocks = [], set()
    # Icons of other levels and the paths between them are objects that the .l does not list.
    unsupported = {name for key, name in _MAP_PARTS.items() if general.get(key, "").strip("0")}
    for slot, x, y, facing in tiles:
        if slot == _EDGE:
            blocks.add((x, y))
            continue
        if slot not in palette:
            raise UserError(
                f"{source} uses palette slot {slot}, which neither its .ld nor values.lua names. "
                "Use the values.lua of the game that made it."
            )
        piece, lacking = translate(palette[slot], x, y, facing)
        pieces.append(piece)
        if lacking:
            unsupported.add(lacking)
    names = {piece.name for piece in pieces}
    spellable = None
    if any(map(words.is_letter, names)):  # they spell only the words in the level's palette
        known = [translate(kind, 0, 0, "r") for kind in palette.values()]
        spellable = vocabulary(names, frozenset(piece.name for piece, _ in known if piece.word))
        unsupported |= {lacking for piece, lacking in known if lacking and piece.name in spellable}
    slots = {tile.slot for tile in tiles} & palette.keys()
    if "feeling" in names and sum(_is_tint(palette[slot]) for slot in slots) > 1:
        unsupported.add("FEELING among colours")  # we could not tell them apart
    if unsupported:
        listed = sorted(unsupported)
        raise UnsupportedWordError(f"{source} is unsupported: it uses {', '.join(listed)}.", listed)
    memory = Memory(spellable=spellable)
    board = Board(width, height, tuple(pieces), frozenset(blocks), memory=memory)
    check_board(board, source)
    if "follow" in names:  # the game turns followers as it opens a level
        world = World(Frame(width, height, board.blocks, False), pieces, 0, memory)
        follow(world)
        board = replace(board, pieces=world.pieces())
    return board


def translate(kind: Kind, x: int, y: int, facing: str) -> tuple[Piece, str | None]:
    """A piece of the real game in our terms, and what we lack to play with it, if anything."""
    name = kind.name.lower().removeprefix("text_")
    word = name != kind.name.lower()
    is_text = word or kind.unittype == "text"
    if is_text and (kind.type == _LETTER or len(name) == 1 or name in ("ab", "ba")):
        if is_letter_name(f"({name})"):
            return Piece(f"({name})", x, y, True, None, facing), None
        return Piece(_our_name(name, True), x, y, True, None, facing), "special letters"
    if _is_tint(kind):
        name = "tinted"
    return Piece(_our_name(name, word), x, y, word, None, facing), _lacking(kind, name, word)


def _is_tint(kind: Kind) -> bool:
    prefix, _, name = kind.name.lower().partition("_")
    return prefix == "text" and name in _TINTS + _MOODS and kind.type != _NOUN


def _palette(sections: Sections, defaults: dict[str, Kind]) -> dict[tuple[int, int], Kind]:
    kinds = dict(defaults)
    listed = sections.get("currobjlist", {})
    for key, slot in listed.items():
        if key.endswith("object"):
            number = key.removesuffix("object")
            kind = kinds.pop(slot, Kind())  # put last, so that it wins a tile given twice
            name, tile = listed.get(f"{number}name"), listed.get(f"{number}tile")
            kinds[slot] = kind._replace(name=name or kind.name, tile=tile or kind.tile)
    for key, value in sections.get("tiles", {}).items():
        slot, _, field = key.partition("_")
        if slot in kinds and field in ("name", "type", "unittype") and value:
            kinds[slot] = kinds[slot]._replace(**{field: value})
    palette = {}
    for kind in kinds.values():
        if kind.name and (at := re.fullmatch(r"\s*(\d{1,3})\s*,\s*(\d{1,3})\s*", kind.tile)):
            palette[int(at[1]), int(at[2])] = kind
    return palette


def _lacking(kind: Kind, name: str, word: bool) -> str | None:
    """What we would have to implement to play with this kind of piece, if anything."""
    if not word or name in words.KEYWORDS:
        return None
    if name in words.UNSUPPORTED or kind.type != _NOUN or name.startswith("text_"):
        return name[:MAX_NAME].upper()
    return None


def _our_name(name: str, word: bool) -> str:
    """A name that the level format can hold. An object and its word get the same one."""
    if is_name(name) and (word or words.can_name_object(name)):
        return name
    spelled = re.sub("[^a-z0-9_]", lambda match: f"-{ord(match[0]):x}", name)
    return f"o_{spelled}"[:MAX_NAME]
