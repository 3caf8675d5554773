"""The people of a study, one by one. Every other table pools them."""

import pandas as pd

from babaisai.scores.floors import floor_of
from babaisai.scores.horizon import horizons_of
from babaisai.scores.missing import MISSING
from babaisai.scores.units import estimate_of

_COLUMNS = (
    *("label", "participant", "score", "low", "high", "floor", "trials", "seconds", "partial"),
    "adaptive",
)


def participants_of(units: pd.DataFrame) -> pd.DataFrame:
    """A row for each. `adaptive` is their row of `horizons_of`, as such a test gives no score."""
    rows = []
    for who, own in units.groupby(["label", "player"]):
        answered = own[own["status"] != MISSING]
        fixed = answered[~answered["adaptive"]]
        found, floor = estimate_of(fixed, "correct"), floor_of(fixed).score
        horizons = horizons_of(own[own["adaptive"]]).to_dict("records")
        seconds = answered["seconds"].astype(float).median()
        rest = len(answered), seconds, bool(own["partial"].any()), next(iter(horizons), None)
        rows.append([*who, found.mean, found.low, found.high, floor, *rest])
    return pd.DataFrame(rows, columns=_COLUMNS)
