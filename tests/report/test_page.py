"""The page in a real browser: its first screen, filters and address, and trials of one turn."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import babaisai
from babaisai.report.page import texts
from babaisai.report.wording import OUTCOMES
from babaisai.views import frame
from tests.report.browsing import pixels, write_page
from tests.report.browsing import visit as visit
from tests.report.scripted import SCRIPT, USAGE, Scripted
from tests.running import Recorder
from tests.support import FULL

TWINS = Path(__file__).parents[1] / "released/0.1.0/runs/twins"
SOLVER = "baseline/solver (2-shot)"
ONE_LEVEL = {"suite": "goto_win", "seeds": 1, "shots": 1, "quiet": True}
# All that the trial browser shows.
VIEW = """() => [
  ...[...document.querySelectorAll('.filters select, #search')].map((field) => field.value),
  ...['#count', '#list [aria-current=true]', '#trial'].map(
    (selector) => document.querySelector(selector).innerText)]"""


@pytest.fixture(scope="module")
def address(runs, tmp_path_factory):
    return write_page(tmp_path_factory.mktemp("page") / "report.html", runs)


@pytest.fixture(scope="module")
def with_twins(runs, tmp_path_factory):
    """The same runs elsewhere, after others, one of which changes the solver's label."""
    folder = tmp_path_factory.mktemp("more")
    shutil.copytree(runs, folder / "moved")
    options = {"seeds": 1, "generations": 1, "shots": 2, "tile_size": 24, "quiet": True}
    babaisai.evaluate("baseline/solver", "figure6", out=folder / "added", **options)
    return write_page(folder / "report.html", TWINS, folder)


def choices(tab, name):
    return tab.locator(f"#filter-{name} option").all_text_contents()[1:]


def test_the_ranking_is_on_the_first_screen_with_13_long_names_and_a_partial_run(visit, tmp_path):
    models = [Recorder(babaisai.Reply("Plan: goto[key]", usage=USAGE)) for _ in range(13)]
    for number, model in enumerate(models):
        model.name = f"a_maker/A_Model_With_A_Very_Long_Name_235B_A22B_Thinking_{number}"
    babaisai.evaluate(models, out=tmp_path, generations=2, study=False, price=(1, 5), **ONE_LEVEL)
    replies = next(tmp_path.glob("*/replies.jsonl"))
    replies.write_text(replies.read_text().splitlines(keepends=True)[0])
    address = write_page(tmp_path / "report.html", tmp_path, charts=("cost", "tokens"))
    for width, height, rows in ((1280, 720, 13), (375, 667, 3)):
        tab = visit(address, width, height)
        assert tab.inner_text(".warnings summary").startswith("1 run is partial")
        assert "ranking" in tab.locator("caption").first.inner_text().lower()
        last_cell = tab.locator("tbody tr").nth(rows - 1).locator("td").last.bounding_box()
        assert last_cell["y"] + last_cell["height"] < height
        assert last_cell["x"] + last_cell["width"] < width
        tab.evaluate("document.querySelectorAll('details').forEach((fold) => fold.open = true)")
        assert tab.evaluate("document.documentElement.scrollWidth") == width
    charts = "[...document.querySelectorAll('#ranking img')].map((i) => i.naturalWidth > 0)"
    assert tab.evaluate(charts) == [True, True]


def test_filters_find_a_trial_and_its_reply_stays_text(visit, address):
    tab = visit(address)
    assert tab.inner_text("#count") == "1–36 of 36 trials"
    assert tab.locator(".filters option:checked").all_text_contents() == ["All"] * 5
    tab.select_option("#filter-outcome", label=OUTCOMES["absent"])
    tab.select_option("#filter-family", "two_room-make_wall_win")
    assert "goto[moon]" in tab.inner_text(".facts") and "wall is win" in tab.inner_text(".facts")
    tab.fill("#search", "nowhere (")
    assert tab.inner_text("#count") == "No trial matches these filters."
    for name in ("family", "outcome"):
        tab.select_option(f"#filter-{name}", "")
    tab.fill("#search", "ONERROR")
    assert tab.inner_text(".reply").startswith(SCRIPT) and tab.inner_text("pre mark") == "onerror"
    assert tab.inner_text("#title").startswith(Scripted.name[:40])
    assert tab.evaluate("window.attacked") is None


def test_filters_offer_what_the_others_leave_in_the_words_of_the_legend(visit, with_twins):
    tab = visit(with_twins)
    assert set(choices(tab, "outcome")) <= set(OUTCOMES.values())
    assert "twins" in choices(tab, "family")
    tab.select_option("#filter-suite", "figure6")
    assert len(choices(tab, "family")) == 3 and "twins" in choices(tab, "suite")
    tab.select_option("#filter-outcome", "refused")
    assert [label[:40] for label in choices(tab, "label")] == [Scripted.name[:40]]
    assert choices(tab, "suite") == ["figure6"]


def test_an_address_gives_the_same_view_after_a_reload_and_back_and_forward(visit, address):
    tab = visit(address)
    views = [tab.evaluate(VIEW)]
    for step in (
        lambda: tab.select_option("#filter-label", SOLVER),
        lambda: tab.type("#search", "Plan: b"),
        lambda: tab.click("#list button:nth-child(3)"),
        lambda: tab.keyboard.press("ArrowDown"),
    ):
        step()
        views.append(tab.evaluate(VIEW))
    assert len(set(map(tuple, views))) == 5
    assert tab.evaluate("document.activeElement.ariaCurrent") == "true"

    def shows(view):
        tab.wait_for_function(f"(view) => `${{({VIEW})()}}` === `${{view}}`", arg=view)

    tab.reload()
    shows(views[-1])
    for view in reversed(views[:-1]):
        tab.go_back()
        shows(view)
    tab.go_forward()
    shows(views[1])
    tab.click("nav >> text=Runs")
    tab.wait_for_function("document.activeElement.id === 'runs'")
    assert visit(tab.url).evaluate(VIEW) == views[1]


def test_an_address_holds_in_a_page_with_more_runs(visit, address, with_twins):
    tab = visit(address)
    tab.select_option("#filter-label", SOLVER)
    tab.click("#list button:nth-child(8)")
    count, detail = tab.inner_text("#count"), tab.inner_text("#detail")
    tab = visit(with_twins + tab.get_attribute("#link", "href"), 375, 667)
    assert (tab.inner_text("#count"), tab.inner_text("#detail")) == (count, detail)
    assert SOLVER != tab.input_value("#filter-label") in tab.inner_text("#title")
    assert abs(tab.locator("#title").bounding_box()["y"]) < 20 and not tab.inner_text("#faults")


def test_a_stale_or_mangled_address_says_so_and_shows_no_other_trial(visit, address):
    tab = visit(address)
    link = tab.get_attribute("#link", "href")
    for fragment, said, shown in (
        (link[:-4], "The trial in this address is not in this page.", False),
        (link + "&model=gone&suite=<b>", "The model in this address is not in this page", True),
        (link + "&contains=nowhere", "does not match the search", True),
        ("#%E0%A4%A&constructor", "could not be read", True),
    ):
        tab.goto(address + fragment)
        tab.wait_for_selector(f"#faults >> text={said}")
        assert (tab.inner_text("#count"), tab.is_visible("#trial")) == ("1–36 of 36 trials", shown)
    tab.click("#list button")
    assert not tab.inner_text("#faults")


def test_a_twin_is_shown_with_its_partner_and_the_score_of_the_pair(visit, with_twins):
    trials = babaisai.load_results(TWINS)
    first = trials.iloc[0]
    pair = trials[(trials["pair"] == first["pair"]) & (trials["generation"] == 0)]
    tab = visit(f"{with_twins}#suite=twins&family=twins")
    verdict = "right" if pair["valid"].all() else "wrong"
    assert tab.inner_text(".pair b") == f"This pair counts as {verdict}."
    halves = tab.locator(".twins > section").all()
    for half, (_, twin) in zip(halves, pair.iterrows(), strict=True):
        board = babaisai.parse_board(twin["board"])
        assert np.array_equal(pixels(half.locator("canvas")), frame(board))
        assert twin["reference"] in half.inner_text()
        assert half.locator(".difference").count() == 2


def test_every_move_is_drawn_as_the_game_plays_it(visit, address, runs):
    family = "two_room-make_you-make_win"
    tab = visit(f"{address}#family={family}&outcome=exact")
    trials = babaisai.load_results(runs / "baseline-solver")
    trial = trials[trials["family"] == family].iloc[0]
    board, moves = babaisai.parse_board(trial["board"]), trial["moves"]
    for move in range(len(moves) + 1):
        tab.fill(".player input", str(move))
        assert np.array_equal(pixels(tab.locator("canvas")), frame(board.play(moves[:move])))
    assert board.play(moves).won
    tab.fill(".player input", str(len(moves) - 2))
    tab.click(".play")
    tab.get_by_text(f"move {len(moves)} of {len(moves)}").wait_for()


def test_a_wrong_plan_opens_at_the_board_where_it_went_wrong(visit, tmp_path):
    reply = "Plan: make[key is box], make[tree is box], make[keke is win], goto[keke]"
    options = {"suite": "ladder-4", "levels": 1, "shots": 0, "quiet": True}
    trial = babaisai.evaluate(Recorder(reply), out=tmp_path, **options).iloc[0]
    tab = visit(write_page(tmp_path / "report.html", tmp_path))
    assert "Step 2, make[tree is box], can be done, but" in tab.inner_text(".facts")
    board = babaisai.parse_board(trial["board"]).play(trial["moves_to_misstep"])
    assert np.array_equal(pixels(tab.locator("canvas")), frame(board))
    assert sorted(p.name for p in board.pieces if not p.word).count("box") == 2


def test_many_trials_make_a_small_page(visit, tmp_path):
    """3,500 trials at full size, each with a reply of its own."""
    size = {"seeds": 50} if FULL else {"suite": "figure6", "seeds": 1, "generations": 20}
    replies = (f"{'Thought ' * 120}{number}\nPlan: goto[key]" for number in range(10_000))
    trials = babaisai.evaluate(Scripted(replies), out=tmp_path, shots=1, quiet=True, **size)
    tab = visit(write_page(tmp_path / "report.html", tmp_path))
    assert (tmp_path / "report.html").stat().st_size < 100_000 + 1_400 * len(trials)
    assert tab.inner_text("#count") == f"1–50 of {len(trials):,} trials"
    tab.press("#later", "Enter")
    assert tab.inner_text("#count").startswith("51–")
    assert tab.locator("#list button").count() <= 50
    assert tab.evaluate("document.activeElement.id") == "later"


def test_a_search_finds_a_middle_or_says_that_it_was_left_out(visit, tmp_path, monkeypatch):
    long = f"{'So ' * 10_000}needle {'so ' * 10_000}\nPlan: none"
    replies = [babaisai.Reply("Plan: none", reasoning=SCRIPT), long]
    babaisai.evaluate(Scripted(iter(replies)), out=tmp_path, generations=2, **ONE_LEVEL)
    tab = visit(write_page(tmp_path / "whole.html", tmp_path) + "#contains=needle")
    assert (tab.inner_text("mark"), tab.inner_text("#unsearched")) == ("needle", "")
    assert tab.eval_on_selector(".reply", "box => box.scrollTop") > 0

    monkeypatch.setattr(texts, "BUDGET", 1_000 + len(SCRIPT) + len("Plan: none"))
    tab = visit(write_page(tmp_path / "short.html", tmp_path) + "#contains=needle")
    assert tab.inner_text("#count") == "No trial matches these filters."
    assert "Not searched: the middles of long replies in 1 " in tab.inner_text("#unsearched")
    assert "over 1,000 characters" in tab.inner_text("#left-out")
    tab.fill("#search", "so so")
    assert f"{len(long) - 1_000:,} characters left out" in tab.inner_text(".reply")
    assert tab.inner_text(".reply").endswith("Plan: none") and not tab.inner_text("#unsearched")
    tab.fill("#search", "onerror")  # in reasoning, which unfolds
    assert (tab.inner_text(".reasoning"), tab.inner_text(".reply")) == (SCRIPT, "Plan: none")
    assert tab.evaluate("window.attacked") is None
