"""The leaderboard's tables: which entries stand together, and in what order."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from babaisai.evaluation.submissions.format import Horizon, Summary
from babaisai.evaluation.submissions.verification import Submission
from babaisai.report.frames import worded_ranking
from babaisai.report.wording import TRACKS
from babaisai.scores.averages import Record
from babaisai.scores.horizon import LADDER, horizons_of
from babaisai.scores.ranks import ranking_of
from babaisai.scores.units import units_of


@dataclass(frozen=True)
class Entry:
    summary: Summary
    row: Record  # of the ranking, whose label is the submission's folder
    fit: Record | None  # its horizon, if it has one

    @property
    def is_baseline(self) -> bool:
        return bool(pd.isna(self.row["track"]))

    @property
    def sizes(self) -> set[str]:
        """How its suites compare with the standard test."""
        return {self.summary.suites[suite].size for suite in self.row["suites"]}


@dataclass(frozen=True)
class Standing:
    entries: list[Entry]  # best first
    track: str | None  # None if there are only baselines
    is_checked: bool = True


def checked_standings(submissions: Sequence[Submission]) -> list[Standing]:
    """The groups of our ranking on each track, with the baselines in both. Knots come first."""
    if not submissions:
        return []
    summaries = {each.run.name: each.summary for each in submissions}
    units = units_of(pd.concat(each.trials.assign(label=each.run.name) for each in submissions))
    horizons = horizons_of(units)
    fits = {(fit["label"], fit["scale"]): fit for fit in horizons.to_dict("records")}
    standings = []
    shown: set[tuple[str, bool]] = set()
    for track in (*TRACKS, None):
        own = units[units["track"].isna() | (units["track"] == track)]
        if own.empty or (track and own["track"].isna().all()):
            continue
        for _, group in worded_ranking(ranking_of(own, horizons)).groupby("group"):
            rows = group.to_dict("records")
            places = {(row["label"], row["adaptive"]) for row in rows}
            if group["track"].notna().any() if track else not places <= shown:
                shown |= places
                entries = [
                    Entry(summaries[row["label"]], row, fits.get((row["label"], row["scale"])))
                    for row in rows
                ]
                standings.append(Standing(entries, track))
    return sorted(standings, key=_prominence)


def earlier_standings(summaries: Mapping[str, Summary]) -> list[Standing]:
    """From what the submissions say of themselves. Nothing bears that out, so none has a rank."""
    groups: dict[str, list[Entry]] = {}
    for label, summary in summaries.items():
        for entry in _as_stated(label, summary):
            row = entry.row
            sizes = None if row["adaptive"] else [summary.asked[s].sizes for s in row["suites"]]
            key = row["suites"], row["versions"], row["mode"], summary.track, sizes
            groups.setdefault(str(key), []).append(entry)
    standings = [Standing(own, own[0].summary.track, is_checked=False) for own in groups.values()]
    return sorted(standings, key=_prominence)


def _prominence(standing: Standing) -> tuple[bool, ...]:
    first = standing.entries[0]
    is_small = all("smaller" in entry.sizes for entry in standing.entries)
    return not first.row["adaptive"], is_small, standing.track is None, not first.fit


def _as_stated(label: str, summary: Summary) -> Iterator[Entry]:
    """One for the adaptive test and one for the other suites, each with the whole run's cost."""
    for adaptive in (True, False):
        suites = [name for name, it in summary.asked.items() if bool(it.trials) == adaptive]
        if not suites or not summary.suites.keys() >= set(suites):
            continue
        scores = vars(summary.overall) if summary.overall and not adaptive else {}
        stated = {
            **{name: _number(scores.get(name)) for name in ("score", "low", "high", "floor")},
            "label": label,
            "model": summary.model,
            "track": summary.track,
            "mode": summary.settings.mode,
            "adaptive": adaptive,
            "suites": suites,
            "versions": [summary.asked[name].version for name in suites],
            "trials": sum(summary.suites[name].trials for name in suites),
            "input_tokens": summary.tokens and summary.tokens.input,
            "output_tokens": summary.tokens and summary.tokens.output,
            "cost": _number(summary.cost),
        }
        fits = (it for scale, it in summary.horizons.items() if (scale != LADDER) == adaptive)
        yield Entry(summary, stated, next(map(Horizon.as_row, fits), None))


def _number(value: float | None) -> float:
    return math.nan if value is None else value
