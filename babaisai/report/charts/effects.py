"""The forest plot of effects: a row for each, with its interval."""

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from babaisai.errors import UserError
from babaisai.report.charts import style
from babaisai.report.charts.rows import named_rows
from babaisai.report.charts.style import Chart
from babaisai.report.frames import BEYOND_NOISE, effects
from babaisai.report.tables.effects import titled

_LARGEST_RATIO = 16  # on the axis; an interval may be open


def effect_chart(trials: pd.DataFrame, width: float = style.WIDE) -> Chart:
    """The effect of each setting that varies, with its 95% interval.

    It draws the ratios of adaptive tests if there are no other trials, as they need their own axis.
    """
    if (rows := effect_panels(effects(trials))).empty:
        raise UserError(
            "No two runs of a model differ in just one setting, on the same levels. "
            'Give a setting a list in an experiment file, as in view = ["image", "text"].'
        )
    return draw_effects(rows[rows["unit"] == rows["unit"].min()], trials, width)


def effect_panels(rows: pd.DataFrame) -> pd.DataFrame:
    """Of the rows of `effects`, those that are drawn, each with the title of its `panel`."""
    rows = rows[rows["low"].notna() & ~rows["is_part"]]
    parts = [own.assign(panel=title) for title, own in titled(rows)]
    return pd.concat(parts) if parts else rows


def draw_effects(rows: pd.DataFrame, trials: pd.DataFrame, width: float) -> Chart:
    is_ratio = rows["unit"].iloc[0] == "ratio"
    ends = rows[["low", "effect", "at_most", "high"]].to_numpy(float).T
    if is_ratio:
        ends = ends.clip(1 / _LARGEST_RATIO, _LARGEST_RATIO)
    low, least, most, high = ends
    with style.new_chart(0.5, width) as figure:
        names = rows["label"] + np.where(rows["partial"], " [partial]", "")
        axes, places = named_rows(figure, zip(rows["panel"], names, strict=True))
        axes.axvline(int(is_ratio), color="#888888", lw=0.8)
        axes.hlines(places, low, high, style.INK)
        axes.hlines(places, least, most, style.INK, lw=3.5)  # where trials have no score
        keys, is_clear = [], rows["verdict"].isin(BEYOND_NOISE.values()).to_numpy()
        for own, fill, name in (is_clear, style.INK, "beyond"), (~is_clear, "white", "within"):
            look: style.Look = {"ls": "", "marker": "o", "mfc": fill, "mec": style.INK, "mew": 0.9}
            axes.plot(((least + most) / 2)[own], np.array(places)[own], **look)
            keys.append(Line2D([], [], label=f"{name} noise", **look))
        if is_ratio:
            axes.set(xscale="log", xlim=(min(*low, 0.5), max(*high, 2)))
            style.number_ticks(axes.xaxis, [2**step for step in range(-4, 5)])
        axes.set_xlabel(("ratio of horizons" if is_ratio else "effect in points") + "\n(95% CI)")
        axes.grid(axis="x")
        style.add_legend(figure, keys, "After correction for all effects")
    return figure
