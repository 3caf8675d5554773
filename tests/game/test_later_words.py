"""What LEVEL, letters, BACK and REVERT add to a board, its views and its prompt."""

import pytest

from babaisai.game import facing_matters, is_core, parse_board
from babaisai.play.explanations import glossary, names_on
from babaisai.views import as_text, read_picture, read_text_view, render

LETTERS = "(BA) (BA) IS YOU .\nKEKE IS (M) (O) (V)\nbaba level keke@u (E) (1)"


def test_level_tele_scatters_by_the_seed():
    rows = "LEVEL IS TELE\nbaba . ."
    assert len({parse_board(f"seed: {seed}\n{rows}").play("w").pieces for seed in range(4)}) == 4


def test_what_pieces_remember_is_part_of_the_board():
    board = parse_board("BABA IS YOU BACK\nKEY IS BOX REVERT\nbaba . . key").play("r")
    assert str(board).splitlines()[:3] == [
        "piece 1,2,0 trail: 0,2,baba",
        "piece 3,2,0 was: key",
        "piece 3,2,0 trail: 3,2,key",
    ]
    assert parse_board(str(board)) == board != parse_board(as_text(board))


def test_those_headers_may_be_typed_loosely():
    loose = parse_board("Letters\tspell : WIN  baba\nLevel faces:r\n(W)")
    assert str(loose) == "letters spell: baba win\nlevel faces: r\n(W)"


def test_a_board_with_only_letters_or_level_objects_is_beyond_the_core():
    assert not is_core(parse_board("BABA IS (W) (I) (N)"))
    assert not is_core(parse_board("BABA IS YOU level"))


def test_every_view_shows_letters_and_level_objects():
    board = parse_board(LETTERS)
    assert facing_matters(board)  # MOVE can be spelled
    for form in ("grid", "table", "dense"):
        assert read_text_view(as_text(board, form)) == board
    assert read_picture(render(board)) == board


def test_a_prompt_explains_letters_and_what_they_can_spell():
    explained = glossary(names_on([parse_board(LETTERS)]), {})
    assert {"(1)", "move", "level"} <= dict(explained["words"]).keys()
    assert all(name.isalpha() for name, _ in explained["sprites"])


def test_a_lone_capital_is_still_a_noun_and_draws_a_hint():
    with pytest.warns(UserWarning, match=r"For a letter tile, write \(W\)"):
        assert [str(rule) for rule in parse_board("BABA IS W").rules] == ["baba is w"]
