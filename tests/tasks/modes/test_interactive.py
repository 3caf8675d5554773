"""--mode play and --mode replan."""

import json
import re
import sys

import pytest

from babaisai import UserError, evaluate, load_results, parse_board, report
from babaisai.files import shipped
from tests.running import Recorder, numbered, run, start, stored, wait_until
from tests.support import FULL

both_modes = pytest.mark.parametrize("mode", ["play", "replan"])

CORRIDOR = """solution: rrr
BABA IS YOU .
FLAG IS WIN .
baba .  .   flag"""
WALLED = """rules: horizontal
.    .    .    .  wall .   .   IS WIN
WALL IS   STOP .  wall .   .   .  .
.    .    .    .  wall .   KEY .  .
.    .    baba .  wall key .   .  .
.    BABA IS   YOU wall .  .   .  ."""


def play(out, board, *replies, **options):
    (out / "levels").mkdir(parents=True)
    (out / "levels" / "one.txt").write_text(board)
    model = Recorder(*replies)
    options = {"levels_from": out / "levels", "generations": 1, "view": "text"} | options
    return evaluate(model, out=out, quiet=True, **options).iloc[0], model.requests


@both_modes
def test_the_solver_wins_every_level_of_balrog(out, mode):
    seeds = 5 if FULL else 1
    trials = run(
        out, "baseline/solver", suite="balrog", mode=mode, shots=0, seeds=seeds, generations=1
    )
    assert trials.won.tolist() == [True] * 40 * seeds
    assert all(parse_board(t.board).play(t.moves).won for t in trials.itertuples())


@both_modes
def test_nonsense_ends_within_the_budget_and_the_context_stays_bounded(server, out, mode):
    server.reply = "Colourless green ideas. " * 1_000
    trials = run(out, mode=mode, shots=0, generations=1, max_turns=6, history=2)
    assert trials[["outcome", "won", "turns"]].to_numpy().tolist() == [["lost", False, 6]]
    pictures = [sum(len(m.pictures) for m in request.messages) for request in server.requests]
    assert pictures == [1, 2, 3, 3, 3, 3]
    last = server.requests[-1].messages
    assert sum(message.text.count("This is a puzzle") for message in last) == 1
    assert max(len(message.text) for message in last) <= 8_000


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
@pytest.mark.parametrize("mode", ["play", "replan"] if FULL else ["replan"])
def test_a_killed_episode_goes_on_from_its_last_turn(server, out, mode):
    reply = numbered()
    server.reply = lambda request: f"{reply(request)}\nMoves: {'ud'[len(server.requests) % 2]}"
    server.script("Moves: l", "Moves: undo", "Plan: break[wall is stop]", "hang")
    flags = ("--suite", "composition", "--seeds", 1, "--generations", 1, "--max-turns", 6)
    process = start(server, out, *flags, "--mode", mode)
    wait_until(lambda: len(server.requests) == 4, process)
    process.kill()
    process.communicate()
    assert len(stored(out)) == 3
    assert load_results(out).empty

    trials = run(out, mode=mode, shots=0, generations=1, max_turns=6)
    assert server.requests[4].body == server.requests[3].body
    assert len(server.requests) == 1 + 6
    assert trials.turns.tolist() == [6]


def test_a_failed_turn_is_an_error_until_it_is_resumed(server, out):
    server.script("Moves: w", "503", "Moves: quit")
    options = {"mode": "play", "generations": 1, "retries": 0}
    assert run(out, **options)[["status"]].to_numpy().tolist() == [["error"]]
    assert run(out, **options)[["outcome", "turns"]].to_numpy().tolist() == [["lost", 2]]
    assert len(server.requests) == 3


def test_undo_takes_moves_back_but_they_still_count(out):
    trial, requests = play(out, CORRIDOR, "Moves: rr", "Moves: undo", "Moves: jump", "Moves: rrrr")
    assert (trial.won, trial.moves, trial.moves_made, trial.best_moves) == (True, "rrr", 4, 3)
    rows = [" ".join(it[-1].text.split("```")[1].split("\n")[3].split()) for it in requests]
    assert rows == ["baba . . flag", ". . baba flag", ". baba . flag", ". baba . flag"]
    assert "nothing changed" in requests[3][-1].text
    assert "Replies left: 27" in requests[3][-1].text


@pytest.mark.parametrize(
    ("replies", "outcome", "turns"),
    [
        (["w" * 9 + "rrr"], "won", 1),
        (["w" * 10 + "rrr"], "out-of-moves", 1),
        (["r" * 2, "restart, lll, undo", "restart, uuuu", "restart, rrr"], "won", 4),
        (["r" * 2, "restart, lll, undo", "restart, uuuuu", "restart, rrr"], "out-of-moves", 4),
        (["rr, restart, " * 5 + "rrr"], "out-of-moves", 1),
        (["w" * 12 + ", quit"], "lost", 1),
        (["w" * 20_000], "out-of-moves", 1),
    ],
)
def test_a_level_allows_four_times_the_moves_of_its_reference(out, replies, outcome, turns):
    trial, requests = play(out, CORRIDOR, *(f"Moves: {reply}" for reply in replies))
    assert (trial.outcome, trial.turns) == (outcome, turns)
    assert trial.moves_made == trial.move_limit == 12
    left = [re.findall(r"Moves left: (\d+)", request[-1].text) for request in requests]
    assert left[:3] == [["12"], ["10"], ["7"]][:turns]


def test_a_file_with_no_solution_gets_its_limit_from_a_search(out):
    trial, _ = play(out, CORRIDOR.removeprefix("solution: rrr\n"), "Moves: rrr")
    assert (trial.won, trial.move_limit) == (True, 12)


def test_the_moves_that_are_left_do_not_tell_which_board_cannot_be_won(out):
    model = Recorder("Moves: " + "w" * 2_000)
    trials = run(out, model, suite="impossible", mode="play", shots=0, generations=1, view="text")
    told = [re.search(r"Moves left: (\d+)", request[-1].text)[1] for request in model.requests]
    assert trials.moves_made.tolist() == [*map(int, told)] == [4 * trials.best_moves.max()] * 2
    assert not trials.correct.any()


def test_replan_takes_one_step_at_a_time(out):
    steps = [
        "make[key is win]",
        "break[wall is stop], make[key is win], goto[key]",
        "break[wall is stop]",
        "make[key is win]",
        "goto[key]",
    ]
    trial, requests = play(out, WALLED, *(f"Plan: {step}" for step in steps), mode="replan")
    assert (trial.won, trial.turns) == (True, 5)
    assert [request[-1].text.partition("\n")[0] for request in requests[1:]] == [
        "That cannot be done, so nothing changed.",
        "That is more than one step, so nothing changed.",
        "That is done.",
        "That is done.",
    ]


def test_replan_ends_when_nothing_is_you(out):
    trial, _ = play(
        out,
        WALLED.replace("\n.    BABA", "\n. . . . wall . . . .\n.    BABA")
        + "\n. . . . wall . . . .",
        "Plan: break[baba is you]",
        mode="replan",
    )
    assert (trial.outcome, trial.turns) == ("lost", 1)


def test_levels_that_cannot_be_used_are_listed_and_skipped(out, tmp_path):
    levels = tmp_path / "pack"
    levels.mkdir()
    (levels / "odd.txt").write_text("BABA IS CHILL")
    with pytest.raises(UserError, match=r"no level(?s:.*)CHILL"):
        evaluate("baseline/solver", levels_from=levels, out=out)
    (levels / "fine.txt").write_text(CORRIDOR)
    (levels / "torn.txt").write_text("BABA IS YOU\nbaba")
    with pytest.warns(UserWarning, match=r"2 of 3(?s:.*)odd: .*CHILL.*\n  torn: "):
        trials = evaluate("baseline/solver", levels_from=levels, out=out, generations=1)
    assert trials[["suite", "family", "won"]].to_numpy().tolist() == [["pack", "fine", True]]


def test_a_run_that_grows_under_a_corrected_engine_says_so_once(out):
    options = {"levels_from": shipped("envs", "tutorial", "03-sink.txt"), "out": out}
    evaluate("baseline/solver", generations=1, **options)
    [path] = out.glob("*/run.json")
    record = json.loads(path.read_text("utf-8"))
    assert record["versions"].pop("engine") == "2"
    path.write_text(json.dumps(record), "utf-8")
    with pytest.warns(UserWarning, match="begun before a correction"):
        evaluate("baseline/solver", generations=2, **options)
    assert len(evaluate("baseline/solver", generations=3, **options)) == 3
    assert json.loads(path.read_text("utf-8"))["versions"]["engine"] == "1, 2"


def test_every_word_of_the_tutorial_is_explained(out):
    model = Recorder("Moves: quit")
    trials = evaluate(model, levels_from=shipped("envs", "tutorial"), out=out, generations=1)
    told = "\n".join(message.text for request in model.requests for message in request)
    words = {p.name for board in trials.board for p in parse_board(board).pieces} - {"is"}
    assert len(trials) >= 12
    assert [w for w in words if f"- {w}: " not in told and f"- {w.upper()}: " not in told] == []


@both_modes
def test_giving_up_is_right_only_on_a_board_that_cannot_be_won(out, mode, capsys):
    models = ["baseline/solver", "baseline/copy"]  # with no example to copy, it gives up
    trials = run(out, models, suite="impossible", mode=mode, shots=0, generations=1)
    assert trials.groupby("model", sort=False).outcome.agg(sorted).tolist() == [
        ["gave-up-rightly", "won"],
        ["gave-up-rightly", "lost"],
    ]
    assert trials.won.sum() == 1
    assert report.scores(trials).query("family == 'all'")["mean"].tolist() == [100, 50]
    report.print_report(out)
    assert "counts as a win, in 1 trial" in " ".join(capsys.readouterr().out.split())
