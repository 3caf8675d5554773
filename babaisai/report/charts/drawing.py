"""What all charts share: their style, their colours and how they are saved."""

import io
import re
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from babaisai.report.layout import one_line

# Okabe and Ito's colours come first, as they survive colour blindness.
MODEL_COLOURS = (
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
    "text.parse_math": False,  # names are text, whatever dollar signs they hold
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse matplotlib's default, Type 3
    "svg.hashsalt": "babaisai",  # the same runs give the same bytes
}
WIDTH = 10.0  # inches


class Chart(Figure):
    """A matplotlib figure that shows itself in a notebook, with no need of pyplot."""

    def as_bytes(self, form: str, dpi: int = 200) -> bytes:
        file = io.BytesIO()
        undated = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}
        # Vector formats keep the boards' own pixels. Unsmoothed, a shrunken board loses its lines.
        for axes in self.axes:
            for image in axes.images:
                image.set_interpolation("lanczos" if form == "png" else "none")
        with style():
            self.savefig(file, format=form, dpi=dpi, metadata=undated.get(form))
        return re.sub(rb"image-rendering:\s*(crisp-edges|pixelated);?", b"", file.getvalue())

    def _repr_png_(self) -> bytes:
        return self.as_bytes("png", dpi=100)


@contextmanager
def style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def fitted(name: str, letters: int = 60) -> str:
    return textwrap.fill(one_line(name), letters)


def colours(trials: pd.DataFrame) -> dict[str, str]:
    """A model keeps its colour in all the figures of a report."""
    labels = trials["label"].unique()
    return {label: MODEL_COLOURS[index % len(MODEL_COLOURS)] for index, label in enumerate(labels)}
