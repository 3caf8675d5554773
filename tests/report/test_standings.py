"""How reports show the ranking, and what they say of the runs in it."""

import shutil

from babaisai import Reply, evaluate, report
from babaisai.report.latex import as_latex
from babaisai.report.summary import summarise
from babaisai.report.tables.details import suite_tables
from babaisai.report.tables.standings import ranking_tables
from babaisai.runs.run import load_runs
from tests.running import Recorder, run

PLAIN = {"view": "text", "generations": 1}


def said(capsys, folder, **options):
    report.print_report(folder, **options)
    return " ".join(capsys.readouterr().out.split())


def test_eval_ends_with_one_screen_and_latex_leads_with_one_table(runs, capsys):
    report.print_report(runs / "baseline-solver")
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("Ranking on figure6") and len(lines) <= 24
    (table,) = ranking_tables(summarise(load_runs(runs)))
    assert [row.name.split()[0] for row in table.rows] == ["1.", "2.", "floor"]
    assert table.rows[0].cells[:2] == ["100.0", "29–100"]
    assert as_latex(table).count(r"\begin{table") == as_latex(table).count(r"\label{") == 1


def test_a_partial_run_is_marked_and_not_told_to_use_more_seeds(runs, tmp_path, capsys):
    folder = shutil.copytree(runs / "baseline-solver", tmp_path / "run")
    lines = (folder / "replies.jsonl").read_bytes().splitlines(True)
    (folder / "replies.jsonl").write_bytes(b"".join(lines[:3]))
    text = said(capsys, folder, brief=False)
    assert text.startswith("Partial ranking") and "1. baseline/solver (2-shot) [partial]" in text
    assert "16.7 to 100.0" in text and "--seeds" not in text


def test_an_episode_of_replies_that_are_cut_off_needs_tokens_and_not_turns(out, capsys):
    model = Recorder(*[Reply("I will", "truncated")] * 29, "Moves: wait")
    (row,) = run(out, model, mode="play", shots=None, **PLAIN).itertuples()
    assert (row.outcome, row.turns, row.truncated_turns) == ("truncated", 30, 29)
    text = said(capsys, out, brief=False) + row.reason
    assert "29 of 30 replies" in text and "--max-tokens" in text and "--max-turns" not in text


def test_the_score_of_twins_is_named_after_pairs(out):
    evaluate(Recorder(), "twins", out=out, seeds=1, levels=1, shots=0, quiet=True, **PLAIN)
    summary = summarise(load_runs(out))
    assert "valid pairs" in ranking_tables(summary)[0].title
    assert suite_tables(summary.scores)[0].columns[0] == "valid pairs"
