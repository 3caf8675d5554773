"""Every view holds the whole board: reading it back gives the same pieces in the same cells."""

import json
import random
from collections import Counter

import pytest
from PIL import Image

from babaisai.errors import UserError
from babaisai.game import Board, Piece, colour_of, load_board, load_levels, parse_board
from babaisai.game.words import COLOURS, CORE_PROPERTIES
from babaisai.levels import families, generate
from babaisai.views import TEXT_FORMS, as_text, frame, png, read_picture, read_text_view, render
from babaisai.views.sprites import DRAWN_NOUNS
from babaisai.views.text import numbered_grid, unaligned_grid
from tests.support import FULL

SOME_FAMILIES = ["you_win", "make_win", "two_room-make_wall_win", "depth-3", "renamed"]
WORDS = ("is", *CORE_PROPERTIES, *COLOURS, *DRAWN_NOUNS)

LEVEL = """
KEY  IS   WIN    .        wall wall wall
.    baba .      key:blue .    .    .
.    .    .      .        .    .    .
BABA IS   YOU    #        .    .    rock+FLAG
"""
MOVERS = """
KEKE   IS     MOVE   CRAB   TEXT@d
keke   keke@u keke@d keke@l rock@u
crab@l crab@u crab   baba@d crab@d+keke@l
"""


def contents(board):
    pieces = Counter((p.name, p.x, p.y, p.word, not p.word and colour_of(p)) for p in board.pieces)
    return board.width, board.height, board.blocks, pieces


def random_board(rng, tallest):
    width, height = rng.randint(1, 7), rng.randint(1, 6)
    pieces, blocks = [], set()
    for x, y in ((x, y) for x in range(width) for y in range(height)):
        if rng.random() < 0.2 and (x or y):
            blocks.add((x, y))
            continue
        for _ in range(rng.randint(0, tallest)):
            if rng.random() < 0.4:
                pieces.append(Piece(rng.choice(WORDS), x, y, True))
            else:
                colour = rng.choice([None, *COLOURS])
                pieces.append(
                    Piece(rng.choice(DRAWN_NOUNS), x, y, False, colour, rng.choice("rudl"))
                )
    return Board(width, height, tuple(pieces), frozenset(blocks))


@pytest.mark.parametrize("size", range(8, 129) if FULL else [8, 23, 32, 64])
def test_random_boards_are_read_from_pixels(size):
    rng = random.Random(size)
    for _ in range(3):
        board = random_board(rng, tallest=3 if size >= 16 else 1)
        assert contents(read_picture(png(board, size))) == contents(board)


@pytest.mark.parametrize("family", families() if FULL else SOME_FAMILIES)
def test_each_position_of_a_solution_is_read_from_pixels(family):
    for seed in range(3 if FULL else 1):
        level = generate(family, seed)
        board = level.board
        for move in f"w{level.moves}":
            board = board.play(move)
            read = read_picture(png(board, 32, level.renaming), level.renaming, horizontal=True)
            assert contents(read) == contents(board)
            assert set(read.rules) == set(board.rules)


def test_an_image_an_array_and_a_png_read_alike():
    board = parse_board(LEVEL)
    assert read_picture(render(board)) == read_picture(frame(board)) == board
    assert read_picture(png(board)) == board


def test_blocks_all_round_do_not_pass_for_the_border():
    board = parse_board("# # # #\n# baba . #\n# . . #\n# # # #")
    assert read_picture(png(board, 16)) == board


def test_made_up_words_need_their_renaming():
    board, renaming = parse_board(LEVEL), {"win": "you", "you": "blick"}
    assert read_picture(png(board, renaming=renaming), renaming) == board
    with pytest.raises(UserError, match="column 3, row 4"):
        read_picture(png(board, renaming=renaming))


def test_an_unusual_noun_is_read_once_named_and_never_guessed():
    board = parse_board("okapi OKAPI okapi:blue okapi+baba")
    assert contents(read_picture(png(board), nouns=["okapi"])) == contents(board)
    with pytest.raises(UserError, match="nothing known"):
        read_picture(png(board))


def test_facing_that_matters_is_read_from_pixels():
    board = parse_board(MOVERS)
    assert set(board.pieces) ^ set(read_picture(png(board)).pieces) == {
        Piece("rock", 4, 1, facing="u"),
        Piece("rock", 4, 1),
    }


@pytest.mark.parametrize(
    "picture",
    [b"", b"\x89PNG\r\n\x1a\n", Image.new("RGB", (96, 96)), render(parse_board(LEVEL)).rotate(180)],
    ids=["empty", "cut", "black", "upside-down"],
)
def test_another_picture_is_refused(picture):
    with pytest.raises(UserError, match="Cannot read the picture"):
        read_picture(picture)


def test_the_three_text_forms():
    board = parse_board(f"solution: rr\nrules: horizontal\n{LEVEL}")
    assert as_text(board).splitlines() == [
        "KEY  IS   WIN .        wall wall wall",
        ".    baba .   key:blue .    .    .",
        ".    .    .   .        .    .    .",
        "BABA IS   YOU #        .    .    rock+FLAG",
    ]
    assert numbered_grid(board).splitlines()[:2] == [
        "  1    2    3   4        5    6    7",
        "1 KEY  IS   WIN .        wall wall wall",
    ]
    assert as_text(board, "table").splitlines() == [
        "y/x|1        |2      |3       |4       |5   |6   |7",
        "---+---------+-------+--------+--------+----+----+--------------",
        "1  |text_key |text_is|text_win|        |wall|wall|wall",
        "2  |         |baba   |        |key:blue|    |    |",
        "3  |         |       |        |        |    |    |",
        "4  |text_baba|text_is|text_you|#       |    |    |rock<text_flag",
    ]
    assert as_text(board, "dense").splitlines() == [
        "7x4",
        "1: 1 KEY IS WIN 5 wall*3",
        "2: 2 baba 4 key:blue",
        "4: 1 BABA IS YOU # 7 rock+FLAG",
    ]
    with pytest.raises(UserError, match="Did you mean 'table'"):
        as_text(board, "tabel")


@pytest.mark.parametrize("write", [numbered_grid, unaligned_grid])
def test_the_other_grids_are_read_back(write):
    rng, renaming = random.Random(0), {"you": "win", "win": "you"}
    for board in (random_board(rng, tallest=2) for _ in range(50)):
        plain = read_text_view(as_text(board))
        assert read_text_view(write(board, renaming), renaming) == plain


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_random_boards_are_read_from_text(form):
    rng = random.Random(form)
    renaming = {"you": "win", "win": "you", "stop": "blick"}
    for _ in range(100):
        board = random_board(rng, tallest=2)
        assert contents(read_text_view(as_text(board, form))) == contents(board)
        assert contents(read_text_view(as_text(board, form, renaming), renaming)) == contents(board)
        assert contents(parse_board(as_text(board, "table"))) == contents(board)


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_text_shows_facing_only_where_it_can_matter(form):
    assert "@" not in as_text(parse_board(LEVEL).play("dl"), form)
    text = as_text(parse_board(MOVERS), form)
    assert "keke@r" in text
    assert "rock@" not in text
    without_words = MOVERS.replace("rock@u", "rock").replace("baba@d", "baba")
    assert read_text_view(text) == parse_board(without_words)


@pytest.mark.parametrize("row", ["9: 1 baba", "1: 0 baba", "1: 2 wall*3", "1: baba", "1: 1 a**2"])
def test_a_bad_dense_row_is_refused(row):
    with pytest.raises(UserError, match="as a row of a 3x2 board"):
        read_text_view(f"3x2\n{row}")


def test_outside_levels_survive_every_view(reference_data):
    boards = [load_board(reference_data / "submerged-ruins.txt")]
    boards += [level.board for level in load_levels(reference_data / "keke-levels.json")]
    traces = (reference_data / "reference-traces.jsonl").read_text(encoding="utf-8").splitlines()
    boards += [parse_board(json.loads(line)["after"]) for line in traces]
    for board in boards[:: 1 if FULL else 10]:
        assert contents(read_picture(png(board))) == contents(board)
        for form in TEXT_FORMS:
            assert contents(read_text_view(as_text(board, form))) == contents(board)
