"""The commands that read runs: report and compare."""

from pathlib import Path
from typing import Annotated, Any

import typer

app = typer.Typer()


def _file(help: str) -> Any:
    return typer.Option(metavar="FILE", help=help, show_default=False)


@app.command()
def report(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="DIR", help="Runs, or folders of runs.  [default: runs]"),
    ] = None,
    html: Annotated[Path | None, _file("Write one page with charts and a trial browser.")] = None,
    markdown: Annotated[Path | None, _file("Write the tables as Markdown.")] = None,
    latex: Annotated[Path | None, _file("Write the tables as LaTeX (booktabs).")] = None,
    csv: Annotated[Path | None, _file("Write the scores by model, suite and family.")] = None,
    json: Annotated[Path | None, _file("Write the scores, outcomes, tokens and cost.")] = None,
    trials: Annotated[Path | None, _file("Write a row per trial, as .csv or .json.")] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each chart as PDF, PNG and SVG.")
    ] = None,
) -> None:
    """Print the scores of runs, and export them."""
    from babaisai.report.exports import write_report

    files = {"html": html, "markdown": markdown, "latex": latex, "csv": csv, "json": json}
    write_report(folders or [Path("runs")], files | {"trials": trials}, figures)


@app.command()
def compare(
    first: Annotated[Path, typer.Argument(metavar="DIR", help="A model's run.")],
    second: Annotated[Path, typer.Argument(metavar="DIR", help="Another, or a folder of runs.")],
    score: Annotated[
        str,
        typer.Option(metavar="NAME", help="headline (the suite's own), exact, valid or minimal."),
    ] = "headline",
) -> None:
    """Say whether two runs differ by more than noise."""
    from babaisai.report.tables.gaps import compare_folders
    from babaisai.report.terminal import print_blocks

    print_blocks(compare_folders(first, second, score))
