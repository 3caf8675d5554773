"""Fit a word into a box, whole, in the font that is built into Pillow."""

from functools import cache, lru_cache
from math import ceil
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

# Words are drawn this large and scaled down, which keeps narrowed letters even.
_EM, _LINE, _BASELINE, _STROKE = 96, 100, 76, 1
_LETTERS_A_LINE = 6


@cache
def _font(ascii_only: bool) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if ascii_only:
        return ImageFont.load_default(_EM)
    # Pillow's font has little else. Matplotlib ships one that has, so no system font is needed.
    from matplotlib import get_data_path

    path = Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    return ImageFont.truetype(path, _EM * 0.92, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=512)
def _glyph(letter: str) -> Image.Image:
    font = _font(letter.isascii())
    left, _, right, _ = font.getbbox(letter, stroke_width=_STROKE, anchor="ls")
    glyph = Image.new("L", (max(1, int(right - left)), _LINE))
    pen = ImageDraw.Draw(glyph)
    pen.text((-left, _BASELINE), letter, 255, font, anchor="ls", stroke_width=_STROKE)
    return glyph


def _line(text: str) -> Image.Image:
    glyphs = [_glyph(letter) for letter in text]
    line = Image.new("L", (sum(glyph.width for glyph in glyphs), _LINE))
    x = 0
    for glyph in glyphs:
        line.paste(glyph, (x, 0))
        x += glyph.width
    return line


def lettering(word: str, width: int, height: int, em: float) -> Image.Image:
    """The word, white on black and centred, in letters at most `em` pixels tall.

    A wide word is narrowed, and a long one goes on several lines if the box has room for them.
    """
    room = max(1, int(height / em * 1.4))
    count = min(ceil(len(word) / _LETTERS_A_LINE), room if len(word) <= 21 else room + 1)
    length = ceil(len(word) / count)
    lines = [_line(word[start : start + length]) for start in range(0, len(word), length)]

    tall = max(1, min(round(em * _LINE / _EM), height // len(lines)))
    scale = min(tall / _LINE, width / max(line.width for line in lines))
    box = Image.new("L", (width, height))
    top = (height - tall * len(lines)) // 2
    for number, line in enumerate(lines):
        wide = max(1, round(line.width * scale))
        small = line.resize((wide, tall), Image.Resampling.LANCZOS)
        box.paste(small, ((width - wide) // 2, top + number * tall))
    return box
