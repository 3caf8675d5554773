"""The tables of a report, the same in the terminal, on the page, in Markdown and in LaTeX."""

import math
from collections.abc import Callable, Iterable, Iterator

import pandas as pd

from babaisai.report.layout import Row, Table, count
from babaisai.report.paper import published_beside
from babaisai.report.summary import Summary
from babaisai.report.tables.runs import run_tables as run_tables
from babaisai.report.tables.standings import ranking_tables as ranking_tables
from babaisai.report.tables.titles import heading as heading
from babaisai.report.tables.titles import marked_label, short_names
from babaisai.scores.averages import ALL, OUTCOMES, interval, measure_name, outcomes, side_by_side
from babaisai.scores.labels import Record
from babaisai.tasks.modes.registry import find_mode

LEGEND = (
    "Scores are in per cent. ± is the standard deviation over (family, seed) cells, as in the "
    "paper. Intervals are clustered by seed, or by level where the examples are fixed or absent. A "
    "valid plan wins the level, even if it is not the reference. The floor is the best score that "
    "a constant answer or a blind guess gets on the same levels."
)


def sections(rows: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    """Scores by suite and mode. Rotations such as `held-out/...` stay together."""
    groups = rows["suite"].map(lambda suite: suite.split("/")[0])
    for _, part in rows.groupby([groups, "mode"], sort=False):
        yield groups[part.index[0]], part["mode"].iloc[0], part


def detail_tables(summary: Summary) -> list[Table]:
    """All that follows the ranking, from the broad to the fine."""
    if summary.trials.empty:
        return run_tables(summary)
    return [
        *overview_tables(summary.scores),
        *horizon_tables(summary.horizons),
        *suite_tables(summary.scores),
        outcome_table(summary.trials, summary.ranking["label"]),
        generation_table(summary.scores),
        *run_tables(summary),
    ]


def suite_tables(rows: pd.DataFrame) -> list[Table]:
    return [_suite_table(part) for _, part in rows.groupby(["suite", "mode"], sort=False)]


def _suite_table(rows: pd.DataFrame) -> Table:
    records = rows.to_dict("records")
    totals = [row for row in records if row["family"] == ALL]
    families = [family for family in rows["family"].unique() if family != ALL]
    first, notes = totals[0], []
    columns = _columns(rows)
    if len({_size(row) for row in totals}) == 1 and not rows["failed"].any():
        sizes = zip(_size(first), ("trial", "distinct level", "seed"), strict=True)
        notes.append(f"Each model: {', '.join(count(*size) for size in sizes)}.")
    else:
        columns["trials/ levels/ seeds"] = lambda row: "/".join(map(str, _size(row)))
    if rows["partial"].any() or rows["failed"].any():
        notes.append(
            "Some trials have no score yet. Each (family, seed) cell weighs the same, however few "
            "trials it has, so a mean can differ from the plain share of the trials."
        )
    if first["floor"] > 0:
        notes.append(f"The floor is the score of {first['floor_by']}.")
    if rows["pairs"].any():
        notes.append("A pair of twins counts only if both of its plans are right.")
    if "right call" in columns:
        notes.append(
            "A right call is any plan for a winnable board, or none for an unwinnable one."
        )
    if "exact*" in columns:
        notes.append("* Only on levels whose plan is proven unique.")
    if "minimal" in columns and rows["unproven"].any():
        notes.append("Where the shortest plan is not proven, minimal means as short as any known.")

    body = []
    for row in records:
        cells = [cell(row) for cell in columns.values()]
        if row["family"] == ALL:
            body.append(Row(marked_label(row["label"], row["partial"]), cells))
        elif len(families) > 1:
            body.append(Row(row["family"], cells, nested=True))
    blank = [""] * (len(columns) - 1)
    for label, figures in published_beside(rows).groupby("label", sort=False):
        given = {row["family"]: _mean_std(row) for row in figures.to_dict("records")}
        body.append(Row(str(label), [given.pop(ALL, ""), *blank], published=True))
        body += [Row(family, [text, *blank], True, True) for family, text in given.items()]
    title = heading(first["suite"], first["mode"])
    if len(families) == 1 and not first["suite"].endswith(families[0]):
        title += f": {families[0]}"
    return Table(title, list(columns), body, notes)


def _columns(rows: pd.DataFrame) -> dict[str, Callable[[Record], str]]:
    headline, paired = rows["headline"].iloc[0], any(rows["pairs"])
    columns: dict[str, Callable[[Record], str]] = {
        measure_name(headline, paired): _mean_std,
        "95% CI": lambda row: interval(row["low"], row["high"]),
        "floor": lambda row: _share(row["floor"]),
    }
    measures = find_mode(rows["mode"].iloc[0]).measures
    if "valid" in measures:
        if headline != "valid" or paired:
            columns["valid boards" if paired else "valid"] = lambda row: _share(row["valid"])
        if headline != "exact":
            columns["minimal"] = lambda row: _share(row["minimal"])
            columns["exact*"] = lambda row: _share(row["exact"])
        if rows["right_call"].notna().any():
            columns["right call"] = lambda row: _share(row["right_call"])
    if "moves_over_best" in measures:
        title = measures["moves_over_best"]
        columns[title] = lambda row: _share(row["moves_over_best"], "{:.2f}×")
    if rows["undecided"].any():
        columns["undecided"] = lambda row: str(row["undecided"])
    return columns


def overview_tables(rows: pd.DataFrame) -> list[Table]:
    """Suites side by side, and the rotations of a suite side by side."""
    totals = rows[rows["family"] == ALL]
    groups = totals["suite"].map(lambda suite: suite.rpartition("/")[0])
    tables = []
    for _, part in totals.groupby([groups, "headline"], sort=False):
        table, group = side_by_side(part), groups[part.index[0]]
        if len(table.columns) > 1:
            measure = measure_name(part["headline"].iloc[0], bool(part["pairs"].all()))
            suites = [_suite_name(row) for row in part.drop_duplicates("suite").to_dict("records")]
            partial = set(part["label"][part["partial"]])
            tables.append(
                Table(
                    f"{group or 'Suites'} side by side: {measure} (95% CI)",
                    short_names(suites) if group else suites,
                    [
                        Row(marked_label(str(label), label in partial), list(cells))
                        for label, cells in table.iterrows()
                    ],
                )
            )
    return tables


def horizon_tables(horizons: pd.DataFrame) -> list[Table]:
    """One table, if any run is on the ladder."""
    body = [
        Row(
            row["label"],
            [row["shown"], row["shown_interval"], row["shown_floor"], f"{row['levels']:,}"],
        )
        for row in horizons.to_dict("records")
    ]
    title = "Horizon: the steps at which half of the plans are valid"
    return [Table(title, ["horizon", "95% CI", "floor", "levels"], body)] if body else []


def outcome_table(trials: pd.DataFrame, order: Iterable[str] | None = None) -> Table:
    body, counts = [], outcomes(trials).groupby("label", sort=False).sum()
    for label, kinds in (counts if order is None else counts.loc[list(order)]).iterrows():
        total = kinds.sum()
        body.append(Row(str(label), [f"{total:,}", ""]))
        for kind, number in kinds[kinds > 0].items():
            name = f"{kind}: {OUTCOMES[str(kind)]}" if kind in OUTCOMES else str(kind)
            body.append(Row(name, [f"{number:,}", _share(100 * number / total)], nested=True))
    return Table("Outcomes, by the checker's account", ["trials", "share"], body)


def generation_table(rows: pd.DataFrame) -> Table:
    totals = rows[rows["family"] == ALL]
    columns = [column for column in rows if str(column).startswith("pass@")]
    columns += ["majority", "floor"]
    body = []
    for label, part in totals.groupby("label", sort=False):
        body.append(Row(str(label), [""] * len(columns)))
        for row in part.to_dict("records"):
            body.append(Row(_suite_name(row), [_share(row[name]) for name in columns], True))
    note = "pass@k: one of k generations is right. majority: the commonest answer is right."
    note += " The floor is that of one generation."
    return Table("Over the generations of a level", list(map(str, columns)), body, [note])


def _suite_name(row: Record) -> str:
    return f"{row['suite']} (pairs)" if row["pairs"] else str(row["suite"])


def _size(row: Record) -> tuple[int, int, int]:
    return row["trials"] - row["failed"], row["levels"], row["seeds"]


def _share(value: float, form: str = "{:.1f}") -> str:
    return "–" if math.isnan(value) else form.format(value)


def _mean_std(row: Record) -> str:
    spread = "" if math.isnan(row["std"]) else f" ± {row['std']:.2f}"
    return _share(row["mean"], "{:.2f}") + spread
