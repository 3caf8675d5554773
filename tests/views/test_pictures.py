import hashlib
import io
import os
import subprocess
import sys
import tomllib

import numpy as np
import pytest
from PIL import Image, ImageSequence

from babaisai.errors import UserError
from babaisai.files import shipped
from babaisai.game import Board, Piece, parse_board
from babaisai.game.words import COLOURS, COMMON_NOUNS, KEYWORDS
from babaisai.views import describe_sprite, frame, png, render, save_gif
from babaisai.views.font import lettering
from babaisai.views.palette import INKS
from babaisai.views.sprites import DRAWN_NOUNS

LEVEL = """
KEY  IS   WIN .
.    baba .   key:blue
BABA IS   YOU #
"""
GREY = (100, 100, 100)


def cell(*pieces, size=32):
    return frame(Board(1, 1, pieces), size)[size:-size, size:-size]


def colours_in(pixels):
    return {tuple(rgb) for rgb in pixels.reshape(-1, 3).tolist()}


@pytest.mark.parametrize("size", [8, 21, 32, 64])
def test_the_border_is_one_tile_wide_and_a_block_looks_like_it(size):
    pixels = frame(parse_board(LEVEL), size)
    assert pixels.shape == (5 * size, 6 * size, 3)
    assert pixels.dtype == np.uint8
    assert colours_in(pixels[:size]) == colours_in(pixels[:, -size:]) == {GREY}
    assert colours_in(pixels[3 * size :, 4 * size :]) == {GREY}
    assert colours_in(pixels[size : 2 * size, 4 * size : 5 * size]) == {GREY, (0, 0, 0)}


def test_array_image_and_png_have_the_same_pixels():
    board = parse_board(LEVEL)
    assert render(board).mode == "RGB"
    assert np.array_equal(render(board), frame(board))
    assert np.array_equal(Image.open(io.BytesIO(png(board))).convert("RGB"), frame(board))
    assert len(png(board)) < 4_000


def test_a_frame_is_the_callers_own():
    board = parse_board(LEVEL)
    before = frame(board).copy()
    frame(board)[:] = 7
    assert np.array_equal(frame(board), before)


def test_another_process_makes_the_same_bytes_and_prints_nothing_else():
    level = LEVEL.replace("#", "crab+grass")
    code = (
        "import hashlib, sys; from babaisai import parse_board; from babaisai.views import png;"
        "print(hashlib.sha256(png(parse_board(sys.argv[1]))).hexdigest())"
    )
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    output = subprocess.check_output([sys.executable, "-c", code, level], env=environment)
    assert output.decode().strip() == hashlib.sha256(png(parse_board(level))).hexdigest()


@pytest.mark.parametrize("noun", ["ball", "key", "door", "box"])
def test_minigrids_objects_look_as_minigrid_draws_them(noun):
    from minigrid.core import world_object
    from minigrid.core.constants import COLORS
    from minigrid.utils.rendering import downsample

    assert {name: INKS[name] for name in COLORS} == {n: tuple(c) for n, c in COLORS.items()}
    theirs = np.zeros((93, 93, 3), np.uint8)
    getattr(world_object, noun.title())("purple").render(theirs)
    ours = cell(Piece(noun, 0, 0, colour="purple"))[1:, 1:]
    assert np.abs(ours - downsample(theirs, 3)).max() < 10


def test_sprites_are_far_apart_and_all_described():
    shapes = {n: cell(Piece(n, 0, 0, colour="white"))[..., 0] > 127 for n in DRAWN_NOUNS}
    for noun, shape in shapes.items():
        assert all((shape != shapes[other]).sum() > 50 for other in shapes if other != noun), noun
    described = tomllib.loads(shipped("prompts", "sprites.toml").read_text(encoding="utf-8"))
    assert set(described) == {*DRAWN_NOUNS, "*"}
    assert describe_sprite("crab") == described["*"]


@pytest.mark.parametrize("noun", [*DRAWN_NOUNS, "crab", "grass", "tile"])
def test_only_a_default_colour_looks_like_none(noun):
    plain = cell(Piece(noun, 0, 0))
    alike = [c for c in COLOURS if np.array_equal(plain, cell(Piece(noun, 0, 0, colour=c)))]
    assert alike == {"baba": ["white"], "wall": ["grey"]}.get(noun, [])


def test_no_two_words_or_objects_look_alike():
    nouns = {*COMMON_NOUNS, "caterpillar", "caterpillars", "café", "cafè", "кот", "кит"}
    pieces = [Piece(word, 0, 0, True) for word in KEYWORDS | nouns]
    pieces += [Piece(noun, 0, 0) for noun in nouns]
    assert len({cell(piece).tobytes() for piece in pieces}) == len(pieces)


@pytest.mark.parametrize("word", ["is", "green", "defeat", "mmmmmm", "strawberry", "ab" * 16])
@pytest.mark.parametrize("size", [16, 32, 50])
def test_a_word_is_whole_and_clear_of_its_frame(word, size):
    tile = cell(Piece(word, 0, 0, True), size=size)[1:, 1:, 0]
    assert (tile[[0, -1]] == 255).all()
    assert not tile[1:-1, [1, -2]].any()
    assert not tile[[1, -2], 1:-1].any()
    for index in range(len(word)):
        changed = f"{word[:index]}x{word[index + 1 :]}"
        assert not np.array_equal(cell(Piece(changed, 0, 0, True), size=size)[1:, 1:, 0], tile)


def test_a_long_word_takes_two_lines_and_keeps_its_letters_tall():
    rows = np.asarray(lettering("strawberry", 27, 27, 13)).max(axis=1) > 100
    assert rows[:13].sum() >= 7
    assert rows[14:].sum() >= 7


def test_nothing_in_a_stack_is_hidden():
    stack = [Piece("door", 0, 0, colour=colour) for colour in ("red", "green", "blue", "yellow")]
    seen = {tuple(value > 0 for value in rgb) for rgb in colours_in(cell(*stack, size=64))}
    assert seen >= {(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0)}


@pytest.mark.parametrize("size", [8, 32])
def test_the_tallest_stack_shows_its_top(size):
    words = [Piece(word, 0, 0, True) for word in sorted(COMMON_NOUNS)[:60]]
    assert np.array_equal(cell(*words, size=size), cell(*words[-4:], size=size))


def test_facing_shows_only_where_it_can_matter():
    def pictures(words):
        boards = [Board(3, 1, (*words, Piece("keke", 2, 0, facing=f))) for f in "udlr"]
        return len({png(board) for board in boards})

    keke, move = Piece("keke", 0, 0, True), Piece("move", 1, 0, True)
    assert (pictures([keke]), pictures([move]), pictures([keke, move])) == (1, 1, 4)


def test_renaming_changes_the_words_shown():
    swapped = LEVEL.replace("WIN", "?").replace("YOU", "WIN").replace("?", "YOU")
    renaming = {"win": "you", "you": "win"}
    assert png(parse_board(LEVEL), renaming=renaming) == png(parse_board(swapped))


@pytest.mark.parametrize("size", [0, -32, 7, 257, 32.0, "32"])
def test_a_bad_tile_size_is_refused(size):
    with pytest.raises(UserError, match="from 8 to 256"):
        render(parse_board(LEVEL), size)


def test_a_huge_picture_is_refused():
    with pytest.raises(UserError, match="smaller tiles"):
        render(Board(100, 100, ()), 256)


def test_an_animation_shows_each_board_up_to_the_win(tmp_path):
    board = parse_board(LEVEL)
    save_gif(board, "lrrrll", tmp_path / "win.gif", 24)
    with Image.open(tmp_path / "win.gif") as gif:
        shown = [np.array(image.convert("RGB")) for image in ImageSequence.Iterator(gif)]
    assert len(shown) == 5
    for count, pixels in enumerate(shown):
        assert np.array_equal(pixels, frame(board.play("lrrr"[:count]), 24))


def test_an_animation_of_no_moves_is_a_still(tmp_path):
    save_gif(parse_board(LEVEL), "", tmp_path / "still.gif")
    with Image.open(tmp_path / "still.gif") as gif:
        assert gif.n_frames == 1
    with pytest.raises(UserError, match="Cannot write"):
        save_gif(parse_board(LEVEL), "r", tmp_path / "missing" / "a.gif")
