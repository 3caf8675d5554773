"""The public frames: trials are turned into units here, scored, and given their columns of text."""

import math
import warnings
from collections import Counter

import pandas as pd

from babaisai.errors import UserError, unknown
from babaisai.report import wording
from babaisai.report.labels import conditions_of, labelled, setting_words, value_words
from babaisai.scores.averages import ALL, Record, scores_of
from babaisai.scores.causes.shares import failures_of
from babaisai.scores.comparison import Verdict, compare_runs, shared_versions
from babaisai.scores.effects import effects_of
from babaisai.scores.floors import Blind
from babaisai.scores.horizon import horizons_by_tokens_of, horizons_of
from babaisai.scores.missing import with_missing
from babaisai.scores.ranks import participants_of, ranking_of
from babaisai.scores.units import units_of

VERDICTS = {
    Verdict.FIRST_BETTER: "first is better",
    Verdict.SECOND_BETTER: "second is better",
    Verdict.WITHIN_NOISE: "within noise",
    Verdict.TOO_FEW_SEEDS: "too few seeds",
}
BEYOND_NOISE = {Verdict.FIRST_BETTER: "lower", Verdict.SECOND_BETTER: "higher"}  # of an effect
_BLIND_PLAYERS = {
    Blind.CONSTANT: "one constant answer",
    Blind.RULES_ONLY: "rules-only",
    Blind.GUESSING: "a guess at each choice",
    Blind.RANDOM_MOVES: "random moves",
    Blind.TRYING: "trying steps in turn",
}
_MEASURES = {"headline": "correct", "exact": "exact", "valid": "valid", "minimal": "minimal"}
_OF_COMPARISONS = (
    *("first", "second", "suite", "family", "score", "first_mean", "second_mean", "gap", "low"),
    *("high", "trials", "levels", "seeds", "undecided", "p", "floor", "p_corrected", "verdict"),
    *("shown", "first_at_most", "second_at_most", "unscored", "unit", "partial", "caution"),
)
_OF_EFFECTS = (
    *("label", "model", "setting", "first", "second", "given", "pairs", "is_part", "score", "unit"),
    *("effect", "at_most", "low", "high", "p", "p_corrected", "verdict", "first_mean"),
    *("second_mean", "first_at_most", "second_at_most", "first_floor", "second_floor"),
    *("shown_first", "shown_second", "shown_floor", "levels", "trials", "unscored", "partial"),
    *("following", "versions", "first_runs", "second_runs"),
)


def as_units(trials: pd.DataFrame) -> pd.DataFrame:
    return units_of(labelled(trials))


def ranking(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each run, best first: its overall `score` in per cent, from `low` to `high`.

    Runs on other levels, or in another mode or `track`, form another `group`, with ranks of its
    own. `score` counts trials that failed or are missing as lost, and `at_most` as won. A run whose
    place they could change has no `rank`. `tied_with` lists the ranked labels that a paired test
    cannot tell from this one. An `adaptive` test has no score, and is ranked by its `horizon`.
    docs/reference/exports.md has the other columns.
    """
    units = as_units(trials)
    return worded_ranking(ranking_of(units, horizons_of(units)))


def scores(trials: pd.DataFrame) -> pd.DataFrame:
    """A row per model and suite (with family "all"), each followed by a row per family.

    `mean`, `std`, `low` and `high` are of the suite's `headline` measure, and so is `floor`, the
    best blind score on those levels. Every share counts the trials that are `failed` or `missing`
    as lost. `at_most` is the mean if they were all won, and the interval allows for both.
    The row "all" of an `adaptive` test has no shares, as it wins about half by design.
    """
    return worded_scores(scores_of(as_units(trials)))


def overview(trials: pd.DataFrame, floor: bool = False) -> pd.DataFrame:
    """Models down and suites across: the headline score with its 95% interval, as text.

    With `floor`, a last row gives the best blind score on each suite's levels. An adaptive test has
    no score, and is left out.
    """
    rows = scores(trials)
    return side_by_side(rows[(rows["family"] == ALL) & ~rows["adaptive"].astype(bool)], floor)


def outcomes(trials: pd.DataFrame) -> pd.DataFrame:
    """How many trials of each model and suite ended in each way, by the checker's account."""
    trials = with_missing(labelled(trials))
    met, suites = set(trials["outcome"]), list(trials["suite"].unique())
    kinds = [kind for kind in wording.OUTCOMES if kind in met] + sorted(met - set(wording.OUTCOMES))
    groups = trials.groupby(["suite", "label"], sort=False)["outcome"]
    counts: Record = {key: Counter(group) for key, group in groups}
    keys = sorted(counts, key=lambda key: suites.index(key[0]))
    index = pd.MultiIndex.from_tuples(keys, names=["suite", "label"])
    return pd.DataFrame([[counts[key][kind] for kind in kinds] for key in keys], index, kinds)


def failures(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each run and `cause`: its `count`, and its `share` of that run's failures.

    Shares run from 0 to 1, with a 95% interval from `low` to `high`. Requests that failed or are
    missing are left out. Half of the dead ends came by the step or move `dead_end_number`, and
    within the share `dead_end_at` of the reference's length. If the trials also hold a test of
    perception of the same model and boards, `not_seen` counts the failures on boards that it
    misread, and `seen` those on boards that it read right.
    """
    return failures_of(as_units(trials))


def horizons(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each model with trials on two rungs or more: its horizon, with a 95% interval.

    The `unit` is steps on the ladder, and pushes on knots. A run has a row for each `scale`, which
    is the ladder or one bank of knots, and horizons on different scales cannot be compared.
    A number beyond the rungs is an extrapolation, and may be 0 or infinite. The `shown` columns
    say "below 2" or "above 16" there. `floor` is the horizon of blind guesses on those levels.
    `horizon` counts the trials that are `failed` or `missing` as lost, and `at_most` as won.
    `weak_kinds` lists the kinds of choice that the model fails more often than depth explains, and
    the `_without` columns give its horizon on the levels that have none of them.
    """
    return worded_horizons(horizons_of(as_units(trials)))


def horizons_by_tokens(trials: pd.DataFrame) -> pd.DataFrame:
    """Each run's horizons, if a win counts only when it took at most so many output `tokens`.

    That is not the same as asking the model to be brief. The columns are those of `horizons`, and
    have no figure where the run was asked too few levels that it wins within those tokens.
    """
    rows = horizons_by_tokens_of(as_units(trials))
    known = rows.dropna(subset="horizon").iterrows()
    shown = {
        n: [wording.horizon_of(dict(row)), wording.horizon_interval(dict(row))] for n, row in known
    }
    words = pd.DataFrame.from_dict(shown, "index", columns=["shown", "shown_interval"])
    return rows.drop(columns=["rungs", "curve"]).join(words)


def participants(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each: their overall `score` on all that they answered, from `low` to `high`.

    `label` is that of the study, and `seconds` is the median time of a trial. An adaptive test
    gives no score but a `horizon`, and its columns from `horizons` then begin with `horizon_`.
    """
    return worded_participants(participants_of(as_units(trials)))


def compare(first: pd.DataFrame, second: pd.DataFrame, score: str = "headline") -> pd.DataFrame:
    """Paired differences, first minus second, in points: per family, suite, and over all.

    Each side is one model's trials; or both hold several models, which are matched by name.
    `p_corrected` allows for every row of the result, and decides `verdict`; `low` and `high` are
    widened to agree with it. On the ladder or on knots a last row compares the horizons: its means
    are in its `unit`, and its gap is in doublings. An adaptive test has only that row. The means
    and their gap count `unscored` trials as lost, and the `_at_most` columns as won. The interval
    and the verdict hold either way. `caution` says if the runs differ in version or track.
    """
    rows = comparison_rows(first, second, score)
    for caution in filter(None, dict.fromkeys(row["caution"] for row in rows)):
        warnings.warn(caution, stacklevel=2)
    for row in rows:
        row["verdict"] = VERDICTS[row["verdict"]]
        if "rungs" in row:
            row.update(score="horizon", shown=wording.compared_horizons(row))
        else:
            row["score"] = wording.measure_names(row["measures"])
    return pd.DataFrame(rows).filter(_OF_COMPARISONS)


def effects(trials: pd.DataFrame) -> pd.DataFrame:
    """What changing a `setting` from its `first` value to its `second` does to a model's score.

    A row pairs two runs that differ in that setting alone, on the levels that both were asked, in
    the condition that is `given`. Or it pools several such `pairs`, whose own rows follow it and
    are marked `is_part`. The `effect` is in points, second minus first, and its 95% interval runs
    from `low` to `high`. For an adaptive test it is the ratio of the horizons. `p_corrected`
    allows for every row, and decides `verdict`. docs/how-to/experiments.md has the other columns.
    """
    trials = labelled(trials)
    units = units_of(trials)
    return effect_rows(trials, units, horizons_of(units))


def effect_rows(trials: pd.DataFrame, units: pd.DataFrame, horizons: pd.DataFrame) -> pd.DataFrame:
    """`effects`, for one who has the units and the horizons of some labelled trials."""
    conditions, names = conditions_of(trials)
    rows = effects_of(units, horizons, conditions)
    for row in rows:
        pairs, (one, other) = row["pairs"], row["pairs"][0].labels
        model = names[one] if names[one] == names[other] else conditions[one]["model"]
        shared = [it for it in pairs[0].given.items() if all(it in p.given.items() for p in pairs)]
        given = ", ".join(setting_words(*it) for it in shared)
        row.update(model=model, given=given, label=f"{model} ({given})" if given else model)
        row.update(setting=pairs[0].setting, pairs=len(pairs), is_part="is_part" in row)
        row["first"], row["second"] = map(value_words, pairs[0].values)
        row["first_runs"], row["second_runs"] = ([it.labels[n] for it in pairs] for n in (0, 1))
        row["following"] = _changes({n: it for pair in pairs for n, it in pair.following.items()})
        row["versions"] = _changes(row.get("versions", {}))
        row.update(_worded_effect(row))
    frame = pd.DataFrame(rows, columns=_OF_EFFECTS).sort_values(["setting", "model"], kind="stable")
    return frame.astype({"is_part": bool}).reset_index(drop=True)


def _changes(values: Record) -> str:
    pairs = (f"{name} from {value_words(a)} to {value_words(b)}" for name, (a, b) in values.items())
    return ", ".join(pairs)


def _worded_effect(row: Record) -> Record:
    if row["versions"]:
        return {"verdict": "other versions", "score": "", "unit": ""}
    if fits := row.get("horizons"):
        score, unit = f"horizon in {fits[0]['unit']}", "ratio"
        shown = [wording.horizon_of(fit, short=True) for fit in fits]
        floors = [wording.highest_floor([fit], short=True) for fit in fits]
    else:
        score, unit = (
            " against ".join(dict.fromkeys(map(wording.measure_names, row["measures"]))),
            "points",
        )
        shown = [wording.bounds(row[f"{n}_mean"], row[f"{n}_at_most"]) for n in ("first", "second")]
        floors = [wording.decimal(row[f"{n}_floor"]) for n in ("first", "second")]
    words = {"score": score, "unit": unit, "verdict": (VERDICTS | BEYOND_NOISE)[row["verdict"]]}
    return words | {
        "shown_first": shown[0],
        "shown_second": shown[1],
        "shown_floor": ", ".join(dict.fromkeys(floors)),
    }


def comparison_rows(first: pd.DataFrame, second: pd.DataFrame, score: str) -> list[Record]:
    """Match the runs of the two sides, and test each pair."""
    if score not in _MEASURES:
        raise unknown("score", score, _MEASURES)
    ones, others = (
        [units_of(run) for _, run in labelled(side).groupby("label", sort=False)]
        for side in (first, second)
    )
    pairs = [(one, other) for one in ones for other in others]
    if len(ones) > 1 and len(others) > 1:
        pairs = [(one, other) for one, other in pairs if one["model"][0] == other["model"][0]]
        if not pairs:
            raise UserError(
                "Both sides hold several models, and none is on both. Give one model's own "
                f"folder, such as {first['run'].iloc[0]}."
            )
    else:  # a run is not compared with itself in a folder that also holds its rivals
        pairs = [pair for pair in pairs if pair[0]["label"][0] != pair[1]["label"][0]] or pairs
    if rows := compare_runs(pairs, _MEASURES[score]):
        cautions = {(a["label"][0], b["label"][0]): _caution(a, b) for a, b in pairs}
        return [row | {"caution": cautions[row["first"], row["second"]]} for row in rows]
    if any(side["adaptive"].any() for pair in pairs for side in pair):
        raise UserError(
            "An adaptive test is compared by its horizon, so both runs need wins or losses on two "
            "rungs of the same bank. The ladder and each mined file are on scales of their own."
        )
    raise UserError(
        f"The runs share no trial with the score {score}, so there is nothing to compare. "
        "Run both on the same suite, with the same --salt if any."
    )


def _caution(first: pd.DataFrame, second: pd.DataFrame) -> str:
    """Why two runs would not be ranked together, though they share levels."""
    versions = shared_versions(first, second).items()
    ways = [f"{suite} has version {a} against {b}" for suite, (a, b) in versions if a != b]
    tracks = pd.concat([first["track"], second["track"]]).dropna().unique()
    ways += [f"the track is {' against '.join(tracks)}"] * (len(tracks) > 1)
    names = f"{first['label'][0]} and {second['label'][0]}"
    return f"{names} are not like for like: {'; '.join(ways)}." if ways else ""


def worded_ranking(rows: pd.DataFrame) -> pd.DataFrame:
    measure = rows["measure"].map(wording.measure_names, na_action="ignore").astype("str")
    return rows.assign(measure=measure.mask(rows["adaptive"].astype(bool), "horizon in pushes"))


def worded_scores(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(floor_by=rows["floor_by"].map(lambda by: _BLIND_PLAYERS.get(by, "")))


def worded_horizons(rows: pd.DataFrame) -> pd.DataFrame:
    records = rows.to_dict("records")
    for row in records:
        row["shown"] = wording.horizon_of(row)
        row["shown_interval"] = wording.horizon_interval(row)
        row["shown_floor"] = wording.horizon_text(row["floor"], row["rungs"])
        if rest := row["without"]:
            row.update({f"{name}_without": rest[name] for name in ("horizon", "low", "high")})
    columns = ["label", "horizon", "low", "high", "shown", "shown_interval", "floor", "shown_floor"]
    columns += ["levels", "at_most", "partial", "failed", "missing", "weak_kinds"]
    columns += ["horizon_without", "low_without", "high_without", "scale", "unit"]
    return pd.DataFrame(records, columns=columns)


def worded_participants(rows: pd.DataFrame) -> pd.DataFrame:
    tests = rows["adaptive"].dropna()
    own = worded_horizons(pd.DataFrame(tests.tolist())).set_index(tests.index)
    rest = own[["low", "high", "at_most", "floor", "shown", "shown_interval", "shown_floor"]]
    return rows.drop(columns="adaptive").join([own[["horizon"]], rest.add_prefix("horizon_")])


def floors_by(rows: pd.DataFrame, column: str) -> pd.Series:
    """From rows of `scores`: that of the run with the most levels, as a small run's is too high."""
    return rows.sort_values(["levels", "floor"]).groupby(column)["floor"].last()


def side_by_side(totals: pd.DataFrame, floor: bool) -> pd.DataFrame:
    """The overview, from the rows of `scores` that cover whole suites."""
    table = pd.DataFrame("", index=totals["label"].unique(), columns=totals["suite"].unique())
    for row in totals.to_dict("records"):
        text = f"{wording.bounds(row['mean'], row['at_most'])} ({wording.interval(row)})"
        table.loc[row["label"], row["suite"]] = "–" if math.isnan(row["mean"]) else text
    if floor:
        for suite, score in floors_by(totals, "suite").items():
            table.loc["floor", str(suite)] = wording.decimal(score)
    return table
