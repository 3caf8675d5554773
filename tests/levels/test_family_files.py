"""Users' own family files."""

import pytest

from babaisai import UserError, generate
from babaisai.files import shipped

FAMILY = '''\
name = "tall"
board = """
. IS WIN
. . .
. . .
. . .
. . .
. . .
BABA IS YOU
"""
nouns = ["flag", "rock"]
plans = ["make[$goal is win], goto[$goal]"]
place = [
    { put = "baba", at = "0-2,1-5" },
    { put = "$goal", at = "0-2,1-5" },
    { put = "$GOAL", at = "1,2-4" },
]

[variants."-two"]
place = [{ put = "$other", at = "0-2,1-5" }]
'''


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "my.toml files" / "tall.toml"
    path.parent.mkdir()
    path.write_text(FAMILY, encoding="utf-8")
    return path


def test_a_board_taller_than_wide_is_certified(path):
    for seed in range(10):
        level = generate(f"{path}:tall-two", seed)
        assert level.family == "tall-two" and level.board.play(level.moves).won
        assert len({(p.x, p.y) for p in level.board.pieces}) == len(level.board.pieces) == 9


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_level(path, encoding):
    level = generate(path)
    path.write_bytes(FAMILY.replace(". ", ".\t").replace("\n", "  \r\n\r\n").encode(encoding))
    assert generate(path) == level


def test_a_later_version_has_a_name_of_its_own(path):
    path.write_text("version = 2\n" + FAMILY, encoding="utf-8")
    assert (generate(path).family, generate(path).version) == ("tall@2", 2)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("nouns =", "nons =", "line 11: nons: unknown key"),
        ('"rock"', '"win"', "line 11: nouns: 'win' is not a noun"),
        ("nouns =", 'colours = ["gren"]\nnouns =', "line 11: colours: .*Did you mean 'green'"),
        ("goto[$goal]", "goto[$gaol]", "line 12.*Did you mean 'goal'"),
        ("1,2-4", "1,2-9", "line 16: '1,2-9' is off the board"),
        ("1,2-4", "middle", "line 16: 'middle' is not an area"),
        ("BABA IS YOU", "BABA IS", "line 2: board"),
        ("BABA IS YOU", "BABA IS MOVE", "only the core words"),
        ('name = "tall"', "name = tall", "not valid TOML.*line 1"),
        ('name = "tall"', 'kind = "caves"', "line 1: .*Did you mean 'cave'"),
        ('"$other"', '"$third"', "line 20.*third"),
        ("1,2-4", "2,2-4", "None of .* boards of tall made a fair level"),
    ],
)
def test_an_error_names_its_line_and_cause(path, right, wrong, message):
    path.write_text(FAMILY.replace(right, wrong), encoding="utf-8")
    with pytest.raises(UserError, match=message):
        generate(path)


def test_a_cave_file_can_hold_out_mechanisms(path):
    text = shipped("envs", "families", "frontier", "caves.toml").read_text(encoding="utf-8")
    path.write_text(text.replace("hand-over = 3\n", ""), encoding="utf-8")
    assert not any("you" in str(generate(f"{path}:depth-4", seed).plan) for seed in range(10))
    path.write_text(text.replace("hand-over", "handover"), encoding="utf-8")
    with pytest.raises(UserError, match="Did you mean 'hand-over'"):
        generate(path)
    path.write_text(text.replace(', "green", "blue", "purple", "yellow"', ""), encoding="utf-8")
    with pytest.raises(UserError, match="two or more colours"):
        generate(path)
