"""The shape of each noun: Minigrid's where it has one, ours, or a badge that bears its name."""

import math
from functools import cache, lru_cache

import numpy as np
from PIL import Image, ImageDraw

from babaisai.files import wording
from babaisai.game.words import DEFAULT_COLOURS
from babaisai.views.palette import PLAIN_INKS, pick

_SIDE = 400


class _Pen:
    """Draws in hundredths of a tile. `ink=0` cuts a hole."""

    def __init__(self) -> None:
        self.image = Image.new("L", (_SIDE, _SIDE))
        self._draw = ImageDraw.Draw(self.image)

    def polygon(self, *xy: float, ink: int = 255) -> None:
        self._draw.polygon([value * _SIDE / 100 for value in xy], ink)

    def rectangle(
        self, left: float, top: float, right: float, bottom: float, ink: int = 255
    ) -> None:
        self.polygon(left, top, right, top, right, bottom, left, bottom, ink=ink)

    def disc(self, x: float, y: float, radius: float, ink: int = 255) -> None:
        self._draw.circle((x * _SIDE / 100, y * _SIDE / 100), radius * _SIDE / 100, ink)

    def line(self, *xy: float, width: int, ink: int = 255) -> None:
        points = [value * _SIDE / 100 for value in xy]
        self._draw.line(points, ink, width * _SIDE // 100, joint="curve")


def _baba(pen: _Pen) -> None:
    pen.polygon(12, 19, 87, 50, 12, 81)  # the triangle of Minigrid's agent


def _wall(pen: _Pen) -> None:
    pen.rectangle(19.4, 19.4, 80.4, 80.4)


def _keke(pen: _Pen) -> None:
    pen.polygon(14, 8, 38, 30, 62, 30, 86, 8, 88, 64, 70, 88, 30, 88, 12, 64)
    pen.disc(33, 52, 7, ink=0)
    pen.disc(67, 52, 7, ink=0)
    pen.polygon(41, 66, 59, 66, 50, 77, ink=0)


def _rock(pen: _Pen) -> None:
    pen.polygon(8, 80, 13, 50, 34, 26, 62, 21, 84, 42, 93, 80)
    pen.line(63, 20, 52, 44, 64, 58, 58, 72, width=5, ink=0)
    pen.line(52, 44, 30, 52, width=5, ink=0)


def _flag(pen: _Pen) -> None:
    pen.rectangle(19.4, 10, 29, 90)
    pen.polygon(29, 13, 88, 13, 72, 34, 88, 55, 29, 55)


def _skull(pen: _Pen) -> None:
    pen.disc(50, 42, 34)
    pen.rectangle(29, 60, 71, 90)
    pen.disc(35, 44, 10, ink=0)
    pen.disc(65, 44, 10, ink=0)
    pen.polygon(50, 55, 56, 66, 44, 66, ink=0)
    pen.rectangle(38.7, 76, 45, 91, ink=0)
    pen.rectangle(55, 76, 61.3, 91, ink=0)


def _tree(pen: _Pen) -> None:
    pen.polygon(50, 5, 73, 36, 27, 36)
    pen.polygon(50, 20, 81, 56, 19, 56)
    pen.polygon(50, 38, 89, 77, 11, 77)
    pen.rectangle(42, 77, 58, 94)


def _star(pen: _Pen) -> None:
    corners = []
    for number in range(10):
        radius, angle = 18 if number % 2 else 45, number * math.pi / 5
        corners += [round(50 + radius * math.sin(angle)), round(54 - radius * math.cos(angle))]
    pen.polygon(*corners)


def _lava(pen: _Pen) -> None:
    pen.disc(50, 62, 30)
    pen.polygon(20, 62, 21, 28, 35, 41, 52, 5, 65, 38, 79, 24, 80, 62)
    pen.disc(50, 71, 11, ink=0)
    pen.polygon(40, 67, 51, 45, 60, 67, ink=0)


def _water(pen: _Pen) -> None:
    for y in (25, 50, 75):
        wave = [(x, round(y - 6 * math.sin((x - 8) * math.pi / 21), 1)) for x in range(8, 93, 3)]
        pen.line(*(value for point in wave for value in point), width=10)


def _hedge(pen: _Pen) -> None:
    for x in (22, 50, 78):
        for y in (24, 50, 76):
            pen.disc(x, y, 16)
    pen.rectangle(22, 24, 78, 76)
    for x, y in ((33, 34), (67, 34), (50, 52), (33, 70), (67, 70)):
        pen.line(x - 8, y - 6, x, y + 3, x + 8, y - 6, width=5, ink=0)


def _fence(pen: _Pen) -> None:
    for x in (21, 50, 79):
        pen.polygon(x - 8, 90, x - 8, 22, x, 9, x + 8, 22, x + 8, 90)
    pen.rectangle(4, 35.5, 96, 45)
    pen.rectangle(4, 64.5, 96, 74)


def _moon(pen: _Pen) -> None:
    pen.disc(52, 50, 39)
    pen.disc(71, 41, 33, ink=0)


_DRAWINGS = [_baba, _wall, _keke, _rock, _flag, _skull, _tree]
_DRAWINGS += [_star, _lava, _water, _hedge, _fence, _moon]
_OURS = {draw.__name__.removeprefix("_"): draw for draw in _DRAWINGS}
_MINIGRIDS = ("ball", "key", "door", "box")
DRAWN_NOUNS = (*_OURS, *_MINIGRIDS)

# Every outline leaves the middle, where the name goes, at full width.
_BADGES = (
    (0, 22, 22, 4, 78, 4, 100, 22, 100, 78, 78, 96, 22, 96, 0, 78),
    (0, 24, 50, 0, 100, 24, 100, 76, 50, 100, 0, 76),
    (0, 26, 50, 0, 100, 26, 100, 90, 0, 90),
    (0, 10, 100, 10, 100, 74, 50, 100, 0, 74),
    (0, 2, 25, 16, 50, 2, 75, 16, 100, 2, 100, 86, 0, 86),
    (0, 2, 50, 16, 100, 2, 100, 98, 50, 84, 0, 98),
    (0, 20, 100, 2, 100, 80, 0, 98),
)


@cache
def _from_minigrid(noun: str, side: int) -> Image.Image:
    # Minigrid takes half a second to import and draws pixel by pixel: one shape serves all inks.
    from minigrid.core import world_object

    canvas = np.zeros((side, side, 3), np.uint8)
    getattr(world_object, noun.title())("red").render(canvas)
    return Image.fromarray(canvas[:, :, 0])


@cache
def _from_pen(noun: str) -> Image.Image:
    pen = _Pen()
    _OURS[noun](pen)
    return pen.image


def sprite(noun: str, side: int) -> Image.Image:
    """One of `DRAWN_NOUNS`, white on black."""
    large = _from_pen(noun) if noun in _OURS else _from_minigrid(noun, 93 if side < 48 else 252)
    return large.resize((side, side), Image.Resampling.BOX)


@lru_cache(maxsize=64)
def _outline(number: int, width: int, height: int) -> Image.Image:
    pen = _Pen()
    pen.polygon(*_BADGES[number])
    return pen.image.resize((width, height), Image.Resampling.BOX)


def badge(noun: str, width: int, height: int) -> Image.Image:
    """The filled outline on which any other noun's name is written."""
    return _outline(pick(noun, len(_BADGES), "badge"), width, height)


def plain_ink(noun: str) -> str:
    """The ink of an object that has no colour of its own."""
    if noun in DRAWN_NOUNS:
        return DEFAULT_COLOURS.get(noun, PLAIN_INKS[0])
    return PLAIN_INKS[pick(noun, len(PLAIN_INKS), "ink")]


def describe_sprite(noun: str) -> str:
    """What an object looks like, whatever its colour, in the words of `prompts/sprites.toml`."""
    descriptions = wording("sprites")
    return descriptions.get(noun, descriptions["*"])
