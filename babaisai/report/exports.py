"""Write a report to files: a page, Markdown, LaTeX, CSV, JSON and figures."""

import csv
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from babaisai import __version__
from babaisai.errors import UserError, printable
from babaisai.report.documents import HEADER, latex_files, markdown_report
from babaisai.report.every_eval_ever import write_every_eval_ever
from babaisai.report.frames import outcomes, worded_horizons
from babaisai.report.paper import paper, published_beside
from babaisai.report.paragraph import methods_of
from babaisai.report.summary import Summary, summarise
from babaisai.report.terminal import print_summary
from babaisai.report.wording import count, one_line
from babaisai.runs.run import load_runs

_FORMAT_VERSION = 1
# The only columns that are exported for a private run. Plans, replies, reasons and moves describe
# the board, and a fingerprint would confirm a guess at it. A new column is held back by default.
_PUBLIC_COLUMNS = frozenset(
    """label model run suite family seed level generation status exact verdict valid minimal
    correct headline outcome depth unique private mode view shots study won moves_made best_moves
    turns input_tokens cached_tokens output_tokens reasoning_tokens cost model_version
    finish_reason fixed_examples misstep_number dead_end model_label settings partial
    truncated_turns overhead_input_tokens overhead_output_tokens
    overhead_cost participant seconds missing pushes bank adaptive fatal_move
    move_limit track suite_version prompt cause cause_turn cause_move
    dead_end_at""".split()  # noqa: SIM905
)


def write_report(
    folders: Sequence[Path],
    files: Mapping[str, Path | None],
    figures: Path | None,
    every_eval_ever: Path | None = None,
) -> None:
    """What `babaisai report` does. `files` maps a format to where it goes."""
    wanted = {form: path for form, path in files.items() if path is not None}
    _check_targets(list(wanted.values()))
    for folder in filter(None, [figures, every_eval_ever]):
        if folder.is_file():
            raise UserError(f"{folder} is a file. Give the name of a folder to write into.")
    if "trials" in wanted:
        suffix = wanted["trials"].suffix.lower()
        if suffix not in (".csv", ".json"):
            raise UserError(f"--trials {wanted['trials']}: end the name in .csv or .json.")
        wanted[f"trials{suffix}"] = wanted.pop("trials")
    summary = summarise(load_runs(folders), texts=bool(files.get("html") or files.get("trials")))
    written, texts = [], _latex(summary, wanted.pop("latex")) if "latex" in wanted else {}
    texts |= {path: _FORMATS[form](summary) for form, path in wanted.items()}
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
        written.append(str(path))
    if figures is not None:
        from babaisai.report.charts.figures import write_figures

        written.append(f"{len(write_figures(summary, figures))} files in {figures}")
    if every_eval_ever is not None:
        records = write_every_eval_ever(summary, every_eval_ever)
        written.append(f"{count(len(records), 'file')} in {every_eval_ever}")
    print_summary(summary, brief=False)  # last, as the reader of a pipe may stop at any line
    for name in written:
        print(f"Wrote {one_line(name)}", file=sys.stderr)


def _shareable(trials: pd.DataFrame) -> pd.DataFrame:
    """The trials, with nothing left of a private run's boards."""
    trials = trials.drop(columns=["folder", "server"])  # these describe the author's machines
    private = trials["private"].astype(bool)
    secret = [column for column in trials.columns if column not in _PUBLIC_COLUMNS]
    if len(trials) and private.all():
        return trials.drop(columns=secret)
    return trials.assign(**{column: trials[column].mask(private) for column in secret})


def _check_targets(paths: Sequence[Path]) -> None:
    for path in paths:
        if path.is_dir():
            raise UserError(f"{path} is a folder. Give the name of a file to write.")
        if path.name in ("run.json", "replies.jsonl") or (
            path.suffix == ".jsonl" and (path.parent / "run.json").exists()
        ):
            raise UserError(f"{path} is the name of a run's own record. Choose another.")
    if len({path.resolve() for path in paths}) < len(paths):
        raise UserError("Two formats would go to the same file. Give each its own name.")


def _html(summary: Summary) -> str:
    from babaisai.report.page.document import page

    return page(summary)


def _latex(summary: Summary, path: Path) -> dict[Path, str]:
    """Beside a .tex file go its pieces, which must not replace files of the user."""
    texts = latex_files(summary)
    files = {path: texts.pop("")}
    for end, text in texts.items() if path.suffix == ".tex" else ():
        piece = path.with_name(path.stem + end)
        if piece.exists() and not piece.read_bytes().startswith(HEADER.encode()):
            raise UserError(f"--latex {path} would replace your own {piece}. Choose another name.")
        files[piece] = text
    return files


def _scores_with_ranks(summary: Summary) -> pd.DataFrame:
    """Each row of scores, followed by its run's row of the ranking."""
    keys = ["label", "adaptive"]
    ranks = summary.ranking.drop(columns=["model", "mode", "partial"]).set_index(keys)
    ranks = ranks.map(lambda value: "; ".join(value) if isinstance(value, list) else value)
    return summary.scores.join(ranks.add_prefix("ranking_"), on=keys)


def _csv(table: pd.DataFrame) -> str:
    def defuse(value: Any) -> Any:
        """A spreadsheet runs a cell that begins like a formula, quoted or not."""
        if not isinstance(value, str):
            return value
        text = printable(value)
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text

    cells = table.round(6).astype(object).map(defuse)
    return cells.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)


def _records(table: pd.DataFrame) -> Any:
    return json.loads(table.to_json(orient="records", double_precision=6))


def _json(summary: Summary) -> str:
    document = {
        "format": _FORMAT_VERSION,
        "babaisai": __version__,
        "ranking": _records(summary.ranking),
        "warnings": summary.warnings,
        "runs": [{k: v for k, v in run.items() if k != "own_label"} for run in summary.runs],
        "scores": _records(summary.scores),
        "horizons": _records(worded_horizons(summary.horizons)),
        "participants": _records(summary.participants),
        "outcomes": _records(outcomes(summary.trials).reset_index()),
        "effects": _records(summary.effects),
        "failures": _records(summary.failures),
        "methods": methods_of(summary),
        "published": {
            "source": paper()["source"],
            "scores": _records(published_beside(summary.scores)),
        },
    }
    return json.dumps(document, indent=1, default=vars) + "\n"


_FORMATS: dict[str, Callable[[Summary], str]] = {
    "html": _html,
    "markdown": markdown_report,
    "csv": lambda summary: _csv(_scores_with_ranks(summary)),
    "json": _json,
    "trials.csv": lambda summary: _csv(_shareable(summary.trials)),
    "trials.json": lambda summary: json.dumps(_records(_shareable(summary.trials))) + "\n",
}
