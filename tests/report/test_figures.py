"""Every chart fits a paper. BABAISAI_FULL=1 checks both widths, and more kinds of run."""

import io
from itertools import pairwise

import pytest
from matplotlib.colors import to_rgb

from babaisai import UserError, load_results, report
from babaisai.report.charts import figures, style
from babaisai.report.labels import labelled
from babaisai.report.summary import summarise
from babaisai.runs.run import load_runs
from tests.report.knotting import Player, take
from tests.report.printing import check_pdf, check_texts
from tests.report.test_article import ROOT
from tests.scores.frames import always, frame, grid
from tests.support import FULL

NAMES = ["together/meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8", "W" * 30, "通义/x", "a"]


def check_all(folder):
    names = []
    for name, chart in figures.paper_charts(summarise(load_runs(folder), texts=False)):
        if FULL or "-part" not in name:
            check_pdf(check_texts(name, chart), 3.25 if "-column" in name else 6.75)
        names.append(name)
    return names


@pytest.mark.parametrize("runs", [12, 1, 50] if FULL else [12])
def test_no_text_is_small_clipped_or_overlapped(tmp_path, monkeypatch, runs):
    if not FULL:
        monkeypatch.delitem(figures._WIDTHS, "")
        monkeypatch.delitem(figures.EXPENSES, "tokens")
    players = [Player(f"{NAMES[n % 4]}-{n}", 8 if n % 2 else 4) for n in range(runs)]
    take(tmp_path, *players, suite=["knot-4", "knot-8", "knot-16"], levels=3)
    names = check_all(tmp_path)
    assert {"cost-column", "horizon-public-1-column", "causes-column"} < set(names)
    assert runs == 1 or "outcomes-column-part2" in names


@pytest.mark.skipif(not FULL, reason="needs BABAISAI_FULL=1")
@pytest.mark.parametrize("folder", ["paper", "ladder", "frontier", "held-out", "knots", "controls"])
def test_nor_in_the_charts_of_our_own_results(folder):
    assert "outcomes-column" in check_all(ROOT / "results" / folder)


def test_a_chart_that_a_user_saves_has_their_width_and_embedded_fonts(runs):
    trials, file = load_results(runs), io.BytesIO()
    report.chart(trials, "figure6", width=5.5).savefig(file, format="pdf")
    check_pdf(file.getvalue(), 5.5)
    check_texts("card", report.trial_card(trials.iloc[-1], style.COLUMN))
    with pytest.raises(UserError, match="from 3 to 20 inches"):
        report.outcome_chart(trials, width=600)


def test_no_run_is_told_apart_by_its_colour_alone():
    rows = [row for n in range(50) for row in grid(always, seeds=1, generations=1, model=f"m{n}")]
    looks = style.looks(labelled(frame(rows))).values()
    assert len({(look["marker"], look["fillstyle"]) for look in looks}) == 50
    greys = [
        0.3 * red + 0.6 * green + 0.1 * blue for red, green, blue in map(to_rgb, style.PALETTE)
    ]
    assert min(abs(one - other) for one, other in pairwise(greys)) > 0.15
