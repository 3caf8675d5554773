"""Inspect and our runner send the same requests, and give the same scores for the same replies."""

import os
import zlib
from collections import Counter

import pytest

import babaisai
from babaisai import report
from babaisai.errors import UserError
from babaisai.views import read_picture, read_text_view
from tests.models.loopback import Answer, Loopback
from tests.running import solution_to
from tests.support import FULL

inspect_ai = pytest.importorskip("inspect_ai")

SIZE = {} if FULL else {"seeds": 1, "generations": 2}


def reply(request):
    """Right, misspelled, wrong, unreadable or cut off, as the test picture decides."""
    if len(request.messages) == 1:
        return "Find the win rule."
    png = request.messages[-1].pictures[-1].png
    picture = read_picture(png)
    board = babaisai.parse_board(f"rules: horizontal\n{picture}")
    right = f"Plan: {babaisai.solve(board).plan}"
    replies = [right, right.upper(), "Plan: goto[key]", "No idea.", Answer(right, "truncated")]
    return replies[zlib.crc32(str(picture).encode()) % len(replies)]


def conversations(requests):
    return Counter(tuple((m.role, m.parts) for m in request.messages) for request in requests)


def inspected(folder, options, **more):
    (log,) = inspect_ai.eval(
        "babaisai/paper",
        task_args=options,
        model="openai/loopback",
        model_base_url=os.environ["OPENAI_BASE_URL"],  # or it would keep an earlier test's server
        max_retries=0,
        model_args={"responses_api": False},
        log_dir=str(folder / "logs"),
        display="none",
        ctl_server=False,
        **more,
    )
    assert log.status == "success", log.error
    return log


def measures_in(log):
    metrics = (metric for score in log.results.scores for metric in score.metrics.values())
    return {metric.name.removeprefix("babaisai/"): metric.value for metric in metrics}


def test_same_requests_and_scores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Loopback(reply) as server:
        for name, value in server.env().items():
            monkeypatch.setenv(name, value)
        ours = babaisai.evaluate("openai/loopback", out=tmp_path / "runs", quiet=True, **SIZE)
        sent = len(server.requests)
        log = inspected(tmp_path, SIZE)
    assert conversations(server.requests[sent:]) == conversations(server.requests[:sent])
    measures = ("correct", "exact", "valid")
    assert {
        (sample.id, sample.epoch - 1): sample.scores["plan_scorer"].value for sample in log.samples
    } == {
        (f"{t.suite}/{t.family}/{t.seed}/{t.level}", t.generation): {
            measure: float(getattr(t, measure)) for measure in measures
        }
        for t in ours.itertuples()
    }
    assert ours.outcome.nunique() >= 3
    metrics = {score.name: score.metrics for score in log.results.scores}
    assert metrics["exact"]["mean"].value == pytest.approx(ours.exact.mean())
    floor = report.ranking(ours).floor.item() / 100
    assert measures_in(log)["floor"] == pytest.approx(floor)
    by_suite = {metric.name: metric.value for metric in metrics["valid"].values()}
    for suite, trials in ours.groupby("suite"):
        assert by_suite[suite] == pytest.approx(trials.valid.mean())


def test_twins_count_by_pair(server, tmp_path):
    options = {"suite": "twins", "seeds": 2, "generations": 2, "shots": 0}
    unlucky = str(babaisai.generate("twins", seed=0).board)

    def right_but_once(request):
        board = read_picture(request.messages[-1].pictures[-1].png, horizontal=True)
        return "No idea." if str(board) == unlucky else solution_to(request.messages)

    server.reply = right_but_once
    ours = babaisai.evaluate("openai/loopback", out=tmp_path / "runs", quiet=True, **options)
    log = inspected(tmp_path, options, max_samples=1)
    assert len(server.requests) == 2 * 8
    metrics = {score.name: score.metrics["mean"].value for score in log.results.scores}
    assert (metrics["correct"], metrics["valid"]) == (ours.correct.mean(), 0.75) == (0.5, 0.75)
    assert measures_in(log)["floor"] == pytest.approx(report.ranking(ours).floor.item() / 100)


def test_the_ladders_one_seed_has_a_standard_error(server, tmp_path):
    replies = iter([solution_to, lambda messages: "No idea."] * 2)
    server.reply = lambda request: next(replies)(request.messages)
    log = inspected(tmp_path, {"suite": "ladder-3", "levels": 4, "shots": 0})
    valid = next(score.metrics for score in log.results.scores if score.name == "valid")
    assert (valid["mean"].value, valid["stderr"].value) == (0.5, pytest.approx(12**-0.5))


def test_a_rung_of_knots_has_the_same_requests_and_scores(server, tmp_path):
    knots = [babaisai.generate("knot-8", seed) for seed in range(3)]
    replies = {knots[0].board: knots[0].moves, knots[1].board: knots[1].moves[:-1]}

    def by_board(request):
        board = read_text_view(request.messages[-1].text.split("```")[-2])
        return f"Moves: {replies.get(board, 'none')}"

    server.reply, options = by_board, {"suite": "knot-8", "levels": 3}
    ours = babaisai.evaluate("openai/loopback", out=tmp_path / "runs", quiet=True, **options)
    log = inspected(tmp_path, options)
    assert conversations(server.requests[3:]) == conversations(server.requests[:3])
    scores = [sample.scores["plan_scorer"] for sample in log.samples]
    assert [score.value for score in scores] == [{"correct": it} for it in (1, 0, 0)]
    assert [score.metadata["outcome"] for score in scores] == list(
        ours.sort_values("level").outcome
    )
    assert log.results.scores[0].metrics["stderr"].value == pytest.approx(1 / 3)
    assert list(log.eval.metadata["suite_versions"].values()) == ["1.1.1"]


@pytest.mark.parametrize(
    "suite",
    ["ladder" if FULL else ["ladder-2", "ladder-3", "ladder-4"], ["knot-4", "knot-6", "knot-8"]],
)
def test_rungs_have_the_horizon_and_the_floor_of_our_report(suite, server, tmp_path):
    options = {"suite": suite, "levels": 12 if FULL else 3, "generations": 2, "shots": 0}
    options["view"] = "text"
    ours = babaisai.evaluate("baseline/solver", out=tmp_path / "solved", quiet=True, **options)
    answers, asked = {t.board: (t.reply, t.depth) for t in ours.itertuples()}, Counter()

    def less_often_on_higher_rungs(request):
        text = request.messages[-1].text.split("```")[-2]
        board = str(read_text_view(text))
        asked[board] += 1
        answer, depth = next(it for own, it in answers.items() if own.endswith(board))
        luck = zlib.crc32(f"{board}{asked[board] % 2}".encode()) % 100
        return answer if luck < 250 / depth else "No idea."

    server.reply = less_often_on_higher_rungs
    ours = babaisai.evaluate("openai/loopback", out=tmp_path / "runs", quiet=True, **options)
    (horizon,), log = report.horizons(ours).to_dict("records"), inspected(tmp_path, options)
    expected = {f"horizon_{name}": horizon[name] for name in ("low", "high", "at_most", "floor")}
    expected |= {"horizon": horizon["horizon"], "floor": report.ranking(ours).floor.item() / 100}
    found = measures_in(inspect_ai.log.read_eval_log(log.location))
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert 0 < ours.correct.mean() < 1 and found["missing"] == 0

    stopped = measures_in(inspected(tmp_path, options, limit=len(log.samples) // 2 - 2))
    assert stopped["missing"] == 2 and stopped["horizon"] < stopped["horizon_at_most"]


def test_the_adaptive_test_is_refused():
    from babaisai.integrations.inspect_task import paper

    with pytest.raises(UserError, match=r"adaptive.*-T suite=knot-\d"):
        paper("knots")


def test_a_salt_gives_private_levels(monkeypatch):
    from babaisai.integrations.inspect_task import paper

    monkeypatch.setenv("BABAISAI_SALT", "a made-up salt")
    (sample,) = paper("make_win", seeds=1, shots=0).dataset
    salted = babaisai.generate("make_win", salt="a made-up salt")
    assert sample.metadata["test"]["fingerprint"] == salted.fingerprint
