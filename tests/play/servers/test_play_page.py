"""The page of `babaisai play`, in headless Chromium."""

import json
import re

import pytest

from babaisai.levels import generate
from babaisai.play.catalogue import Catalogue
from babaisai.play.log import replay
from babaisai.play.open_games import OpenGames
from babaisai.play.servers.local_server import LocalServer
from babaisai.play.servers.play_page import play_app
from tests.knots import mined_file
from tests.play.servers.browsing import (
    ARROWS,
    PHONES,
    SMALL_PHONE,
    is_in_view,
    overflows,
    photograph,
    sees,
    translatable,
)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    server = LocalServer(play_app(OpenGames(Catalogue(), tmp_path_factory.mktemp("logs"))))
    with server.in_background():
        yield server.url


def test_levels_are_won_by_keys_and_clicks(page, serving, level_folder, tmp_path):
    with serving("play", "corridor", "--levels-from", level_folder, cwd=tmp_path) as (url, _):
        page.goto(url)
        sees(page, "#title", "The corridor")
        assert page.locator("#rules li").all_text_contents() == ["baba is you", "flag is win"]
        assert page.get_by_role("button", name="OFTEN").is_disabled()
        for key in ["ArrowRight"] * 4:
            page.keyboard.press(key)
        sees(page, "#status", "You win! 4 turns.")
        page.keyboard.press("z")
        sees(page, "#turn", "3")
        assert page.text_content("#status") == ""
        page.keyboard.press("r")
        sees(page, "#turn", "0")

        page.get_by_role("button", name="yard").click()
        sees(page, "#title", "yard")
        side = page.locator("#board").bounding_box()["width"] / 9
        page.click("#board", position={"x": 6.5 * side, "y": 7.5 * side})
        sees(page, "#status", "fixed block")
        page.click("#board", position={"x": 7.5 * side, "y": 7.5 * side})
        sees(page, "#status", "You win! 9 turns.")

        page.fill("#filter", "wall_win")
        page.get_by_role("button", name="two_room-make_wall_win").click()
        sees(page, "#title", "make_wall_win")
        page.keyboard.press("n")
        page.wait_for_url("**/#two_room-make_wall_win:1")
        moves = generate("two_room-make_wall_win", 1).moves
        for move in moves:
            page.keyboard.press(ARROWS[move])
        sees(page, "#status", "You win!")
        sees(page, "#rules li", "wall is win")

    logs = (tmp_path / "runs" / "games").iterdir()
    games = {puzzle.name: game for puzzle, game in map(replay, logs)}
    assert games["two_room-make_wall_win:1"].moves == moves
    page.keyboard.press("z")
    sees(page, "#status", "The server does not answer")


def test_a_game_outlives_a_reload_and_a_restart_and_is_logged_once_played(page, serving, tmp_path):
    logs, moves = tmp_path / "runs" / "games", generate("make_win", 2).moves
    with serving("play", "make_win:2", cwd=tmp_path) as (url, _):
        page.goto(url)
        sees(page, "#title", "make_win")
        page.keyboard.press("z")
        page.reload()
        sees(page, "#title", "make_win")
        assert list(logs.iterdir()) == []
        for turn, move in enumerate(moves[:2], start=1):
            page.keyboard.press(ARROWS[move])
            sees(page, "#turn", str(turn))
            page.reload()
            sees(page, "#turn", str(turn))
        assert [replay(log)[1].moves for log in logs.iterdir()] == [moves[:2]]

    with serving("play", "make_win:2", cwd=tmp_path) as (same_url, _):
        assert same_url == url
        for move in moves[2:]:
            page.keyboard.press(ARROWS[move])
        sees(page, "#status", "You win!")
        page.reload()
        sees(page, "#status", "You win!")
    assert {replay(log)[1].moves for log in logs.iterdir()} == {moves[:2], moves}


def test_no_error_sticks(page, url):
    page.goto(f"{url}/#make_win:-1")
    sees(page, "#status", "Unknown level")
    sees(page, "#turn", "0")
    page.get_by_role("button", name="goto_win", exact=True).click()
    sees(page, "#title", "goto_win")
    page.fill("#seed", "-1")
    page.keyboard.press("Enter")
    sees(page, "#status", "A seed is a whole number")
    page.get_by_role("button", name="make_win", exact=True).click()
    page.wait_for_url("**/#make_win:0")
    assert page.text_content("#status") == ""
    for move in generate("make_win", 0).moves:
        page.keyboard.press(ARROWS[move])
    sees(page, "#status", "You win!")
    page.click("#board")
    page.wait_for_load_state("networkidle")
    assert "You win!" in page.text_content("#status")


@pytest.mark.parametrize("level", ["10-transform", "depth-6:0", "renamed:0"])
def test_every_word_and_sprite_is_explained_in_the_boards_own_words(page, url, level):
    puzzle = Catalogue().open(level)
    page.goto(f"{url}/#{level}")
    sees(page, "#words dt", "baba")
    explained = {term.split(" = ")[0] for term in page.locator("#words dt").all_text_contents()}
    shown = {puzzle.renaming.get(piece.name, piece.name) for piece in puzzle.board.pieces}
    assert explained - {"grey cell"} == shown
    meanings = " ".join(page.locator("#words dd").all_text_contents())
    assert "a triangle" in meanings
    assert not any(f" {usual.upper()}" in meanings for usual in puzzle.renaming.keys() - shown)
    text = translatable(page)
    assert "A noun." in text and not re.findall(r"[A-Z]{2,}|baba is", text)
    assert not any(page.locator("#words dt").evaluate_all("(all) => all.map((it) => it.translate)"))
    photograph(page, f"words-{level.partition(':')[0]}")


@pytest.mark.parametrize("size", PHONES, ids=str)
def test_a_level_is_picked_and_won_on_a_phone(new_page, url, size):
    page = new_page(*size)
    page.goto(url)
    page.get_by_role("button", name="two_room-make_win", exact=True).tap()
    sees(page, "#title", "two_room-make_win")
    page.wait_for_selector("#board:focus")
    for move in generate("two_room-make_win", 0).moves:
        page.locator(f"[data-command={move}]").tap()
    sees(page, "#status", "You win!")
    photograph(page, "level")
    parts = page.locator("#board, #status, #title, main button").all()
    assert all(is_in_view(page, part) for part in parts)
    assert page.locator("#board").bounding_box()["width"] > 350


def test_a_ladder_of_16_is_legible_on_a_phone_and_the_view_follows_you(new_page, url):
    page, level = new_page(*SMALL_PHONE), generate("ladder-16")
    game = json.dumps({"level": "ladder-16:0", "moves": level.moves[:-3]})
    page.add_init_script(f"sessionStorage.game = {game!r}")  # as after a reload, near the end
    page.goto(f"{url}/#ladder-16:0")
    sees(page, "#title", "ladder-16")
    page.locator("#board").evaluate("(board) => board.decode()")
    (you,), sides = level.board.play(level.moves[:-3]).having("you"), []
    for zoom in ("#larger", "#smaller", "#smaller"):
        page.tap(zoom)
        box = page.locator("#board").bounding_box()
        sides.append(side := box["width"] / (level.board.width + 2))
        place = [box["x"] + (you.x + 1.5) * side, box["y"] + (you.y + 1.5) * side]
        assert page.evaluate("(place) => document.elementFromPoint(...place).id", place) == "board"
        assert not overflows(page)
    assert sides == pytest.approx([32.5, 26, 20.8], abs=0.1)
    photograph(page, "ladder")


def test_a_level_is_picked_and_won_by_keyboard_alone(page, url):
    page.goto(url)
    sees(page, "#words dt", "baba")
    for _ in range(12):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.id") == "filter":
            break
    page.keyboard.type("two_room-make_wall_win")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_selector("#board:focus")
    for key in [" ", *(ARROWS[move] for move in generate("two_room-make_wall_win", 0).moves)]:
        page.keyboard.press(key)
    sees(page, "#status", "You win!")
    photograph(page, "level-keyboard")


def test_a_mined_knot_is_played_and_the_next_one_opens(page, serving, tmp_path):
    level = f"{mined_file(tmp_path).name}:knot-8"
    with serving("play", f"{level}:1", "--port", 0, "--no-browser", cwd=tmp_path) as (url, _):
        page.goto(url)
        sees(page, "#reading", "downwards")
        photograph(page, "knot")
        for move in generate("knot-8", 1).moves:
            page.keyboard.press(ARROWS[move])
        sees(page, "#status", "You win")
        page.keyboard.press("n")
        page.wait_for_url(f"**#{level}:2")
