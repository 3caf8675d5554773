"""Suites of knots, and the adaptive test by every transport."""

import json
import os
import re
import signal
import warnings
from functools import cache

import pytest

from babaisai import UserError, evaluate, load_results
from babaisai.evaluation import rounds
from babaisai.evaluation.experiment import Experiment
from babaisai.levels import load_family
from babaisai.levels.knots import bank
from babaisai.models import Price
from babaisai.runs.run import load_runs
from babaisai.views.text import numbered_grid
from tests.evaluation.transports.test_files import replies_to, saved
from tests.models.loopback import Answer, Fault
from tests.running import Recorder, stored
from tests.support import FULL

TRIALS, PRICE = 30, "1,10"


def ask(out, model="openai/test", suite="knots", **flags):
    size = {"trials": TRIALS} if suite == "knots" else {}
    return evaluate(model, suite, out=out, quiet=True, **size | flags)


@cache
def _short_knots():
    knots = (knot for rung in (4, 6, 8, 12) for knot in load_family(f"knot-{rung}").source.knots)
    return {numbered_grid(knot.board): knot for knot in knots}


def player(most=10):
    """It knows the knots of up to so many pushes by heart."""

    def reply(request):
        knot = _short_knots().get(request.messages[-1].text.split("```")[-2].strip("\n"))
        return f"Moves: {knot.moves if knot and knot.pushes <= most else 'none'}"

    return reply


def asked(trials):
    return sorted(zip(trials.family, trials.level, trials.won, strict=True))


def chosen(out):
    (run,) = load_runs(out)
    return {family: test.sizes for family, test in run.suites["knots"].tests.items()}


def test_the_test_is_the_same_live_in_batches_and_by_files(batches, out, tmp_path):
    batches.reply, batches.row_failures = player(), 0.2
    live = ask(out / "live")
    assert len(live) == TRIALS and set(live.won) == {True, False} and live.attrs["finished"]
    assert (live.won == (live.pushes <= 10)).all() and not live.duplicated("board").any()
    assert live[["mode", "view", "shots"]].iloc[0].tolist() == ["moves", "text", 0]
    assert asked(ask(out / "batch", batch=True, retries=20)) == asked(live)

    requests, replies = tmp_path / "requests.jsonl", tmp_path / "replies.jsonl"
    files = ask(out / "files", export_requests=requests)
    while requests.read_bytes():
        assert not files.attrs["finished"] and files.partial.all()
        saved(replies, replies_to(requests, lambda request: Answer(player()(request))))
        files = ask(out / "files", import_replies=replies, export_requests=requests)
    assert asked(files) == asked(live) and not load_results(out).partial.any()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_killed_test_goes_on_as_if_it_had_not_been(server, out, launcher):
    server.reply = player()
    whole, kills = ask(out / "whole"), [TRIALS + n for n in ((5, 14, 24) if FULL else (14,))]
    killed = len(kills)

    def reply(request):
        if kills and len(server.requests) >= kills[0]:
            os.kill(child, signal.SIGKILL)
            kills.pop(0)
        return player()(request)

    server.reply, statuses = reply, []
    flags = {"model": "openai/test", "base_url": server.url("openai"), "out": str(out / "killed")}
    while not statuses or statuses[-1]:
        child = launcher.start(flags | {"suite": "knots", "trials": TRIALS, "concurrency": 1})
        statuses.append(launcher.wait())
        assert load_results(out / "killed").partial.all() == bool(statuses[-1])
    assert statuses == [signal.SIGKILL] * killed + [0]
    assert asked(load_results(out / "killed")) == asked(whole)
    assert len(server.requests) == 2 * TRIALS + killed


def test_a_failed_request_is_no_loss_and_holds_up_the_next_round(server, out, capsys):
    server.reply = player()
    whole = ask(out / "whole")
    server.script(Fault("500"))
    first = ask(out / "failed", retries=0)
    assert not first.attrs["finished"] and first.outcome.tolist().count("error") == 1
    assert all(len(sizes) <= 1 for sizes in chosen(out / "failed").values()) and len(first) < TRIALS
    assert "next round waits" in capsys.readouterr().err
    assert asked(ask(out / "failed")) == asked(whole)


def test_what_was_asked_stays_asked_and_only_a_larger_size_adds(server, out, monkeypatch):
    server.reply = player()
    before, sizes = ask(out), chosen(out)
    monkeypatch.setattr(rounds, "_is_won", lambda trial, mode: True)  # as if scored otherwise
    for size in (TRIALS, TRIALS - 10):
        assert asked(ask(out, trials=size)) == asked(before) and chosen(out) == sizes
    after = ask(out, trials=TRIALS + 4)
    assert set(asked(before)) < set(asked(after)) and len(server.requests) == TRIALS + 4


def test_each_model_has_its_own_rounds_under_one_limit(batches, out, tmp_path):
    batches.reply = lambda request: player(int(request.model))(request)
    text = (
        f'suite = "knots"\ntrials = {TRIALS}\nprice = "{PRICE}"\nmax_tokens = 1000\nbatch = true\n'
    )
    (tmp_path / "e.toml").write_text(f'{text}model = ["openai/5", "openai/14"]\n')
    stopped = evaluate(tmp_path / "e.toml", out=out, quiet=True, max_cost=0.04)
    assert Price.parse(PRICE).cost(batches.bill) / 2 <= 0.04
    assert stopped.partial.all() and stopped.model.nunique() == 2
    trials = evaluate(tmp_path / "e.toml", out=out, quiet=True, max_cost=10)
    depths = trials.groupby("model").depth.mean()
    assert trials.attrs["finished"] and depths["openai/5"] < depths["openai/14"]
    assert len(batches.rows) == len(trials)


def test_a_dry_run_bounds_the_cost_even_after_the_cheap_rounds(server, out, capsys):
    def dry_run():
        ask(out, "openai/gpt-6-luna", price=PRICE, dry_run=True)
        said = capsys.readouterr().out
        return said, *map(float, re.search(r"to \$(\S+); at most \$([\d.]+)", said).groups())

    said, high, most = dry_run()
    assert f"at most {TRIALS}, for {TRIALS} trials" in said and not out.exists()
    assert most > TRIALS * 128_000 * 10 / 1e6 and most >= high > TRIALS * 32_000 * 10 / 1e6
    server.reply = lambda request: Answer(player()(request), reasoning=500)
    server.script(Fault("500"))
    done = ask(out, "openai/gpt-6-luna", price=PRICE, retries=0).won.count()
    said, high, _ = dry_run()
    assert f"for {TRIALS - done} trials ({done} more are stored" in said
    assert high > 3 * (TRIALS - done) * 500 * 10 / 1e6


@pytest.mark.parametrize(
    ("model", "free", "limited"),
    [
        ("openai/gpt-6-luna", None, 128_000),
        ("openai/unknown", None, 128_000),
        ("google/gemini-3.8-flash", None, 65_536),
        ("anthropic/claude-opus-5-5", 128_000, 128_000),
        ("anthropic/unknown", 64_000, 64_000),
    ],
)
def test_the_model_has_room_to_think(server, out, model, free, limited):
    server.reply = "Moves: u"
    ask(out / "free", model, trials=1)
    ask(out / "limited", model, trials=1, price=PRICE, max_cost=20)
    found = (re.search(r'max\w+okens": (\d+)', json.dumps(it.body)) for it in server.requests)
    assert [limit and int(limit[1]) for limit in found] == [free, limited]


@pytest.mark.parametrize("mode", ["moves", "play"])
@pytest.mark.parametrize("view", ["text", "image"])
def test_the_solver_wins_every_knot(out, mode, view):
    rungs = Experiment.from_flags(suite="knots").task.suites[0].tests
    size = {} if FULL else {"levels": 1}
    trials = ask(out, "baseline/solver", rungs if FULL else rungs[:6], mode=mode, view=view, **size)
    assert trials.won.all() and (trials.depth == trials.family.str[5:].astype(int)).all()


def test_a_larger_budget_wins_more_and_the_usual_baselines_mark_the_scale(out):
    trials = ask(out, None, ["knot-4", "knot-16"], levels=3)
    wins = trials.groupby("model", sort=False).won.sum()
    names = ["random", "search-100", "search-1000", "search-10000", "solver"]
    assert wins.index.tolist() == [f"baseline/{name}" for name in names]
    assert wins[1:].is_monotonic_increasing and wins.iloc[1] <= 3 < wins.iloc[-1] == 6


def test_play_has_the_same_full_rules_and_examples_are_no_test(out):
    said = {}
    for mode in ("moves", "play"):
        ask(out / mode, model := Recorder("Moves: quit"), "knot-8", levels=1, mode=mode, shots=2)
        ((lesson, question),) = model.requests
        said[mode] = lesson.text.partition("Your task")[0]
        assert "Rules in force" in question.text and lesson.text.count("\nMoves: ") == 2
    assert said["moves"] == said["play"] and "A turn has five steps" in said["play"]


def test_a_rung_has_all_its_knots_by_default_and_a_folder_of_its_own():
    experiment = Experiment.from_flags(suite="knot-8", salt="")
    assert experiment.task.trials == len(load_family("knot-8").source)
    assert experiment.folder(experiment.task).as_posix() == "runs/knots"
    pictured = Experiment.from_flags(suite="knots", view="image", mode="play", salt="")
    assert pictured.folder(pictured.task).name == "knots_play_view-image"


def test_a_run_of_knots_is_a_frozen_suite_of_those_that_it_was_asked(server, out):
    server.reply = player()
    first = ask(out / "first")
    second = ask(out / "second", "baseline/search-100", out / "first")
    assert second.board.tolist() == first.board.tolist() and set(second.view) == {"text"}
    assert second.attrs["finished"] and not second.adaptive.any()

    (path,) = (out / "first").glob("*/questions.jsonl")
    moves = stored(out / "first", "questions.jsonl")[0]["test"]["moves"]
    path.write_text(path.read_text().replace(f'"{moves}"', f'"{moves[:-1]}"'))
    with pytest.raises(UserError, match="was edited"):
        ask(out / "third", "baseline/solver", out / "first")


def test_a_salt_does_not_make_the_public_knots_private(out):
    with pytest.warns(UserWarning, match="only disguises"):
        salted = ask(out, "baseline/solver", "knot-4", levels=2, view="image", salt="a secret")
    assert salted.won.all() and not salted.private.any()
    with pytest.raises(UserError, match="made with a salt"):
        ask(out, "baseline/solver", "knot-4", levels=2, view="image")


@pytest.mark.parametrize(
    ("suite", "flags", "message"),
    [
        ("knot-5", {}, "There is no knot-5. Choose from knot-4, knot-6"),
        ("knot-8", {"levels": 999}, r"has only \d+ of the 999 knots.*--generations"),
        ("knot-8", {"seeds": 3}, "Leave out --seeds"),
        ("knot-8", {"trials": 9}, "--trials is for an adaptive test"),
        ("knots", {"seeds": 3}, "Leave out --seeds"),
        ("knots", {"levels": 3}, "--trials, in place of --levels"),
        ("knots", {"generations": 2}, "--trials, in place of --generations"),
        ("knots", {"mode": "plan"}, "Give --mode moves or --mode play"),
        ("knot-8", {"mode": "replan"}, "Give --mode moves or --mode play"),
        ("knot-8", {"mode": "probe"}, "Give --mode moves or --mode play"),
        (["knots", "knot-8"], {}, "knots cannot go with knot-8"),
        (["knot-8", "ladder"], {}, "ladder cannot go with knot-8"),
        ("absent.jsonl", {}, "absent.jsonl"),
    ],
)
def test_bad_input_is_refused_before_any_request(server, out, suite, flags, message):
    with pytest.raises(UserError, match=message):
        ask(out, suite=suite, **flags)
    assert not server.requests and not out.exists()


def test_a_baseline_of_moves_is_refused_where_plans_are_asked_for(out):
    with pytest.raises(UserError, match="only makes moves"):
        ask(out, "baseline/random", "goto_win")


@pytest.fixture
def mined(tmp_path):
    """A user's file, with two knots of one rung and three of another."""
    banks = [(load_family("knot-4"), 2), (load_family("knot-8"), 3)]
    knots = [knot for family, count in banks for knot in family.source.knots[:count]]
    return saved(tmp_path / "knots.jsonl", [knot.model_dump_json() for knot in knots])


def test_a_mined_file_is_a_suite_of_all_its_knots_or_an_adaptive_test(out, mined):
    trials = ask(out, "baseline/solver", mined, generations=2)
    assert trials.depth.tolist() == [4] * 4 + [8] * 6 and trials.won.all()
    assert set(trials["mode"]) == {"moves"} and not load_results(out).partial.any()
    assert ask(out, "baseline/solver", f"{mined}:knot-8", levels=1).depth.tolist() == [8]
    with pytest.raises(UserError, match="knot-4 has only 2 of the 3 knots"):
        ask(out, "baseline/solver", mined, levels=3)

    suite = saved(mined.with_name("own.toml"), ['tests = ["knots.jsonl"]', "adaptive = true"])
    trials = ask(out, "baseline/solver", suite)
    assert trials.adaptive.all() and set(trials.depth) == {4, 8} and trials.attrs["finished"]


def test_a_test_on_knots_that_trainers_are_given_is_warned_of(out, mined, monkeypatch):
    monkeypatch.setattr(bank, "is_held_out", lambda knot: knot.rung == 8)
    with pytest.warns(UserWarning, match=r"--suite \S*knots.jsonl:test"):
        assert len(ask(out / "all", "baseline/solver", mined)) == 5
    with warnings.catch_warnings(action="error"):
        assert len(ask(out / "held-out", "baseline/solver", f"{mined}:test")) == 3


def test_a_run_goes_on_with_a_file_that_has_grown_but_not_with_one_that_has_changed(out, mined):
    lines, model = mined.read_text().splitlines(), Recorder("Moves: none")
    ask(out, model, saved(mined, lines[:-1]))
    assert len(ask(out, model, saved(mined, lines))) == len(model.requests) == 5
    with pytest.raises(UserError, match="seed 0, have changed"):
        ask(out, model, saved(mined, [*lines[:3], lines[4], lines[3]]))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (['tests = ["knot-4", "goto_win"]'], "knots and other families"),
        (['tests = ["goto_win"]', "adaptive = true"], "only for tests of knots"),
        (['tests = ["knot-4", "knots.jsonl"]'], "line 1: tests has 'knot-4' twice"),
        (['tests = ["knots.jsonl"]', "seeds = 2"], "line 2: .* Leave out seeds"),
        (['tests = ["knots.jsonl"]', "levels = 3"], "line 2: knot-4 has only 2"),
    ],
)
def test_a_bad_suite_file_of_knots_is_refused(out, mined, lines, message):
    with pytest.raises(UserError, match=message):
        ask(out, "baseline/solver", saved(mined.with_name("own.toml"), lines))


def test_a_damaged_file_is_refused_before_any_request(server, out, mined):
    mined.write_text(mined.read_text()[:-30])
    with pytest.raises(UserError, match="line 5"):
        ask(out, suite=mined)
    assert not server.requests and not out.exists()
