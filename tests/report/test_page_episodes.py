"""Episodes in the page, turn by turn, in a real browser."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import babaisai
from babaisai import Reply
from babaisai.report.page.browser import browser_data
from babaisai.report.summary import summarise
from babaisai.runs.run import load_runs
from babaisai.views import frame
from tests.report.browsing import pixels, write_page
from tests.report.browsing import visit as visit
from tests.report.scripted import SCRIPT
from tests.running import Recorder

TESTS = Path(__file__).parents[1]
ONE = {"suite": "two_room-break_stop-goto_win", "seeds": 1, "generations": 1, "quiet": True}
PLAYS = (
    Reply("Moves: left, left, up", reasoning=SCRIPT),
    "Moves: undo, down",
    "No idea.",
    Reply("Moves: up", "truncated"),
    "Moves: right, restart, up",
    "Moves: quit",
)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A run's folder, and the requests that its model was sent."""
    folder, model = tmp_path_factory.mktemp("played"), Recorder(*PLAYS)
    babaisai.evaluate(model, out=folder, mode="play", **ONE)
    return folder, model.requests


def turns_of(tab):
    return [" ".join(text.split()) for text in tab.locator(".turn").all_inner_texts()]


def assert_boards_are_those_sent(tab, requests):
    for canvas, messages in zip(tab.locator(".turn canvas").all(), requests, strict=True):
        sent = Image.open(io.BytesIO(messages[-1].pictures[-1].png)).convert("RGB")
        assert np.array_equal(pixels(canvas), sent)


def edited(folder, copy, name, old, new):
    shutil.copytree(folder, copy)
    file = next(copy.glob(f"*/{name}"))
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    return copy


def test_each_turn_has_the_board_that_was_sent_the_reply_and_its_effect(visit, played, tmp_path):
    folder, requests = played
    tab = visit(write_page(tmp_path / "report.html", folder) + "#contains=onerror", 375, 667)
    assert_boards_are_those_sent(tab, requests)
    turns = turns_of(tab)
    assert SCRIPT in turns[0] and "Moves left ×2, up" in turns[0]
    assert "Moves undo, down Taken back 1 move" in turns[1]
    assert turns[2].startswith("Turn 3: no answer could be read") and "No idea." in turns[2]
    assert turns[3].startswith("Turn 4: the reply was cut off")
    assert "Moves right, restart, up Taken back 4 moves" in turns[4]
    assert turns[5].startswith("Turn 6: gave up")
    assert tab.evaluate("[window.attacked, document.documentElement.scrollWidth]") == [None, 375]

    first = babaisai.parse_board(babaisai.load_results(folder)["board"][0])
    assert np.array_equal(pixels(tab.locator("canvas").first), frame(first.play("u")))
    restarting = tab.locator(".turn").nth(4)
    restarting.locator("input").fill("2")
    assert restarting.locator(".progress").inner_text() == "move 2 of 3: restart"
    assert np.array_equal(pixels(restarting.locator("canvas")), frame(first))


def test_a_step_shows_why_it_is_invalid_or_what_it_changed(visit, tmp_path):
    steps = "goto[moon]", "goto[key], goto[door]", "break[wall is stop]", "none"
    model = Recorder(*(f"Plan: {step}" for step in steps))
    babaisai.evaluate(model, out=tmp_path, mode="replan", **ONE)
    tab = visit(write_page(tmp_path / "report.html", tmp_path))
    assert_boards_are_those_sent(tab, model.requests)
    turns = turns_of(tab)
    assert "cannot be done" in turns[0] and "there is no moon on the board" in turns[0]
    assert "The reply has 2 steps." in turns[1]
    assert turns[2].endswith("Rules ended wall is stop")


def test_the_stored_result_stands_where_a_replay_differs(visit, played, tmp_path):
    folder, requests = played
    # As if this version could read a reply that the run's version could not.
    better = edited(folder, tmp_path / "better", "replies.jsonl", "No idea.", "Moves: down")
    tab = visit(write_page(tmp_path / "better.html", better))
    assert_boards_are_those_sent(tab, requests)
    assert "no answer could be read" in turns_of(tab)[2] and "differently" in turns_of(tab)[2]

    other = edited(folder, tmp_path / "other", "replies.jsonl", "restart, up", "restart, down")
    tab = visit(write_page(tmp_path / "other.html", other))
    assert "do not lead to the stored result" in tab.inner_text("#detail .notice")
    assert "cannot retrace 1 episode" in tab.inner_text("#left-out")
    assert (len(turns_of(tab)), tab.locator(".turn canvas").count()) == (6, 1)
    first = babaisai.parse_board(babaisai.load_results(folder)["board"][0])
    assert np.array_equal(pixels(tab.locator("canvas").first), frame(first.play("u")))


def test_an_episode_that_a_failed_request_broke_off_has_its_turns_so_far(visit, tmp_path):
    model = Recorder("Moves: up", Reply("", "error", error="The server is down."))
    babaisai.evaluate(model, out=tmp_path, mode="play", **ONE)
    tab = visit(write_page(tmp_path / "report.html", tmp_path))
    assert_boards_are_those_sent(tab, model.requests)
    assert turns_of(tab)[1].startswith("Turn 2: the request failed")
    assert "The server is down." in tab.locator(".facts").first.inner_text()


def test_every_turn_of_a_long_episode_can_be_unfolded(visit, tmp_path):
    model = Recorder(*(f"Thought {number}.\nMoves: idle" for number in range(80)))
    options = ONE | {"generations": 2, "max_turns": 40, "view": "text", "concurrency": 1}
    babaisai.evaluate(model, out=tmp_path, mode="play", **options)
    tab = visit(write_page(tmp_path / "report.html", tmp_path))
    assert (len(turns_of(tab)), tab.locator(".turn canvas").count()) == (40, 30)
    tab.click("text=Turn 40")
    tab.wait_for_selector("text=The board seen in turn 40")
    tab.fill("#search", "Thought 79.")
    assert tab.is_visible("mark") and tab.is_visible("text=The board seen in turn 40")


def test_every_episode_of_a_released_run_is_retraced():
    folders = [TESTS / "released/0.1.0/runs" / name for name in ("play", "replan", "level-files")]
    summary = summarise(load_runs([*folders, TESTS / "runs/format-1/scripted-play"]))
    browser = browser_data(summary.trials, summary.stored)
    data = json.loads(browser.json)
    turns = [data["values"][row[data["columns"].index("turns")]] for row in data["trials"]]
    assert list(map(len, turns)) == list(summary.trials["turns"])
    assert all(span for episode in turns for *_, span in episode) and not browser.left_out
