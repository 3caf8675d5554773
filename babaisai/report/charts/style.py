"""What all charts share: their size, their type, the look of each run and how they are saved."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from colorsys import hls_to_rgb
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from itertools import count, cycle, product
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.ft2font import FT2Font
from matplotlib.lines import Line2D
from matplotlib.ticker import Formatter, LogLocator, NullLocator

from babaisai.errors import UserError
from babaisai.report.labels import by_model
from babaisai.report.wording import one_line, plain_number

COLUMN, WIDE = 3.25, 6.75  # inches: one column of a paper, and two
TALLEST = 7.5  # inches, which leaves room on a page for a caption
_POINTS = 7.5  # of all text, which is still 7 if it is scaled to a column of 3.04 inches
LINE = 1.25 * _POINTS / 72  # inches, from one line of text to the next
_LONGEST_TEXT = 240  # letters; a longer one loses its middle
_KEY_ROOM = 0.45  # inches beside each name in a legend

# From Paul Tol's schemes for colour-blind readers, in an order that alternates dark and light.
PALETTE = (
    *("#004488", "#ddaa33", "#bb5566", "#88ccee", "#117733", "#ee99aa"),
    *("#332288", "#999933", "#882255", "#44aa99", "#663333", "#6699cc"),
)
_MARKERS = list(product(("full", "left", "bottom", "right", "top"), "os^DvP<*>X"))
_DASHES = ("-", (0, (6, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (3, 1, 1, 1, 1, 1)))
INK = "#222222"
FLOOR_LINE: dict[str, Any] = {"color": INK, "linestyle": (0, (3, 2)), "linewidth": 0.9}
_STYLE: dict[Any, Any] = {
    "font.size": _POINTS,
    "axes.titlesize": _POINTS,
    "figure.titlesize": _POINTS,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "hatch.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 5.5,
    "lines.markeredgewidth": 0.5,
    "legend.frameon": False,
    "legend.columnspacing": 1,
    "legend.labelspacing": 0.3,
    "legend.handlelength": 2.6,
    "legend.handleheight": 1,
    "legend.handletextpad": 0.5,
    "legend.borderaxespad": 0,
    "legend.borderpad": 0.2,
    "text.parse_math": False,  # names are text, whatever dollar signs they hold
    "text.hinting": "none",  # so that text has the same width in every format
    "pdf.fonttype": 42,  # publishers refuse matplotlib's default, Type 3
    "svg.fonttype": "path",  # the file holds the outline of each letter
    "svg.hashsalt": "babaisai",  # the same runs give the same bytes
}

Look = dict[str, Any]  # arguments of `plot`


class Chart(Figure):
    """A matplotlib figure that shows itself in a notebook, with no need of pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with _style():
            super().savefig(*arguments, **options)

    def as_bytes(self, form: str, dpi: int = 240) -> bytes:
        file = io.BytesIO()
        undated = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}
        # Vector formats keep the boards' own pixels. Unsmoothed, a shrunken board loses its lines.
        for axes in self.axes:
            for image in axes.images:
                image.set_interpolation("lanczos" if form == "png" else "none")
        if engine := self.get_layout_engine():  # the slowest step, so all formats share it
            with _style():
                engine.execute(self)
                self.set_layout_engine(None)
        self.savefig(file, format=form, dpi=dpi, metadata=undated.get(form))
        return re.sub(rb"image-rendering:\s*(crisp-edges|pixelated);?", b"", file.getvalue())

    def grow(self, inches: float) -> None:
        self.set_figheight(self.get_figheight() + inches)

    def _repr_png_(self) -> bytes:
        return self.as_bytes("png", dpi=115)


# From a chart's rows, the labelled trials and a width; None if there is nothing to draw.
Draw = Callable[[pd.DataFrame, pd.DataFrame, float], Chart | None]


def _style() -> AbstractContextManager[None]:
    return matplotlib.style.context(_STYLE, after_reset=True)


@contextmanager
def new_chart(height: float, width: float = WIDE) -> Iterator[Chart]:
    """An empty chart. What is drawn on it inside the `with` block gets our style."""
    if not 3 <= width <= 20:
        raise UserError(
            f"A chart's width is from 3 to 20 inches, not {width!r}. One column of a paper is "
            f"about {COLUMN}, and two are {WIDE}."
        )
    with _style():
        yield Chart(figsize=(width, height), layout="constrained")


def plot_height(width: float) -> float:
    """Of one plot with its axes."""
    return 1.6 + 0.2 * width


def _font() -> FT2Font:
    return get_font(findfont("DejaVu Sans:style=normal:weight=normal"))


@cache
def _letter_width(letter: str) -> float:
    font = _font()
    font.set_size(_POINTS, 72)
    return font.load_char(ord(letter)).linearHoriAdvance / 2**16 / 72


@cache
def _spelled(letter: str) -> str:
    """A letter that the font lacks would be a box, like every other that it lacks."""
    return letter if _font().get_char_index(ord(letter)) else f"U+{ord(letter):04X}"


def width_of(text: str) -> float:
    """In inches, that of its longest line."""
    return max(sum(map(_letter_width, line)) for line in text.split("\n"))


def height_of(text: str) -> float:
    return LINE * (text.count("\n") + 1)


def fitted(text: str, inches: float, bold: bool = False) -> str:
    """Any text, in lines of at most that width."""
    inches /= 1.18 if bold else 1
    text = "".join(map(_spelled, one_line(text)))
    if len(text) > _LONGEST_TEXT:
        text = f"{text[: _LONGEST_TEXT // 2]}…{text[-_LONGEST_TEXT // 2 :]}"
    lines = [""]
    for word in re.split(r"(?<=[ /_-])(?=[^ /_-])", text):
        for piece in [word] if width_of(word) <= inches else word:
            if width_of(lines[-1] + piece.rstrip()) > inches:
                lines.append("")
            lines[-1] += piece
    return "\n".join(map(str.strip, lines))


def colours(trials: pd.DataFrame) -> dict[str, str]:
    """By label, in the order of `by_model`. A model has a hue, which darkens with its effort."""
    names = by_model(trials)["name"]
    if names.is_unique:
        return dict(zip(names.index, cycle(PALETTE)))
    palette, models = {}, names.groupby(names, sort=False)
    for number, (_, runs) in enumerate(models):
        hue = (0.58 + number / models.ngroups) % 1
        # Neighbouring hues are close when there are many, so they differ in lightness too.
        shades = np.linspace(0.7, 0.25, len(runs)) if len(runs) > 1 else [0.55 - number % 2 / 5]
        for label, shade in zip(runs.index, shades, strict=True):
            palette[label] = to_hex(hls_to_rgb(hue, shade, 0.7))
    return palette


def marked(palette: dict[str, str]) -> dict[str, Look]:
    """Each name gets a marker of its own and a line, so that no reader needs its colour."""
    lines = zip(palette.items(), cycle(_MARKERS), cycle(_DASHES))
    return {
        name: {"color": colour, "marker": marker, "fillstyle": fill, "mec": INK, "ls": dashes}
        for (name, colour), (fill, marker), dashes in lines
    }


def looks(trials: pd.DataFrame) -> dict[str, Look]:
    """Those of the runs, by label."""
    return marked(colours(trials))


def point(look: Look) -> Look:
    """The marker alone."""
    return look | {"ls": "", "mfcalt": "white", "zorder": 3}


class _Numbers(Formatter):
    """Plain numbers. Where they would touch, only every second or third is written."""

    def __init__(self, axis: Axis, sign: str) -> None:
        self.own, self.sign = axis, sign

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.sign + plain_number(x)

    def format_ticks(self, values: list[float]) -> list[str]:
        axes, texts = self.own.axes, list(map(self, values))
        is_across = self.own is axes.xaxis
        dots = axes.transData.transform(np.c_[values, values])[:, 0 if is_across else 1]
        gaps = dots / axes.figure.dpi
        sizes = np.array([width_of(text) + 0.05 if is_across else LINE for text in texts])
        for step in count(1):
            if all(2 * np.diff(gaps[::step]) >= sizes[::step][1:] + sizes[::step][:-1]):
                break
        return ["" if index % step else text for index, text in enumerate(texts)]


def number_ticks(axis: Axis, ticks: Sequence[float] = (), sign: str = "") -> None:
    """For an axis that has its limits. Without `ticks`, it must be logarithmic."""
    low, high = axis.get_view_interval()
    if not len(ticks):
        ticks = LogLocator(subs=(1, 2, 5) if high / low < 200 else (1,)).tick_values(low, high)
    axis.set_ticks([tick for tick in ticks if low <= tick <= high])
    axis.set_major_formatter(_Numbers(axis, sign))
    axis.set_minor_locator(NullLocator())


def floor_key() -> Line2D:
    return Line2D([], [], label="floor: the best blind score", **FLOOR_LINE)


def add_legend(figure: Chart, keys: Sequence[Artist], title: str | None = None) -> None:
    """Below the figure, in as many columns as fit. The figure grows to make room for it."""
    width = figure.get_figwidth() - 0.1
    room = width / max(1, width // 3) - _KEY_ROOM
    names = [fitted(str(key.get_label()), room) for key in keys]
    columns = max(1, int(width / (max(map(width_of, names), default=0) + _KEY_ROOM)))
    legend = figure.legend(keys, names, loc="outside lower center", ncols=columns, title=title)
    figure.grow(legend.get_window_extent().height / figure.dpi + 0.1)
