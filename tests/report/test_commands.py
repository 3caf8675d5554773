"""`report` and `compare` on real run folders."""

import csv
import itertools
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import babaisai
from babaisai import UserError, report
from babaisai.cli import app
from babaisai.models import Reply
from babaisai.report.tables.gaps import compare_folders
from tests.released.observing import LATEST
from tests.report.scripted import FORMULA, USAGE, Scripted

FORMATS = {"html": "r.html", "markdown": "r.md", "latex": "r.tex", "csv": "r.csv", "json": "r.json"}


def run(*arguments):
    """In this process, which is quicker than the `cli` fixture."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def words(text):
    return " ".join(text.split())


def export(source, folder, trials="trials.csv"):
    flags = [f"--{form}={folder / name}" for form, name in (FORMATS | {"trials": trials}).items()]
    printed = run("report", source, *flags)
    return {path.name: path.read_text("utf-8") for path in folder.iterdir()} | {"terminal": printed}


@pytest.fixture(scope="module")
def exports(runs, tmp_path_factory):
    return export(runs, tmp_path_factory.mktemp("exports"))


def test_the_terminal_report(exports):
    text = words(exports["terminal"])
    assert "exact match 95% CI floor valid" in text
    assert "baseline/solver (2-shot) 100.00 ± 0.00 29–100 33.3 100.0" in text
    assert "Gemini-1.5-Flash (published) 20.00 ± 29.28" in text
    assert "18 trials, 9 distinct levels, 3 seeds" in text
    assert "3 of 18 replies ran out of tokens" in text and "--max-tokens" in text
    assert "21,000 16,800 4,200 3,150 unknown" in text  # 18 trials and 3 study turns
    assert "pass@2 majority" in text
    assert all(len(line) <= 80 for line in exports["terminal"].splitlines() if "=1+1" not in line)


def test_hostile_text_stays_text_everywhere(exports):
    for name, text in exports.items():
        assert "\x1b" not in text and "\x07" not in text, name
    assert "[bold red]x[/bold red]" in words(exports["terminal"])
    assert "<img src=x" not in exports["r.html"] and "<script>window" not in exports["r.html"]
    assert r"\<img src=x" in exports["r.md"] and r"a\|b" in exports["r.md"]
    assert r"\frac" not in exports["r.tex"]
    for name in ("r.csv", "trials.csv"):
        cells = [cell for row in csv.reader(exports[name].splitlines(True)) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    assert f"'{FORMULA}" in cells


def test_csv_and_json_hold_the_same_scores(exports):
    document = json.loads(exports["r.json"], parse_constant=pytest.fail)
    table = list(csv.DictReader(exports["r.csv"].splitlines(True)))
    assert [float(row["low"]) for row in table] == [row["low"] for row in document["scores"]]
    assert sorted(str(run["cost"]) for run in document["runs"]) == ["0.0", "None"]


def test_with_no_runs_every_format_says_so(tmp_path):
    (tmp_path / "empty").mkdir()
    files = export(tmp_path / "empty", tmp_path / "out", "trials.json")
    for name in ("terminal", "r.html", "r.md", "r.tex", "r.json"):
        assert "No runs were found" in files[name]
    assert len(files["r.csv"].splitlines()) == 1 and json.loads(files["trials.json"]) == []


@pytest.mark.parametrize("kept", [0, 1, 7])
def test_part_of_a_run_is_called_so(runs, tmp_path, kept):
    folder = shutil.copytree(runs / "baseline-solver", tmp_path / "run")
    lines = (folder / "replies.jsonl").read_bytes().splitlines(True)
    (folder / "replies.jsonl").write_bytes(b"".join(lines[:kept]) + lines[kept][:40])
    files = export(folder, tmp_path / "out")
    for name in ("terminal", "r.html", "r.md", "r.tex", "r.json"):
        assert f"only part of a run: {kept} of 18 trials" in words(files[name])


def test_a_private_run_exports_nothing_of_its_boards(tmp_path):
    model = Scripted(itertools.repeat(Reply("A key lies at 3,4.\nPlan: goto[key]", usage=USAGE)))
    options = {"seeds": 2, "generations": 1, "shots": 1, "salt": "hush-hush", "quiet": True}
    trials = babaisai.evaluate([model, "baseline/solver"], "composition", out=tmp_path, **options)
    columns = ["reply", "fingerprint", "reference", "plan", "reason", "reference_moves", "misstep"]
    secrets = {text for text in trials[columns].stack().dropna() if len(text) > 6}
    secrets |= {"hush-hush", "lies at", "BABA", "image/png"}
    for name, text in export(tmp_path, tmp_path / "out").items():
        assert not [secret for secret in secrets if secret in text], name
    assert not any(axes.images for axes in report.chart(trials, "composition").axes)


def test_controls_and_modes_are_told_apart(tmp_path):
    controls = [{}, {"view": "text"}, {"tile_size": 48}, {"mode": "probe"}, {"mode": "replan"}]
    for number, control in enumerate(controls):
        options = {"out": tmp_path / str(number), "seeds": 2, "generations": 1, "shots": 1}
        babaisai.evaluate("baseline/solver", "composition", quiet=True, **options, **control)
    text = words(export(tmp_path, tmp_path / "out")["terminal"])
    for label in ("1-shot, tile_size 32", "1-shot, tile_size 48", "text view, 1-shot", "probe"):
        assert f"baseline/solver ({label}) 100.00" in text
    assert "moves / best known" in text and "read right" in text
    said = words(run("compare", tmp_path / "0", tmp_path / "1"))
    assert "B: baseline/solver (text view, 1-shot)" in said and "is within noise" in said


def test_compare_says_which_is_better(tmp_path):
    options = {"out": tmp_path, "generations": 1, "shots": 1, "quiet": True}
    babaisai.evaluate(["baseline/solver", "baseline/goto"], "figure6", **options)
    text = run("compare", tmp_path / "baseline-goto", tmp_path)
    assert "solver (1-shot) is better than baseline/goto (1-shot) by 100.0 points" in words(text)
    assert re.search(r"points \(95% interval: \+\d+\.\d to \+100\.0\), which is", words(text))
    assert max(map(len, text.splitlines())) <= 80


def test_a_ladders_report_has_horizons_and_compare_tests_them(tmp_path):
    options = {"suite": ["ladder-2", "ladder-4"], "levels": 6, "shots": 0, "quiet": True}
    babaisai.evaluate(["baseline/solver", "baseline/goto"], out=tmp_path, **options)
    files = export(tmp_path, tmp_path / "out")
    for name in ("terminal", "r.html", "r.md", "r.tex"):
        assert all(text in files[name] for text in ("Horizon", "above 4", "below 2", "floor"))
    assert "4+ (" in files["terminal"] and "<2 (" in files["terminal"]  # as the ranking has them
    assert [row["horizon"] for row in json.loads(files["r.json"])["horizons"]] == [None, 0]
    (legend,) = babaisai.report.horizon_chart(babaisai.load_results(tmp_path)).legends
    keys = [text.get_text() for text in legend.texts][-3:]
    assert all(re.fullmatch(r"(baseline/\w+|floor): (\d\.\d|above 4|below 2)", key) for key in keys)
    said = words(run("compare", tmp_path / "baseline-goto", tmp_path / "baseline-solver"))
    assert "The horizon is below 2 for A and above 4 for B, over a floor of 2.0." in said
    assert "solver (0-shot) plans further, beyond noise" in said


def test_mistakes_are_refused_before_anything_is_written(runs, tmp_path):
    record = runs / "baseline-solver" / "run.json"
    for arguments, message in [
        (["report", runs, "--json", record], "a run's own record"),
        (["report", runs, "--html", tmp_path], "is a folder"),
        (["report", runs, "--trials", tmp_path / "t.xlsx"], ".csv or .json"),
        (["report", runs, "--csv", tmp_path / "a", "--json", tmp_path / "a"], "the same file"),
        (["report", runs, "--figures", record], "is a file"),
        (["report", tmp_path / "typo"], "not a folder"),
        (["compare", runs, tmp_path], "No runs were found"),
    ]:
        with pytest.raises(UserError, match=message):
            run(*arguments)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("closed", [["stdout"], ["stdout", "stderr"]], ids=" and ".join)
def test_files_are_written_before_a_pipe_can_close(runs, tmp_path, closed):
    reader, writer = os.pipe()
    os.close(reader)
    files = ["--html", tmp_path / "r.html"] if closed[1:] else ["--figures", tmp_path]
    streams = {"stderr": subprocess.PIPE} | dict.fromkeys(closed, writer)
    result = subprocess.run([sys.executable, "-m", "babaisai", "report", runs, *files], **streams)
    os.close(writer)
    assert not result.stderr
    if closed[1:]:
        assert (tmp_path / "r.html").read_text("utf-8").rstrip().endswith("</html>")
        return
    assert {path.name for path in tmp_path.iterdir()} == {
        f"{name}{width}.{form}"
        for name in ("tokens", "suite-figure6", "causes", "outcomes")
        for width in ("", "-column")
        for form in ("pdf", "png", "svg")
    }
    again = report.outcome_chart(babaisai.load_results(runs)).as_bytes("pdf")
    assert (tmp_path / "outcomes.pdf").read_bytes() == again


def test_a_pipe_that_takes_only_ascii(cli, runs):
    result = cli("report", runs, env={"PYTHONIOENCODING": "ascii"})
    assert result.returncode == 0 and "100.00 +/- 0.00" in result.stdout


@pytest.mark.parametrize("model", ["a-model", "z-model"])
def test_a_lone_participant_is_compared_apart_from_a_model_in_their_folder(tmp_path, model):
    study = LATEST / "runs/study/human-study"
    shutil.copytree(study / "participant-01", tmp_path / "both/participant-01")
    options = {"seeds": 2, "shots": 0, "view": "text", "generations": 1, "quiet": True}
    babaisai.evaluate("baseline/solver", "goto_win", out=tmp_path / "both" / model, **options)

    def tables(first):
        blocks = compare_folders(first, study / "participant-02", "headline")
        return {
            block.title: block.rows[0].cells[0] for block in blocks if not isinstance(block, str)
        }

    both = tables(tmp_path / "both")
    assert sorted(both.values()) == ["0.0", "100.0"]
    assert [score for title, score in both.items() if "A: human" in title] == ["0.0"]
