"""The figures that the paper published, from results/published.toml."""

from functools import cache

import pandas as pd
from pydantic import BaseModel, ConfigDict

from babaisai.files import read_toml, shipped
from babaisai.modes import MODES
from babaisai.report.averages import ALL


class Score(BaseModel):
    model_config = ConfigDict(extra="forbid")
    model: str
    suite: str
    family: str = ALL
    mean: float
    std: float = float("nan")


class Paper(BaseModel):
    model_config = ConfigDict(extra="forbid")
    source: str
    findings: dict[str, str]
    scores: list[Score]


@cache
def paper() -> Paper:
    return read_toml(shipped("results", "published.toml"), Paper)


def published() -> pd.DataFrame:
    """The paper's own exact-match figures, in per cent. None was measured with this package."""
    rows = [
        {"label": f"{score.model} (published)", **score.model_dump()} for score in paper().scores
    ]
    return pd.DataFrame(rows)


def published_beside(rows: pd.DataFrame) -> pd.DataFrame:
    """The published figures for the suites and families of these scores, if they are of plans."""
    comparable = [mode.name for mode in MODES.values() if mode.follows_paper]
    exact = rows[rows["mode"].isin(comparable) & (rows["headline"] == "exact")]
    return published().merge(exact[["suite", "family"]].drop_duplicates())
