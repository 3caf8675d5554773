"""The export for Every Eval Ever. BABAISAI_EEE_VALIDATOR names a command that also checks it."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import babaisai
from babaisai.errors import UserError
from babaisai.report.every_eval_ever import write_every_eval_ever
from babaisai.report.summary import summarise
from babaisai.runs.run import load_runs
from tests.report.knotting import Player, take
from tests.support import FULL

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests" / "released"
PLACE = r"data/babaisai/[\w.-]+/[\w.-]+/[0-9a-f]{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}"


def export(runs, out):
    """Each record, with its `samples`. What the format asks of every file is checked here."""
    write_every_eval_ever(summarise(load_runs(runs), texts=False), out)
    records, files = [], sorted(path for path in out.rglob("*") if path.is_file())
    for file in files:
        name = file.relative_to(out).as_posix()
        assert re.fullmatch(PLACE + r"(\.json|_samples\.jsonl)", name, re.ASCII)
        if file.suffix == ".json":
            record = json.loads(file.read_text(), parse_constant=pytest.fail)
            listed = record.get("detailed_evaluation_results")
            lines = (out / listed["file_path"]).read_text().splitlines() if listed else []
            assert len(lines) == (listed["total_rows"] if listed else 0)
            assert f"/{record['model_info']['id'].replace(':', '_')}/" in name
            records.append(record | {"samples": list(map(json.loads, lines))})
    if command := os.environ.get("BABAISAI_EEE_VALIDATOR"):
        ran = subprocess.run([*shlex.split(command), *files], capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr
    return records


def results(record):
    return {result["evaluation_result_id"]: result for result in record["evaluation_results"]}


def named(name):
    class Model:
        def complete(self, messages):
            return babaisai.models.Reply("Plan: goto[key]\u2028é")

    Model.name = name
    return Model()


def ask(out, *models, **flags):
    size = {"seeds": 1, "generations": 1, "shots": 0} | flags
    return babaisai.evaluate(list(models), "goto_win", out=out, quiet=True, **size)


def test_a_horizon_is_the_reports_and_one_beyond_the_rungs_is_a_bound(tmp_path):
    players = Player("some", 12), Player("all", 999), Player("none", 0)
    trials = take(tmp_path / "runs", *players, trials=24)
    records = {r["model_info"]["name"]: r for r in export(tmp_path / "runs", tmp_path / "out")}
    fit = babaisai.report.horizons(trials).set_index("label").filter(like="some", axis=0).iloc[0]
    (result,) = records["some"]["evaluation_results"]
    score, own = result["score_details"], trials[trials.model == "some"]
    interval = score["uncertainty"]["confidence_interval"]
    assert (score["score"], interval["lower"], interval["upper"]) == (
        fit.horizon,
        fit.low,
        fit.high,
    )
    assert score["details"]["floor"] == fit.shown_floor
    assert float(score["details"]["cost"]) == pytest.approx(own.cost.sum())
    assert int(score["details"]["output_tokens"]) == own.output_tokens.sum()
    test = result["metric_config"]["metric_parameters"]
    assert (test["suite_version"], test["track"]) == (own.suite_version.iloc[0], "tools")
    assert [s["evaluation"]["is_correct"] for s in records["some"]["samples"]] == list(own.correct)

    top = results(records["all"])["knots/babaisai.horizon_at_least"]["score_details"]
    bottom = results(records["none"])["knots/babaisai.horizon_at_most"]["score_details"]
    assert (top["score"], bottom["score"]) == (trials.depth.max(), 4)
    assert "uncertainty" not in top | bottom


def test_stored_runs_of_every_kind_are_exported_and_private_ones_show_no_level(tmp_path):
    folders = [RELEASED / "0.1.0/runs", RELEASED / "88fb143/runs", *[ROOT / "results"] * FULL]
    records, runs = export(folders, tmp_path), load_runs(folders)
    people = [run for run in runs if run.model == "human"]
    assert len(records) == len([run for run in runs if run.trials]) - len(people) + 1
    kinds = {sample["interaction_type"] for record in records for sample in record["samples"]}
    assert kinds == {"single_turn", "multi_turn", "agentic"}
    (study,) = (record for record in records if record["model_info"]["name"] == "human")
    assert len(study["samples"]) == sum(len(run.trials) for run in people)
    assert study["evaluation_results"][0]["score_details"]["details"]["cost"] == "unknown"

    own = [RELEASED / "0.1.0/runs" / name for name in ("private", "level-files", "own-files")]
    assert [r["samples"] for r in export(own, tmp_path / "own")] == [[], [], []]
    text = "".join(file.read_text() for file in tmp_path.rglob("*.json*"))
    assert "127.0.0.1" not in text and str(ROOT) not in text


def test_a_persons_name_does_not_leave(tmp_path):
    runs = shutil.copytree(RELEASED / "88fb143/runs/study", tmp_path / "runs")
    for file in runs.rglob("run.json"):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"label": "a-name"}))
    assert "a-name" not in json.dumps(export(runs, tmp_path / "out"))


def test_a_salt_holds_back_even_the_public_knots(tmp_path):
    with pytest.warns(UserWarning, match="disguises"):
        take(tmp_path / "runs", "baseline/solver", suite="knot-4", levels=2, salt="pepper")
    (record,) = export(tmp_path / "runs", tmp_path / "out")
    assert not record["samples"] and "pepper" not in json.dumps(record)


def test_a_partial_run_is_marked_and_its_record_is_replaced_when_it_ends(tmp_path):
    runs, out = tmp_path / "runs", tmp_path / "out"
    ask(runs, "baseline/solver", levels=4)
    replies = runs / "baseline-solver" / "replies.jsonl"
    replies.write_text("".join(replies.read_text().splitlines(keepends=True)[:3]))
    ((partial,),) = (record["evaluation_results"] for record in export(runs, out))
    assert partial["evaluation_name"] == "goto_win [partial]"
    assert partial["score_details"]["score"] == 75
    assert partial["score_details"]["details"]["at_most"] == "100.0"

    ask(runs, "baseline/solver", levels=4)
    ((whole,),) = (r["evaluation_results"] for r in export(shutil.move(runs, tmp_path / "b"), out))
    assert (whole["evaluation_name"], whole["score_details"]["score"]) == ("goto_win", 100)


def test_odd_names_stay_in_the_folder_and_apart_and_show_no_path(tmp_path):
    names = "../../x", "..", "模型", "模", "a" * 300, "data", "CON.txt", "a/unknown/b", "llama3:8b"
    ask(tmp_path / "runs", *map(named, [*names, "/home/alice/weights", r"C:\alice\net"]))
    records = export(tmp_path / "runs", tmp_path / "deep" / "out")
    assert len({record["model_info"]["id"] for record in records}) == len(names) + 2
    assert "alice" not in json.dumps(records)
    assert [path.name for path in (tmp_path / "deep").iterdir()] == ["out"]


def test_another_server_is_not_taken_for_the_maker_and_its_fields_do_not_leave(tmp_path, server):
    extra = {"top_k": 20, "api_key": "a-secret-word", "host": "gpu.lab.example", "user": "alice"}
    ask(tmp_path / "runs", "openai/m", "openai/Qwen/Qwen3", temperature=0.5, extra_body=extra)
    records = export(tmp_path / "runs", tmp_path / "out")
    assert [record["model_info"]["id"] for record in records] == ["Qwen/Qwen3", "unattributed/m"]
    assert not re.search(r"secret|lab\.example|alice|127\.0\.0\.1", json.dumps(records))
    (result,) = records[1]["evaluation_results"]
    assert result["generation_config"]["generation_args"] == {"temperature": 0.5}
    assert result["generation_config"]["additional_details"]["top_k"] == "20"
    assert result["score_details"]["details"]["cost"] == "unknown"


def test_a_file_in_the_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(UserError, match=r"Cannot write in .*out"):
        export(RELEASED / "0.1.0/runs/plan", tmp_path / "out")
