"""The page leads from a cause to its trials, and marks each one's mistake, on a phone too."""

import json

import numpy as np
import pytest

import babaisai
from babaisai import Reply
from babaisai.report.page.browser import browser_data
from babaisai.report.summary import summarise
from babaisai.runs.run import load_runs
from babaisai.views import frame
from tests.report.browsing import pixels, write_page
from tests.report.browsing import visit as visit
from tests.report.mistaken import DEAD_END, NO_RULE, SOLID, models_for, take
from tests.running import Recorder
from tests.support import FULL

ONE = {"suite": "goto_win", "seeds": 1, "generations": 1, "shots": 0, "quiet": True}
THOUGHT = "<think>Perhaps Moves: down</think>\n"


@pytest.fixture(scope="module")
def ladder(tmp_path_factory):
    """The page's address, and the trials of each mode."""
    folder, trials = tmp_path_factory.mktemp("ladder"), {}
    for mode, names in [("plan", ["wrong_choice", "invented_noun"]), ("replan", ["wrong_choice"])]:
        models = {name: models_for(mode)[name] for name in names}
        trials[mode] = take(folder / mode, mode, models, suite="ladder-16", levels=1)
    return write_page(folder / "page.html", folder, charts=("causes",)), trials


def follow(tab, run, cause):
    rows = tab.locator("#causes tr.whole", has_text=run)
    rows.locator("xpath=following-sibling::tr").get_by_role("link", name=cause).first.click()
    tab.wait_for_function(
        "cause => document.querySelector('#filter-cause').value === cause", arg=cause
    )


def assert_marked_and_legible(tab, board):
    """The first board is this one, at full size, and scrolled to a red frame."""
    tab.wait_for_selector(".wide")
    canvas = tab.locator("canvas").first
    assert np.array_equal(pixels(canvas), frame(board))
    assert canvas.bounding_box()["width"] == 32 * (board.width + 2)
    frames = [it.bounding_box() for it in tab.locator(".board").first.locator(".fatal").all()]
    window = tab.locator(".wide").first.bounding_box()
    ends = {"x": window["width"] - 32, "y": window["height"] - 32}
    assert any(all(0 <= box[it] - window[it] <= ends[it] for it in ends) for box in frames)
    tab.evaluate("document.querySelectorAll('details').forEach((fold) => fold.open = true)")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_a_cause_leads_to_its_trials_and_the_wrong_step_is_marked(visit, ladder):
    address, trials = ladder
    tab = visit(address, 360, 640)
    assert "babaisai" in tab.inner_text("#methods p") and tab.is_visible("#causes img")
    for cause in (NO_RULE, DEAD_END):
        follow(tab, "0-shot", cause)
        trial = trials["plan"].set_index("cause").loc[cause]
        assert tab.inner_text("#count") == "1–1 of 1 trial"
        assert (
            tab.inner_text(".facts mark") == trial["plan"].split(", ")[trial["misstep_number"] - 1]
        )
    assert_marked_and_legible(
        tab, babaisai.parse_board(trial["board"]).play(trial["moves_to_misstep"])
    )
    tab.click("text=Show the whole board")
    assert tab.locator("canvas").bounding_box()["width"] < 360


def test_the_fatal_turn_of_an_episode_is_marked(visit, ladder):
    address, trials = ladder
    tab, trial = visit(address, 360, 640), trials["replan"].iloc[0]
    follow(tab, "replan", DEAD_END)
    (summary,) = tab.locator(".turn.wrong > summary").all_inner_texts()
    assert summary == f"Turn {trial['cause_turn']}: carried out The mistake: dead end"
    after = babaisai.parse_board(trial["board"]).play(trial["moves"][: trial["cause_move"]])
    assert_marked_and_legible(tab, after)


@pytest.mark.parametrize(("mode", "answer"), [("plan", "Plan: none"), ("play", "Moves: quit")])
def test_reasoning_in_the_content_is_shown_as_reasoning(visit, tmp_path, mode, answer):
    model = Recorder(Reply(THOUGHT + answer, reasoning="At first."))
    babaisai.evaluate(model, out=tmp_path, mode=mode, **ONE)
    tab = visit(write_page(tmp_path / "page.html", tmp_path) + "#contains=perhaps")
    assert tab.inner_text(".reasoning") == "At first.\n\nPerhaps Moves: down"
    assert tab.inner_text(".reply") == answer


def test_a_walk_that_an_agent_could_not_make_is_blocked_and_not_unread(visit, tmp_path, capsys):
    """These are an agent's calls as every release has stored them."""
    blocked = "move_to(6, 7)\nCannot walk there: that cell is a fixed block. Choose another."
    model = Recorder(*[blocked] * 11, "move_to(2, 2)\nYou are there already.")
    trial = babaisai.evaluate(model, out=tmp_path, mode="play", max_turns=12, **ONE).iloc[0]
    assert trial["cause"] == SOLID and "[turn 1: blocked]" in trial["reply"]
    tab = visit(write_page(tmp_path / "page.html", tmp_path))
    turns = tab.locator(".turn > summary").all_inner_texts()
    assert "the walk is blocked" in turns[0] and "there already" in turns[-1]
    assert "could be read" not in tab.text_content("main").partition("Trial browser")[0]
    assert "could be read" not in capsys.readouterr().err


@pytest.mark.skipif(not FULL, reason="it plays 250,000 moves")
def test_every_episode_of_many_has_its_boards(tmp_path):
    flags = {"mode": "play", "generations": 5, "view": "text", "quiet": True}
    babaisai.evaluate("baseline/random", "ladder", out=tmp_path, **flags)
    summary = summarise(load_runs(tmp_path), causes=False)
    browser = browser_data(summary.trials, summary.stored)
    data = json.loads(browser.json)
    turns = [data["values"][row[data["columns"].index("turns")]] for row in data["trials"]]
    assert len(turns) == 1050 and all(span for episode in turns for *_, span in episode)
    assert not browser.left_out and len(browser.json) < 10_000_000
