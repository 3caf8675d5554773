"""Listings of a drawn board."""

import json
import re

import pytest

import babaisai
from babaisai import Reply, report
from babaisai.game import parse_board
from babaisai.tasks.modes.registry import mode_of_run
from babaisai.views import frame, png, tile_size_of
from babaisai.views.palette import INKS
from babaisai.views.sprites import DRAWN_NOUNS
from tests.tasks.modes.drawn import level, score

OTHERS = "white baba (3, 4), blue key (6, 4), red ball (9, 5)"
OBJECTS, RULES = f"{OTHERS}, grey wall (5, 1) to (5, 6)", "baba is you, wall is stop"


def probe(objects, board=None, rules=RULES):
    posed = level(board) if board else level()
    return score(posed, f"Objects: {objects}\nRules: {rules}", mode="probe")


@pytest.mark.parametrize(
    ("reply", "outcome", "reason"),
    [
        (f"Objects: {OBJECTS}\nRules: {RULES}", "right", None),
        (
            "Objects: baba\nNo, wait.\n**Active rules:**\n* WALL IS STOP\n* BABA IS YOU\n\n"
            "**Objects:** a red ball at (9,5), Baba (the triangle) at (3,4), 6 gray walls from "
            "(5,1) to (5,6) and a blue key at (6,4).",
            "right",
            None,
        ),
        (f"Objects: {OBJECTS.replace('blue ', '')}\nRules: {RULES}", "wrong", "Missed: blue key"),
        (f"Objects: {OBJECTS}, red door\nRules: {RULES}", "wrong", "Not there: red door."),
        (f"Objects: {OBJECTS}\nRules: {RULES}, key is win", "wrong", "Not there: key is win."),
        (f"Objects: {OBJECTS}\nRules: none", "wrong", "Missed: baba is you, wall is stop."),
        (f"Objects: {OBJECTS}", "unparsed", "Rules"),
        (f"Objects: {OBJECTS}\nRules: baba is you, wall is stop or push", "unparsed", "choice"),
        (f"Objects: {OBJECTS} or (5, 7)\nRules: {RULES}", "unparsed", "choice"),
        (f"<answer>Objects: {OBJECTS}\nRules: {RULES}</answer>", "right", None),
        (f"<objects>{OBJECTS}</objects><rules>{RULES}</rules>", "right", None),
        (f"Objects: \\boxed{{{OBJECTS}}}\nRules: $\\boxed{{\\text{{{RULES}}}}}$", "right", None),
        (f"Objects: {OBJECTS}\nRules:\nbaba is you\nwall is stop\nThat is all.", "right", None),
        (f"Objects: {OBJECTS}\nRules: baba is you,\nwall is stop\nDone", "right", None),
        (f"Objects: {OBJECTS}\nRules:\n1. baba is you\n\n2. wall is stop", "right", None),
        (f"Objects: {OBJECTS}\nRules: baba is you (1, 6), wall is stop (row 2)", "right", None),
        ("Objects:\n" + OBJECTS.replace("), ", ")\n") + f"\nRules: {RULES}", "right", None),
        ("Objects:\n- " + OBJECTS.replace("), ", ")\n- ") + f"\nRules: {RULES}", "right", None),
        (
            json.dumps({"objects": re.split(r"(?<=\)),", OBJECTS), "rules": [RULES]}, indent=1),
            "right",
            None,
        ),
    ],
)
def test_the_probe(reply, outcome, reason):
    found = score(level(), reply, mode="probe")
    assert (found.outcome, found.correct) == (outcome, outcome == "right")
    assert found.reason is None if reason is None else reason in found.reason


@pytest.mark.parametrize(
    "walls",
    [
        "wall (5, 1) (5, 2) (5, 3) (5, 4) (5, 5) (5, 6)",
        "walls at (5,1), (5,2), (5,3), (5,4), (5,5), and (5,6)",
        "wall: [[5, 1], [5, 2], [5, 3], [5, 4], [5, 5], [5, 6]]",
        "wall (5,1; 5,2; 5,3; 5,4; 5,5; 5,6)",
        "wall (5, 6)–(5, 4), grey wall (5, 1) through (5, 3)",
        "wall (5, 1-6)",
        "wall (column 5, rows 1 to 6)",
        "wall (rows 1–6, column 5)",
        "wall (x=5, y=1) to (x=5, y=6)",
        "wall:grey (at (5, 1) to (5, 6))",
    ],
)
def test_spellings_of_positions(walls):
    assert probe(f"{OTHERS}, {walls}").correct


@pytest.mark.parametrize(
    ("objects", "reason"),
    [
        (re.sub(r"\d", "99", OBJECTS), "Not there: blue key (99, 99), grey wall (99, 99)"),
        ("white baba, blue key, red ball, grey wall", "Missed: blue key (6, 4), grey wall (5, 1)"),
        (OBJECTS.replace("6, 4", "4, 6"), "Missed: blue key (6, 4). Not there: blue key (4, 6)."),
        (OBJECTS.replace("(5, 6)", "(5, 5)"), "Missed: grey wall (5, 6)."),
        (OBJECTS.replace("(6, 4)", "(6, 4) (6, 5)"), "Not there: blue key (6, 5)."),
        (OBJECTS.replace("(6, 4)", "(1, 1) to (9, 6)"), "Missed: blue key (6, 4)."),
    ],
)
def test_every_object_must_be_where_it_is_said_to_be(objects, reason):
    found = probe(objects)
    assert found.outcome == "wrong" and reason in found.reason


@pytest.mark.parametrize("noun", [*sorted(DRAWN_NOUNS), "okapi", "cog", "bat", "cup", "orb", "sun"])
@pytest.mark.parametrize("colour", ["", ":red", ":white"])
def test_the_right_colour_is_that_of_the_pixels(noun, colour):
    board = f"{noun}{colour} . ."
    pixels = set(map(tuple, frame(parse_board(board))[33:64, 33:64].reshape(-1, 3).tolist()))
    drawn = [ink for ink, rgb in INKS.items() if rgb in pixels]
    assert [ink for ink in INKS if probe(f"{ink} {noun} (1, 1)", board, "none").correct] == drawn
    # The text view shows no colour for a plain object.
    is_plain = not colour or board.startswith("baba:white")
    assert probe(f"{noun} (1, 1)", board, "none").correct == is_plain


def test_a_plain_key_is_orange_and_not_red_even_beside_a_red_one():
    board = "key . key:red"
    assert probe("orange key (1, 1), red key (3, 1)", board, "none").correct
    assert not probe("red key (1, 1) (3, 1)", board, "none").correct


def test_a_run_that_asked_for_no_positions_is_not_held_to_them():
    mode = mode_of_run({"mode": "probe"})
    for objects in ("baba, blue key, red ball, wall", re.sub(r"\d", "0", OBJECTS)):
        found = mode.score(level(), Reply(f"Objects: {objects}\nRules: {RULES}"), "right")
        assert found.correct and found.plan.count("(") == mode.reference(level()).count("(") == 0


@pytest.mark.parametrize("view", ["image", "text"])
def test_a_run_asks_for_positions_and_scores_them_even_with_a_users_prompt(tmp_path, view):
    def lost(messages):
        assert "(column, row)" in messages[0].text and "List it." in messages[0].text
        return re.sub(r"\d+", "99", seen.reference[0])

    (tmp_path / "own.jinja").write_text("{% block task %}List it.{% endblock %}", encoding="utf-8")
    settings = {"suite": "ladder-2", "mode": "probe", "view": view, "seeds": 1, "generations": 1}
    settings |= {"shots": 1, "prompt": tmp_path / "own.jinja", "out": tmp_path, "quiet": True}
    seen = babaisai.evaluate("baseline/solver", levels=5, **settings)
    assert seen.correct.all() and set(report.scores(seen).floor) == {100 / len(seen)}
    assert set(babaisai.evaluate(lost, levels=1, **settings).outcome) == {"wrong"}


@pytest.mark.parametrize("size", [16, 25, 32, 128])
def test_the_page_finds_the_cells_of_a_board_that_is_ringed_by_blocks(size):
    board = parse_board("# # # #\n# key . #\n# . . #\n# # # #")
    assert tile_size_of(png(board, size)) == size
