"""A board as an array, an image, a PNG or an animated GIF."""

import io
from collections.abc import Mapping
from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from babaisai.errors import UserError
from babaisai.files import PathLike
from babaisai.game import Board
from babaisai.views.arrows import facing_shown
from babaisai.views.atlas import Look, rgb_tile, tile
from babaisai.views.palette import BORDER, PALETTE, Pixels

MIN_TILE_SIZE, MAX_TILE_SIZE = 8, 256
MAX_PIXELS = 50_000_000
_MAX_KEPT_PIXELS = 1_000_000
_MAX_GIF_PIXELS = 1_000_000_000
_FIRST_MS, _MOVE_MS, _LAST_MS = 900, 220, 1800

Renaming = Mapping[str, str] | None


def _check_size(board: Board, size: int) -> int:
    """The number of pixels in a picture, if it may be drawn."""
    if not isinstance(size, int | np.integer) or not MIN_TILE_SIZE <= size <= MAX_TILE_SIZE:
        raise UserError(
            f"The tile size is {size!r}. "
            f"Give a whole number of pixels from {MIN_TILE_SIZE} to {MAX_TILE_SIZE}."
        )
    pixels = (board.width + 2) * (board.height + 2) * size * size
    if pixels > MAX_PIXELS:
        raise UserError(f"The picture would be over {MAX_PIXELS:,} pixels. Use smaller tiles.")
    return pixels


def stacks(board: Board, renaming: Renaming) -> dict[tuple[int, int], tuple[Look, ...]]:
    marked = facing_shown(board)
    stacks: dict[tuple[int, int], tuple[Look, ...]] = {}
    for piece in board.pieces:
        name = renaming.get(piece.name, piece.name) if renaming and piece.word else piece.name
        look = Look(name, piece.word, piece.colour, piece.facing, bool(marked) and piece in marked)
        cell = piece.x, piece.y
        stacks[cell] = (*stacks[cell], look) if cell in stacks else (look,)
    return stacks


def _as_grid(pixels: Pixels, size: int) -> Pixels:
    """A view in which `[row, :, column]` is a tile."""
    rows, columns, *channels = pixels.shape
    return pixels.reshape(rows // size, size, columns // size, size, *channels)


def _background(
    width: int, height: int, blocks: frozenset[tuple[int, int]], size: int, rgb: bool
) -> Pixels:
    floor = (rgb_tile if rgb else tile)((), size)
    # The border's grey has one value in all three channels.
    grey = PALETTE[BORDER, 0] if rgb else BORDER
    pixels = np.full(((height + 2) * size, (width + 2) * size, *floor.shape[2:]), grey, np.uint8)
    grid = _as_grid(pixels, size)
    for x, y in product(range(width), range(height)):
        if (x, y) not in blocks:
            grid[y + 1, :, x + 1] = floor
    return pixels


_kept_background = lru_cache(maxsize=32)(_background)


def _paint(board: Board, size: int, renaming: Renaming, rgb: bool) -> Pixels:
    small = _check_size(board, size) <= _MAX_KEPT_PIXELS
    size = int(size)
    layout = board.width, board.height, board.blocks, size, rgb
    pixels = _kept_background(*layout).copy() if small else _background(*layout)
    grid = _as_grid(pixels, size)
    draw = rgb_tile if rgb else tile
    for (x, y), looks in stacks(board, renaming).items():
        grid[y + 1, :, x + 1] = draw(looks, size)
    return pixels


def _paletted(board: Board, size: int, renaming: Renaming) -> Image.Image:
    image = Image.fromarray(_paint(board, size, renaming, rgb=False))
    image.putpalette(PALETTE.tobytes())
    return image


def frame(board: Board, tile_size: int = 32, renaming: Renaming = None) -> Pixels:
    """A new RGB array, height by width by 3, with a border one tile wide."""
    return _paint(board, tile_size, renaming, rgb=True)


def render(board: Board, tile_size: int = 32, renaming: Renaming = None) -> Image.Image:
    """The picture of a board, in RGB. `renaming` maps words to the ones shown in their place."""
    return Image.fromarray(frame(board, tile_size, renaming))


def png(board: Board, tile_size: int = 32, renaming: Renaming = None) -> bytes:
    """The pixels of `render` as a PNG file. The same board always gives the same bytes."""
    file = io.BytesIO()
    _paletted(board, tile_size, renaming).save(file, "PNG", compress_level=3)
    return file.getvalue()


def save_gif(
    board: Board, moves: str, path: PathLike, tile_size: int = 32, renaming: Renaming = None
) -> None:
    """Write an animation of the moves, which rests on the first and the last board."""
    if _check_size(board, tile_size) * (len(moves) + 1) > _MAX_GIF_PIXELS:
        raise UserError(f"An animation of {len(moves):,} moves is too large. Use smaller tiles.")
    boards = [board]
    for move in moves:
        if not boards[-1].won:
            boards.append(boards[-1].play(move))
    durations = [_FIRST_MS] + [_MOVE_MS] * (len(boards) - 1)
    durations[-1] = _LAST_MS
    images = (_paletted(each, tile_size, renaming) for each in boards)
    file = io.BytesIO()
    next(images).save(file, "GIF", save_all=True, append_images=images, duration=durations, loop=0)
    try:
        Path(path).write_bytes(file.getvalue())
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Check the path.") from None
