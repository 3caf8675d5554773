"""The leaderboard as one HTML page that needs no network and no other file."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2

from babaisai import __version__
from babaisai.errors import UserError, printable
from babaisai.evaluation.submissions.format import REPLIES, Summary
from babaisai.evaluation.submissions.verification import CANNOT_SHOW, Submission, verify_all
from babaisai.report.leaderboard import cells, chart
from babaisai.report.leaderboard.standings import checked_standings, earlier_standings
from babaisai.report.page.browser import BrowserData, browser_data, run_keys
from babaisai.report.page.document import TEMPLATES
from babaisai.report.paper import paper
from babaisai.report.wording import count
from babaisai.scores.trials import table_of

_TEMPLATES = TEMPLATES.overlay(
    loader=jinja2.ChoiceLoader(
        [jinja2.PackageLoader(f"babaisai.report.{page}", "web") for page in ("leaderboard", "page")]
    )
)
_POLICY = "{policy}"  # its place, which comes before any text from a submission


def write_leaderboard(folder: Path, html: Path) -> None:
    """What `babaisai leaderboard` does. If a submission fails its check, nothing is written."""
    if html.is_dir() or (html.parent / REPLIES).exists():
        raise UserError(f"--html {html}: name a file outside any run or submission.")
    if not any(folder.rglob("*.json*")):
        raise UserError(
            f"{folder} holds no submission. Make one with `babaisai submit RUN --out DIR`. "
            "Our baselines are in leaderboard/submissions, in a clone of the project."
        )
    earlier: dict[str, Summary] = {}
    text = page(verify_all(folder, earlier), earlier)
    try:
        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_text(text, encoding="utf-8", newline="")
    except OSError as error:
        raise UserError(f"Cannot write {html}: {error.strerror}. Give another --html.") from None


def page(submissions: Sequence[Submission], earlier: Mapping[str, Summary]) -> str:
    keys = run_keys([each.run for each in submissions])
    html = _TEMPLATES.get_template("leaderboard.html").render(
        policy=_POLICY,
        version=__version__,
        source=paper()["source"],
        size=count(len(submissions), "checked submission"),
        cannot_show=CANNOT_SHOW,
        standings=[*checked_standings(submissions), *earlier_standings(earlier)],
        keys={each.run.name: keys[str(each.run.folder)] for each in submissions},
        cells=cells,
        chart=chart,
        browser=_browser(submissions) if submissions else None,
        private=0,
    )
    return _with_policy(printable(html))


def _browser(submissions: Sequence[Submission]) -> BrowserData | None:
    runs, uses = [each.run for each in submissions], Counter(s.summary.name for s in submissions)
    labels = {
        str(each.run.folder): name if uses[name] == 1 else f"{name} ({each.run.name})"
        for each in submissions
        for name in [each.summary.name]
    }
    trials = table_of(runs)
    return browser_data(trials.assign(label=trials["folder"].map(labels)), runs)


def _with_policy(html: str) -> str:
    """The page may run its own script and use its own style, and may load and send nothing."""
    policy = "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:"
    for kind, opening in (("script", '<script type="module">'), ("style", "<style>")):
        for code in re.findall(f"{opening}(.*?)</{kind}>", html, re.DOTALL)[:1]:
            digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
            policy += f"; {kind}-src 'sha256-{digest}'"
    return html.replace(_POLICY, policy, 1)
