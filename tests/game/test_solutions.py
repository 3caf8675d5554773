"""Replaying a folder of solutions against a folder of levels."""

import pytest

from babaisai import UserError
from babaisai.files import shipped
from babaisai.game.solutions import parse_solution, replay
from tests.game.game_files import write_level, write_values


@pytest.mark.parametrize(
    ("text", "moves"),
    [("LD3-W2\n", "ldddww"), ("U10", "u" * 10), ("RRZDX L", "d"), ("r # note\nu", "ru")],
)
def test_solution_format(text, moves):
    assert parse_solution(text, "file") == moves


@pytest.mark.parametrize(
    ("text", "message"), [("R\nRQ", "file, line 2: 'q'"), ("R999999", "over the limit")]
)
def test_bad_solutions(text, message):
    with pytest.raises(UserError, match=message):
        parse_solution(text, "file")


def test_the_command_counts_levels_and_lists_the_rest(cli, tmp_path):
    write_values(tmp_path)
    for index, title in enumerate(["why, baba?", "early", "never", "by file", "garbled"]):
        write_level(tmp_path / "world", f"{index}level", title)
    write_level(tmp_path / "world", "9level", "meta", more="[tiles]\nobject002_name=text_often")
    (tmp_path / "solutions").mkdir()
    for name, moves in {
        "Level Lake-1, Why, Baba(q), 2": "R2",
        "Level Lake-1, Why, Baba(q), LEVEL IS BABA, 1": "L",
        "Level 2, Early, 3": "R-RR",
        "Level 3, Never, 1": "W",
        "3level": "rr",
        "Garbled, 1": "?",
        "Level 4, Meta, 2": "R2",
        "Level 5, Lost, 2": "R2",
    }.items():
        (tmp_path / "solutions" / f"{name}.txt").write_text(moves, encoding="utf-8-sig")
    result = cli("replay", "world", "solutions")
    assert result.returncode == 0
    for line in (
        "2 of 7 levels win on the last move",
        "Unsupported words: OFTEN (1)",
        "early: won on move 2 of 3",
        "never: no win in 1 moves",
        "'?' is not a move",
        "Level 5, Lost, 2: no level has this name",
    ):
        assert line in result.stdout


def test_levels_can_hold_their_own_solutions():
    assert {one.outcome for one in replay(shipped("envs", "tutorial"))} == {"won"}
