"""The commands and the servers read a level's name alike."""

import pytest

from babaisai import generate
from babaisai.errors import UserError
from babaisai.levels.lookup import find_board
from babaisai.play.catalogue import Catalogue


@pytest.mark.parametrize(
    ("name", "seed"),
    [
        ("goto_win:3", None),
        ("env/goto_win/3", None),
        (" goto_win 3 ", 3),
        ("goto_win", 3),
        ("goto_win@1", 3),
        ("goto_win@1:3", None),
    ],
)
def test_each_spelling_of_a_seed_works_everywhere(name, seed):
    puzzle = Catalogue().open(name, seed)
    assert find_board(name, seed)[0] == puzzle.board == generate("goto_win", 3).board
    assert puzzle.name == "goto_win:3"


@pytest.mark.parametrize("read", [find_board, Catalogue().open, generate])
def test_a_number_after_an_at_sign_is_a_version_everywhere(read):
    with pytest.raises(UserError, match=r"goto_win has no version 3\. .* FAMILY:SEED"):
        read("goto_win@3")


def test_a_file_may_be_named_like_a_version(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "goto_win@3").write_text("BABA IS YOU baba", encoding="utf-8")
    assert str(find_board("goto_win@3")[0]) == "BABA IS YOU baba"
