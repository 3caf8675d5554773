"""The rules in prompts/moves.jinja are those that the engine plays, and leave nothing out."""

import random
from collections import namedtuple

import pytest

from babaisai.game import parse_board
from babaisai.views import as_text
from tests.support import FULL

Thing = namedtuple("Thing", "name x y")  # a word's name is in capitals
STEPS = {"u": (0, -1), "d": (0, 1), "l": (-1, 0), "r": (1, 0)}
NOUNS, PROPERTIES = ["BABA", "ROCK", "KEY"], ["YOU", "WIN", "STOP", "PUSH", "DEFEAT"]


def properties(things):
    """Of each thing, by the prompt's section on rules."""
    words = {(x, y): name for name, x, y in things if name.isupper()}
    lines = [
        [words.get((x + n * dx, y + n * dy)) for n in range(3)]
        for x, y in words
        for dx, dy in ((1, 0), (0, 1))
    ]
    rules = {(a, c) for a, b, c in lines if a in NOUNS and b == "IS" and c in NOUNS + PROPERTIES}
    return lambda it: (
        {"PUSH"} if it.name.isupper() else {c for a, c in rules if a.lower() == it.name}
    )


def turn(things, floor, move):
    """The prompt's five steps, written from its words alone: what is left, and whether it wins."""
    of = properties(things)
    dx, dy = STEPS.get(move, (0, 0))

    def pushed_by(x, y):
        """What a step from this cell pushes, or None if it is stopped."""
        ahead = {it for it in things if (it.x, it.y) == (x + dx, y + dy)}
        solid = [it for it in ahead if "STOP" in of(it) and "PUSH" not in of(it)]
        if (x + dx, y + dy) not in floor or any("YOU" not in of(it) for it in solid):
            return None
        pushed = {it for it in ahead if "PUSH" in of(it)}
        further = pushed_by(x + dx, y + dy) if pushed or solid else set()
        return None if further is None else pushed | further

    moving = set()
    for you in [it for it in things if "YOU" in of(it) and move != "w"]:
        if (pushed := pushed_by(you.x, you.y)) is not None:
            moving |= {you, *pushed}
    things = {Thing(it.name, it.x + dx, it.y + dy) if it in moving else it for it in things}
    of = properties(things)

    def changed(it):
        nouns = {noun.lower() for noun in of(it) if noun in NOUNS}
        return {it} if it.name in nouns or not nouns else {it._replace(name=n) for n in nouns}

    def meets(it, word):
        return "YOU" in of(it) and any(word in of(other) for other in things if other[1:] == it[1:])

    things = {new for it in things for new in changed(it)}
    things = {it for it in things if not meets(it, "DEFEAT")}
    return things, any(meets(it, "WIN") for it in things)


def things_on(board):
    return {Thing(p.name.upper() if p.word else p.name, p.x, p.y) for p in board.pieces}


def random_board(rng, side=7):
    cells = {}
    for target in ["YOU", *rng.choices(NOUNS + PROPERTIES * 2, k=7)]:
        (dx, dy), x, y = rng.choice([(1, 0), (0, 1)]), rng.randrange(side), rng.randrange(side)
        line = [((x + n * dx) % side, (y + n * dy) % side) for n in range(3)]
        words = dict(zip(line, [rng.choice(NOUNS), "IS", target], strict=True))
        cells = words | cells
    for _ in range(16):
        cell, noun = (rng.randrange(side), rng.randrange(side)), rng.choice(NOUNS).lower()
        if cells.get(cell) != "#":
            cells[cell] = (
                f"{noun}+{cells[cell]}" if cell in cells else rng.choice([noun] * 5 + ["#"])
            )
    rows = (" ".join(cells.get((x, y), ".") for x in range(side)) for y in range(side))
    return parse_board("\n".join(rows))


def test_a_reader_of_the_prompt_plays_as_the_engine_does():
    rng, wins = random.Random(0), 0
    for _ in range(5_000 if FULL else 300):
        board = random_board(rng)
        floor = {(x, y) for x in range(board.width) for y in range(board.height)} - board.blocks
        for move in rng.choices("udlrudlrw", k=12):
            expected, before = turn(things_on(board), floor, move), board
            board = board.play(move)
            assert (things_on(board), board.won) == expected, f"{move} on\n{before}"
            wins += board.won
            if board.won or len(board.pieces) > 200:
                break
    assert wins > 10


@pytest.mark.parametrize(
    ("rules", "before", "moves", "after"),
    [
        ("", "baba KEY IS .", "r", ". baba KEY IS"),
        ("", "baba KEY IS #", "r", "baba KEY IS #"),
        ("", "baba KEY rock .", "r", ". baba rock+KEY ."),
        ("", "baba KEY rock .", "rr", ". . rock+baba KEY"),
        ("", ". . baba baba", "r", ". . . baba+baba"),
        ("", "baba+KEY . . .", "r", "KEY baba . ."),
        ("ROCK STOP", "baba rock+KEY . .", "r", "baba rock+KEY . ."),
        ("ROCK STOP", "rock+baba . . .", "r", "rock baba . ."),
        ("ROCK STOP, ROCK PUSH", "baba rock . .", "r", ". baba rock ."),
        ("ROCK PUSH", "baba rock+KEY . .", "r", ". baba rock+KEY ."),
        ("BABA STOP", "baba baba . .", "rrr", ". . baba baba"),
        ("BABA PUSH", "baba baba . .", "r", ". baba baba ."),
        ("BABA DEFEAT", "baba . . .", "w", ". . . ."),
        ("BABA WIN", "baba . . .", "w", "won"),
        ("ROCK DEFEAT", "baba KEY rock .", "rr", ". . rock KEY"),
        ("ROCK DEFEAT, ROCK WIN", "baba rock . .", "r", ". rock . ."),
        ("ROCK DEFEAT, KEY WIN", "baba rock baba key", "r", "won"),
        ("ROCK KEY, KEY FLAG", "baba rock key .", "l", "baba key flag ."),
        ("ROCK KEY, KEY ROCK", "baba rock key .", "w", "baba key rock ."),
        ("ROCK KEY, ROCK FLAG", "baba rock . .", "w", "baba flag+key . ."),
        ("ROCK KEY, ROCK ROCK", "baba rock . .", "w", "baba rock . ."),
        ("ROCK KEY, KEY WIN", "baba rock . .", "r", "won"),
        ("BABA KEY, KEY BABA", "baba . . .", "rrr", ". . key ."),
        ("", "baba+KEY IS ROCK key", "w", "baba+KEY IS ROCK rock"),
    ],
)
def test_a_sentence_of_the_prompt(rules, before, moves, after):
    spelled = [
        f"{rule.replace(' ', ' IS ')} ." for rule in ["BABA YOU", *rules.split(", ")] if rule
    ]
    board = parse_board("\n".join([*spelled, "# # # #", before])).play(moves)
    row = " ".join(as_text(board).split("\n")[-1].split())
    assert ("won" if board.won else row) == after
