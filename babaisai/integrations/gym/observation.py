"""A board as numbers: for each cell its word tile and up to two objects.

Neither stacking order nor facing shows. They decide nothing under the core words, and the
compiled kernel does not track them.
"""

import zlib
from collections import defaultdict
from functools import lru_cache
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import utils as vector
from minigrid.core.mission import MissionSpace
from numpy.typing import NDArray

from babaisai.game import Board, Piece, colour_of

Image = NDArray[np.uint8]

# Trained agents depend on these numbers: add to the end, and never reorder.
VOCABULARY = (
    *("", "#", "is", "you", "win", "stop", "push", "defeat"),
    *("red", "green", "blue", "purple", "yellow", "grey", "white"),
    *("baba", "keke", "ball", "key", "door", "wall", "rock", "flag", "skull", "tree", "star"),
    *("box", "lava", "water", "hedge", "fence", "moon"),
)
BLOCK = VOCABULARY.index("#")
CHANNELS = 5  # word, then noun and colour of the first object, and of the second

_FIRST_HASHED = 64
_places = defaultdict[int, dict[Piece, tuple[int, int, int]]](dict)  # `_place`, by board height


def mission() -> str:
    return "win the level"


class _OneMission(MissionSpace):
    """The mission never changes, so the processes of an async vector share no memory for it."""


vector.create_shared_memory.register(_OneMission, lambda space, n=1, ctx=None: ())
vector.write_to_shared_memory.register(_OneMission, lambda space, index, value, memory: None)
vector.read_from_shared_memory.register(_OneMission, lambda space, memory, n=1: (mission(),) * n)


def code(word: str) -> int:
    """A word's number. Other words, from a user's own family, are hashed into 64 to 255."""
    if word in VOCABULARY:
        return VOCABULARY.index(word)
    return _FIRST_HASHED + zlib.crc32(word.encode()) % (256 - _FIRST_HASHED)


def object_code(piece: Piece) -> int:
    """Noun and colour, a byte each. The lowest in a cell is its first object."""
    return code(piece.name) << 8 | code(colour_of(piece) or "")


def space(width: int, height: int) -> spaces.Dict:
    """Minigrid's three keys, for a board of this size with its border."""
    image = spaces.Box(0, 255, (width + 2, height + 2, CHANNELS), np.uint8)
    return spaces.Dict(image=image, direction=spaces.Discrete(4), mission=_OneMission(mission))


def with_image(image: Image) -> dict[str, Any]:
    return {"image": image, "direction": 0, "mission": mission()}


@lru_cache(maxsize=256)
def _bare(width: int, height: int, blocks: frozenset[tuple[int, int]]) -> bytes:
    image = np.zeros((width + 2, height + 2, CHANNELS), np.uint8)
    image[(0, -1), :, 1] = image[:, (0, -1), 1] = BLOCK
    for x, y in blocks:
        image[x + 1, y + 1, 1] = BLOCK
    return image.tobytes()


def encode(board: Board) -> Image:
    data, places = bytearray(_bare(board.width, board.height, board.blocks)), _places[board.height]
    for piece in board.pieces:
        at, name, colour = places.get(piece) or places.setdefault(piece, _place(piece, board))
        if colour < 0:
            data[at] = max(data[at], name)
        elif not data[at]:
            data[at], data[at + 1] = name, colour
        else:
            both = {(name, colour), (data[at], data[at + 1]), (data[at + 2], data[at + 3])}
            first, second, *_ = *sorted(both - {(0, 0)}), (0, 0)
            data[at : at + 4] = first + second
    return np.ndarray((board.width + 2, board.height + 2, CHANNELS), np.uint8, data)


def _place(piece: Piece, board: Board) -> tuple[int, int, int]:
    """The piece's first byte, its name's code, and its colour's code, or -1 for a word."""
    at = ((piece.x + 1) * (board.height + 2) + piece.y + 1) * CHANNELS
    return (at, code(piece.name), -1) if piece.word else (at + 1, *divmod(object_code(piece), 256))
