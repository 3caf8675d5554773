"""Each cause's share of a run's failures, and whether the model could read those boards."""

import json

import numpy as np
import pandas as pd

from babaisai.scores.averages import Record
from babaisai.scores.statistics import estimate, sample
from babaisai.tasks.modes.registry import SEEING_MODE
from babaisai.tasks.settings import TaskSettings

_TYPES = {
    **{"label": "str", "cause": "str", "count": "int64"},
    **dict.fromkeys(("share", "low", "high", "dead_end_at", "dead_end_number"), "float64"),
    **dict.fromkeys(("seen", "not_seen"), "Int64"),
}
# What may differ between a run and the one that shows what its model sees.
_FREE = {*TaskSettings.model_fields, "mode_version", "max_tokens"} - {"view", "tile_size", "align"}


def failures_of(units: pd.DataFrame) -> pd.DataFrame:
    """A row for each run and cause, with a run's commonest cause first."""
    failed, rows = units.assign(seen=seen_of(units)).dropna(subset="cause"), []
    for label, own in failed.groupby("label", sort=False):
        counts = (
            own["cause"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
        )
        rows += [{"label": label, "cause": cause, **_share(own, cause)} for cause in counts.index]
    return pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)


def _share(failed: pd.DataFrame, cause: str) -> Record:
    """Every failure weighs the same, and the interval is clustered as that of a score is."""
    has_it, alike = failed["cause"] == cause, np.zeros(len(failed))
    players = failed["player"].to_numpy(float, na_value=0)
    share = estimate(sample(has_it, alike, alike, failed["unit"], failed["cluster"], None, players))
    these = failed[has_it]
    dead_ends = these.dropna(subset="dead_end_at")
    numbers = dead_ends["misstep_number"].fillna(dead_ends["cause_move"])
    sight = {"seen": (these["seen"] == 1).sum(), "not_seen": (these["seen"] == 0).sum()}
    return {
        "count": len(these),
        "share": len(these) / len(failed),
        "low": share.low,
        "high": share.high,
        "dead_end_at": dead_ends["dead_end_at"].astype(float).median(),
        "dead_end_number": numbers.astype(float).median(),
        **(sight if failed["seen"].notna().any() else {}),
    }


def seen_of(units: pd.DataFrame) -> pd.Series:
    """1 where the same model, asked to list the same board, was right more often than not.

    It is 0 where it was not, and NaN where it gave no such list.
    """
    models = {text: _of_model(text) for text in units["settings"].dropna().unique()}
    keys = units[["model", "server", "player", "board", "renaming"]]
    keys = keys.assign(settings=units["settings"].map(models))
    board = keys.groupby(list(keys), dropna=False).ngroup()
    is_asked = units["mode"] == SEEING_MODE
    # The first version asked for no positions, and so cannot show that a board is seen.
    is_asked &= units["settings"].astype("str").str.contains('"mode_version"')
    right = units["outcome"].map({"right": 1.0, "wrong": 0.0}).where(is_asked).astype(float)
    share = right.groupby(board).transform("mean")
    seen = (share > 0.5).astype(float).where(share.notna() & (units["mode"] != SEEING_MODE))
    twins = [units[name] for name in ("label", "player", "unit")]  # which fail together
    return seen.groupby(twins, dropna=False).transform("min")


def _of_model(settings: str) -> str:
    return str(sorted(item for item in json.loads(settings).items() if item[0] not in _FREE))
