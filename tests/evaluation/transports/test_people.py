"""The page on which a person answers trials, in headless Chromium."""

import asyncio
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from babaisai import generate, load_results
from babaisai.game import parse_board
from babaisai.levels.knots.search import shortest_win
from babaisai.models import AnswerForm, Message, Picture
from babaisai.plans import solve
from babaisai.play import HumanModel
from babaisai.views import as_text, png
from tests.play.servers.browsing import (
    ARROWS,
    PHONES,
    SMALL_PHONE,
    board_on,
    click_words,
    is_in_view,
    knot_on,
    overflows,
    photograph,
    right_words,
    sees,
    submit,
    translatable,
    word,
)
from tests.play.servers.hosting import hosting


def test_every_kind_of_answer_is_clicked_together_and_text_stays_text(page):
    picture = Picture(png(parse_board("BABA IS YOU baba")))
    cases = [  # "<" takes back, and a number selects that part of the answer
        (
            "plan",
            "make red key blick goto key < okapi",
            "Plan: make[red key is blick], goto[okapi]",
        ),
        ("plan", "break key you < blick goto < < < < make key you", "Plan: make[key is you]"),
        (
            "plan",
            "break key you make key you goto key 2 < < okapi blick 0 goto okapi 2 < < <",
            "Plan: goto[okapi], make[okapi is blick], goto[key]",
        ),
        ("moves", "left up down 2 < right idle", "Moves: left, right, idle, down"),
        (
            "objects",
            "rule key you object key object okapi < object red key 1 <",
            "Objects: red key\nRules: key is you",
        ),
        ("plan", "none < none", "Plan: none"),
        ("moves", "left up < undo up", "Moves: left, undo, up"),
        (
            "objects",
            "object red key rule key blick < rule key you",
            "Objects: red key\nRules: key is you",
        ),
        (
            "objects",
            "object key < object key object red < object okapi",
            "Objects: key, okapi\nRules: none",
        ),
    ]
    with HumanModel(open_browser=False) as human, ThreadPoolExecutor() as pool:
        page.goto(human.start())
        for kind, words, reply in cases:
            form = AnswerForm(kind, ("okapi", "key"), ("blick", "you"), may_give_up=True)
            message = Message("user", ("<script>x(</script>", picture), form=form)
            answer = pool.submit(asyncio.run, asyncio.wait_for(human.complete([message]), 120))
            sees(page, "#question", "<script>x(</script>")
            assert page.is_disabled("#submit")
            for name in words.split():
                if name.isdigit():
                    page.locator("#items button").nth(int(name)).click()
                else:
                    (page.locator("#back") if name == "<" else word(page, name)).click()
            submit(page)
            assert answer.result().text == reply
        answer = pool.submit(asyncio.run, human.complete([Message("user", ("With no form.",))]))
        sees(page, "#question", "With no form.")
        page.fill("#reply", "Anything")
        submit(page)
        assert answer.result().text == "Anything"
    sees(page, "#status", "The run has ended")


def test_a_run_is_interrupted_and_goes_on_at_its_address_with_nothing_lost(page, serving, tmp_path):
    command = ["eval", "--model", "human", "--model", "baseline/solver", "--suite", "figure6"]
    with serving(*command, "--seeds", 1, cwd=tmp_path) as (url, process):
        page.goto(url)
        sees(page, "#progress", "Practice")  # which one person gets, as those of a study do
        click_words(page, right_words(page))
        submit(page)
        sees(page, "#submit", "Continue")
        assert page.locator("#question img").count() == 10
        submit(page)
        assert page.locator("#answer").get_by_text("Notes").count() == 0
        assert page.is_disabled("#submit")
        click_words(page, right_words(page))
        submit(page)
        first, *rest = right_words(page)
        click_words(page, [first])
        process.send_signal(signal.SIGINT)
        assert "Interrupted" in process.stdout.read()
    click_words(page, rest)
    plan = page.input_value("#reply")
    page.click("#submit")
    sees(page, "#status", "Nothing is lost")

    with serving(*command, "--seeds", 1, cwd=tmp_path) as (same_url, process):
        assert same_url == url
        page.wait_for_selector("#status:empty", state="attached")
        page.reload()
        sees(page, "#progress", "Done: 1 of 3")
        assert page.input_value("#reply") == plan
        submit(page)
        assert page.locator("#history img").count() == 10
        click_words(page, ["goto", "baba"])
        submit(page)
        sees(page, "#status", "The run has ended")
        output = process.stdout.read()
        assert "2. human" in output and "study replies" not in output
        assert process.wait() == 0
    results = load_results(tmp_path / "runs").groupby("model")
    assert results.size().to_dict() == {"baseline/solver": 15, "human": 3}
    assert sorted(results.get_group("human").exact) == [False, True, True]
    assert (results.get_group("human").seconds > 0).all()


def test_typing_is_kept_no_click_erases_work_and_a_slip_is_pointed_out(page, out):
    with hosting(out, suite="make_win", seeds=1, shots=0) as (url,):
        page.goto(url)
        _, noun, *_ = right_words(page)
        assert "only if the winning rule has one" in page.text_content("#hint")
        click_words(page, ["make", "wall", "win"])
        page.fill("#reply", page.input_value("#reply").replace("wall", noun))
        click_words(page, ["goto"])
        page.click("#clear")
        assert page.input_value("#reply") == ""
        page.get_by_role("button", name="Restore").click()
        click_words(page, [noun])
        assert page.input_value("#reply") == f"Plan: make[{noun} is win], goto[{noun}]"
        right = page.input_value("#reply")
        for typed, sign in [(right[:-1], "]"), (right.replace("],", ","), "]"), ("goto key]", "[")]:
            page.fill("#reply", typed)
            assert page.inner_text("#remark").endswith(f"lacks a {sign}")
            assert page.is_disabled("#submit")
            page.keyboard.press("Control+Enter")
        page.fill("#reply", right.replace("goto", "gotto"))
        assert "is not a step" in page.inner_text("#remark")
        page.fill("#reply", right)
        assert page.inner_text("#remark") == ""
        submit(page)
    assert load_results(out).exact.tolist() == [True]


@pytest.mark.parametrize(
    ("options", "unfolded"),
    [
        ({"suite": "goto_win", "seeds": 3, "shots": 0}, [True, False, False]),
        ({"suite": "goto_win", "seeds": 2, "levels": 2, "mode": "probe"}, [True, False] * 2),
        ({"suite": "renamed", "seeds": 2, "mode": "replan", "max_turns": 1}, [True, True]),
    ],
)
def test_instructions_are_shown_whenever_they_are_new(page, out, options, unfolded):
    found = []
    with hosting(out, **options) as (url,):
        page.goto(url)
        for _ in unfolded:
            page.fill("#reply", "No idea.")
            found.append("This is a puzzle on a grid" in page.inner_text("main"))
            submit(page)
        sees(page, "#status", "The run has ended")
    assert found == unfolded


@pytest.mark.parametrize(
    ("options", "size"),
    [({"tile_size": 24}, PHONES[0]), ({"view": "text"}, (1280, 800))],
)
def test_a_probe_is_answered_by_clicking_words_and_cells(new_page, out, options, size):
    def click_cell(x, y):
        if "view" in options:
            return rows.nth(y).locator("td").nth(x).click()
        picture = page.locator("#question img").last
        side = picture.bounding_box()["width"] / (board.width + 2)
        return picture.click(position={"x": (x + 1.5) * side, "y": (y + 1.5) * side})

    page = new_page(*size)
    with hosting(out, suite="two_room-make_you", seeds=1, shots=1, mode="probe", **options) as urls:
        page.goto(urls[0])
        sees(page, "#hint", "cells")
        rows = page.locator("#question table").last.locator("tr")
        board = (
            parse_board("\n".join(rows.all_inner_texts())) if "view" in options else board_on(page)
        )
        click_cell(0, 0)
        assert page.input_value("#reply") == ""
        for piece in [piece for piece in board.pieces if not piece.word]:
            click_words(page, filter(None, ["object", piece.colour, piece.name]))
            click_cell(piece.x, piece.y)
        objects = page.input_value("#reply")
        for take_back in (lambda: page.click("#back"), lambda: click_cell(0, 0)):
            click_cell(0, 0)
            assert page.input_value("#reply") == objects.replace("\n", " (1, 1)\n")
            take_back()
            page.locator("#question :is(img, td)").first.click()  # of the example
            assert page.input_value("#reply") == objects
        for rule in board.rules:
            click_words(page, ["rule", *str(rule).replace(" is ", " ").split()])
        photograph(page, f"probe-{options.get('view', 'image')}")
        submit(page)
    assert load_results(out).outcome.tolist() == ["right"]


def test_the_end_of_an_episode_is_announced(page, out):
    with hosting(out, suite="goto_win", seeds=2, mode="play") as (url,):
        page.goto(url)
        for move in solve(board_on(page)).moves:
            page.keyboard.press(ARROWS[move])
        submit(page, lambda: page.keyboard.press("Control+Enter"))
        assert page.inner_text("#news") == "You won that board."
        photograph(page, "episode")
        click_words(page, ["idle"])
        submit(page)
        assert page.is_hidden("#news")
        click_words(page, ["quit"])
        submit(page)
        assert page.inner_text("#news") == "You gave up on that board."


@pytest.mark.parametrize("size", PHONES, ids=str)
def test_a_trial_is_answered_on_a_phone_with_the_board_in_view(new_page, out, size):
    page = new_page(*size)
    with hosting(out, suite="two_room-make_you", seeds=1) as (url,):
        page.goto(url)
        submit(page, page.locator("#submit").tap)
        for name in right_words(page):
            word(page, name).tap()
        photograph(page, "trial")
        parts = page.locator("#question img, #reply, #submit, #choices button").all()
        assert all(is_in_view(page, part) for part in parts)
        submit(page, page.locator("#submit").tap)
    assert load_results(out).exact.tolist() == [True]


def test_a_trial_is_answered_by_keyboard_alone_and_focus_stays_put(page, out):
    def focused():
        return page.evaluate("document.activeElement.textContent")

    def go_to(name):
        later = "(node) => document.activeElement.compareDocumentPosition(node) & 4"
        target = page.locator("#answer").get_by_role("button", name=name, exact=True)
        key = "Tab" if target.evaluate(later) else "Shift+Tab"
        for _ in range(14):
            if focused() != name:
                page.keyboard.press(key)
        assert focused() == name

    with hosting(out, suite="two_room-make_you", seeds=1, shots=0) as (url,):
        page.goto(url)
        for name in right_words(page):
            go_to(name)
            page.keyboard.press("Enter")
            assert focused() == name
        go_to("Submit")
        photograph(page, "trial-keyboard")
        submit(page, lambda: page.keyboard.press("Enter"))
    assert load_results(out).exact.tolist() == [True]


@pytest.mark.parametrize(
    ("mode", "commands"),
    [("moves", ["idle", "quit"]), ("play", ["idle", "undo", "restart", "quit"])],
)
def test_a_knot_shows_its_moves_left_and_keys_neither_move_it_nor_use_a_turn(
    page, out, mode, commands
):
    with hosting(out, suite="knot-8", levels=2, mode=mode) as (url,):
        page.goto(url)
        sees(page, "#question", "Rules in force")
        assert page.locator("#choices button").all_inner_texts()[4:] == commands
        assert page.locator("table").count() == 1
        text = translatable(page)
        assert "This is a puzzle on a grid" in text
        assert not re.findall(r"[A-Z]{2,}|Moves:|\bbaba\b|idle", text)
        moves = shortest_win(knot_on(page)).moves
        limit = int(re.search(r"(?:first|Moves left:) (\d+)", page.inner_text("#question"))[1])
        for typed, remark in [("left, rihgt", "not a move"), ("w" * 999, f"first {limit} will")]:
            page.fill("#reply", typed)
            assert remark in page.inner_text("#remark")
        page.click("#clear")
        before = page.inner_text("#question")
        for key in ["ArrowUp", "Backspace", *(ARROWS[move] for move in moves[:3])]:
            page.keyboard.press(key)
        assert page.inner_text("#remark") == f"Moves left: {limit}. In this answer: 3."
        assert page.inner_text("#question") == before
        if mode == "play":
            submit(page, lambda: page.keyboard.press("Enter"))
            sees(page, "#question", "Replies left: 29")
            assert page.inner_text("#remark") == f"Moves left: {limit - 3}. In this answer: 0."
        for move in moves[3:]:
            page.keyboard.press(ARROWS[move])
        submit(page, lambda: page.keyboard.press("Enter"))
        page.fill("#reply", "w" * 999)
        photograph(page, f"knot-{mode}")
        submit(page)
        sees(page, "#status", "The run has ended")
        assert page.inner_text("#news") == "You ran out of moves on that board." * (mode == "play")
    assert sorted(load_results(out).outcome) == ["out-of-moves", "won"]


@pytest.mark.parametrize("view", ["image", "text"])
def test_a_ladder_of_16_is_legible_on_a_phone_and_every_word_has_a_button(new_page, out, view):
    page, board = new_page(*SMALL_PHONE), generate("ladder-16").board
    with hosting(out, suite="ladder-16", levels=1, shots=0, view=view) as (url,):
        page.goto(url)
        shown = page.locator("#question .board > *").last
        shown.scroll_into_view_if_needed()
        width = shown.bounding_box()["width"]
        assert width >= 26 * (board.width + 2) and not overflows(page)
        page.tap("#larger")
        assert shown.bounding_box()["width"] > 1.2 * width and not overflows(page)
        photograph(page, f"ladder-{view}")
        names = " ".join(page.locator("td").all_text_contents()) or as_text(board)
        offered = page.locator("#choices button").all_inner_texts()
        assert set(re.findall("[a-z]{2,}", names.lower())) - set(offered) == {"is"}
        assert not re.findall(r"[A-Z]{2,}|\w\[|Plan:|- \w+:", translatable(page))
