"""The kinds of choice that a run fails more often than the depth of their levels explains.

Some kinds fit only into long plans, so a model that cannot make one would seem short of depth.
Only levels of the same rung can tell the two apart.
"""

import json

import numpy as np
import pandas as pd
from scipy import special

from babaisai.scores.power import ALPHA


def kinds_in(units: pd.DataFrame) -> pd.DataFrame:
    """A column for each kind, which says whether a unit's level has such a choice."""
    texts = units["choices"].fillna("[]")
    rows = [{choice["kind"]: True for choice in json.loads(text)} for text in texts]
    return pd.DataFrame(rows, units.index).notna().sort_index(axis=1)


def weak_kinds(units: pd.DataFrame) -> list[str]:
    """The clearest first. Each is tested on the levels that lack the earlier ones."""
    scored = units[units["scored"]].groupby(["family", "seed", "level"])
    levels = scored.agg({"depth": "first", "choices": "first", "score": "mean"})
    kinds, weak = kinds_in(levels), []
    while len(kinds.columns):
        chances = {str(kind): _chance_of_so_few_wins(levels, has) for kind, has in kinds.items()}
        clearest = min(chances, key=chances.__getitem__)
        if chances[clearest] * len(chances) >= ALPHA:  # Holm's correction
            break
        weak.append(clearest)
        others = ~kinds.pop(clearest)
        levels, kinds = levels[others], kinds[others]
    return weak


def _chance_of_so_few_wins(levels: pd.DataFrame, has_kind: pd.Series) -> float:
    """On the levels with a kind, if each rung's wins fell at random: Fisher's test, by strata."""
    won, chances = levels["score"] >= 0.5, np.ones(1)
    for _, rung in has_kind.groupby(levels["depth"]):
        size, wins, share = rung.sum(), won[rung.index].sum(), np.arange(rung.sum() + 1)
        ways = _log_ways(size, share) + _log_ways(len(rung) - size, wins - share)
        chances = np.convolve(chances, special.softmax(ways))
    return float(chances[: (won & has_kind).sum() + 1].sum())


def _log_ways(count: int, chosen: np.ndarray) -> np.ndarray:
    """The log of a binomial coefficient, but for a term that `chosen` does not affect."""
    return -special.gammaln(chosen + 1) - special.gammaln(count - chosen + 1)
