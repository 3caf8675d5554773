"""The real game's `.l` file: layers of palette slots and facings, compressed with zlib."""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from babaisai.errors import UserError
from babaisai.game.formats.text import check_size
from babaisai.game.limits import MAX_PIECES, MAX_SIDE

MAX_LAYERS = 16
_EMPTY = 0xFFFF
_FACINGS = "ruld"


class Tile(NamedTuple):
    """Something in a cell. `slot` is its place in the palette, which gives its name."""

    slot: tuple[int, int]
    x: int
    y: int
    facing: str


class _DamagedError(Exception):
    """What is wrong with the file."""


class _Reader(io.BytesIO):
    def take(self, size: int) -> bytes:
        if len(data := self.read(size)) < size:
            raise _DamagedError("it ends too soon")
        return data

    def number(self, form: str) -> int:
        return struct.unpack(f"<{form}", self.take(struct.calcsize(f"<{form}")))[0]

    def inflate(self, size: int) -> bytes:
        """Unpack at most `size` bytes, so that a small file cannot fill the memory."""
        stream = zlib.decompressobj()
        try:
            data = stream.decompress(self.take(self.number("I")), size + 1)
        except zlib.error:
            raise _DamagedError("a layer cannot be unpacked") from None
        if not stream.eof or len(data) > size:
            raise _DamagedError("a layer is cut short, or holds more cells than its size says")
        return data


def parse_layers(data: bytes, source: str) -> tuple[int, int, list[Tile]]:
    """The width, the height and the tiles from the bottom layer up, all without the border."""
    try:
        return _parse(_Reader(data), source)
    except _DamagedError as error:
        raise UserError(f"{source} is damaged: {error}. Copy it from the game again.") from None


def _parse(reader: _Reader, source: str) -> tuple[int, int, list[Tile]]:
    if reader.take(8) != b"ACHTUNG!":
        raise _DamagedError("it does not begin as a level file does")
    version = reader.number("H")
    try:
        if 256 <= version <= 261:
            return _read_blocks(reader, source)
    except (_DamagedError, UserError):
        if version == 261:
            raise
    raise UserError(
        f"{source} has format version {version}, and only the layout of 261 can be read. "
        "Save it again in the game's editor."
    )


def _read_blocks(reader: _Reader, source: str) -> tuple[int, int, list[Tile]]:
    while reader.take(4) != b"LAYR":
        reader.take(reader.number("I"))
    reader.take(4)
    count = reader.number("H")
    if not 0 < count <= MAX_LAYERS:
        raise _DamagedError(f"it has {count} layers, and the limit is 1 to {MAX_LAYERS}")
    sizes = set()
    tiles: list[Tile] = []
    for _ in range(count):
        width, height = reader.number("i"), reader.number("i")
        check_size(width - 2, height - 2, source)
        sizes.add((width, height))
        tiles += _read_layer(reader, width, height)
        if len(tiles) > MAX_PIECES:
            raise _DamagedError(f"it has more than the limit of {MAX_PIECES:,} pieces")
    if len(sizes) > 1:
        raise _DamagedError("its layers differ in size")
    return width - 2, height - 2, tiles


def _read_layer(reader: _Reader, width: int, height: int) -> Iterator[Tile]:
    cells = width * height
    reader.take(32)
    blocks = reader.number("B")
    if blocks not in (1, 2) or reader.take(4) != b"MAIN":
        raise _DamagedError("a layer has no cells")
    if len(main := reader.inflate(2 * cells)) < 2 * cells:
        raise _DamagedError("a layer holds fewer cells than its size says")
    slots = struct.unpack(f"<{cells}H", main)
    facings = bytes(cells)
    if blocks == 2:
        if reader.take(9)[:4] != b"DATA":
            raise _DamagedError("a layer has no facings")
        # A level that was resized can keep the facings of its old size.
        facings = reader.inflate((MAX_SIDE + 2) ** 2).ljust(cells, b"\0")
    for index, slot in enumerate(slots):
        y, x = divmod(index, width)
        if slot != _EMPTY and 0 < x < width - 1 and 0 < y < height - 1:
            yield Tile((slot & 0xFF, slot >> 8), x - 1, y - 1, _FACINGS[facings[index] % 4])
