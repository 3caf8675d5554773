"""A run records whether its player could run code, and the two tracks are ranked apart."""

import json

import pytest

from babaisai import UserError, load_results, report
from tests.released.observing import LATEST, RELEASE
from tests.running import Recorder, run

TINY = {"shots": 0, "generations": 1, "view": "text"}


def track(out, model="openai/test", **options):
    return run(out, model, **TINY | options)["track"].fillna("none").iloc[0]


def named(name):
    model = Recorder()
    model.name = name
    return model


@pytest.mark.parametrize(
    ("model", "options", "expected"),
    [
        ("openai/test", {}, "unaided"),
        ("openai/test", {"extra_body": {"tools": []}}, "unaided"),
        ("openai/test", {"track": "tools"}, "tools"),
        ("openai/test", {"extra_body": {"tools": [{"type": "code_interpreter"}]}}, "tools"),
        ("openai/maker/test:online", {}, "tools"),
        (Recorder(), {}, "tools"),
        (Recorder(), {"track": "unaided"}, "unaided"),
        (named("openai/test"), {}, "tools"),
        (named("baseline/solver"), {}, "tools"),
        ("baseline/solver", {"track": "unaided"}, "none"),
    ],
)
def test_a_run_is_unaided_only_if_we_know_it_or_are_told(server, out, model, options, expected):
    assert track(out, model, **options) == expected
    (record,) = (json.loads(path.read_bytes()) for path in out.glob("*/run.json"))
    assert (record["track"] or "none") == expected


def test_we_cannot_know_who_answers_exported_requests(server, out, tmp_path):
    run(out, export_requests=tmp_path / "requests.jsonl", **TINY)
    assert json.loads((out / "openai-test" / "run.json").read_bytes())["track"] == "tools"


def test_a_request_that_offers_tools_cannot_be_called_unaided(server, out):
    with pytest.raises(UserError, match="has tools"):
        track(out, extra_body={"tools": [{"type": "code_interpreter"}]}, track="unaided")
    assert server.requests == []


def test_a_run_keeps_its_track_and_can_leave_the_unaided_one_but_not_join_it(out):
    assert track(out, Recorder(), track="unaided") == track(out, Recorder(), seeds=2) == "unaided"
    assert track(out, Recorder(), track="tools") == "tools"
    with pytest.raises(UserError, match="is on the track tools"):
        track(out, Recorder(), track="unaided", seeds=3)
    assert set(load_results(out)["track"]) == {"tools"}


def test_a_run_from_before_the_tracks_has_the_one_that_its_name_shows():
    folders = [LATEST / "runs" / name for name in ("models", "agent", "study")]
    tracks = [set(load_results(each)["track"]) for each in (*folders, RELEASE / "runs" / "plan")]
    assert tracks == [{"unaided"}, {"tools"}, {"tools"}, {"tools"}]


@pytest.mark.parametrize("suite", [{}, {"suite": "knots", "trials": 4}])
def test_the_tracks_are_ranked_apart_and_a_baseline_stands_in_either(server, out, suite, capsys):
    def groups():
        ranking = report.ranking(load_results(out))
        return {frozenset(own["model"]) for _, own in ranking.groupby("group")}

    run(out, [Recorder(), "baseline/solver"], **TINY | suite)
    assert groups() == {frozenset({"recorder", "baseline/solver"})}
    run(out, **TINY | suite)
    assert groups() == {frozenset({"openai/test", "baseline/solver"}), frozenset({"recorder"})}
    report.print_report(out)
    printed = " ".join(capsys.readouterr().out.split())
    assert "unaided track" in printed and "tools track" in printed and ", tools)" in printed
