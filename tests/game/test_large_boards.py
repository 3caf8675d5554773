"""The work of a turn grows with the board, or else meets a limit. Work is lines of Python run."""

import random
import sys
from dataclasses import replace

import pytest

from babaisai import UserError
from babaisai.game import parse_board


def full(cell):
    return lambda x, y, side: cell if x < side - 1 else "."


def halves(top, bottom="."):
    return lambda x, y, side: top if y < side // 2 else bottom


def mixed(*cells):
    return lambda x, y, side: random.Random(x * 1000 + y).choice(cells)


def piles(*cells):
    """A few stacks, whose height grows as the area does."""
    return lambda x, y, side: (
        "+".join([cells[x]] * (side * side // 8)) if y == 0 and x < len(cells) else "."
    )


def board_of(rules, fill, side):
    """The rules, walled in above a square. `{}` stands for one more BOOM for each two cells."""
    top = [row.split() for row in rules.format(" AND BOOM" * (side // 2 - 2)).split("/")] + [[]]
    rows = [row + ["#"] * (side - len(row)) for row in top]
    rows += [[fill(x, y, side) for x in range(side)] for y in range(side)]
    return parse_board("\n".join(["rules: horizontal", *map(" ".join, rows)]), warn=False)


def work_of_a_turn(board):
    lines, tracer = 0, sys.gettrace()

    def count(*_):
        nonlocal lines
        lines += 1
        return count

    sys.settrace(count)
    try:
        after = board.play("r")
    finally:
        sys.settrace(tracer)
    assert not after.too_complex
    return lines


SHAPES = [
    ("KEKE FOLLOW KEKE", full("keke")),
    ("KEKE FOLLOW ROCK", halves("keke", "rock")),
    ("ROCK IS FALL", halves("rock")),
    ("ROCK IS FALLUP AND PUSH", halves(".", "rock")),
    ("ROCK IS FALL AND FALLLEFT AND STOP", mixed("rock", ".")),
    ("ROCK IS FALL AND PHANTOM / WALL IS STOP", halves("rock", "wall")),
    ("ROCK IS FALL AND OPEN / DOOR IS SHUT", halves("rock", "door")),
    ("ROCK IS FALL AND SHIFT", halves("rock")),
    ("ROCK WITHOUT KEY IS FALL", halves("rock")),
    ("POWERED ROCK IS FALL / ROCK IS POWER", halves("rock")),
    ("BOX IS BOOM {}", full("box")),
    ("KEKE FEAR ROCK / KEKE IS PUSH", lambda x, y, side: "rock" if y % 2 else "keke"),
    ("ROCK ABOVE KEY IS YOU", full("rock")),
    ("ROCK SEEING KEY IS YOU", full("rock")),
    ("STAR IS TELE", full("star+rock")),
    ("BABA IS YOU / BABA IS PUSH", full("baba")),
    ("BABA IS YOU / BABA IS DEFEAT", full("baba")),
    ("BABA IS MOVE AND STOP", full("baba")),
    ("BABA IS YOU / BABA EAT KEY", mixed("baba", "key")),
    ("BABA IS OPEN AND SHUT", full("baba")),
    ("BABA IS YOU / ROCK IS PUSH", piles("baba", "rock", "rock")),
    ("BABA IS MOVE / ROCK IS PUSH", piles("baba", "rock", "rock")),
    ("BABA IS YOU / ROCK IS PULL", piles("rock", "baba")),
    ("BABA IS YOU AND SWAP", piles("baba", "rock")),
    ("BABA IS YOU AND HOLD", piles("baba+rock")),
    ("BABA EAT ROCK", piles("baba+rock")),
    ("ROCK IS SINK AND WEAK AND MELT AND SAFE / KEY IS HOT", piles("rock")),
    ("ROCK MAKE KEY / ROCK IS MORE", piles("rock")),
    ("ROCK NEAR KEY IS YOU", piles("rock", "rock", "rock")),
]


@pytest.mark.parametrize(("rules", "fill"), SHAPES, ids=[rules for rules, _ in SHAPES])
def test_four_times_the_board_is_about_four_times_the_work(rules, fill):
    small, large = (work_of_a_turn(board_of(rules, fill, side)) for side in (16, 32))
    assert large < 5 * small


def test_a_crowd_of_followers_turns_as_each_would_alone():
    crowd = board_of("KEKE FOLLOW ROCK", mixed("keke", "keke", "keke+rock", "rock", "."), 12)
    rocks = [piece for piece in crowd.pieces if piece.word or piece.name == "rock"]
    for keke in crowd.play("w").pieces:
        if keke.name == "keke" and not keke.word:
            alone = replace(crowd, pieces=(*rocks, keke._replace(facing="r")))
            assert keke in alone.play("w").pieces


def test_a_turn_that_takes_too_many_checks_empties_the_board(monkeypatch):
    board = board_of("POWERED ROCK IS FALL / LONELY ROCK IS POWER", halves("rock"), 12)
    assert not board.play("w").too_complex
    monkeypatch.setattr("babaisai.game.board.MAX_CHECKS", 5_000)
    after = board.play("w")
    assert (after.too_complex, after.pieces) == (True, ())


def test_too_many_rules_are_refused():
    with pytest.raises(UserError, match="more than 200,000 rules"):
        board_of("ALL IS ALL", lambda x, y, side: f"n{x}x{y}", 24)


def test_too_many_readings_of_all_lines_together_are_refused():
    with pytest.raises(UserError, match="more than 200,000 words and rules"):
        parse_board("\n".join(["KEY+BOX " * 9 + "IS" + " WIN" * 20] * 20))
