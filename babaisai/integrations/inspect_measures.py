"""The floor and the horizon of our report, from the samples of an Inspect log."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from inspect_ai.scorer import SampleScore

from babaisai.scores.columns import COLUMNS
from babaisai.scores.floors import floor_of
from babaisai.scores.horizon import horizons_of
from babaisai.scores.missing import MISSING, pair_name
from babaisai.scores.trials import floor_columns
from babaisai.scores.units import units_of
from babaisai.tasks.modes.registry import find_mode
from babaisai.tasks.records import LevelRecord

_PLACE = ("suite", "family", "seed", "level")
_OF_HORIZON = ("low", "high", "at_most", "floor")


def floor_share(scores: Sequence[SampleScore]) -> float:
    return floor_of(_units([_row(each) for each in scores])).score / 100


def horizon_measures(scores: Sequence[SampleScore], asked: Sequence[Any]) -> dict[str, float]:
    """`asked` counts the levels of each suite, family and seed. One with no score is lost."""
    rows = {tuple(row[name] for name in _PLACE): row for row in map(_row, scores)}
    first = _row(scores[0])
    gap = {"status": MISSING, "mode": first["mode"], "bank": first["bank"]}
    for *place, levels in asked:
        for level in range(levels):
            rows.setdefault((*place, level), dict(zip(_PLACE, (*place, level), strict=True)) | gap)
    # Inspect has averaged the epochs of a level, as the fit would.
    shares = pd.Series([row.get("share") for row in rows.values()], dtype=float)
    units = _units(list(rows.values()))
    units = units.assign(valid=shares.fillna(0), valid_at_most=shares.fillna(1))

    horizons, measures = horizons_of(units).to_dict("records"), {"missing": shares.isna().sum()}
    for row in horizons:
        name = "horizon" if len(horizons) == 1 else f"horizon_{row['scale']}"
        measures |= {name: row["horizon"]} | {f"{name}_{key}": row[key] for key in _OF_HORIZON}
    return {name: float(value) for name, value in measures.items()}


def _row(scored: SampleScore) -> dict[str, Any]:
    """As in the table of trials. What a sample's metadata holds is in `inspect_task`."""
    about: Mapping[str, Any] = scored.sample_metadata or {}
    level, mode = LevelRecord(**about["test"]), find_mode(about["mode"])
    return {
        **{name: about[name] for name in _PLACE},
        **floor_columns(mode, level, None),
        "headline": mode.headline or about["headline"],
        "pair": pair_name(about["suite"], about["family"], about["seed"], about["pair"]),
        "bank": level.rung and ("public" if level.is_public_knot else "mined"),
        "status": "answered",
        "correct": False,  # which marks it as scored
        "share": scored.score.as_float(),
    }


def _units(rows: list[dict[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(rows).reindex(columns=list(COLUMNS)).assign(generation=0, shots=0)
    flags = [name for name, kind in COLUMNS.items() if kind == "bool"]
    table[flags] = False
    return units_of(table.astype(COLUMNS).assign(label="inspect"))
