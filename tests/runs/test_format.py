"""Folders of format 1 stay readable. Ours have scripted replies, and must never be remade."""

import shutil
from pathlib import Path

import pytest

from babaisai import Reply, UserError, load_results
from babaisai.files import shipped
from babaisai.models import Usage
from babaisai.runs.run import load_runs
from babaisai.scores.trials import COLUMNS
from tests.running import Recorder, run

FOLDER = Path(__file__).parent / "format-1"


def test_a_run_of_plans():
    (stored,) = load_runs(FOLDER / "scripted-plans")
    assert (stored.expected, stored.done, stored.failed) == (5, 4, 1)
    assert stored.usage == Usage(input=5000, output=500, cached=4000, reasoning=260)
    assert stored.cost == pytest.approx(0.011)
    trials = load_results(stored.folder)
    assert sorted(trials.outcome) == ["error", "exact", "not-win", "truncated", "unparsed"]
    assert trials.exact.mean() == 0.25


def test_a_run_of_episodes():
    trials = load_results(FOLDER / "scripted-play")
    assert trials.won.tolist() == [True, False]
    assert trials.turns.tolist() == [2, 1]
    assert trials.moves_made[0] == trials.best_moves[0] + 1


def test_reading_needs_no_family_and_no_prompt(tmp_path):
    (tmp_path / "mine.jinja").write_text("{% block task %}Win.{% endblock %}")
    family = shutil.copy(shipped("envs", "families", "paper", "goto_win.toml"), tmp_path)
    trials = run(tmp_path / "out", Recorder(), suite=family, prompt=tmp_path / "mine.jinja")
    for name in ("mine.jinja", "goto_win.toml"):
        (tmp_path / name).unlink()
    assert load_results(tmp_path).equals(trials)


def test_a_run_that_is_named_twice_is_read_once():
    assert len(load_results([FOLDER, FOLDER / "scripted-play"])) == 7


def test_folders_with_no_run_or_a_later_format(tmp_path):
    assert list(load_results(tmp_path).columns) == list(COLUMNS)
    with pytest.raises(UserError, match="not a folder"):
        load_results(tmp_path / "missing")
    path = Path(shutil.copytree(FOLDER / "scripted-play", tmp_path / "run"), "run.json")
    path.write_text(path.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(UserError, match=r"format 2.*Upgrade"):
        load_results(tmp_path)
    path.write_text("{")
    with pytest.raises(UserError, match="damaged"):
        load_results(tmp_path)


def test_the_docs_describe_every_column():
    page = (Path(__file__).parents[2] / "docs/reference/run-format.md").read_text(encoding="utf-8")
    assert [name for name in COLUMNS if f"`{name}`" not in page] == []


def test_a_long_reply_stays_on_disk_until_it_is_read(out):
    text = "通 a long thought\n" * 2_000 + "Plan: goto[key]"
    trials = run(out, Recorder(Reply(text, reasoning=text)), shots=0)
    (stored_run,) = load_runs(out)
    assert max(len(trial.stored[0].start.text) for trial in stored_run.trials) <= 1_000
    assert [trial.replies[0].text for trial in stored_run.trials] == [text] * 5
    assert trials.reply.tolist() == trials.reasoning.tolist() == [text] * 5
