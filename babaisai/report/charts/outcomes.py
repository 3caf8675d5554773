"""The chart of how trials ended."""

import pandas as pd

from babaisai.errors import UserError
from babaisai.report.charts.rows import stacked_chart
from babaisai.report.charts.style import WIDE, Chart
from babaisai.report.frames import outcomes, scores
from babaisai.report.labels import by_model, labelled, marked_labels
from babaisai.report.wording import OUTCOME_COLOURS, OUTCOMES, suite_group
from babaisai.scores.averages import ALL
from babaisai.scores.missing import with_missing


def outcome_chart(trials: pd.DataFrame, width: float = WIDE) -> Chart:
    """How the trials of each model ended, suite by suite."""
    if trials.empty:
        raise UserError("There are no trials to chart.")
    trials = labelled(trials)
    return draw_outcomes(outcome_rows(scores(trials), trials), trials, width)


def outcome_rows(rows: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """For each `panel` and `label`, the `floor` and the share of each outcome."""
    asked = with_missing(trials)
    counts = outcomes(asked.assign(suite=asked["suite"].map(suite_group)))
    totals = rows[rows["family"] == ALL].assign(suite=lambda own: own["suite"].map(suite_group))
    paired, adaptive = (set(totals["suite"][totals[name] > 0]) for name in ("pairs", "adaptive"))
    if "won" in counts:  # their share of wins is no score
        counts.loc[counts.index.isin(adaptive, "suite"), "won"] = 0
    shares = 100 * counts.div(counts.sum(axis=1).clip(1), axis=0)
    # The floor of twins is a share of pairs, and these bars are of single boards.
    floors = totals[~totals["suite"].isin(paired)].groupby(["suite", "label"])["floor"].mean()
    order = pd.MultiIndex.from_product([counts.index.unique("suite"), by_model(trials).index])
    shares = shares.join(floors).loc[order[order.isin(counts.index)]]
    titles = {suite: f"{suite}, each board of a pair by itself" for suite in paired}
    titles |= {suite: f"{suite}, only the trials that were not won" for suite in adaptive}
    return shares.rename(titles, level=0).reset_index(names=["panel", "label"])


def draw_outcomes(rows: pd.DataFrame, trials: pd.DataFrame, width: float) -> Chart:
    shares = rows.set_index(["panel", "label"]).rename(marked_labels(trials), level="label")
    floors = shares.pop("floor")
    return stacked_chart(shares, OUTCOMES, width, "share of trials (%)", OUTCOME_COLOURS, floors)
