"""The words of the leaderboard's tables: headings, cells, settings and notes."""

import math
from collections.abc import Callable
from typing import NamedTuple

from babaisai.models.prices import dollars
from babaisai.report import wording
from babaisai.report.leaderboard.standings import Entry, Standing
from babaisai.report.tables.standings import output_tokens, ties
from babaisai.report.wording import count

_SIZES = {"smaller": "smaller test", "larger": "larger test", "grown": "grown by its user"}
_NONE = "–"


class Cell(NamedTuple):
    text: str
    below: str = ""


def title_of(standing: Standing) -> str:
    row = standing.entries[0].row
    return f"{wording.listed(row['suites'])}, {row['mode']} mode"


def scope_of(standing: Standing) -> str:
    """What the entries of a table share, beside their suites and mode."""
    row = standing.entries[0].row
    scope = [f"{standing.track} track" if standing.track else "baselines"]
    scope.append(f"version {' and '.join(dict.fromkeys(row['versions']))}")
    if standing.is_checked and not row["adaptive"]:
        scope.append(count(row["levels"], "level"))
    return ", ".join(scope if standing.is_checked else [*scope, "not checked"])


def columns_of(standing: Standing) -> dict[str, Callable[[Entry], Cell]]:
    entries = standing.entries
    columns: dict[str, Callable[[Entry], Cell]] = {}
    if entries[0].row["adaptive"] or any(entry.fit for entry in entries):
        columns["horizon"] = _horizon
    if not entries[0].row["adaptive"]:
        columns["score"] = _score
    if standing.is_checked:
        ranks = {entry.row["label"]: entry.row["rank"] for entry in entries}
        columns["tied with"] = lambda entry: Cell(ties(entry.row, ranks))
    return columns | {"trials": _trials, "output tokens": _tokens, "cost": _cost}


def floors_of(standing: Standing) -> dict[str, str]:
    fits = [entry.fit for entry in standing.entries if entry.fit]
    score = wording.decimal(standing.entries[0].row["floor"])
    return {"horizon": wording.highest_floor(fits) if fits else _NONE, "score": score}


def method_of(standing: Standing) -> str:
    row = standing.entries[0].row
    units = {entry.fit["unit"] for entry in standing.entries if entry.fit}
    method = [wording.TRACKS[standing.track] if standing.track else "Only baselines stand here."]
    method += [
        f"The horizon is {text}." for unit, text in wording.HORIZONS.items() if unit in units
    ]
    if standing.is_checked and not row["adaptive"]:
        method.append(f"The rank is by the score ({row['measure']}, in per cent).")
    return " ".join(method)


def settings_of(entry: Entry) -> str:
    """Those that a reader needs to tell two entries of one model apart."""
    summary, settings = entry.summary, entry.summary.settings
    said = [summary.model] if summary.model != summary.name else []
    said += [f"{settings.view} view", f"{settings.shots}-shot"]
    given = {"max turns": settings.max_turns, "history": settings.history}
    given |= {name.replace("_", " "): value for name, value in vars(summary.parameters).items()}
    for name, value in given.items():
        if value is not None and value is not False:
            said.append(name if value is True else f"{name} {value}")
    return ", ".join(said)


def _horizon(entry: Entry) -> Cell:
    fit = entry.fit
    return (
        Cell(wording.horizon_of(fit), wording.horizon_interval(fit, True)) if fit else Cell(_NONE)
    )


def _score(entry: Entry) -> Cell:
    return Cell(wording.decimal(entry.row["score"]), wording.interval(entry.row))


def _trials(entry: Entry) -> Cell:
    size = next((text for size, text in _SIZES.items() if size in entry.sizes), "")
    return Cell(f"{entry.row['trials']:,}", size)


def _tokens(entry: Entry) -> Cell:
    read = entry.row["input_tokens"]
    below = output_tokens(entry.row | {"output_tokens": read})
    return Cell(output_tokens(entry.row), f"{below} in" if below[0].isdigit() else "")


def _cost(entry: Entry) -> Cell:
    cost = entry.row["cost"]
    if entry.is_baseline or cost == 0:
        return Cell("free")
    return Cell(dollars(None if math.isnan(cost) else cost))
