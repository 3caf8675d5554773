"""The page in a real browser that is offline."""

import base64
import io
import shutil

import numpy as np
import pytest
from PIL import Image

import babaisai
from babaisai.report.page import page
from babaisai.report.summary import summarise
from babaisai.runs.reading import load_runs
from babaisai.views import frame
from tests.report.scripted import SCRIPT, Scripted
from tests.running import Recorder
from tests.support import FULL


@pytest.fixture(scope="module")
def open_report(tmp_path_factory):
    """Write the page of a folder and open it. An error or a request fails the module."""
    sync_api = pytest.importorskip("playwright.sync_api")
    found = [path for path in map(shutil.which, ("chromium", "chromium-browser")) if path]
    if not found:
        pytest.skip("Chromium is not on PATH")
    file, events = tmp_path_factory.mktemp("page") / "report.html", []

    def open_page(folder):
        file.write_text(page(summarise(load_runs(folder))), encoding="utf-8")
        tab = browser.new_page(offline=True)
        tab.set_default_timeout(120_000)
        tab.on("pageerror", lambda error: events.append(error))
        tab.on("request", lambda request: events.append(request.url))
        tab.goto(file.as_uri())
        tab.wait_for_selector("#list button")
        return tab, file

    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found[0])
        yield open_page
    assert {event for event in map(str, events) if not event.startswith("data:")} <= {file.as_uri()}


def pixels(tab):
    url = tab.evaluate("document.getElementById('board').toDataURL()")
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).convert("RGB"))


def test_filters_find_a_trial_and_its_reply_stays_text(open_report, runs):
    tab, _ = open_report(runs)
    assert tab.inner_text("#count") == "1–36 of 36 trials"
    assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    tab.select_option("#filter-outcome", "absent")
    tab.select_option("#filter-family", "two_room-make_wall_win")
    assert "goto[moon]" in tab.inner_text("#facts") and "wall is win" in tab.inner_text("#facts")
    tab.select_option("#filter-label", "baseline/solver (2-shot)")
    assert tab.inner_text("#count") == "No trial matches these filters."
    for name in ("label", "family", "outcome"):
        tab.select_option(f"#filter-{name}", "")
    tab.fill("#search", "onerror")
    assert tab.inner_text("#reply").startswith(SCRIPT)
    assert tab.inner_text("#title").startswith(Scripted.name[:40])
    assert tab.evaluate("window.attacked") is None


def test_every_move_is_drawn_as_the_game_plays_it(open_report, runs):
    tab, _ = open_report(runs)
    family = "two_room-make_you-make_win"
    tab.select_option("#filter-label", "baseline/solver (2-shot)")
    tab.select_option("#filter-family", family)
    trials = babaisai.load_results(runs / "baseline-solver")
    trial = trials[trials["family"] == family].iloc[0]
    board, moves = babaisai.parse_board(trial["board"]), trial["moves"]
    for move in range(len(moves) + 1):
        tab.fill("#move", str(move))
        assert np.array_equal(pixels(tab), frame(board.play(moves[:move])))
    assert board.play(moves).won
    tab.fill("#move", str(len(moves) - 2))
    tab.click("#play")
    tab.get_by_text(f"move {len(moves)} of {len(moves)}").wait_for()


def test_a_wrong_plan_opens_at_the_board_where_it_went_wrong(open_report, tmp_path):
    reply = "Plan: make[key is box], make[tree is box], make[keke is win], goto[keke]"
    options = {"suite": "ladder-4", "levels": 1, "shots": 0, "quiet": True}
    trial = babaisai.evaluate(Recorder(reply), out=tmp_path, **options).iloc[0]
    tab, _ = open_report(tmp_path)
    assert "Step 2, make[tree is box], can be done, but" in tab.inner_text("#facts")
    board = babaisai.parse_board(trial["board"]).play(trial["moves_to_misstep"])
    assert np.array_equal(pixels(tab), frame(board))
    assert sorted(p.name for p in board.pieces if not p.word).count("box") == 2


def test_many_trials_make_a_small_page(open_report, tmp_path):
    """3,500 trials at full size, each with a reply of its own."""
    seeds = 50 if FULL else 1
    replies = (f"{'Thought ' * 120}{number}\nPlan: goto[key]" for number in range(10_000))
    trials = babaisai.evaluate(Scripted(replies), out=tmp_path, seeds=seeds, shots=1, quiet=True)
    tab, file = open_report(tmp_path)
    assert file.stat().st_size < 1_000_000 + 1_400 * len(trials)
    assert tab.inner_text("#count") == f"1–50 of {70 * seeds:,} trials"
    tab.click("#later")
    assert tab.inner_text("#count").startswith("51–")
    assert tab.locator("#list button").count() <= 50


def test_reasoning_is_shown_with_its_trial_as_text(open_report, tmp_path):
    replies = [babaisai.Reply("Plan: none", reasoning=SCRIPT), "<think>Hm.</think>Plan: none"]
    options = {"suite": "goto_win", "seeds": 1, "generations": 2, "shots": 1, "quiet": True}
    babaisai.evaluate(Scripted(iter(replies)), out=tmp_path, **options)
    tab, _ = open_report(tmp_path)
    tab.click("#thought summary")
    assert (tab.inner_text("#reasoning"), tab.inner_text("#reply")) == (SCRIPT, "Plan: none")
    assert tab.evaluate("window.attacked") is None
    tab.fill("#search", "hm.")
    assert (tab.is_hidden("#thought"), tab.inner_text("#reply")) == (True, replies[1])
