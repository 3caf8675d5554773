"""Both pages, in headless Chromium."""

import asyncio
import base64
from concurrent.futures import ThreadPoolExecutor

from babaisai.bench import load_results
from babaisai.game import parse_board
from babaisai.levels import generate
from babaisai.models import Message, Picture
from babaisai.plans import solve
from babaisai.play import HumanModel
from babaisai.play.log import replay
from babaisai.views import png, read_picture

ARROWS = {"u": "ArrowUp", "d": "ArrowDown", "l": "ArrowLeft", "r": "ArrowRight"}


def sees(page, selector, text):
    page.locator(selector).filter(has_text=text).first.wait_for()


def click_words(page, words):
    for word in words:
        page.locator("fieldset:enabled").get_by_role("button", name=word, exact=True).click()


def submit(page):
    question = page.get_attribute("body", "data-question")
    page.click("#submit")
    page.wait_for_selector(f"body:not([data-question='{question}'])", state="attached")


def test_levels_are_won_by_keys_and_clicks(page, serving, level_folder, tmp_path):
    with serving("play", "corridor", "--levels", level_folder, cwd=tmp_path) as (url, _):
        page.goto(url)
        sees(page, "#title", "The corridor")
        assert page.locator("#rules li").all_text_contents() == ["baba is you", "flag is win"]
        assert page.get_by_role("button", name="WRITE").is_disabled()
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


def test_every_kind_of_answer_is_clicked_together_and_text_stays_text(page):
    picture = Picture(png(parse_board("BABA IS YOU baba")))
    glossary = "- BLICK: wins.\n- YOU: moves.\n- okapi: a badge\n- key: a key\n<script>x(</script>"
    cases = [
        ("Plan", "make red key blick goto okapi", "Plan: make[red key is blick], goto[okapi]"),
        ("Plan", "none", "Plan: none"),
        ("Moves", "left undo up", "Moves: left, undo, up"),
        ("Objects", "object red key rule key you", "Objects: red key\nRules: key is you"),
    ]
    with HumanModel(open_browser=False) as human, ThreadPoolExecutor() as pool:
        page.goto(human.start())
        for label, words, reply in cases:
            message = Message("user", (glossary, picture, f'Or Plan: none. End with "{label}:".'))
            answer = pool.submit(asyncio.run, asyncio.wait_for(human.complete([message]), 120))
            sees(page, "#question", "<script>x(</script>")
            assert page.is_disabled("#submit")
            click_words(page, words.split())
            page.click("#back")
            click_words(page, words.split()[-1:])
            submit(page)
            assert answer.result().text == reply
    sees(page, "#status", "The run has ended")


def answer_with_the_solvers_plan(page):
    """Stands in for the person: it has only the picture on the page."""
    source = page.get_attribute("#question img", "src")
    board = read_picture(base64.b64decode(source.partition(",")[2]), horizontal=True)
    steps = solve(board).plan.steps
    click_words(page, [word for verb, words in steps for word in (verb, *words) if word != "is"])
    submit(page)


def test_a_human_run_is_interrupted_resumed_and_reported(page, serving, tmp_path):
    command = ["eval", "--model", "human", "--suite", "figure6", "--seeds", 1, "--generations", 1]
    with serving(*command, "--out", "out", cwd=tmp_path) as (url, _):
        page.goto(url)
        sees(page, "#submit", "Continue")
        assert page.locator("#question img").count() == 10
        submit(page)
        answer_with_the_solvers_plan(page)
        page.wait_for_selector("body[data-question]", state="attached")
    sees(page, "#status", "run it again to go on")

    with serving(*command, "--out", "out", cwd=tmp_path) as (url, process):
        page.goto(url)
        answer_with_the_solvers_plan(page)
        assert page.locator("#history img").count() == 10
        click_words(page, ["goto", "baba"])
        submit(page)
        sees(page, "#status", "The run has ended")
        assert "human" in process.stdout.read()
        assert process.wait() == 0
    results = load_results(tmp_path / "out")
    assert set(results.model) == {"human"}
    assert sorted(results.exact) == [False, True, True]
