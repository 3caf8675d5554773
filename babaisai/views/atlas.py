"""The tile of a cell, drawn from what lies in it and cached.

Minigrid's own tile cache would not do: it cannot tell word tiles apart, and has no stacks.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import ceil
from typing import NamedTuple

import numpy as np
from PIL import Image

from babaisai.views.font import lettering
from babaisai.views.palette import BORDER, DARK_INKS, FULL, PALETTE, WHITE, Pixels, inked
from babaisai.views.sprites import DRAWN_NOUNS, badge, plain_ink, sprite

MAX_ROWS = 4
_QUARTER_TURNS = {"r": 0, "u": 1, "l": 2, "d": 3}


class Look(NamedTuple):
    """All that shows of a piece. `facing` turns Baba's triangle; `marked` adds an arrowhead."""

    name: str
    word: bool
    colour: str | None
    facing: str
    marked: bool

    @property
    def lettered(self) -> bool:
        return self.word or self.name not in DRAWN_NOUNS

    @property
    def ink(self) -> str:
        return self.colour or ("white" if self.word else plain_ink(self.name))


class Slot(NamedTuple):
    """The part of a tile in which one piece is drawn."""

    left: int
    top: int
    width: int
    height: int

    def of(self, pixels: Pixels) -> Pixels:
        return pixels[self.top : self.top + self.height, self.left : self.left + self.width]


def line_width(size: int) -> int:
    """Grid lines run along the top and the left of each tile, as in Minigrid."""
    return max(1, size // 32)


def row_slots(size: int, rows: int, row: int, shapes: int) -> list[Slot]:
    """The slots in one of a tile's rows: `shapes` squares or, for 0, a strip for lettering."""
    line = line_width(size)
    inside = size - line
    side = inside // rows
    top = line + (inside - side) * row // max(1, rows - 1)
    if shapes == 0:
        return [Slot(line, top, inside, side)]
    left = line + (inside - side * shapes) // 2
    return [Slot(left + side * number, top, side, side) for number in range(shapes)]


def _arrange(looks: Sequence[Look], size: int) -> list[tuple[Look, Slot]]:
    """Lay a stack out in rows, so that nothing is covered and words keep the full width."""
    lettered = [look for look in reversed(looks) if look.lettered]
    shapes = [look for look in reversed(looks) if not look.lettered]
    for rows in range(1, MAX_ROWS + 1):
        if len(lettered) + ceil(len(shapes) / rows) > rows:
            continue
        placed = [(look, row_slots(size, rows, row, 0)[0]) for row, look in enumerate(lettered)]
        for row in range(len(lettered), rows):
            count = ceil(len(shapes) / (rows - row))
            if count:
                placed += zip(shapes, row_slots(size, rows, row, count), strict=False)
            shapes = shapes[count:]
        return placed
    # Too many to show: drop repeats first, then the lowest pieces.
    distinct = list(dict.fromkeys(looks))
    return _arrange(distinct[-(MAX_ROWS**2) :] if len(distinct) < len(looks) else looks[1:], size)


def _shades(image: Image.Image, top: int = FULL) -> Pixels:
    return ((np.asarray(image, np.uint16) * top + 127) // 255).astype(np.uint8)


def _word_tile(word: str, width: int, height: int) -> Pixels:
    edge = max(1, width // 31) if height >= 6 else 0
    gap = 2 * edge if width >= 15 else edge
    drop = gap if height == width else edge
    shades = np.full((height, width), FULL, np.uint8)
    shades[edge : height - edge, edge : width - edge] = 0
    text = lettering(word, width - 2 * gap, height - 2 * drop, width * 0.42)
    shades[drop : height - drop, gap : width - gap] = _shades(text)
    return shades


def _badge(noun: str, width: int, height: int, dark: bool) -> Pixels:
    shades = _shades(badge(noun, width, height))
    gap = width // 24
    drop = height // 6 if height == width else 0
    text = lettering(noun, width - 2 * gap, height - 2 * drop, width * 0.42)
    letters = _shades(text, WHITE - FULL if dark else FULL)
    middle = shades[drop : height - drop, gap : width - gap]
    if height < width:
        middle[:] = FULL  # in a stack's flat strip an outline would cut into the letters
    written = letters > 0
    middle[written] = FULL + letters[written] if dark else FULL - letters[written]
    return shades


@lru_cache(maxsize=4096)
def _drawing(name: str, word: bool, width: int, height: int, dark: bool, facing: str) -> Pixels:
    if word:
        return _word_tile(name, width, height)
    if name not in DRAWN_NOUNS:
        return _badge(name, width, height, dark)
    shades = _shades(sprite(name, width))
    return np.rot90(shades, _QUARTER_TURNS[facing]) if name == "baba" else shades


def with_arrowhead(shades: Pixels, facing: str, lettered: bool) -> Pixels:
    """A white arrowhead with a black rim, on the side that the piece faces, clear of letters."""
    marked = shades.copy()
    turned = np.rot90(marked, -_QUARTER_TURNS[facing])  # a view in which the piece faces right
    height, width = turned.shape
    reach = max(2, min(height, width) // 6)
    y, x = np.ogrid[:height, :width]
    depth = width - 1 - x
    corner = {"r": reach - 1, "l": height - reach} if lettered else {}
    spread = abs(y - corner.get(facing, height // 2))
    turned[(depth <= reach) & (spread <= depth + 1)] = 0
    turned[(depth < reach) & (spread <= depth)] = WHITE
    return marked


def shades_of(look: Look, slot: Slot) -> Pixels:
    """A piece as it is drawn in a slot, before ink."""
    dark = look.lettered and not look.word and look.ink in DARK_INKS
    facing = "r" if look.word or look.name != "baba" else look.facing
    shades = _drawing(look.name, look.word, slot.width, slot.height, dark, facing)
    return with_arrowhead(shades, look.facing, look.lettered) if look.marked else shades


@lru_cache(maxsize=2048)
def tile(looks: tuple[Look, ...], size: int) -> Pixels:
    """A cell in palette indexes. Tiles are shared: copy from them, never write to them."""
    pixels = np.zeros((size, size), np.uint8)
    pixels[: line_width(size)] = pixels[:, : line_width(size)] = BORDER
    for look, slot in _arrange(looks, size):
        slot.of(pixels)[:] = inked(shades_of(look, slot), look.ink)
    return pixels


@lru_cache(maxsize=1024)
def rgb_tile(looks: tuple[Look, ...], size: int) -> Pixels:
    return PALETTE[tile(looks, size)]
