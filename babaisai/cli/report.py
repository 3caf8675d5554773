"""The commands that read runs: report and compare."""

from pathlib import Path

import typer

from babaisai.cli.options import argument, option

app = typer.Typer()


@app.command()
def report(
    folders: list[Path] | None = argument(
        None, "DIR", "Runs, or folders of runs.  [default: runs]"
    ),
    html: Path | None = option(None, "FILE", "Write one page with charts and a trial browser."),
    markdown: Path | None = option(None, "FILE", "Write the tables and methods as Markdown."),
    latex: Path | None = option(
        None, "FILE", "Write them as LaTeX, with pieces for a paper beside it."
    ),
    csv: Path | None = option(None, "FILE", "Write the scores by model, suite and family."),
    json: Path | None = option(None, "FILE", "Write the scores, outcomes, tokens and cost."),
    trials: Path | None = option(None, "FILE", "Write a row per trial, as .csv or .json."),
    figures: Path | None = option(
        None, "DIR", "Write each chart as PDF, PNG and SVG, one and two columns wide."
    ),
    every_eval_ever: Path | None = option(
        None, "DIR", "Write the results in the format of Every Eval Ever."
    ),
) -> None:
    """Print the scores of runs, and export them."""
    from babaisai.report.exports import write_report

    files = {"html": html, "markdown": markdown, "latex": latex, "csv": csv, "json": json}
    write_report(folders or [Path("runs")], files | {"trials": trials}, figures, every_eval_ever)


@app.command()
def compare(
    first: Path = argument(..., "DIR", "A model's run."),
    second: Path = argument(..., "DIR", "Another, or a folder of runs."),
    score: str = option("headline", "NAME", "headline (the suite's own), exact, valid or minimal."),
) -> None:
    """Say whether two runs differ by more than noise."""
    from babaisai.report.tables.gaps import compare_folders
    from babaisai.report.terminal import print_blocks

    print_blocks(compare_folders(first, second, score))
