"""The tables of scores that follow the ranking: by suite, family, outcome and generation."""

from collections.abc import Callable, Iterable, Iterator

import pandas as pd

from babaisai.report import wording
from babaisai.report.frames import outcomes, side_by_side, worded_horizons
from babaisai.report.labels import marked_labels
from babaisai.report.layout import Row, Table
from babaisai.report.paper import published_beside
from babaisai.report.summary import Summary
from babaisai.report.tables.causes import cause_tables
from babaisai.report.tables.effects import effect_tables
from babaisai.report.tables.runs import run_tables
from babaisai.report.wording import OUTCOMES, count, decimal, marked_label, measure_name
from babaisai.scores.averages import ALL, Record
from babaisai.scores.horizon import LADDER
from babaisai.tasks.modes.registry import find_mode

LEGEND = (
    "Scores are in per cent. ± is the standard deviation over (family, seed) cells, as in the "
    "paper. Intervals are clustered by seed, or by level where the examples are fixed or absent. A "
    "valid plan wins the level, even if it is not the reference. The floor is the best score that "
    "a constant answer or a blind guess gets on the same levels."
)


def detail_tables(summary: Summary) -> list[Table]:
    """All that follows the ranking, from the broad to the fine."""
    if summary.trials.empty:
        return run_tables(summary)
    return [
        *effect_tables(summary),
        *overview_tables(summary.scores),
        *horizon_tables(summary.horizons),
        *suite_tables(summary.scores),
        *cause_tables(summary),
        outcome_table(summary.trials, summary.ranking["label"]),
        *generation_tables(summary.scores),
        *run_tables(summary),
    ]


def sections(rows: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """The scores of each suite and mode. A suite's rotations stay together."""
    groups = rows["suite"].map(wording.suite_group)
    for (suite, mode), part in rows.groupby([groups, "mode"], sort=False):
        yield str(suite), str(mode), part


def suite_tables(rows: pd.DataFrame) -> list[Table]:
    return [_suite_table(part) for _, part in rows.groupby(["suite", "mode"], sort=False)]


def _suite_table(rows: pd.DataFrame) -> Table:
    records = rows.to_dict("records")
    totals = [row for row in records if row["family"] == ALL]
    families = [family for family in rows["family"].unique() if family != ALL]
    first, notes = totals[0], []
    columns, column_notes = _columns(rows)
    if len({_size(row) for row in totals}) == 1 and not (rows["failed"].any() or first["adaptive"]):
        sizes = zip(_size(first), ("trial", "distinct level", "seed"), strict=True)
        notes.append(f"Each model: {', '.join(count(*size) for size in sizes)}.")
    else:
        columns["trials/ levels/ seeds"] = lambda row: "/".join(map(str, _size(row)))
    if rows["missing"].any() or rows["failed"].any():
        notes.append(f"{wording.GAPS} The other columns count them as lost.")
    if first["floor"] > 0:
        notes.append(f"The floor is the score of {first['floor_by']}.")
    if first["adaptive"]:
        notes.append(wording.ADAPTIVE)

    body = []
    for row in records:
        cells = [cell(row) for cell in columns.values()]
        if row["family"] == ALL:
            body.append(Row(marked_label(row), cells))
        elif len(families) > 1:
            body.append(Row(row["family"], cells, nested=True))
    blank = [""] * (len(columns) - 1)
    for label, figures in published_beside(rows).groupby("label", sort=False):
        given = {row["family"]: _mean_std(row) for row in figures.to_dict("records")}
        body.append(Row(str(label), [given.pop(ALL, ""), *blank], published=True))
        body += [Row(family, [text, *blank], True, True) for family, text in given.items()]
    title = wording.heading(first["suite"], first["mode"])
    if len(families) == 1 and not first["suite"].endswith(families[0]):
        title += f": {families[0]}"
    return Table(title, list(columns), body, notes + column_notes)


def _columns(rows: pd.DataFrame) -> tuple[dict[str, Callable[[Record], str]], list[str]]:
    """For each heading, how a row's cell is written; and the notes that explain the columns."""
    headline, paired = rows["headline"].iloc[0], any(rows["pairs"])
    measures = find_mode(rows["mode"].iloc[0]).measures
    columns: dict[str, Callable[[Record], str]] = {
        measure_name(headline, paired): _mean_std,
        "95% CI": wording.interval,
        "floor": lambda row: decimal(row["floor"]),
    }
    notes = ["A pair of twins counts only if both of its plans are right."] if paired else []
    if has_calls := "valid" in measures and rows["right_call"].notna().any():
        notes += ["A right call is any plan for a winnable board, or none for an unwinnable one."]
    if "valid" in measures and (headline != "valid" or paired):
        columns["valid boards" if paired else "valid"] = lambda row: decimal(row["valid"])
    if "valid" in measures and headline != "exact":
        columns["minimal"] = lambda row: decimal(row["minimal"])
        columns["exact*"] = lambda row: decimal(row["exact"])
        notes += ["* Only on levels whose plan is proven unique."]
        if rows["unproven"].any():
            notes += ["Where the shortest plan is not proven, minimal means as short as any known."]
    if has_calls:
        columns["right call"] = lambda row: decimal(row["right_call"])
    if title := measures.get("moves_over_best"):
        columns[title] = lambda row: decimal(row["moves_over_best"], "{:.2f}×")
    if rows["undecided"].any():
        columns["undecided"] = lambda row: str(row["undecided"])
    return columns, notes


def overview_tables(rows: pd.DataFrame) -> list[Table]:
    """Suites side by side, and the rotations of a suite side by side."""
    totals = rows[(rows["family"] == ALL) & ~rows["adaptive"]]
    groups = totals["suite"].map(lambda suite: suite.rpartition("/")[0])
    tables = []
    for (group, headline), part in totals.groupby([groups, "headline"], sort=False):
        suites = [_suite_name(row) for row in part.drop_duplicates("suite").to_dict("records")]
        if len(suites) > 1:
            runs = part.groupby("label", as_index=False)[["partial", "failed"]].sum()
            names = {run["label"]: marked_label(run) for run in runs.to_dict("records")}
            lines = side_by_side(part, floor=True)
            body = [Row(names.get(label, label), list(lines.loc[label])) for label in lines.index]
            measure = measure_name(str(headline), bool(part["pairs"].all()))
            title = f"{group or 'Suites'} side by side: {measure} (95% CI)"
            tables.append(Table(title, wording.short_names(suites) if group else suites, body))
    return tables


def horizon_tables(horizons: pd.DataFrame) -> list[Table]:
    """A table for each scale."""
    return [horizon_table(own) for _, own in horizons.groupby("scale")]


def horizon_table(horizons: pd.DataFrame) -> Table:
    body, first = [], horizons.iloc[0]
    for row in worded_horizons(horizons).to_dict("records"):
        shown = row["shown"] + "*" * bool(row["weak_kinds"])
        cells = [shown, row["shown_interval"], row["shown_floor"], f"{row['levels']:,}"]
        body.append(Row(marked_label(row), cells))
    notes = wording.weak_kinds_remarks(horizons.to_dict("records"))
    title = f"Horizon on {wording.scale_name(first['scale'])}: {wording.HORIZONS[first['unit']]}"
    if first["scale"] == LADDER:
        title = "Horizon: the steps at which half of the answers win"
        notes += ["Higher rungs also bring new kinds of choice, so a horizon measures those too."]
    if horizons["failed"].any() or horizons["missing"].any():
        notes.append(wording.GAPS)
    return Table(title, ["horizon", "95% CI", "floor", "levels"], body, notes)


def outcome_table(trials: pd.DataFrame, order: Iterable[str] | None = None) -> Table:
    body, counts = [], outcomes(trials).groupby("label", sort=False).sum()
    names, adaptive = marked_labels(trials), set(trials["label"][trials["adaptive"]])
    for label, kinds in (
        counts if order is None else counts.loc[list(dict.fromkeys(order))]
    ).iterrows():
        total = kinds.sum()
        body.append(Row(names[str(label)], [f"{total:,}", ""]))
        for kind, number in kinds[kinds > 0].items():
            name = f"{kind}: {OUTCOMES[str(kind)]}" if kind in OUTCOMES else str(kind)
            share = "–" if label in adaptive else decimal(100 * number / total)
            body.append(Row(name, [f"{number:,}", share], nested=True))
    notes = [wording.ADAPTIVE] if adaptive else []
    return Table("Outcomes, by the checker's account", ["trials", "share"], body, notes)


def generation_tables(rows: pd.DataFrame) -> list[Table]:
    """One table, unless all the runs are studies: several people are not one player's attempts."""
    totals = rows[(rows["family"] == ALL) & (rows["people"] < 2) & ~rows["adaptive"]]
    columns = [*rows.filter(like="pass@").columns, "majority", "floor"]
    body = []
    for label, part in totals.groupby("label", sort=False):
        run = {"label": label, "partial": part["partial"].any(), "failed": part["failed"].sum()}
        body.append(Row(marked_label(run), [""] * len(columns)))
        for row in part.to_dict("records"):
            body.append(Row(_suite_name(row), [decimal(row[name]) for name in columns], True))
    note = "pass@k: one of k generations is right. majority: the commonest answer is right."
    note += " The floor is that of one generation."
    if totals["failed"].any() or totals["missing"].any():
        note += " Trials that failed or are missing count as wrong."
    return [Table("Over the generations of a level", columns, body, [note])] if body else []


def _suite_name(row: Record) -> str:
    return f"{row['suite']} (pairs)" if row["pairs"] else str(row["suite"])


def _size(row: Record) -> tuple[int, int, int]:
    return row["trials"] - row["failed"], row["levels"], row["seeds"]


def _mean_std(row: Record) -> str:
    if row.get("at_most", 0) > row["mean"]:
        return wording.bounds(row["mean"], row["at_most"])
    return decimal(row["mean"], "{:.2f}") + ("" if pd.isna(row["std"]) else f" ± {row['std']:.2f}")
