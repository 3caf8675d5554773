"""`list`, `show`, `solve` and `check`, as a user types them."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

import babaisai
from babaisai import families, generate, load_board, render
from babaisai.cli import app
from babaisai.errors import UserError
from babaisai.play.catalogue import Catalogue
from babaisai.play.open_games import OpenGames
from babaisai.views import as_text
from tests.knots import TOP_RUNG, mined_file
from tests.running import Recorder, run

LEVEL = generate("two_room-make_you", 3)


def test_list_names_every_family_and_suite(cli):
    words = cli("list").stdout.split()
    assert {*families(), "paper", "frontier", "baseline/solver", "01-make-a-rule"} <= set(words)


def test_show_saves_a_picture_and_a_level_file(cli, tmp_path):
    shown = cli("show", "two_room-make_you", "--seed", 3, "--out", "a/b.png", "--tile-size", 48)
    assert f"Plan: {LEVEL.plan}" in shown.stdout and str(LEVEL.board) in shown.stdout
    assert Image.open(tmp_path / "a" / "b.png").size == (13 * 48, 9 * 48)
    cli("show", "two_room-make_you:3", "--out", "level.txt")
    assert load_board(tmp_path / "level.txt") == LEVEL.board


def test_show_gives_the_full_prompt(cli, tmp_path):
    text = cli("show", "composition", "--prompt", "--out", "prompt").stdout
    assert text == (tmp_path / "prompt" / "prompt.md").read_text(encoding="utf-8")
    assert text.count("![picture") == len(list(tmp_path.glob("prompt/*.png"))) == 11


def printed(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_the_prompt_obeys_the_tile_size_and_the_index(tmp_path):
    printed("show", "goto_win:2", "--prompt", "--tile-size", 64, "--index", 1, "--out", tmp_path)
    last = Image.open(tmp_path / "picture-11.png").convert("RGB")
    assert (
        last.tobytes()
        == render(generate("goto_win", 2, 1).board, tile_size=64).convert("RGB").tobytes()
    )


def test_the_board_of_any_trial_can_be_named(out):
    suites = ["figure6", "impossible", "held-out", "two_room-make_wall_win"]
    trials = run(out, Recorder(), suite=suites, levels=2, shots=0, generations=1)
    assert len(trials) == 2 * (3 + 2 + 4 + 1)
    for trial in trials.itertuples():
        place = f"{trial.family}:{trial.seed}", "--suite", trial.suite, "--index", trial.level
        assert printed("show", *place).startswith(f"{trial.board}\n\n")
        assert "Verdict: valid" in printed("check", *place, trial.reference)
    assert f"Plan: {trial.reference}" in printed("solve", *place)
    grid = as_text(babaisai.parse_board(trial.board))
    assert grid in printed("show", *place, "--prompt", "--view", "text")


def test_a_ladder_level_shows_its_choices_and_a_check_its_misstep():
    assert "Choice at step 2 (scarce): make[tree is box]" in printed("show", "ladder-4")
    checked = printed("check", "ladder-4", "make[star is box], make[fence is box], goto[keke]")
    assert "Misstep: Step 1, make[star is box], can be done, but then no win" in checked


def test_the_longest_knot_is_shown_and_solved_by_pushes():
    knot = generate(TOP_RUNG)
    assert f"no win has fewer than its {knot.pushes} pushes" in printed("show", TOP_RUNG)
    solved = json.loads(printed("solve", TOP_RUNG, "--json"))
    assert solved["verdict"] == "solved" and f"its {knot.pushes} pushes" in solved["reason"]
    assert knot.board.play(solved["moves"]).won
    assert "Verdict: undecided" in printed("solve", TOP_RUNG, "--budget", 3)
    assert f"valid\nMoves: {knot.moves}" in printed("check", TOP_RUNG, knot.plan, "--budget", 3)


def test_a_knots_prompt_has_the_defaults_of_knots():
    prompt = printed("show", "knot-8:1", "--prompt")
    assert f"first {4 * len(generate('knot-8', 1).moves)} moves" in prompt and "![" not in prompt


def test_a_mined_file_is_played_and_its_log_is_not_taken_for_one(tmp_path):
    mined, catalogue = mined_file(tmp_path), Catalogue()
    games, knot = OpenGames(catalogue, tmp_path), generate(f"{mined}:knot-8", 2)
    assert catalogue.admit(str(mined)) == "mined.jsonl:0"
    games.enter("me", name := catalogue.admit(f"{mined}:knot-8:2"))
    with games.use("me") as logged:
        logged.execute(knot.moves)
    (log,) = set(tmp_path.glob("*.jsonl")) - {mined}
    assert f"{name}: won" in printed("play", "--replay", log)
    for command in ("show", "solve", "play"):
        with pytest.raises(UserError, match=r"is a game log.*play --replay"):
            printed(command, log)


def test_a_verdict_is_printed_in_any_encoding(cli):
    result = cli("check", "goto_win", "goto[通义]", env={"PYTHONIOENCODING": "cp1252"})
    assert (result.returncode, result.stderr) == (0, "")
    assert "Verdict: invalid" in result.stdout and r"\u901a" in result.stdout


def test_an_installation_with_nowhere_to_write_runs(cli, tmp_path):
    # Files lie where the folders would go, which stops even root.
    package = Path(babaisai.__file__).parent
    shutil.copytree(package, tmp_path / "babaisai", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("envs", "prompts"):
        shutil.copytree(package.parent / name, tmp_path / name)
    for name in ("babaisai/plans/__pycache__", "home"):
        (tmp_path / name).touch()
    (tmp_path / "level.txt").write_text(str(LEVEL.board), encoding="utf-8")
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "home"))
    result = cli("check", "level.txt", "make[door win], goto[door]", env=nowhere)
    assert (result.returncode, result.stderr) == (0, "")
    assert "Verdict: invalid" in result.stdout


def test_solve_and_check_a_file(cli, tmp_path):
    (tmp_path / "level.txt").write_text(str(LEVEL.board), encoding="utf-8")
    solved = json.loads(cli("solve", "level.txt", "--gif", "win.gif", "--json").stdout)
    assert solved["plan"] == str(LEVEL.plan)
    assert Image.open(tmp_path / "win.gif").n_frames == len(solved["moves"]) + 1
    assert "Verdict: valid" in cli("check", "level.txt", solved["plan"]).stdout
    assert "Kind: blocked" in cli("check", "level.txt", LEVEL.plan.steps[-1]).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show", "goto-win"], "Did you mean 'goto_win'"),
        (["show", "goto_win", "--suite", "figure6"], "does not test goto_win"),
        (["solve", "missing.txt"], "no such file"),
        (["check", "goto_win", "walk"], "No plan found"),
        (["show", "goto_win", "--out", "x.doc"], "End it with .png or .txt"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, message):
    result = cli(*arguments)
    assert result.returncode and message in result.stderr and result.stderr.count("\n") == 1
