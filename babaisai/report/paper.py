"""The figures that the paper published, from results/published.toml."""

from functools import cache
from typing import Any

import pandas as pd

from babaisai.files import read_shipped_toml, shipped
from babaisai.scores.averages import ALL
from babaisai.tasks.modes.registry import MODES


@cache
def paper() -> dict[str, Any]:
    """Its `source`, its `findings` by suite, and its `scores`."""
    return read_shipped_toml(shipped("results", "published.toml"))


def published() -> pd.DataFrame:
    """The paper's own exact-match figures, in per cent. None was measured with this package."""
    columns = ["label", "model", "suite", "family", "mean", "std"]
    rows = pd.DataFrame(paper()["scores"], columns=columns).astype({"mean": float})
    return rows.assign(label=rows["model"] + " (published)").fillna({"family": ALL})


def published_beside(rows: pd.DataFrame) -> pd.DataFrame:
    """The published figures for the suites and families of these scores, if they are of plans."""
    comparable = [mode.name for mode in MODES.values() if mode.follows_paper]
    exact = rows[rows["mode"].isin(comparable) & (rows["headline"] == "exact")]
    return published().merge(exact[["suite", "family"]].drop_duplicates())
