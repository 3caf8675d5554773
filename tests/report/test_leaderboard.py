"""The leaderboard, built from scripted entries and opened in a real browser that is offline."""

import json
import math
import shutil

import pytest

import babaisai
from babaisai.errors import UserError
from babaisai.evaluation.submissions.submission import submit
from babaisai.models import Reply
from babaisai.report.leaderboard import chart
from babaisai.report.leaderboard.page import write_leaderboard
from babaisai.report.leaderboard.standings import Entry
from tests.report.browsing import visit  # noqa: F401
from tests.report.knotting import Player, take
from tests.report.scripted import SCRIPT

NAME = f"{SCRIPT} $\\frac$ {{policy}} {{{{ 7 * 7 }}}} אב" + "w" * 60
FOLDER = "a'><img src=x onerror=window.attacked=1>\u202e"


class Hostile(Player):
    def complete(self, messages):
        reply = super().complete(messages)
        return Reply(f"{SCRIPT}\u202e<style>\n{reply.text}", usage=reply.usage)


@pytest.fixture(scope="module")
def entries(tmp_path_factory):
    runs, folder = tmp_path_factory.mktemp("runs"), tmp_path_factory.mktemp("submissions")
    take(runs, Hostile("hostile", 12), Player("weak", 6), track="unaided", trials=16)
    take(runs, Player("agent", 999), trials=16)
    take(runs, "baseline/random", trials=16)
    submit(runs / "hostile", folder / FOLDER, NAME, SCRIPT, "https://example.org/a?b=1&c")
    for name in ("weak", "agent", "baseline-random"):
        submit(runs / name, folder / name)
    for levels in (2, 3):
        size = {"seeds": 1, "levels": levels, "generations": 1, "shots": 0}
        babaisai.evaluate("baseline/goto", "goto_win", out=runs / str(levels), quiet=True, **size)
        submit(runs / str(levels), folder / f"a-fixed-{levels}")
    return runs, folder


@pytest.fixture(scope="module")
def address(entries, tmp_path_factory):
    write_leaderboard(entries[1], html := tmp_path_factory.mktemp("page") / "new" / "index.html")
    return html.as_uri()


def test_what_does_not_compare_stands_apart_and_baselines_are_on_both_tracks(visit, address):  # noqa: F811
    tab = visit(address)
    scopes = [text.split(",") for text in tab.locator(".standing h2 small").all_inner_texts()]
    assert [scope[0] for scope in scopes] == ["unaided track", "tools track", *["baselines"] * 2]
    assert [scope[2] for scope in scopes[2:]] == [" 3 levels", " 2 levels"]
    unaided, tools = (tab.locator(f"#table-{n} tbody th > a").all_inner_texts() for n in (1, 2))
    assert unaided == [f"1. {NAME}", "2. weak", "3. baseline/random"]
    assert tools == ["1. agent", "2. baseline/random"]


def test_a_row_has_the_figures_of_the_report(visit, address, entries):  # noqa: F811
    trials = babaisai.load_results(entries[0] / "weak")
    fit = babaisai.report.horizons(trials).iloc[0]
    cells = visit(address).locator("#table-1 tbody tr").nth(1).locator("td").all_inner_texts()
    horizon, _, size, tokens, cost = (cell.strip().split("\n") for cell in cells)
    assert horizon[0] == fit.shown
    assert size == ["16", "smaller test"]
    assert tokens[1] == "16k in"
    assert float(cost[0].lstrip("$")) == pytest.approx(trials.cost.sum(), abs=0.005)


def test_an_entry_leads_by_keyboard_to_its_trials_whose_text_stays_text(visit, address):  # noqa: F811
    tab = visit(address, 360, 640)
    tab.locator("#table-1 tbody th > a").first.press("Enter")
    tab.wait_for_selector("#count:has-text('of 16 trials')")
    tab.locator("#list button").first.press("ArrowDown")
    shown = tab.inner_text("#trial")
    assert NAME in shown and SCRIPT in shown and "\u202e" not in tab.content()
    assert tab.evaluate("[window.attacked, document.images.length]") == [None, 0]
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    assert visit(tab.url, 360, 640).inner_text("#trial") == shown


def test_the_policy_allows_our_style_and_no_other_script(visit, address):  # noqa: F811
    tab = visit(address)
    tab.evaluate("""document.body.append(
        Object.assign(document.createElement("script"), { text: "window.attacked = 1" }))""")
    assert tab.evaluate("window.attacked") is None
    assert tab.evaluate("getComputedStyle(document.body).maxWidth") != "none"


def test_a_false_score_is_named_and_no_page_is_written(entries, tmp_path):
    file = shutil.copytree(entries[1] / "a-fixed-2", tmp_path / "cheat") / "summary.json"
    summary = json.loads(file.read_text())
    summary["overall"]["score"] = 99.0
    file.write_text(json.dumps(summary))
    with pytest.raises(UserError, match=r"cheat.*overall\.score is 99"):
        write_leaderboard(tmp_path, tmp_path / "index.html")
    assert not (tmp_path / "index.html").exists()


def test_an_earlier_version_is_shown_as_unchecked_with_no_rank(entries, tmp_path, monkeypatch):
    monkeypatch.setattr("babaisai.runs.versions.SCORING", 99)
    write_leaderboard(entries[1], tmp_path / "index.html")
    html = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert html.count("which this release cannot check") == html.count('class="standing"') == 5
    assert "0 checked submissions" in html and "<bdi>weak</bdi>" in html
    assert not any(part in html for part in ("<svg", "#model=", "tied with", "<script", "<img"))


def test_the_page_cannot_replace_a_file_of_a_submission(entries):
    with pytest.raises(UserError, match="outside any run or submission"):
        write_leaderboard(entries[1], entries[1] / "weak" / "summary.json")


@pytest.mark.parametrize("name", ["", "missing"])
def test_no_submissions_is_said_plainly(tmp_path, name):
    with pytest.raises(UserError, match=r"holds no submission.*baselines"):
        write_leaderboard(tmp_path / name, tmp_path / "index.html")


def test_the_frontier_has_only_what_is_known_to_be_best_for_its_cost():
    def entry(label, cost, horizon, highest=64):
        fit = {"horizon": horizon, "low": 0, "high": math.inf, "floor": 0, "rungs": (4, highest)}
        row = {"label": label, "cost": cost, "trials": 1, "track": "tools"}
        return Entry(None, row | {"track": None} if label == "baseline" else row, fit)

    drawn = chart.chart_of(
        [
            entry("baseline", 0, math.inf),
            entry("unknown", math.nan, 60),
            entry("below", 1e-9, 0),
            entry("free", 0, 5),
            entry("bound", 1, math.inf, highest=16),
            entry("same cost", 1, 12),
            entry("dear", 1e9, 20),
            entry("beaten", 2, 15),
        ]
    )
    assert [mark.entry.row["label"] for mark in drawn.frontier] == ["free", "bound", "dear"]
    assert [strip.name for strip in drawn.strips] == ["free", "unknown"]
    assert [mark.beyond for mark in drawn.marks] == [1, 0, -1, 0, 1, 0, 0, 0]
    for mark in drawn.marks:
        assert chart.LEFT < mark.x < chart.RIGHT and chart.TOP < mark.y < chart.BOTTOM
