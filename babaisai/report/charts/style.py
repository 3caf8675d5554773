"""What all charts share: their style, their colours and how they are saved."""

import io
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from colorsys import hls_to_rgb
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter

from babaisai.report.labels import by_model
from babaisai.report.wording import one_line

# Okabe and Ito's colours come first, as colour-blind readers can tell them apart.
_MODEL_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#999933", "#882255", "#44aa99", "#663300"),
)
FLOOR_LINE: dict[str, Any] = {"color": "#222222", "linestyle": (0, (3, 2)), "linewidth": 1}
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "hatch.linewidth": 0.5,
    "legend.frameon": False,
    "legend.columnspacing": 1,
    "text.parse_math": False,  # names are text, whatever dollar signs they hold
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse matplotlib's default, Type 3
    "svg.hashsalt": "babaisai",  # the same runs give the same bytes
}
WIDTH = 10.0  # inches
_LETTERS_AN_INCH = 14  # a name in a legend wraps at this many letters for each inch of the figure


class Chart(Figure):
    """A matplotlib figure that shows itself in a notebook, with no need of pyplot."""

    def as_bytes(self, form: str, dpi: int = 200) -> bytes:
        file = io.BytesIO()
        undated = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}
        # Vector formats keep the boards' own pixels. Unsmoothed, a shrunken board loses its lines.
        for axes in self.axes:
            for image in axes.images:
                image.set_interpolation("lanczos" if form == "png" else "none")
        with _style():
            self.savefig(file, format=form, dpi=dpi, metadata=undated.get(form))
        return re.sub(rb"image-rendering:\s*(crisp-edges|pixelated);?", b"", file.getvalue())

    def _repr_png_(self) -> bytes:
        return self.as_bytes("png", dpi=100)


@contextmanager
def _style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


@contextmanager
def new_chart(height: float, width: float = WIDTH) -> Iterator[Chart]:
    """An empty chart. What is drawn on it inside the `with` block gets our style."""
    with _style():
        yield Chart(figsize=(width, height), layout="constrained")


def fitted(name: str, letters: int = 60) -> str:
    return textwrap.fill(one_line(name), letters)


def colours(trials: pd.DataFrame) -> dict[str, str]:
    """By label, in the order of `by_model`. A model has a hue, which darkens with its effort."""
    names = by_model(trials)["name"]
    if names.is_unique and len(names) <= len(_MODEL_COLOURS):
        return dict(zip(names.index, _MODEL_COLOURS, strict=False))
    palette, models = {}, names.groupby(names, sort=False)
    for number, (_, runs) in enumerate(models):
        hue = (0.58 + number / models.ngroups) % 1
        # Neighbouring hues are close when there are many, so they differ in lightness too.
        shades = np.linspace(0.7, 0.27, len(runs)) if len(runs) > 1 else [0.55 - number % 2 / 5]
        for label, shade in zip(runs.index, shades, strict=True):
            palette[label] = to_hex(hls_to_rgb(hue, shade, 0.7))
    return palette


def number_ticks(axis: Axis, sign: str = "") -> None:
    """Plain numbers on a logarithmic axis that has its limits."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 1e3 else (1,)))
    axis.set_major_formatter(lambda value, _: sign + f"{value:,.9f}".rstrip("0").rstrip("."))
    axis.set_minor_formatter(NullFormatter())


def floor_key() -> Line2D:
    return Line2D([], [], label="floor: the best blind score", **FLOOR_LINE)


def add_legend(figure: Chart, keys: Sequence[Artist], title: str | None = None) -> None:
    """Below the figure, in as many columns as fit. The figure grows to make room for it."""
    width, height = figure.get_size_inches()
    names = [fitted(str(key.get_label()), int(_LETTERS_AN_INCH * width)) for key in keys]
    look: dict[str, Any] = {"title": title, "fontsize": 7.5, "handlelength": 1.6}
    single = figure.legend(keys, names, **look)
    columns = max(1, int(width * figure.dpi / (single.get_window_extent().width + 5)))
    single.remove()
    legend = figure.legend(keys, names, loc="outside lower center", ncols=columns, **look)
    figure.set_figheight(height + legend.get_window_extent().height / figure.dpi + 0.1)
