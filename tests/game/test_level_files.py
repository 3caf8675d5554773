"""The real game's files, Keke's sets, and folders of levels."""

import json
import random
import tomllib

import pytest

from babaisai import UserError
from babaisai.files import read_text, shipped
from babaisai.game import load_board, load_levels, parse_board
from babaisai.game.solutions import winning_move
from babaisai.game.words import KEYWORDS
from tests.game.game_files import ROWS, drawn_layers, layer, level_bytes, write_level, write_values

BOARD = "BABA IS YOU\nFLAG IS WIN\nbaba@u . rock+flag"


@pytest.fixture
def world(tmp_path):
    write_values(tmp_path / "Data")
    write_level(tmp_path / "Data/Worlds/mine", "2level", "first steps")
    return tmp_path / "Data/Worlds/mine"


def test_a_world_as_installed(world, tmp_path):
    write_level(world, "10level", "later")
    (world / "world_data.txt").write_text("[general]\nname=Mine", encoding="utf-8")
    levels = load_levels(world)
    assert [(x.name, x.title) for x in levels] == [("2level", "first steps"), ("10level", "later")]
    assert str(levels[0].board) == BOARD
    assert [level.name for level in load_levels(tmp_path)] == ["mine/2level", "mine/10level"]
    for path in (world / "2level.l", world / "2level.ld", f"{world}#First Steps"):
        assert load_board(path).play("rr").won


def test_a_pack_needs_values_lua(tmp_path):
    pack = tmp_path / "a/b/c/d/pack"
    write_level(pack, "1level", "one")
    with pytest.raises(UserError, match=r"Cannot find values\.lua"):
        load_levels(pack)
    write_values(pack)
    assert str(load_board(pack)) == BOARD


@pytest.mark.parametrize(
    ("description", "cell"),
    [
        ("[tiles]\nobject002_name=crab", "crab"),
        ("[tiles]\nobject002_name=text_crab", "CRAB"),
        ("[tiles]\nobject002_name=text_red\nobject002_type=2", "TINTED"),
        ("[tiles]\nobject002_name=9 lives!", "o_9-20lives-21"),
        ("[tiles]\nobject002_name=stop", "o_stop"),
        ("[currobjlist]\n1name=fish\n1object=object002\n1tile=3,2", "fish"),
    ],
)
def test_a_level_renames_its_slots(world, description, cell):
    board = load_board(write_level(world, "x", "x", more=description))
    assert str(board) == BOARD.replace("rock", cell)
    assert parse_board(str(board)) == board


def test_a_level_adds_slots_and_has_inner_edges(world):
    listed = "[currobjlist]\n1name=fish\n1object=object200\n1tile=0,20"
    assert str(load_board(write_level(world, "x", "x", ["extra edge"], listed))) == "fish #"
    with pytest.raises(UserError, match="palette slot"):
        load_board(write_level(world, "x", "x", ["extra"]))


@pytest.mark.parametrize(
    ("description", "word"),
    [
        ("[tiles]\nobject002_name=text_often", "OFTEN"),
        ("[tiles]\nobject002_name=text_modded\nobject002_type=2", "MODDED"),
        ("[tiles]\nobject002_name=text_?\nobject002_type=5", "special letters"),
        ("levels=2", "map icons"),
        ("paths=3", "map paths"),
    ],
)
def test_an_unsupported_level_is_listed_with_its_word(world, description, word):
    write_level(world, "3level", "odd", more=description)
    good, odd = load_levels(world)
    assert good.board
    assert (odd.board, odd.unsupported) == (None, (word,))
    assert word in odd.problem


def test_letters_spell_only_the_words_of_the_palette(world):
    rows = ["rock rock text_is text_you", "baba . . ."]
    letters = "[tiles]\nobject002_name=text_ba\nobject002_type=5\n"
    board = load_board(write_level(world, "x", "x", rows, letters))
    assert str(board) == "letters spell: baba\n(BA) (BA) IS YOU\nbaba . . ."
    assert [str(rule) for rule in board.rules] == ["baba is you"]
    assert (
        load_board(write_level(world, "x", "x", rows, letters + "object003_name=cog")).rules == ()
    )


def test_followers_face_their_target_from_the_start(world):
    rows = ["text_flag text_win text_baba", "baba . flag"]
    board = load_board(write_level(world, "x", "x", rows, "[tiles]\nobject007_name=text_follow"))
    assert str(board) == "FLAG FOLLOW BABA\nbaba . flag@l"


def test_colours_and_moods_are_for_show_unless_they_can_be_felt(world):
    shows = "[tiles]\nobject006_name=text_party\nobject007_name=text_pink\n"
    board = load_board(write_level(world, "x", "x", more=shows))
    assert [str(rule) for rule in board.rules] == ["baba is tinted", "flag is tinted"]
    with pytest.raises(UserError, match="FEELING among colours"):
        load_board(write_level(world, "x", "x", more=shows + "object002_name=text_feeling"))


def test_a_pack_with_mods_draws_one_warning(world):
    write_level(world, "3level", "more")
    (world / "world_data.txt").write_bytes(b"\xef\xbb\xbf[general]\r\nmods=1\r\n")
    for path in (world, world / "3level.l"):
        with pytest.warns(UserWarning, match="has mods, which are not run") as caught:
            assert all(level.board for level in load_levels(path))
        assert len(caught) == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "ends too soon"),
        (b"GIF89a and so on", "does not begin as a level file"),
        (level_bytes(*drawn_layers(ROWS))[:-5], "ends too soon"),
        (level_bytes(*drawn_layers(ROWS), version=300), "format version 300"),
        (level_bytes(layer(5, 5, bytes(20_000_000), b"")), "more cells than its size"),
        (level_bytes(layer(5, 5, bytes(4), b"")), "fewer cells"),
        (level_bytes(layer(60_000, 60_000, b"", b"")), "the limit is 1 to 100"),
        (level_bytes(layer(-5, 5, b"", b"")), "the limit is 1 to 100"),
        (bytes(1_000_001), "over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_level_leaves_the_others(world, data, cause):
    write_level(world, "3level", "bad").write_bytes(data)
    good, bad = load_levels(world)
    assert good.board
    assert bad.board is None
    assert "3level.l" in bad.problem
    assert cause in bad.problem


def test_a_level_without_its_description_is_refused(world):
    (world / "2level.ld").unlink()
    assert "2level.ld is missing" in load_levels(world)[0].problem


def test_corrupted_bytes_never_crash(world):
    rng = random.Random(0)
    for path in (world / "2level.l", world / "2level.ld", world.parents[1] / "values.lua"):
        original, refusals = path.read_bytes(), 0
        for _ in range(150):
            data = bytearray(original)
            data[rng.randrange(len(data))] = rng.randrange(256)
            path.write_bytes(data)
            try:
                load_board(world).play("rr")
            except UserError:
                refusals += 1
        path.write_bytes(original)
        assert refusals


def test_links_cannot_lead_out_of_the_folder(world, tmp_path):
    (tmp_path / "secret.txt").write_text("hunter2:x", encoding="utf-8")
    write_level(tmp_path / "elsewhere", "1level", "hunter2")
    write_level(world, "3level", "x")
    (world / "3level.ld").unlink()
    try:
        (world / "link.txt").symlink_to(tmp_path / "secret.txt")
    except OSError:
        pytest.skip("this account cannot make links")
    (world / "3level.ld").symlink_to(tmp_path / "elsewhere/1level.ld")
    (world / "pack").symlink_to(tmp_path / "elsewhere")
    levels = load_levels(world)
    assert ["leads out" in (level.problem or "") for level in levels] == [False, True, True]
    assert "hunter2" not in repr(levels)


def test_a_keke_set(tmp_path):
    entries = [
        {"id": 1, "ascii": "_____\n_B12_\n_F13_\n_b f_\n_____", "solution": "sRr"},
        {"id": 1, "ascii": "_____\n_S14_\n_._._\n_____"},
        {"id": "odd", "ascii": "b?"},
        "nonsense",
    ]
    path = tmp_path / "set.json"
    path.write_text(json.dumps({"levels": entries}), encoding="utf-8")
    first, second, odd, nonsense = load_levels(path)
    assert (str(first.board), first.solution) == ("BABA IS YOU\nFLAG IS WIN\nbaba . flag", "wrr")
    assert str(load_board(f"{path}#1-2")) == str(second.board) == "SKULL IS DEFEAT\n. # ."
    assert "'?' is not a character" in odd.problem
    assert 'no "ascii"' in nonsense.problem
    with pytest.raises(UserError, match="holds 4 levels"):
        load_board(path)
    with pytest.raises(UserError, match="Did you mean 'odd'"):
        load_board(f"{path}#od")


@pytest.mark.parametrize("text", ["{\n,", "[]", '{"levels": 3}', "[" * 100_000], ids=range(4))
def test_a_broken_set_leaves_the_rest_of_the_folder(tmp_path, text):
    (tmp_path / "a.json").write_text(text, encoding="utf-8")
    (tmp_path / "b.txt").write_text(BOARD, encoding="utf-8")
    broken, good = load_levels(tmp_path)
    assert "a.json" in broken.problem
    assert str(good.board) == BOARD


def test_no_levels_is_an_error(tmp_path):
    with pytest.raises(UserError, match="No levels in"):
        load_levels(tmp_path)
    with pytest.raises(UserError, match="no such file"):
        load_levels(tmp_path / "missing")


def test_tutorials_win_on_their_last_move_and_keep_their_secret():
    levels = load_levels(shipped("envs", "tutorial"))
    assert len(levels) >= 12
    for level in levels:
        assert winning_move(level.board, level.solution) == len(level.solution), level.name
        assert "solution" not in str(level.board)


def test_every_word_is_explained():
    assert set(tomllib.loads(read_text(shipped("prompts", "words.toml")))) == KEYWORDS


def test_a_keke_solution_is_read_however_it_is_spaced(tmp_path):
    solutions = ["R R S", "r,r,s", "rr\ns ", ["R", "R", "S"], "", "jump"]
    levels = [{"ascii": "B12\nb.f", "solution": solution} for solution in solutions]
    (tmp_path / "set.json").write_text(json.dumps({"levels": levels}), encoding="utf-8")
    with pytest.warns(UserWarning, match="#6: its solution is left out"):
        found = load_levels(tmp_path / "set.json")
    assert [level.solution for level in found] == [*["rrw"] * 4, None, None]
