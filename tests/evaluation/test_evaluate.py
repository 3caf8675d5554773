"""`evaluate` as a user calls it: baselines, controls, own models and the frontier suite."""

import asyncio
import json
import re
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from babaisai import UserError, evaluate, load_results, report
from babaisai.cli import app
from babaisai.game import parse_board
from babaisai.runs.run import load_runs
from babaisai.tasks.modes.registry import MODES
from tests.running import Recorder, run, solution_to
from tests.support import FULL


def test_with_no_arguments_the_baselines_run_on_the_papers_suites(cli, tmp_path):
    done = cli("eval", *(() if FULL else ("--seeds", 1)))
    assert done.returncode == 0, done.stderr
    assert "figure6" in done.stdout
    trials = load_results(tmp_path / "runs")
    assert trials.groupby("model").size().tolist() == [350 if FULL else 70] * 4
    scores = trials.groupby(["model", "suite"]).exact.mean()
    assert scores["baseline/solver"].tolist() == [1] * 4
    assert scores["baseline/goto"].to_dict() == {
        "single-room": 1,
        "two-room": 1,
        "composition": 0,
        "figure6": 0,
    }
    assert scores["baseline/copy"].max() < 0.7
    assert scores["baseline/rules-only"].drop("figure6").tolist() == [1] * 3
    assert "floor 100.0 100.0 100.0 33.3" in " ".join(done.stdout.split())


@pytest.mark.parametrize("mode", ["plan", "probe"])
@pytest.mark.parametrize("view", ["image", "text", "both"])
def test_the_solver_is_right_in_every_view(out, mode, view):
    suites = ["paper", "shuffled", "held-out"] if FULL else ["figure6", "shuffled"]
    size = {"seeds": 5 if FULL else 1, "generations": 1}
    trials = run(out, "baseline/solver", suite=suites, mode=mode, view=view, **size)
    assert trials.correct.tolist() == [True] * size["seeds"] * (22 if FULL else 7)


@pytest.mark.parametrize(
    ("control", "roles", "pictures", "texts"),
    [
        ({}, "uau", 3, 0),
        ({"view": "text"}, "uau", 0, 3),
        ({"view": "both"}, "uau", 3, 3),
        ({"shots": 0}, "uu", 1, 0),
        ({"study": False}, "uu", 3, 0),
        ({"mode": "probe"}, "uu", 3, 0),
    ],
)
def test_a_control_changes_the_prompt_and_not_the_level(out, control, roles, pictures, texts):
    model = Recorder()
    trials = run(out / "control", model, generations=1, **control)
    request = model.requests[-1]
    assert len(model.requests) == len(roles) - 1
    assert "".join(message.role[0] for message in request) == roles
    assert sum(len(message.pictures) for message in request) == pictures
    assert sum(message.text.count("```") for message in request) == 2 * texts
    assert trials.board[0] == run(out / "usual", Recorder(), generations=1).board[0]


def test_controls_get_their_own_default_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for control in ({}, {"view": "text"}, {"mode": "probe"}, {"study": False}):
        evaluate("baseline/copy", "goto_win", seeds=1, quiet=True, **control)
    assert {run.folder.parent for run in load_runs("runs")} == {
        Path("runs", name) for name in ("", "view-text", "probe", "no-study")
    }
    assert load_results("runs").run.nunique() == 4


def test_own_models_work_inside_a_running_event_loop(out):
    async def hopeful(messages):
        await asyncio.sleep(0)
        return "Plan: goto[key]"

    async def notebook_cell():
        return run(out, [hopeful, Recorder()])

    trials = asyncio.run(notebook_cell())
    assert trials.model.value_counts().to_dict() == {"hopeful": 5, "recorder": 5}
    assert set(trials.plan) == {"goto[key]"}


def test_any_text_is_stored_as_it_came(out):
    texts = ["a\u2028b\x85c\r\n\0\x1b[2J", "=1+1 <script>", "😀" * 300_000, "half \ud83d"]
    trials = run(out, Recorder(*texts), study=False, generations=4)
    assert trials.reply.tolist() == [*texts[:3], "half \ufffd"]
    assert len((out / "recorder" / "replies.jsonl").read_text("utf-8").splitlines()) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "baseline/solve"}, "Did you mean 'baseline/solver'"),
        ({"model": "opnai/gpt"}, "Did you mean 'openai/gpt'"),
        ({"model": ["baseline/copy"] * 2}, "share the folder"),
        ({"view": "txt"}, "Did you mean 'text'"),
        ({"seeds": 0}, "--seeds"),
        ({"levels": 1.5}, "--levels must be a valid integer, not 1.5"),
        ({"shots": -1}, "--shots"),
        ({"concurrency": 0}, "--concurrency"),
        ({"max_cost": float("nan")}, "--max-cost"),
        ({"temperature": -1}, "--temperature must be greater than or equal to 0, not -1"),
        ({"temperature": float("nan")}, "--temperature"),
        ({"top_p": 2}, "--top-p"),
        ({"max_tokens": 0}, "--max-tokens"),
        ({"extra_body": [1]}, "--extra-body must be a JSON object"),
        ({"extra_body": "{top_k: 1}"}, "--extra-body is not JSON"),
        ({"extra_body": {"n": 5}}, "--extra-body cannot set 'n'"),
        ({"retries": -1}, "--retries"),
        ({"rpm": 0}, "--rpm"),
        ({"timeout": float("nan")}, "--timeout"),
        ({"salt": {"a secret"}}, r"--salt must be a valid string\.$"),
        ({"price": "cheap"}, "--price"),
        ({"levels_from": "."}, "only one"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(out, options, message):
    with pytest.raises(UserError, match=message):
        run(out, **{"model": "baseline/copy"} | options)
    assert not out.exists()


def test_the_solver_is_valid_on_the_frontier(out):
    suite = "frontier" if FULL else ["depth-3", "impossible", "renamed"]
    trials = run(out, "baseline/solver", suite=suite, generations=1)
    assert trials.correct.all()
    assert set(trials.headline) == {"valid"}
    assert trials.exact.isna().tolist() == (~trials.unique).tolist()
    assert sorted(trials[trials.family == "impossible"].reference == "none") == [False, True]
    assert trials.pair.notna().tolist() == (trials.family == "twins").tolist()


def test_a_pair_of_twins_counts_only_if_both_are_right(out):
    replies = []

    def stubborn(messages):
        replies.append(solution_to(messages))
        return replies[0]

    trials = run(out, ["baseline/solver", stubborn], suite="twins", shots=0, generations=1)
    assert trials.pair.nunique() == 1
    assert trials.valid.sum() == 3
    assert trials.correct.tolist() == [True, True, False, False]


def test_the_frontier_prompt_explains_all_and_gives_the_legend(out):
    model = Recorder()
    trials = run(out, model, suite="renamed", generations=1)
    told, renaming = model.requests[-1][0].text, json.loads(trials.renaming[0])
    assert "Plan: none" in told
    for real, shown in renaming.items():
        assert f"\n{shown.upper()} = {real.upper()}\n" in told
    explained = {name.lower() for name in re.findall(r"^- (\w+): ", told, re.MULTILINE)}
    names = {renaming.get(piece.name, piece.name) for piece in parse_board(trials.board[0]).pieces}
    assert names - explained <= {"is", "red", "green", "blue", "purple", "yellow", "grey", "white"}


@pytest.mark.parametrize("view", ["image", "text"])
def test_the_baselines_do_not_depend_on_the_wording(out, tmp_path, view):
    (tmp_path / "mine.jinja").write_text(
        "{% block game %}{% for shown, usual in legend %}{{ shown }} means {{ usual }}. "
        "{% endfor %}Read from left to right and so on.{% endblock %}"
        "{% block task %}Win, or else say so.{% endblock %}"
        "{% block examples %}{% for e in examples %}{{ e.board }} takes {{ e.answer }}. "
        "{% endfor %}{% endblock %}"
        "{% block test %}{{ board }} Answer so:\n```\nPlan: ...\n```{% endblock %}"
    )
    options = {"suite": ["renamed", "impossible"], "view": view, "shots": 1, "generations": 1}
    ours = run(out / "ours", None, **options)
    theirs = run(out / "theirs", None, prompt=tmp_path / "mine.jinja", **options)
    assert theirs.reply.tolist() == ours.reply.tolist()
    assert theirs[theirs.model == "baseline/solver"].correct.tolist() == [True] * 3


def test_none_stands_for_a_default_and_numpy_for_a_number(out):
    unused = {"view": "text", "tile_size": None, "history": None}
    assert len(run(out, "baseline/copy", seeds=np.int64(2), **unused)) == 10


def test_a_mistyped_argument_is_named(out):
    with pytest.raises(TypeError, match="sedes"):
        run(out, sedes=2)


def test_a_run_is_read_and_scored_once(server, out, monkeypatch):
    run(out, generations=2)
    opened, scored, score, open_file = [], [], type(MODES["plan"]).score, Path.open
    monkeypatch.setattr(type(MODES["plan"]), "score", lambda *a: scored.append(a) or score(*a))
    monkeypatch.setattr(Path, "open", lambda *a, **k: opened.append(a) or open_file(*a, **k))
    flags = ["--model=openai/test", "--suite=composition", "--seeds=1", "--shots=2", f"--out={out}"]
    assert "exact match" in CliRunner().invoke(app, ["eval", *flags]).stdout
    assert len(scored) == 5
    assert opened.count((out / "openai-test" / "questions.jsonl", "rb")) == 1


def test_a_finished_command_lacks_nothing_of_a_larger_one_that_was_stopped(server, out):
    server.reply = lambda request: solution_to(request.messages)
    flags = {"shots": 0, "price": "1000,0", "max_tokens": 50}
    assert not run(out, **flags, generations=50, max_cost=8).attrs["finished"]
    (row,) = report.ranking(run(out, **flags, generations=1)).to_dict("records")
    assert (row["score"], row["at_most"], row["partial"]) == (100, 100, False)
