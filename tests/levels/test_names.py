"""The commands and the servers read a level's name alike."""

import pytest

from babaisai import generate
from babaisai.levels.lookup import find_board
from babaisai.play.catalogue import Catalogue


@pytest.mark.parametrize(
    "name", ["goto_win:3", "env/goto_win/3", " goto_win 3 ", "goto_win@1:3", "goto_win@1@3"]
)
@pytest.mark.filterwarnings("ignore:.*is read as seed")
def test_each_spelling_of_a_seed_works_everywhere(name):
    assert find_board(name)[0] == Catalogue().open(name).board == generate("goto_win", 3).board


def test_a_number_after_an_at_sign_keeps_its_meaning():
    assert find_board("goto_win@1")[0] == generate("goto_win", 0).board
    with pytest.warns(UserWarning, match="Write goto_win:1"):
        assert Catalogue().open("goto_win@1").board == generate("goto_win", 1).board
    with pytest.warns(UserWarning, match="Write goto_win:3"):
        assert find_board("goto_win@3")[0] == generate("goto_win", 3).board
