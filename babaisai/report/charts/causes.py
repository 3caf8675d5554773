"""The chart of why each run fails."""

import pandas as pd

from babaisai.errors import UserError
from babaisai.report.charts.rows import stacked_chart
from babaisai.report.charts.style import WIDE, Chart
from babaisai.report.frames import failures
from babaisai.report.labels import labelled, marked_labels
from babaisai.tasks.modes.causes import Cause

_BARS = {"count": "all", "not_seen": "not seeing", "seen": "not planning"}


def failure_chart(trials: pd.DataFrame, width: float = WIDE) -> Chart:
    """The share of each cause in each run's failures. `width` is in inches."""
    trials = labelled(trials)
    if (rows := failures(trials)).empty:
        raise UserError("No trial failed, so there are no causes to chart.")
    return draw_failures(rows, trials, width)


def draw_failures(rows: pd.DataFrame, trials: pd.DataFrame, width: float) -> Chart:
    """Where it is known which boards a model could read, its run has three bars."""
    names, shares = marked_labels(trials), {}
    for _, of_kind in rows.groupby(rows["seen"].notna()):
        for label, own in of_kind.set_index("cause").groupby("label", sort=False):
            name, is_split = names[str(label)], own["seen"].notna().any()
            for column, bar in _BARS.items():
                if total := own[column].sum():
                    heading, shown = (name, bar) if is_split else ("", name)
                    shares[heading, f"{shown}, n={total:,}"] = (
                        100 * own[column].astype(float) / total
                    )
    kinds = {cause.value: cause.value for cause in Cause}
    table = pd.DataFrame(shares).T.fillna(0).filter(list(kinds))
    return stacked_chart(table, kinds, width, "share of failures (%)")
