"""Read a board back from the pixels of its picture, by matching them against the atlas."""

import io
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from math import gcd
from string import ascii_lowercase, digits

import numpy as np
from PIL import Image

from babaisai.errors import UserError
from babaisai.game import Board, Piece
from babaisai.game.words import COLOURS, COMMON_NOUNS, KEYWORDS, can_name_object
from babaisai.views.atlas import MAX_ROWS, Look, Slot, row_slots, shades_of, tile, with_arrowhead
from babaisai.views.palette import BORDER, INKS, PALETTE, WHITE, Pixels, ramp
from babaisai.views.pictures import MAX_TILE_SIZE, MIN_TILE_SIZE
from babaisai.views.sprites import DRAWN_NOUNS

_LETTERS = frozenset(f"({letter})" for letter in (*ascii_lowercase, *digits, "ab", "ba"))
_KNOWN = KEYWORDS | COMMON_NOUNS | _LETTERS | frozenset(DRAWN_NOUNS)


def read_picture(
    picture: Image.Image | Pixels | bytes,
    renaming: Mapping[str, str] | None = None,
    *,
    horizontal: bool = False,
    nouns: Iterable[str] = (),
) -> Board:
    """The board in a picture of ours, at any tile size, as long as no pixel was changed.

    It knows the game's words and common nouns, the shown words of `renaming`, and `nouns`.
    A picture does not say how rules are read, nor whether a word lies above or below an object.
    """
    pixels = _pixels(picture)
    real = {shown: word for word, shown in (renaming or {}).items()}
    vocabulary = _KNOWN.union(real, nouns)
    whole = gcd(*pixels.shape[:2])
    fault = "it has no grey border one tile wide"
    for size in range(min(whole, MAX_TILE_SIZE), MIN_TILE_SIZE - 1, -1):
        if whole % size or not _has_border(pixels, size):
            continue
        try:
            return _read_board(pixels[size:-size, size:-size], size, vocabulary, real, horizontal)
        except LookupError as error:
            fault = fault if fault.startswith("the cell") else error.args[0]
    raise UserError(f"Cannot read the picture: {fault}. Give it as it was drawn, not resized.")


def tile_size_of(png: bytes) -> int | None:
    """The distance between the grid lines of a picture of ours."""
    pixels = _pixels(png)
    for size in range(MIN_TILE_SIZE, MAX_TILE_SIZE + 1):
        if _is_grey(pixels[::size].tobytes()) and _is_grey(pixels[:, ::size].tobytes()):
            return size
    return None


def _pixels(picture: Image.Image | Pixels | bytes) -> Pixels:
    if isinstance(picture, np.ndarray):
        picture = Image.fromarray(picture)
    try:
        image = Image.open(io.BytesIO(picture)) if isinstance(picture, bytes) else picture
        return np.asarray(image.convert("RGB"))
    except (OSError, Image.DecompressionBombError):
        raise UserError("Cannot read the picture: it is not an image. Give a PNG.") from None


def _has_border(pixels: Pixels, size: int) -> bool:
    edges = pixels[:size], pixels[-size:], pixels[:, :size], pixels[:, -size:]
    roomy = min(pixels.shape[:2]) > 2 * size
    return roomy and all(_is_grey(edge.tobytes()) for edge in edges)


def _is_grey(data: bytes) -> bool:
    return data == PALETTE[BORDER].tobytes() * (len(data) // 3)


def _read_board(
    inside: Pixels, size: int, vocabulary: frozenset[str], real: dict[str, str], horizontal: bool
) -> Board:
    height, width = inside.shape[0] // size, inside.shape[1] // size
    cells = inside.reshape(height, size, width, size, 3).swapaxes(1, 2)
    pieces, blocks = [], set()
    for y, x in np.ndindex(height, width):
        data = cells[y, x].tobytes()
        if _is_grey(data):
            blocks.add((x, y))
            continue
        looks = _read_tile(data, size, vocabulary)
        if looks is None:
            raise LookupError(f"the cell in column {x + 1}, row {y + 1} shows nothing known")
        for look in looks:
            name = real.get(look.name, look.name) if look.word else look.name
            pieces.append(Piece(name, x, y, look.word, look.colour, look.facing))
    return Board(width, height, tuple(pieces), frozenset(blocks), horizontal)


@lru_cache(maxsize=512)
def _read_tile(data: bytes, size: int, vocabulary: frozenset[str]) -> tuple[Look, ...] | None:
    pixels = np.frombuffer(data, np.uint8).reshape(size, size, 3)
    for looks in _guesses(pixels, size, vocabulary):
        if np.array_equal(PALETTE[tile(looks, size)], pixels):
            return looks
    return None


def _guesses(pixels: Pixels, size: int, vocabulary: frozenset[str]) -> Iterator[tuple[Look, ...]]:
    yield ()
    for rows in range(1, MAX_ROWS + 1):
        top_first: list[Look] = []
        for row in range(rows):
            # Try shapes before lettering, as there are far fewer to compare with.
            for shapes in (*range(rows, 0, -1), 0):
                slots = row_slots(size, rows, row, shapes)
                found = [_read_slot(pixels, slot, shapes == 0, vocabulary) for slot in slots]
                if all(found):
                    top_first += filter(None, found)
                    break
        yield tuple(reversed(top_first))


def _read_slot(
    pixels: Pixels, slot: Slot, lettered: bool, vocabulary: frozenset[str]
) -> Look | None:
    crop = slot.of(pixels)
    if not crop.any():
        return None
    seen = _colours(crop)
    for ink in INKS:
        if not seen <= _colours(ramp(ink)):
            continue
        for look in _candidates(crop, ink, lettered, vocabulary):
            if np.array_equal(ramp(ink)[shades_of(look, slot)], crop):
                return look
    return None


def _colours(rgb: Pixels) -> set[int]:
    return set((rgb @ np.array([1 << 16, 1 << 8, 1])).ravel().tolist())


def _candidates(crop: Pixels, ink: str, lettered: bool, words: frozenset[str]) -> Iterator[Look]:
    """Every piece that could be drawn in this ink, with the arrowheads that the pixels allow."""
    blank = np.ones(crop.shape[:2], np.uint8)
    marks = [("r", False)]
    for facing in "ruld":
        if (crop[with_arrowhead(blank, facing, lettered) == WHITE] == 255).all():
            marks.append((facing, True))
    if lettered:
        pieces = [(word, True) for word in sorted(words)]
        nouns = set(filter(can_name_object, words)).difference(DRAWN_NOUNS)
        pieces += [(noun, False) for noun in sorted(nouns)]
    else:
        pieces = [(noun, False) for noun in DRAWN_NOUNS]
    for name, word in pieces:
        plain = Look(name, word, None, "r", False)
        if ink == plain.ink or ink in COLOURS:
            colour = None if ink == plain.ink else ink
            turns = [(facing, False) for facing in "uld" if name == "baba" and not word]
            for facing, marked in marks + turns:
                yield Look(name, word, colour, facing, marked)
