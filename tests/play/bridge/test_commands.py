"""`bridge install`, `remove` and `check`, and the flags of `mcp --game`."""

import errno
import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from babaisai.cli import app
from babaisai.cli.bridge import UNTRIED
from babaisai.errors import UserError
from babaisai.game import parse_board
from babaisai.play.bridge import installer
from tests.play.bridge.levels import SOLUTION, YARD


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("data", "given"),
    [
        ("Data", "."),
        ("Data", "Data"),
        ("Baba Is You.app/Contents/Resources/Data", "."),
        ("Baba Is You.app/Contents/Resources/Data", "Baba Is You.app"),
    ],
)
def test_install_adds_one_file_and_remove_takes_it_away(tmp_path, data, given):
    for name in ("Worlds/baba/world_data.txt", "Lua/other.lua"):
        (tmp_path / data / name).parent.mkdir(parents=True)
        (tmp_path / data / name).write_text("-- not ours", encoding="utf-8")
    before = contents(tmp_path)
    for _ in range(2):
        assert UNTRIED in run("bridge", "install", tmp_path / given).output
    assert contents(tmp_path).items() - before.items() == {
        (
            tmp_path / data / installer.MOD,
            Path(installer.__file__).with_name("mod.lua").read_bytes(),
        )
    }
    assert "Removed" in run("bridge", "remove", tmp_path / given).output
    assert "was not installed" in run("bridge", "remove", tmp_path / given).output
    assert contents(tmp_path) == before


def test_a_folder_that_is_not_the_game_is_left_alone(cli, tmp_path):
    result = cli("bridge", "install", ".")
    assert result.returncode == 1
    assert result.stderr.startswith("Error: ") and "no Data/Worlds" in result.stderr
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("command", ["install", "remove", "check"])
def test_someone_elses_file_of_our_name_is_left_alone(folder, command):
    (folder / "Data" / installer.MOD).write_text("-- mine", encoding="utf-8")
    before = contents(folder)
    with pytest.raises(UserError, match="left alone"):
        run("bridge", command, folder)
    assert contents(folder) == before


def test_a_folder_that_cannot_be_written_is_named(folder, monkeypatch):
    def refuse(*_, **__):  # permissions do not bind root
        raise OSError(errno.EROFS, "Read-only file system")

    for method in ("write_bytes", "write_text", "unlink"):
        monkeypatch.setattr(Path, method, refuse)
    for command in ("install", "remove", "check"):
        with pytest.raises(UserError, match=r"Cannot write in .*Read-only file system"):
            run("bridge", command, folder)


def test_the_server_needs_this_versions_mod(folder):
    with (folder / "Data" / installer.MOD).open("a", encoding="utf-8") as mod:
        mod.write("-- older")
    with pytest.raises(UserError, match="not this version's"):
        run("mcp", "--game", folder)
    run("bridge", "remove", folder)
    with pytest.raises(UserError, match=r"not installed.*bridge install"):
        run("mcp", "--game", folder)


def test_a_printed_configuration_has_the_games_full_path(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    result = run("mcp", "--game", folder.name, "--print-config")
    assert json.loads(result.stdout)["mcpServers"]["babaisai"]["args"][-2:] == [
        "--game",
        str(folder),
    ]
    assert UNTRIED in result.stderr


@pytest.mark.parametrize("flags", [("--levels-from", "."), ("--suite", "paper")])
def test_the_running_game_goes_with_no_other_levels(folder, flags):
    with pytest.raises(UserError, match="Leave out"):
        run("mcp", "--game", folder, *flags)


def test_check_plays_moves_that_do_not_win_and_takes_them_back(game, folder):
    game.command(b"right")
    result = run("bridge", "check", folder)
    assert result.exit_code == 0
    assert "agree on all 30 moves" in result.output and UNTRIED in result.output
    assert game.boards == [parse_board(YARD), parse_board(YARD).play("r")]
    run("bridge", "remove", folder)
    assert [path.name for path in folder.rglob("*") if path.is_file()] == ["world_data.txt"]


def test_check_reports_the_first_difference(game, folder):
    game.play = lambda board, move: board.play("w" if move == "d" else move)
    result = run("bridge", "check", folder, "--moves", "rrdrr")
    assert result.exit_code == 1
    assert (
        "differ after move 3 of rrd:\n"
        "  column 3, row 4: the game has baba, our engine has .\n"
        "  column 3, row 5: the game has ., our engine has baba\n"
        f"\nAt the start:\n{YARD}\n"
    ) in result.output
    assert result.output.endswith("The moves were taken back.\n")
    assert game.boards == [parse_board(YARD)]


def test_check_compares_the_win(game, folder):
    hook = game.hook
    game.hook = lambda name, *extra: name == "level_win" or hook(name, *extra)
    result = run("bridge", "check", folder, "--moves", SOLUTION)
    assert (result.exit_code, "only our engine says that it is won" in result.output) == (1, True)

    game.hook, game.after_win = hook, lambda: game.open("Map", parse_board("cursor ."), "1")
    result = run("bridge", "check", folder, "--moves", SOLUTION)
    assert (result.exit_code, "could not be taken back" in result.output) == (0, True)
    assert game.commands[-1] == "right"


def test_check_refuses_what_it_cannot_compare(game, folder):
    for moves, why in (("rx", "Unknown move"), (" ", "is empty")):
        with pytest.raises(UserError, match=why):
            run("bridge", "check", folder, "--moves", moves)
    game.extra_units = [(b"text_zoom", 4, 0)]
    game.show()
    with pytest.raises(UserError, match="lacks ZOOM"):
        run("bridge", "check", folder)
    assert game.commands == []
