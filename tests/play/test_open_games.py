"""Levels by name, games side by side, and their logs."""

import json
import shutil

import pytest

from babaisai.errors import UserError
from babaisai.game.words import KEYWORDS
from babaisai.levels import generate
from babaisai.play import open_games
from babaisai.play.catalogue import Catalogue
from babaisai.play.explanations import explain
from babaisai.play.log import log_folder, replay
from babaisai.play.open_games import OpenGames


@pytest.fixture
def games(level_folder, tmp_path):
    (tmp_path / "logs").mkdir()
    return OpenGames(Catalogue(level_folder), tmp_path / "logs")


@pytest.fixture
def log(games, tmp_path):
    games.enter("../a", "corridor")
    with games.use("../a") as logged:
        logged.execute("left,idle,restart,r")
        logged.move_to(3, 1)
        logged.undo(2)
        logged.execute("rrr")
    (path,) = (tmp_path / "logs").iterdir()
    return path


@pytest.mark.parametrize(
    ("name", "seed", "why"),
    [
        ("coridor", None, "Did you mean 'corridor'"),
        ("chancy", None, "OFTEN"),
        ("ragged", None, "line 2"),
        ("make_win:1", 2, "Give it once"),
        ("make_win", -1, "from 0 up"),
    ],
)
def test_a_level_that_cannot_be_played_says_why(games, name, seed, why):
    with pytest.raises(UserError, match=why):
        games.catalogue.open(name, seed)


def test_a_link_out_of_the_folder_is_not_followed(level_folder, tmp_path):
    shutil.copy(level_folder / "corridor.txt", tmp_path)
    try:
        (tmp_path / "link.txt").symlink_to(level_folder.parent / "outside.txt")
    except OSError:
        pytest.skip("this system allows no symbolic links")
    with pytest.raises(UserError):
        Catalogue(tmp_path).open("link")


@pytest.mark.parametrize("moves", ["rrddllu", "rrddllu" * 9])
def test_a_file_of_moves_in_the_folder_is_not_shown(tmp_path, moves):
    (tmp_path / "answer.txt").write_text(moves, encoding="utf-8")
    with pytest.raises(UserError, match="cannot be played") as refusal:
        Catalogue(tmp_path).open("answer")
    assert "rrddllu" not in str(refusal.value)


def test_a_file_may_have_a_tutorials_name(level_folder, tmp_path):
    name = next(each.name for each in Catalogue().listings() if each.group == "tutorial")
    shutil.copy(level_folder / "corridor.txt", tmp_path / f"{name}.txt")
    catalogue = Catalogue(tmp_path)
    assert catalogue.open(name).title == "The corridor"
    assert catalogue.open(f"tutorial/{name}").board == Catalogue().open(name).board


def test_a_folder_without_levels_is_refused(tmp_path):
    for folder in (tmp_path, tmp_path / "missing"):
        with pytest.raises(UserError):
            Catalogue(folder)


def test_a_renamed_level_lists_its_rules_in_the_words_shown(games):
    level = generate("renamed", 0)
    games.enter("a", "renamed:0")
    with games.use("a") as logged:
        you = level.renaming["you"]
        assert any(rule.endswith(f" is {you}") for rule in logged.rules())
        assert logged.legend()[you] == "you"


def test_the_longest_idle_game_makes_room(games, monkeypatch):
    monkeypatch.setattr(open_games, "MAX_GAMES", 2)
    games.enter("a", "yard")
    games.enter("b", "yard")
    with games.use("a") as logged:
        logged.execute("r")
    games.enter("c", "yard")
    with pytest.raises(UserError, match="not in a level"), games.use("b"):
        pass
    with games.use("a") as logged:
        assert logged.game.moves == "r"


def test_a_log_replays_and_holds_no_solution(log, cli, tmp_path):
    assert "rrrwwwr" not in log.read_text(encoding="utf-8")
    result = cli("play", "--replay", log, "--gif", "game.gif")
    assert result.stdout.endswith("corridor: won at turn 4. Moves: rrrr\n")
    assert (tmp_path / "game.gif").read_bytes().startswith(b"GIF89a")


def test_a_log_cut_in_mid_line_replays_up_to_there(log):
    log.write_bytes(log.read_bytes()[:-20])
    with pytest.warns(UserWarning, match="line 5 was cut short"):
        assert replay(log)[1].moves == "r"


@pytest.mark.parametrize("engine", [{}, {"engine": 2}])
@pytest.mark.parametrize("name", ["make_win:3", "make_win@3", "make_win@1"])
def test_a_released_log_replays_from_its_own_board_whatever_its_level_is_called(
    tmp_path, name, engine
):
    level = generate("make_win", 3)
    header = {"format": 1, "version": "0.1.0", **engine, "level": name, "board": str(level.board)}
    call = {"call": "execute", "commands": level.moves, "turn": len(level.moves), "won": True}
    (tmp_path / "old.jsonl").write_text(f"{json.dumps(header)}\n{json.dumps(call)}\n", "utf-8")
    puzzle, game = replay(tmp_path / "old.jsonl")
    assert (puzzle.name, puzzle.board) == (name, level.board)
    assert (game.moves, game.won) == (level.moves, True)


def test_a_log_from_before_a_correction_still_opens(tmp_path):
    board = "BABA ON TILE AND NOT KEY IS WIN\nBABA IS YOU . baba tile . ."
    lines = {"format": 1, "level": "x", "board": board}, {"commands": "r", "turn": 1, "won": True}
    (tmp_path / "old.jsonl").write_text("".join(json.dumps(x) + "\n" for x in lines), "utf-8")
    with pytest.warns(UserWarning, match="line 2 does not play out as logged, perhaps because"):
        game = replay(tmp_path / "old.jsonl")[1]
    assert (game.moves, game.won) == ("r", False)


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ('"rrr"', '"rr"', "line 5 does not play out"),
        ('"rrr"', '"jump"', "line 5: Unknown command"),
        ('"undo": 2', '"undo" 2', "line 4 is damaged"),
        ('"format": 1', '"format": 2', "not a game log"),
    ],
)
def test_an_edited_log_is_refused(log, old, new, why):
    log.write_text(log.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    with pytest.raises(UserError, match=why):
        replay(log)


def test_a_game_goes_on_with_a_warning_if_its_log_cannot_be_written(games, log):
    shutil.rmtree(log.parent)
    with pytest.warns(UserWarning, match="unlogged"), games.use("../a") as logged:
        assert logged.undo(1) == 1


def test_logs_go_home_if_they_cannot_go_here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    (tmp_path / "runs").touch()
    assert log_folder(None) == tmp_path / "home" / ".babaisai" / "games"
    with pytest.raises(UserError, match="Give --logs another folder"):
        log_folder(tmp_path / "runs" / "games")


def test_every_word_is_explained():
    for word in KEYWORDS:
        assert len(explain(word)) > len(word) + 15
        assert explain(f"text_{word.upper()}").splitlines()[-1] in explain("words").splitlines()
    assert "noun" in explain("okapi", frozenset({"okapi"}))
    assert "not implemented" in explain("often")
    assert "spell" in explain("(W)")
    with pytest.raises(UserError, match="Did you mean 'push'"):
        explain("pussh")
