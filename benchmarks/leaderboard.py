"""A leaderboard of scripted reasoning models: the time to build its page, and to open it."""

import math
import os
import random
import shutil
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

import babaisai
from babaisai.evaluation.submissions.submission import submit
from babaisai.models import Message, Reply, Usage
from benchmarks.processes import COMMAND, run_measured
from benchmarks.rows import Row
from tests.report.knotting import Player

_THOUGHTS = "If I push IS up, then BABA IS YOU breaks → no.", "Try <left> twice.", "So row {}?"
# By the page's own clock, as Playwright's waits look only every half second.
_DRAWN = """async () => {
    while (!document.querySelector("#detail canvas")) await new Promise(requestAnimationFrame);
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now();
}"""


class Reasoner(Player):
    """Each reply has 30 kB of reasoning. No two are the same, nor are two that lose."""

    def complete(self, messages: list[Message]) -> Reply:
        chance = random.Random(self.name + messages[-1].text)
        answer = Player(self.name, self.reach * chance.lognormvariate(0, 0.4)).complete(messages)
        moves = answer.text.removeprefix("Moves: ")
        if answer != Player(self.name, math.inf).complete(messages):
            moves = "".join(chance.sample(moves, len(moves)))
        lines = (line.format(chance.random()) for line in chance.choices(_THOUGHTS, k=950))
        return Reply("\n".join([*lines, f"Moves: {moves}"]), usage=Usage(input=1000, output=9000))


def make_entries(folder: Path, entries: int, trials: int) -> None:
    chance = random.Random(0)
    for number in range(entries):
        reach = 2 ** chance.uniform(2, 7)
        price = reach * chance.lognormvariate(-1, 1)
        with TemporaryDirectory() as runs:
            model, flags = Reasoner(f"scripted-{number}", reach), {"price": f"{price},{price}"}
            babaisai.evaluate(model, "knots", out=runs, trials=trials, quiet=True, **flags)
            submit(Path(runs), folder / model.name)


def seconds_to_open(html: Path, executable: str, times: int) -> float:
    """The median, each time in a new browser context, until the first trial is drawn."""
    from playwright.sync_api import sync_playwright

    spent = []
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])
        for _ in range(times):
            tab = chromium.new_page(offline=True)
            tab.goto(html.as_uri())
            spent.append(tab.evaluate(_DRAWN) / 1000)
            tab.close()
    return statistics.median(spent)


def opening(quick: bool) -> Row:
    entries, trials = (1, 8) if quick else (50, 100)
    work = f"Opening a leaderboard of {entries} entries, each with {trials} replies of 30 kB"
    names = "chromium-headless-shell", "chromium", "chromium-browser"
    if not (executable := next(filter(None, map(shutil.which, names)), None)):
        return Row(work, "Chromium is not installed", "", "", "1 s", None)
    with TemporaryDirectory() as folder:
        html = Path(folder, "index.html")
        make_entries(Path(folder, "submissions"), entries, trials)
        start = os.times().children_user  # a new process has none of the levels at hand
        run_measured(COMMAND, "leaderboard", f"{folder}/submissions", f"--html={html}")
        building = os.times().children_user - start
        built = f"{html.stat().st_size / 1e6:.0f} MB, built in {building:.0f} s of CPU"
        spent = seconds_to_open(html, executable, 1 if quick else 7)
    return Row(work, f"{spent:.2f} s", "", built, "1 s", spent <= 1)
