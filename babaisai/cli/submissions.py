"""The commands that publish results: submit, verify and leaderboard."""

from pathlib import Path
from typing import TYPE_CHECKING

import typer

from babaisai.cli.options import argument, option
from babaisai.errors import printable

if TYPE_CHECKING:
    from babaisai.evaluation.submissions.verification import Submission

app = typer.Typer()

_SUBMISSIONS = argument(..., "DIR", "A submission, or a folder of them.")
_SIZES = {
    "standard": "the standard size",
    "smaller": "SMALLER than the standard size",
    "larger": "larger than the standard size",
    "grown": "grown in steps or by single rungs",
}


@app.command()
def submit(
    run: Path = argument(..., "RUN", "A finished run, or a folder of runs."),
    out: Path = option(..., "DIR", "The submission. With several runs, each gets a folder in it."),
    name: str | None = option(None, "TEXT", "The entry's name.  [default: the model's]"),
    notes: str | None = option(None, "TEXT", "A few words on the entry, up to 300 characters."),
    link: str | None = option(None, "URL", "An https address that tells more."),
) -> None:
    """Make a run into a small folder that others can verify."""
    from babaisai.evaluation.submissions import submission

    for each in submission.submit(run, out, name, notes, link):
        _tell("Wrote and verified", each)
    print(
        "\nNext, read the replies, as they will be public. To see the leaderboard's page, run\n"
        f"  babaisai leaderboard {printable(str(out))} --html leaderboard.html\n"
        "To enter, copy each submission into leaderboard/submissions/ in a fork of babaisai, and "
        "open a pull request."
    )


@app.command()
def verify(folder: Path = _SUBMISSIONS) -> None:
    """Make a submission's levels again, and check every score against the replies."""
    from babaisai.evaluation.submissions.verification import CANNOT_SHOW, verify_all

    for each in verify_all(folder):
        _tell("Verified", each)
    print(f"\nEach test is complete, and its replies bear out every score. {CANNOT_SHOW}")


@app.command()
def leaderboard(
    folder: Path = _SUBMISSIONS, html: Path = option(..., "FILE", "The page to write.")
) -> None:
    """Verify submissions, and rank them on one page."""
    from babaisai.report.leaderboard.page import write_leaderboard

    write_leaderboard(folder, html)
    print(f"Wrote {printable(str(html))}")


def _tell(verb: str, submission: "Submission") -> None:
    from babaisai.report import wording

    it = submission.summary
    model = "" if it.model == it.name else f" ({it.model})"
    track = f"track {it.track}" if it.track else "a baseline"
    lines = [f"{verb} {submission.folder}: {it.name}{model}, {track}, mode {it.settings.mode}"]
    for name, suite in it.suites.items():
        trials = wording.count(suite.trials, "trial")
        line = f"  {name} {it.asked[name].version}: {trials}, {_SIZES[suite.size]}"
        if suite.score is not None:
            line += f", {suite.score:.1f}% ({wording.interval(dict(suite))})"
            line += "" if suite.floor is None else f", floor {suite.floor:.1f}%"
        lines.append(line)
    for horizon in it.horizons.values():
        row = horizon.as_row()
        best, floor = (wording.horizon_text(row[n], horizon.rungs) for n in ("horizon", "floor"))
        interval = wording.horizon_interval(row)
        lines.append(f"  horizon in {horizon.unit}: {best} ({interval}), floor {floor}")
    print("\n".join(printable(line).replace("\n", "\\n") for line in lines))
