"""A reply that is all moves, beside the reference, in a real browser."""

import json

import numpy as np
import pytest

from babaisai import evaluate, parse_board
from babaisai.report.page.browser import browser_data
from babaisai.runs.run import load_runs
from babaisai.views import frame
from tests.report.browsing import pixels, write_page
from tests.report.browsing import visit as visit
from tests.running import Recorder

REFERENCE = "rl" * 743 + "r" * 14
REPLY = "rl" * 300 + "uudd"  # its second step up pushes IS out of BABA IS YOU
ROWS = [". . . FLAG IS WIN", "BABA IS YOU", ".", ". baba" + " ." * 13 + " flag", *"." * 12]
BOARD = "\n".join(row + " ." * (16 - len(row.split())) for row in ROWS)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("moves")
    (folder / "long.txt").write_text(f"solution: {REFERENCE}\n{BOARD}")
    flags = {"levels_from": folder / "long.txt", "mode": "moves", "generations": 1, "quiet": True}
    evaluate(Recorder(f"Moves: {REPLY}"), out=folder / "runs", **flags)
    write_page(folder / "page.html", folder / "runs")
    return folder / "page.html"


def shows(half, moves):
    return np.array_equal(pixels(half.locator("canvas")), frame(parse_board(BOARD).play(moves)))


@pytest.mark.parametrize("width", [1280, 375])
def test_both_play_and_the_fatal_move_is_marked(page, visit, width):
    tab = visit(page.as_uri(), width)
    own, reference = tab.locator("#detail section").all()
    assert own.locator("h4").inner_text() == "The model: 604 moves"
    assert own.locator(".caption").inner_text() == "Where it went wrong, in move 602: dead end"
    assert own.locator("mark").evaluate("mark => mark.previousSibling.length") == 601
    assert shows(own, REPLY[:602]) and own.locator(".fatal:visible").count() == 3
    own.get_by_label("Previous move").click()
    assert shows(own, REPLY[:601]) and not own.locator(".fatal:visible").count()
    own.get_by_role("button", name="The mistake").click()
    assert shows(own, REPLY[:602]) and shows(reference, "")
    reference.get_by_role("slider").fill("1497")
    reference.get_by_role("button", name="Play").click()
    reference.get_by_text("move 1500 of 1500").wait_for()
    assert shows(reference, REFERENCE)

    boxes = [half.locator("canvas").bounding_box() for half in (own, reference)]
    assert (boxes[0]["y"] == boxes[1]["y"]) == (width > 375) and boxes[0]["width"] >= 19 * 18
    assert tab.evaluate("document.documentElement.scrollWidth") == width
    assert page.stat().st_size < 100_000


def test_a_reply_with_more_moves_than_a_game_takes_is_drawn_whole(tmp_path):
    (tmp_path / "long.txt").write_text(
        f"solution: {'rl' * 1300}rr\nBABA IS YOU\nFLAG IS WIN\nbaba . flag\n"
    )
    flags = {"levels_from": tmp_path / "long.txt", "mode": "moves", "generations": 1, "quiet": True}
    trials = evaluate(Recorder(f"Moves: {'rl' * 5100}"), out=tmp_path, **flags)
    browser = browser_data(trials.assign(label="long"), load_runs(tmp_path))
    assert len(json.loads(browser.json)["animations"][0]["changes"]) == 10_200
