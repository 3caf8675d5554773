"""Charts with a named row for each run, such as bars of shares."""

from collections.abc import Iterable, Mapping
from itertools import cycle, groupby

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from matplotlib.transforms import blended_transform_factory

from babaisai.report.charts import style
from babaisai.report.charts.style import Chart, Look, fitted, height_of

_GAP = 0.06  # inches between two rows
_BAR = 0.14  # inches, its thickness
_HATCHES = (
    *("", "/////", "....", "\\\\\\\\\\", "xxxx", "|||||"),
    *("-----", "ooo", "++++", "//", "**", "\\\\", "xx"),
)


def named_rows(figure: Chart, rows: Iterable[tuple[str, str]]) -> tuple[Axes, list[float]]:
    """Axes with a row for each heading and name, and the place of each row, in inches downwards.

    A heading stands once above its rows. The figure grows to make room for them all.
    """
    axes, width = figure.subplots(), figure.get_figwidth()
    across = blended_transform_factory(figure.transFigure, axes.transData)
    names, places, end = [], [], 0.0
    for heading, own in groupby(rows, lambda row: row[0]):
        if title := fitted(heading, width - 0.1, bold=True):
            end += height_of(title) + _GAP
            text = axes.text(0.04 / width, end, title, transform=across, weight="bold", va="bottom")
            text.set(in_layout=False, bbox={"color": "white", "pad": 0, "lw": 0})
        for _, name in own:
            names.append(fitted(name, 0.48 * width))
            places.append(end + (height_of(names[-1]) + _GAP) / 2)
            end += height_of(names[-1]) + _GAP
    axes.set_yticks(places, names)
    axes.set_ylim(end, 0)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    figure.grow(end)
    return axes, places


def stacked_chart(
    shares: pd.DataFrame,
    kinds: Mapping[str, str],
    width: float,
    measure: str,
    colours: Mapping[str, str] | None = None,
    floors: pd.Series | None = None,
) -> Chart:
    """A bar for each row of `shares`, which are in per cent and indexed by heading and name.

    `kinds` has the words for each column that there can be.
    """
    colours = colours or dict(zip(kinds, cycle(style.PALETTE)))
    # If there are enough hatches, a kind keeps its own in every chart.
    hatched = kinds if len(kinds) <= len(_HATCHES) else shares.columns
    hatches = dict(zip(hatched, cycle(_HATCHES)))
    with style.new_chart(0.45, width) as figure:
        axes, places = named_rows(figure, shares.index)
        bars = shares.set_axis(places)
        starts = bars.cumsum(axis=1) - bars
        keys: list[Artist] = []
        for kind in shares.columns:
            if len(own := bars[kind][bars[kind] > 0]):
                look = _filling(colours.get(kind, style.INK), hatches[kind])
                axes.barh(own.index, own, _BAR, starts.loc[own.index, kind], **look)
                keys.append(Patch(label=kinds.get(kind, kind), **look))
        axes.set(xlim=(0, 100), xticks=range(0, 101, 25), xlabel=fitted(measure, 0.45 * width))
        if floors is not None and floors.notna().any():
            ends = bars.index - _BAR * 0.65, bars.index + _BAR * 0.65
            axes.vlines(floors, *ends, color="white", lw=2.6)
            axes.vlines(floors, *ends, clip_on=False, **style.FLOOR_LINE)
            keys.append(style.floor_key())
        style.add_legend(figure, keys)
    return figure


def _filling(colour: str, hatch: str) -> Look:
    red, green, blue = to_rgb(colour)
    is_dark = 0.3 * red + 0.6 * green + 0.1 * blue < 0.5
    return {"fc": colour, "hatch": hatch, "ec": "white" if is_dark else style.INK, "lw": 0}
