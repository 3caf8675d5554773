"""The participants of a study, one by one. Every other table pools them."""

import pandas as pd

from babaisai.scores.averages import estimate_of, marks
from babaisai.scores.floors import floor_of
from babaisai.scores.labels import labelled

_COLUMNS = ("label", "participant", "score", "low", "high", "floor", "trials", "seconds")


def participants(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each: their overall `score` on all that they answered, from `low` to `high`.

    `label` is that of the study, and `seconds` is the median time of a trial.
    """
    return participants_of(marks(labelled(trials)))


def participants_of(marked: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for who, own in marked.groupby(["label", "participant"]):
        found, seconds = estimate_of(own, "correct"), own["seconds"].astype(float).median()
        rows.append(
            [*who, found.mean, found.low, found.high, floor_of(own).score, len(own), seconds]
        )
    return pd.DataFrame(rows, columns=_COLUMNS)
